"""Which connections come from the user who started this? Linux lists the owner of every socket."""

import os
import socket
import struct
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

Address = tuple[Any, ...]

_MAPPED = bytes(10) + b"\xff\xff"  # how an IPv6 socket spells an IPv4 address


class Listener(socket.socket):
    """Looks each connection up once, as it is accepted."""

    def __init__(self, listening: socket.socket) -> None:
        super().__init__(fileno=listening.detach())
        self._own: WeakValueDictionary[Address, socket.socket] = WeakValueDictionary()

    def accept(self) -> tuple[socket.socket, Any]:
        connection, peer = super().accept()
        self._own.pop(peer[:2], None)  # another user may have the port of an earlier connection
        if _owner(self.family, peer, connection.getsockname()) == os.geteuid():
            self._own[peer[:2]] = connection
        return connection, peer

    def is_own(self, peer: Address) -> bool:
        return tuple(peer) in self._own

    def can_tell_users_apart(self) -> bool:
        """Try it on a connection of its own. Call this before serving."""
        with socket.create_connection(self.getsockname()[:2]) as probe:
            return _owner(self.family, probe.getsockname(), probe.getpeername()) == os.geteuid()


def _owner(family: int, local: Address, remote: Address) -> int | None:
    """Return the user id of the socket on this machine that has these two ends."""
    tables = [("tcp", b""), ("tcp6", _MAPPED)] if family == socket.AF_INET else [("tcp6", b"")]
    # A listing can miss a socket while others come and go, so each is read twice.
    for table, prefix in tables * 2:
        ends = " ".join(_spelled(family, prefix, it) for it in (local, remote))
        try:
            listing = Path("/proc/net", table).read_text()
        except OSError:
            continue
        for line in listing.splitlines():
            # A socket that has been closed has no inode, and is listed as root's.
            if f": {ends} " in line and (columns := line.split())[9] != "0":
                return int(columns[7])
    return None


def _spelled(family: int, prefix: bytes, address: Address) -> str:
    packed = prefix + socket.inet_pton(family, address[0].partition("%")[0])
    return "".join(f"{it:08X}" for (it,) in struct.iter_unpack("=I", packed)) + f":{address[1]:04X}"
