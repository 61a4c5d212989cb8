#!/bin/sh
# Counters that print each number once it is stored, for `powercut program` and `trace` alike.
# Usage: counters.sh KIND [LAST]
set -eu
cd "$DIR"
[ "$1" = new_file ] || { echo 0 >count && sync count .; }
n=0
while n=$((n + 1)) && [ $n -le "${2:-100000000}" ]; do
    case $1 in
    append | new_file) echo $n >>count && sync count ;;
    replace) echo $n >new && sync new && mv new count && sync . ;;
    no_sync) echo $n >>count && : >other && sync other ;;
    late_sync) sync count && echo $n >>count ;;
    every_tenth) echo $n >>count && { [ $((n % 10)) = 5 ] || sync count; } ;;
    no_directory_sync) echo $n >new && sync new && mv new count ;;
    no_file_sync) echo $n >new && mv new count && sync . ;;
    esac
    echo $n
done
