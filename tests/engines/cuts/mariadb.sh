#!/bin/sh
# MariaDB, with its binary log on, under `syncprobe powercut program`.
# $BIN holds the server, and $CONFIG its settings.
# Usage: mariadb.sh setup|write|verify
set -eu

sql() { mariadb --no-defaults --socket="$DIR/socket" --batch --skip-column-names --unbuffered "$@"; }

start() {
    rm -f "$DIR/socket"
    "$BIN/mariadbd" --defaults-file="$CONFIG" --datadir="$DIR" --socket="$DIR/socket" --pid-file="$DIR/pid" \
        --user=root --skip-networking --skip-grant-tables --log-bin=binlog --innodb-log-file-size=8M >&2 &
    until sql -e 'DO 1' 2>/dev/null; do
        kill -0 $!
        sleep 0.05
    done
}

case $1 in
setup)
    start
    sql -e 'CREATE DATABASE test; CREATE TABLE test.commits (n int PRIMARY KEY); SHUTDOWN'
    wait
    ;;
write)
    start
    seq 100000000 | sed 's/.*/INSERT INTO commits VALUES (&); SELECT &;/' | sql test
    ;;
verify)
    last=$(tail -n 1)
    start
    found=$(sql test -e "SELECT count(*) FROM commits WHERE n <= $last")
    echo "$found of $last commits survived"
    [ "$found" = "$last" ]
    ;;
esac
