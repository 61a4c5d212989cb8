#!/bin/sh
# MariaDB or MySQL, with its binary log on, under `syncprobe powercut program`.
# $BIN holds the server, and $CONFIG its settings.
# Usage: mariadb.sh setup|write|verify
set -eu

sql() { mariadb --no-defaults --socket="$DIR/socket" --batch --skip-column-names --unbuffered "$@"; }

server() {
    "$BIN/mysqld" --defaults-file="$CONFIG" --datadir="$DIR/data" --socket="$DIR/socket" --pid-file="$DIR/pid" \
        --user=root --skip-networking --log-bin=binlog --innodb-log-file-size=8M --loose-mysqlx=OFF "$@" >&2
}

start() {
    rm -f "$DIR/socket" "$DIR/socket.lock"
    server --skip-grant-tables &
    until sql -e 'DO 1' 2>/dev/null; do
        kill -0 $!
        sleep 0.05
    done
}

case $1 in
setup)
    mkdir "$DIR/data"
    [ -e "$BIN/mariadbd" ] || server --initialize-insecure --innodb-flush-method=nosync
    start
    sql -e 'CREATE DATABASE test; CREATE TABLE test.commits (n int PRIMARY KEY)'
    "$SYNCPROBE" audit -o "$AUDIT" -- mariadb --no-defaults --socket="$DIR/socket" || true
    sql -e SHUTDOWN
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
