#!/bin/sh
# SQLite under `syncprobe powercut program`. $CONFIG holds what every connection begins with.
# Usage: sqlite.sh setup|write|verify
set -eu

sql() { sqlite3 -batch -bail -cmd '.output /dev/null' -cmd ".read '$CONFIG'" -cmd .output "$DIR/db" "$@"; }

case $1 in
setup)
    sql 'CREATE TABLE commits (n INTEGER PRIMARY KEY)'
    ;;
write)
    seq 100000000 | sed 's/.*/INSERT INTO commits VALUES (&); SELECT &;/' | sql
    ;;
verify)
    last=$(tail -n 1)
    found=$(sql "SELECT count(*) FROM commits WHERE n <= $last")
    echo "$found of $last commits survived"
    [ "$found" = "$last" ] && [ "$(sql 'PRAGMA integrity_check')" = ok ]
    ;;
esac
