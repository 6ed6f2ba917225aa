"""What has Storm sent to this component? Urgent messages may pass the others."""

import os
import select
from collections import deque
from collections.abc import Callable
from typing import Any

import msgspec
from pystorm.exceptions import StormWentAwayError

_END = b"\nend\n"
_READ_BYTES = 1 << 16


class Inbox:
    def __init__(self, descriptor: int, is_urgent: Callable[[Any], bool]) -> None:
        self._descriptor, self._is_urgent = descriptor, is_urgent
        self._poll = select.poll()
        self._poll.register(descriptor, select.POLLIN)
        self._buffer = bytearray()
        self._urgent: deque[Any] = deque()
        self._others: deque[Any] = deque()

    def take(self) -> Any:
        """Return the next message, waiting for one if need be."""
        while not self._urgent and not self._others:
            self._read()
        return (self._urgent or self._others).popleft()

    def next_urgent(self) -> Any:
        """Return the urgent message that `take` will give next, or None."""
        while not self._urgent and self._poll.poll(0):
            self._read()
        return self._urgent[0] if self._urgent else None

    def peek(self) -> Any:
        """Return the message that `take` will give next, or None if none has come."""
        return self.next_urgent() or (self._others[0] if self._others else None)

    def _read(self) -> None:
        data, buffer = os.read(self._descriptor, _READ_BYTES), self._buffer
        if not data:
            raise StormWentAwayError
        searched = max(len(buffer) - len(_END), 0)
        buffer += data
        while (end := buffer.find(_END, searched)) >= 0:
            message, searched = msgspec.json.decode(buffer[:end]), 0
            del buffer[: end + len(_END)]
            (self._urgent if self._is_urgent(message) else self._others).append(message)
