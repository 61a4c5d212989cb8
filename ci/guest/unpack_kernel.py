"""Prints the kernel inside a bzImage, which spares the emulated processor seconds at each boot."""

import lzma
import subprocess
import sys
from pathlib import Path

# From the kernel's Documentation/arch/x86/boot.rst.
SETUP_SECTORS, PAYLOAD_OFFSET, PAYLOAD_LENGTH = 0x1F1, 0x248, 0x24C


def unpack(image: bytes) -> bytes:
    def word(offset: int) -> int:
        return int.from_bytes(image[offset : offset + 4], "little")

    start = (image[SETUP_SECTORS] + 1) * 512 + word(PAYLOAD_OFFSET)
    # The last four bytes give the unpacked length.
    payload = image[start : start + word(PAYLOAD_LENGTH) - 4]
    if payload.startswith(b"\xfd7zXZ"):
        return lzma.decompress(payload)
    return subprocess.run(["zstd", "-dc"], input=payload, check=True, capture_output=True).stdout


if __name__ == "__main__":
    sys.stdout.buffer.write(unpack(Path(sys.argv[1]).read_bytes()))
