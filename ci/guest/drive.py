"""A drive in memory, served to QEMU over NBD. Only a flush or a FUA write makes data survive a cut."""

import mmap
import socket
import struct
import threading

SIZE = 1 << 30
READ, WRITE, FLUSH = 0, 1, 3
FLAG_FUA = 1
OFFERS_NOTHING, OFFERS_FLUSH_AND_FUA = 1, 1 | 4 | 8


class Drive:
    def __init__(self, power: threading.Lock, takes_flushes: bool) -> None:
        """All drives share `power`, so that a cut takes them at the same instant."""
        self.power = power
        self.offers = OFFERS_FLUSH_AND_FUA if takes_flushes else OFFERS_NOTHING
        self.blank()

    def blank(self) -> None:
        self.readable = mmap.mmap(-1, SIZE, flags=mmap.MAP_PRIVATE)
        self.stored = mmap.mmap(-1, SIZE, flags=mmap.MAP_PRIVATE)
        self.cached: list[slice] = []
        self.is_cut = False

    def write(self, offset: int, data: bytes, fua: bool) -> None:
        place = slice(offset, offset + len(data))
        self.readable[place] = data
        if fua and not self.is_cut:
            self.stored[place] = data
        else:
            self.cached.append(place)

    def persist(self) -> None:
        while self.cached and not self.is_cut:
            place = self.cached.pop()
            self.stored[place] = self.readable[place]

    def cut(self) -> None:
        """Requests still succeed after this, so that the stack can be taken apart."""
        self.is_cut = True

    def restore(self) -> None:
        for place in self.cached:
            self.readable[place] = self.stored[place]
        self.cached, self.is_cut = [], False

    def serve(self, link: socket.socket) -> None:
        """Speaks old-style NBD until QEMU goes away."""
        try:
            link.sendall(b"NBDMAGIC" + struct.pack(">QQI124x", 0x420281861253, SIZE, self.offers))
            requests = link.makefile("rb")
            while len(header := requests.read(28)) == 28:
                flags, command, handle, offset, length = struct.unpack(">4xHHQQI", header)
                data = requests.read(length) if command == WRITE else b""
                reply = b""
                with self.power:
                    if command == READ:
                        reply = self.readable[offset : offset + length]
                    elif command == WRITE:
                        self.write(offset, data, bool(flags & FLAG_FUA))
                    elif command == FLUSH:
                        self.persist()
                    else:
                        return
                link.sendall(struct.pack(">IIQ", 0x67446698, 0, handle) + reply)
        except ConnectionError:
            return
