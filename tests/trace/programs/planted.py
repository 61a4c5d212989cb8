"""Programs that are right, unless a second argument plants their bug. The first names one."""

import os
import shutil
import socket
import sys
import tempfile

BUG = len(sys.argv) > 2


def sync(path):
    descriptor = os.open(path, os.O_RDONLY)
    os.fsync(descriptor)
    os.close(descriptor)


def write(path, synced=True):
    with open(path, "wb") as file:
        file.write(b"record\n")
    if synced:
        sync(path)


def forgets_to_flush():
    with open("old", "a") as log:
        log.write("record\n")
        if not BUG:
            log.flush()
        os.fsync(log.fileno())


def replaces():
    for _ in range(3):
        descriptor, draft = tempfile.mkstemp(dir=".")
        os.write(descriptor, b"state\n")
        if not BUG:
            os.fsync(descriptor)
        os.replace(draft, "old")
        os.fsync(descriptor)
        sync(".")
        print("ok", flush=True)


def new_directories():
    os.makedirs("a/b")
    write("a/b/file")
    for directory in ["a/b", "."] if BUG else ["a/b", "a", "."]:
        sync(directory)


def moves_between_directories():
    os.rename("old", "moved", dst_dir_fd=os.open("sub", os.O_RDONLY))
    sync("sub")
    if not BUG:
        sync(".")


def publishes_a_directory():
    os.mkdir("draft")
    write("draft/file", synced=not BUG)
    sync("draft")
    os.rename("draft", "snapshot")
    sync("snapshot/file")
    sync(".")


def odd_name():
    write(b'a "b", <c>) = 0\n\xff\\ (deleted)', synced=not BUG)
    sync(".")


def syncs_the_wrong_file():
    """The name has passed to another file."""
    with open("old", "ab", buffering=0) as log:
        os.rename("old", "rotated")
        write("old")
        log.write(b"record\n")
        sync("old" if BUG else "rotated")
    sync(".")


def journal():
    write("journal")
    write("old")
    os.unlink("journal")
    if not BUG:
        sync(".")


def scratch_files():
    os.makedirs("work/inner")
    write("work/inner/sorted", synced=False)
    write("lock", synced=False)
    socket.socket(socket.AF_UNIX).bind("socket")
    with tempfile.TemporaryFile(dir=".") as unnamed:
        unnamed.write(b"spill")
    write("result", synced=not BUG)
    sync(".")
    print("ok", flush=True)
    shutil.rmtree("work")
    os.unlink("lock")
    os.unlink("socket")


def links_into_place():
    write("draft", synced=not BUG)
    os.link("draft", "final")
    sync("final")
    sync(".")
    os.unlink("draft")


globals()[sys.argv[1]]()
