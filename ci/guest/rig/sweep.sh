#!/bin/sh
# For each stack named, leaves in /out: syncprobe's record (STACK.json), the exit status of its
# check (STACK.check), and what survived the cuts (STACK.truth). STACK.log has the rest.
# shellcheck source=ci/guest/rig/layers.sh
. /rig/layers.sh
# shellcheck source=ci/guest/rig/servers.sh
. /rig/servers.sh
# shellcheck source=ci/guest/rig/stacks.sh
. /rig/stacks.sh

RECORDS=20

# assemble STACK: never call it in a condition, which would switch off its `set -e`.
assemble() { (set -e && "stack_$1"); }

# Runs a program as the stack's database would run.
as_database() { LD_PRELOAD=$(cat /tmp/preload 2>/dev/null) "$@"; }

# Prints `kept`, or `lost STATE RECORDS-KEPT` for the first cut that lost any.
cut_each_state() {
    commits prepare /mnt
    # Even where flushes are dropped, only the commits are on trial.
    sync && sync && drives persist
    states=$(cat /tmp/only-state 2>/dev/null || echo zero-filled append fallocated new)
    for state in $states; do
        as_database commits write /mnt "$state" "$2" || return
        teardown >&2
        # A filesystem that is still mounted has not been cut, so neither answer would be true.
        if grep -E ' /(mnt|under|nfs) ' /proc/mounts >&2; then return 1; fi
        drives restore
        BLANK=
        assemble "$1" >&2 </dev/null
        # shellcheck disable=SC2181
        if [ $? = 0 ]; then kept=$(commits check /mnt "$state"); else kept=0; fi
        [ "$kept" = $RECORDS ] || { echo "lost $state $kept" && return; }
    done
    echo kept
}

try_stack() {
    drives blank
    BLANK=1
    assemble "$1"
    # shellcheck disable=SC2181
    [ $? = 0 ] || return
    as_database syncprobe check /mnt --out /tmp/results
    echo $? >"/out/$1.check"
    as_database syncprobe run /mnt --matrix quick --time 4s --out /tmp/results --json >"/out/$1.json"
    method=$(sed -n 's/^    "method": "\(.*\)",$/\1/p' "/out/$1.json")
    cut_each_state "$1" "${method:-fdatasync}" >"/out/$1.truth"
}

for stack; do
    started=$(date +%s)
    try_stack "$stack" >"/out/$stack.log" 2>&1
    teardown >>"/out/$stack.log" 2>&1
    echo "$(uname -r) $stack: $(cat "/out/$stack.truth" 2>/dev/null) ($(($(date +%s) - started)) s)"
done
