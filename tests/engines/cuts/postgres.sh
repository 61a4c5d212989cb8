#!/bin/sh
# PostgreSQL under `syncprobe powercut program`. $BIN holds its programs, and $CONFIG its settings.
# Usage: postgres.sh setup|write|verify
set -eu
data=$DIR/postgres

as_nobody() { (cd / && setpriv --reuid 65534 --regid 65534 --clear-groups "$@"); }
sql() { "$BIN/psql" -XAtq -v ON_ERROR_STOP=1 -h "$data" -U test postgres "$@"; }
start() { as_nobody "$BIN/pg_ctl" start -s -D "$data" -o "-h '' -k $data" >&2; }

case $1 in
setup)
    as_nobody "$BIN/initdb" --no-sync --auth trust -U test "$data"
    cat "$CONFIG" >>"$data/postgresql.conf"
    start
    sql -c 'CREATE TABLE commits (n int PRIMARY KEY)'
    "$SYNCPROBE" audit -o "$AUDIT" -- "$BIN/psql" -h "$data" -U test postgres || true
    as_nobody "$BIN/pg_ctl" stop -s -D "$data"
    ;;
write)
    start
    seq 100000000 | sed 's/.*/INSERT INTO commits VALUES (&); SELECT &;/' | sql
    ;;
verify)
    last=$(tail -n 1)
    start
    found=$(sql -c "SELECT count(*) FROM commits WHERE n <= $last")
    echo "$found of $last commits survived"
    [ "$found" = "$last" ]
    ;;
esac
