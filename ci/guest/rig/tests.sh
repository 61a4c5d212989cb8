#!/bin/sh
# tests.sh SCRATCH-DIR TEST-PROGRAM ARGUMENT...
mkdir -p "$1"
shift
modprobe -a ext4 xfs btrfs crc32c_generic
# With CI set, a test that lacks a tool fails and is not skipped.
CI=true SYNCPROBE_ALL_TESTS=1 SYNCPROBE_IN_GUEST=1 exec "$@"
