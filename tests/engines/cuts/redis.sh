#!/bin/sh
# Redis or Valkey under `syncprobe powercut program`. $BIN holds its programs, and $CONFIG its settings.
# Usage: redis.sh setup|write|verify
set -eu

cli() { "$BIN/redis-cli" -s "$DIR/socket" "$@"; }

# The log is rewritten often, so that cuts fall in that too.
start() {
    "$BIN/redis-server" "$CONFIG" --port 0 --unixsocket "$DIR/socket" --dir "$DIR" --auto-aof-rewrite-min-size 1kb >&2 &
    until [ "$(cli ping 2>/dev/null)" = PONG ]; do
        kill -0 $!
        sleep 0.05
    done
}

case $1 in
setup)
    start
    "$SYNCPROBE" audit -o "$AUDIT" -- "$BIN/redis-cli" -s "$DIR/socket" || true
    cli shutdown
    wait
    ;;
write)
    start
    # The reply is the list's length.
    seq 100000000 | sed 's/^/RPUSH commits /' | cli | grep --line-buffered '^[0-9]'
    ;;
verify)
    last=$(tail -n 1)
    start
    found=$(cli llen commits)
    echo "$found of $last commits survived"
    [ "$found" -ge "$last" ]
    ;;
esac
