"""Whose turn is it?

All the spout's longer work is done by *jobs*: generators that yield whenever they must wait. Only
one job runs for a path at a time, which is what keeps a piece out of two blocks.
"""

import heapq
from collections import deque
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import count

_LARGE_AT_ONCE = 4


class Wait(Enum):
    TURN = auto()  # until the block that is being filled has room
    LARGE = auto()  # until few enough large files are open


# A job may also yield seconds to sleep for, or the id of a file whose pieces must first settle.
Work = Generator[Wait | float | str, None, None]


@dataclass(slots=True, eq=False)
class _Job:
    path: bytes
    work: Work
    since: float
    following: dict[str, tuple[Work, float]] = field(default_factory=dict)


class Jobs:
    def __init__(self, clock: Callable[[], float], is_settled: Callable[[str], bool]) -> None:
        self._clock, self._is_settled = clock, is_settled
        self._running: dict[bytes, _Job] = {}
        self._ready: deque[_Job] = deque()
        self._settling: dict[str, _Job] = {}
        self._sleeping: list[tuple[float, int, _Job]] = []
        self._order = count()
        self._large: set[_Job] = set()
        self._large_waiting: deque[_Job] = deque()

    def __len__(self) -> int:
        return len(self._running)

    def __contains__(self, path: bytes) -> bool:
        return path in self._running

    def start(self, path: bytes, purpose: str, work: Work, since: float) -> None:
        """Run `work` now, or after the path's current job. One may wait for each purpose."""
        if current := self._running.get(path):
            earlier = current.following.pop(purpose, None)
            current.following[purpose] = work, earlier[1] if earlier else since
        else:
            job = self._running[path] = _Job(path, work, since)
            self._advance(job)

    def ready(self) -> int:
        return len(self._ready)

    def take_turn(self) -> None:
        self._advance(self._ready.popleft())

    def settled(self, file: str) -> None:
        if job := self._settling.pop(file, None):
            self._advance(job)

    def wake(self) -> None:
        now, due = self._clock(), []
        while self._sleeping and self._sleeping[0][0] <= now:
            due.append(heapq.heappop(self._sleeping)[2])
        for job in due:
            self._advance(job)

    def oldest(self) -> float | None:
        """Return when the oldest unfinished work was first noticed."""
        running = self._running.values()
        following = (since for job in running for _, since in job.following.values())
        return min((*(job.since for job in running), *following), default=None)

    def close(self) -> None:
        for job in self._running.values():
            job.work.close()

    def _advance(self, job: _Job) -> None:
        wait = next(job.work, None)
        while isinstance(wait, str) and self._is_settled(wait):
            wait = next(job.work, None)
        if wait is Wait.TURN:
            self._ready.append(job)
            return
        self._large.discard(job)
        if wait is Wait.LARGE:
            self._large_waiting.append(job)
        elif isinstance(wait, str):
            self._settling[wait] = job
        elif wait is not None:
            heapq.heappush(self._sleeping, (self._clock() + wait, next(self._order), job))
        elif job.following:
            job.work, job.since = job.following.pop(next(iter(job.following)))
            self._ready.append(job)
        else:
            del self._running[job.path]
        while self._large_waiting and len(self._large) < _LARGE_AT_ONCE:
            self._large.add(self._large_waiting[0])
            self._ready.append(self._large_waiting.popleft())
