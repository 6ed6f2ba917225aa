"""A link to Redis that can be cut."""

import contextlib
import socket
import threading


class Cable:
    """Passes bytes between its own loopback port and another. While it is cut, they vanish."""

    def __init__(self, far_port):
        self.far_port, self._listener = far_port, socket.create_server(("127.0.0.1", 0))
        self.port, self.is_cut = self._listener.getsockname()[1], False
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while True:
            near, _ = self._listener.accept()
            try:
                far = socket.create_connection(("127.0.0.1", self.far_port))
            except OSError:
                near.close()
                continue
            for ends in ((near, far), (far, near)):
                ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, target):
        damaged = False
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                if damaged := damaged or self.is_cut:
                    if not self.is_cut:
                        break
                else:
                    target.sendall(data)
        for end in (source, target):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
        source.close()
