"""Commits to a log. Usage: log.py STATE SIZE WRITES WRITERS METHOD"""

import os
import sys
import threading

state, method = sys.argv[1], sys.argv[5]
size, writes, writers = map(int, sys.argv[2:5])
COMMITS = 30
length = size * writes * writers * COMMITS

flags = {"open_datasync": os.O_DSYNC}.get(method, 0) | (os.O_APPEND if state == "append" else 0)
log = os.open("log", os.O_WRONLY | os.O_CREAT | flags)
if state == "zero-filled":
    os.pwrite(log, bytes(length), 0)
elif state == "sparse":
    os.ftruncate(log, length)
elif state == "fallocated":
    os.posix_fallocate(log, 0, length)
os.fsync(log)
os.fsync(os.open(".", os.O_RDONLY))
together = threading.Barrier(writers)


def commit():
    for _ in range(COMMITS):
        together.wait()
        for _ in range(writes):
            os.write(log, bytes(size))
        if not flags & os.O_DSYNC:
            getattr(os, method)(log)


for _ in range(writers):
    threading.Thread(target=commit).start()
