"""Runs a command as root under a Debian kernel, in QEMU with software emulation and no network.

The command finds rig/ at /rig, OUT at /out, and its drives in $D1, $D2 and so on.
"""

import argparse
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

from drive import Drive

RIG = Path(__file__).resolve().parent / "rig"
RIG_FAILED = 125
TIME_LIMIT_S = 1800
# Nothing that a damaged kernel says can be trusted, so an oops ends the guest.
KERNEL_OPTIONS = "console=ttyS0 loglevel=1 oops=panic panic=-1 mitigations=off cryptomgr.notests tsc=reliable"
# For /dev/pmem0, once its driver is loaded.
KERNEL_OPTIONS += " memmap=256M!1G"

# QEMU's devices for each kind of drive. A kind that ends in `-wt` has its write cache off.
DEVICES = {
    "virtio": ["virtio-blk-pci,{disk}"],
    # Like Firecracker's default disk: it says "write through", and nothing stores what it is sent.
    "virtio-no-flush": ["virtio-blk-pci,config-wce=off,{disk}"],
    "usb": ["qemu-xhci,id=bus{n}", "usb-storage,bus=bus{n}.0,{disk}"],
    "scsi": ["virtio-scsi-pci,id=bus{n}", "scsi-hd,bus=bus{n}.0,dpofua=on,{disk}"],
    "sata": ["ahci,id=bus{n}", "ide-hd,bus=bus{n}.0,{disk}"],
    "nvme": ["nvme,{disk}"],
    "nvme-multipath": [
        "nvme-subsys,id=sub{n},nqn=sub{n}",
        "nvme,id=bus{n},subsys=sub{n},serial=rig{n}x",
        "nvme,subsys=sub{n},serial=rig{n}x",
        "nvme-ns,bus=bus{n},drive=d{n},nsid=1,shared=on",
    ],
}
ORDERS = {"blank": Drive.blank, "persist": Drive.persist, "cut": Drive.cut, "restore": Drive.restore}


def make_initrd(guest: Path, scratch: Path, files: dict[Path, Path], command: list[str]) -> Path:
    root, initrd = scratch / "root", scratch / "initrd"
    shutil.copytree(RIG, root / "rig")
    shutil.copy(RIG / "init", root)
    for inside, outside in files.items():
        copy = root / inside.relative_to("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(outside, copy)
    (root / "command").write_text(shlex.join(command))
    shutil.copy(guest / "initrd", initrd)
    subprocess.run("find . | cpio --quiet -o -H newc -R 0:0 >>../initrd", shell=True, cwd=root, check=True)
    return initrd


def qemu_command(guest: Path, initrd: Path, out: Path, control: int, disks: list[tuple[str, int]]) -> list[str]:
    """`control`, and the number beside each kind of disk, are descriptors that QEMU inherits."""
    command = "qemu-system-x86_64 -accel tcg -nic none -nodefaults -display none -no-reboot -m 2048".split()
    command += ["-cpu", "qemu64,+aes,+ssse3,+sse4.1,+sse4.2,+pclmulqdq,+rdrand", "-serial", "stdio"]
    command += ["-kernel", str(guest / "vmlinux"), "-initrd", str(initrd), "-append"]
    # A USB drive comes last, and is there only while a stack has its driver loaded.
    command += [f"{KERNEL_OPTIONS} DRIVES={sum(kind != 'usb' for kind, _ in disks)}"]
    command += ["-virtfs", f"local,path={str(out).replace(',', ',,')},mount_tag=out,security_model=none"]
    command += ["-chardev", f"socket,id=control,fd={control}"]
    command += ["-device", "virtio-serial-pci", "-device", "virtserialport,chardev=control"]
    for n, (kind, link) in enumerate(disks, 1):
        disk = f"drive=d{n},serial=rig{n}x,write-cache={'off' if kind.endswith('-wt') else 'on'}"
        command += ["-blockdev", f"nbd,node-name=d{n},server.type=fd,server.str={link}"]
        for device in DEVICES[kind.removesuffix("-wt")]:
            command += ["-device", device.format(n=n, disk=disk)]
    return command


def take_orders(control: socket.socket, drives: list[Drive], power: threading.Lock) -> int:
    """Works the drives' power for the guest, until it gives its exit status."""
    for line in control.makefile():
        order, *rest = line.split()
        if order == "exit":
            return int(rest[0])
        with power:
            for drive in drives:
                ORDERS[order](drive)
        control.sendall(b"done\n")
    return RIG_FAILED


def run(guest: Path, out: Path, kinds: list[str], files: dict[Path, Path], command: list[str]) -> int:
    """Returns the command's exit status. `files` maps a path in the guest to the file to put there."""
    out.mkdir(parents=True, exist_ok=True)
    power = threading.Lock()
    drives = [Drive(power, takes_flushes="no-flush" not in kind) for kind in kinds]
    control, *links = pairs = [socket.socketpair() for _ in range(len(kinds) + 1)]
    disks = [(kind, theirs.fileno()) for kind, (_, theirs) in zip(kinds, links)]
    for drive, (ours, _) in zip(drives, links):
        threading.Thread(target=drive.serve, args=(ours,), daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        initrd = make_initrd(guest, Path(scratch), files, command)
        qemu = subprocess.Popen(
            qemu_command(guest, initrd, out, control[1].fileno(), disks),
            stdin=subprocess.DEVNULL,
            pass_fds=[theirs.fileno() for _, theirs in pairs],
        )
        for _, theirs in pairs:
            theirs.close()
        limit = threading.Timer(TIME_LIMIT_S, qemu.kill)
        limit.start()
        try:
            return take_orders(control[0], drives, power)
        finally:
            limit.cancel()
            qemu.kill()
            qemu.wait()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--guest", type=Path, required=True, help="what ci/guest/build made")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--file", type=Path, action="append", default=[], help="copied in, at the same path")
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()
    return run(args.guest, args.out, [], {path: path for path in args.file}, args.command)


if __name__ == "__main__":
    sys.exit(main())
