"""When is the folder scanned? Now and then, at a small share of the processor, and when asked."""

import math
import time
from collections.abc import Callable, Iterator

from wordstorm.pipeline.tuning import Tuning

_SHARE_IDLE = 0.01
_SHARE_BUSY = 0.3
_LONGEST_SECONDS = 300


class Scans:
    def __init__(
        self, scan: Callable[[], Iterator[None]], clock: Callable[[], float], tuning: Tuning
    ) -> None:
        self._scan, self._clock, self._tuning = scan, clock, tuning
        self._running: Iterator[None] | None = None
        self._due_at = self._not_before = -math.inf
        self.last: tuple[float, float] | None = None  # when it began and ended

    def ask_for(self, at: float) -> None:
        self._due_at = min(self._due_at, at)

    def now(self) -> None:
        self._due_at = self._not_before = -math.inf

    def step(self, deadline: float) -> bool:
        """Scan if it is time, until `deadline`, and say whether the scan is unfinished."""
        if self._running is None and self._clock() >= max(self._due_at, self._not_before):
            self._running = self._timed()
        for _ in self._running or ():
            if time.monotonic() >= deadline:
                return True
        self._running = None
        return False

    def _timed(self) -> Iterator[None]:
        began, self._due_at, self._not_before = self._clock(), math.inf, math.inf
        cost, slice_began = 0.0, time.monotonic()
        for _ in self._scan():
            cost += time.monotonic() - slice_began
            yield
            slice_began = time.monotonic()
        ended, cost = self._clock(), cost + time.monotonic() - slice_began
        self.ask_for(
            ended + min(max(self._tuning.scan_seconds, cost / _SHARE_IDLE), _LONGEST_SECONDS)
        )
        rest = max(cost / _SHARE_BUSY, self._tuning.steady_seconds)
        self._not_before = min(self._not_before, ended + rest)
        self.last = began, ended
