"""How is a lease kept through work that is too long to commit in between? From another thread."""

import contextlib
import math
import threading
import time
from collections.abc import Iterator
from weakref import WeakSet

from wordstorm.model.errors import StoreError
from wordstorm.store.lease import RENEW_SECONDS
from wordstorm.store.writer import Writer


class LeaseKeeper:
    """It renews the leases of its `writers` only while their process is at work, and not stuck."""

    def __init__(self) -> None:
        self.writers = WeakSet[Writer]()
        self._work: dict[object, tuple[float, float]] = {}  # from when, and until when at most
        self._thread: threading.Thread | None = None
        self._lock = threading.Lock()

    @contextlib.contextmanager
    def working(self, at_most_seconds: float = math.inf) -> Iterator[None]:
        now, token = time.monotonic(), object()
        with self._lock:
            self._work[token] = now, now + at_most_seconds
            if self._thread is None:
                self._thread = threading.Thread(target=self._keep, daemon=True)
                self._thread.start()
        try:
            yield
        finally:
            with self._lock:
                del self._work[token]

    def _keep(self) -> None:
        while True:
            time.sleep(RENEW_SECONDS)
            with self._lock:
                now, work, writers = time.monotonic(), [*self._work.values()], [*self.writers]
                if not work:
                    self._thread = None
                    return
            if any(began + RENEW_SECONDS / 2 < now < end for began, end in work):
                for writer in writers:
                    with contextlib.suppress(StoreError):
                        writer.prolong()

    def keep(self, writer: Writer) -> None:
        with self._lock:
            self.writers.add(writer)
