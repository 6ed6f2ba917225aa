"""Tells when waiting for a partition is of no use, because its Redis stays full."""

import time

from wordstorm.model.errors import StoreError, WordstormError
from wordstorm.store import lease, server
from wordstorm.store.reads import Reader

_LOOK_SECONDS = 0.5
_PATIENCE_SECONDS = 10.0
_LEAST_FREED_BYTES = 250_000  # clients' buffers come and go by less


class RoomCheck:
    """A spout can make room, by --compact or --mirror, so it has time while memory falls."""

    def __init__(self, partition: Reader) -> None:
        self._client, self._keys = partition.client, partition.keys
        self._look_at = 0.0
        self._full_since: tuple[float, int] | None = None  # and the memory in use at that time

    def require_room(self) -> None:
        """Call this often. It raises once Redis has been full for a while, with nothing freed."""
        if (now := time.monotonic()) < self._look_at:
            return
        self._look_at, used = now + _LOOK_SECONDS, self._used_if_full()
        if used is None:
            self._full_since = None
        elif self._full_since is None or used < self._full_since[1] - _LEAST_FREED_BYTES:
            self._full_since = now, used
        elif now - self._full_since[0] > _PATIENCE_SECONDS:
            raise WordstormError(
                f"not all of the folder is counted: {self._client} is full; {server.MAKE_ROOM}"
            )

    def _used_if_full(self) -> int | None:
        try:
            held = lease.read(self._client, self._keys)
            if held and not held.process:
                return None  # Storm is starting, and its spout has had no chance to make room
            # Within a few kB of the limit, only the spout's larger writes are refused.
            if (held and server.FULL in held.problems) or server.refuses_writes(
                self._client, self._keys
            ):
                return server.memory(self._client.info()).used
        except StoreError:
            pass  # whoever waits has that error too
        return None
