"""Round-robin scheduler for the files that are being read.

All the spout's longer work is done by *jobs*: generators that yield whenever they must wait. Only
one job runs for a path at a time, and it locks the file that it finds there, so a file has at most
one new version on its way. A batch of new files shares one job.
"""

import heapq
from collections import deque
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain, count

import msgspec

from wordstorm.model.ids import FileId

_LARGE_AT_ONCE = 4


class Wait(Enum):
    TURN = auto()  # until the block that is being filled has room
    LARGE = auto()  # until few enough large files are open


class Released(msgspec.Struct):
    """Wait until nothing holds this file: no block has a piece of it, and no update is owed."""

    file: FileId


class Unlocked(msgspec.Struct):
    """Wait until another job is done with this file."""

    file: FileId


Work = Generator[Wait | Released | Unlocked | float, None, None]  # a number is seconds to sleep for


@dataclass(slots=True, eq=False)
class _Job:
    paths: list[bytes]
    work: Work
    since: float
    turns: int = 0


class Jobs:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._running: dict[bytes, _Job] = {}
        self._following: dict[bytes, _Job] = {}  # each waits for the path's running one
        self._ready: deque[_Job] = deque()
        self._holds: dict[FileId, int] = {}
        self._held_up: dict[FileId, list[_Job]] = {}
        self._locked: dict[FileId, list[_Job]] = {}  # with the jobs that wait for each
        self._sleeping: list[tuple[float, int, _Job]] = []
        self._order = count()
        self._large: set[_Job] = set()
        self._large_waiting: deque[_Job] = deque()

    def __len__(self) -> int:
        return len(self._running)

    def __contains__(self, path: bytes) -> bool:
        return path in self._running

    def start(self, path: bytes, work: Work, since: float) -> None:
        """Run `work` now, or after the path's current job, in place of any that was waiting."""
        if path in self._running:
            if earlier := self._following.get(path):
                since = min(earlier.since, since)
            self._following[path] = _Job([path], work, since)
        else:
            self.start_together([path], work, since)

    def start_together(self, paths: list[bytes], work: Work, since: float) -> None:
        """Run `work` now, as the job of all of `paths`. None of them may have one."""
        job = _Job(paths, work, since)
        self._running.update(dict.fromkeys(paths, job))
        self._advance(job)

    def ready(self) -> int:
        return len(self._ready)

    def has_large(self) -> bool:
        return bool(self._large)

    def next_turn(self) -> tuple[list[bytes], int]:
        """Return the paths of the job that is next, and which of its turns that is, from 1."""
        return self._ready[0].paths, self._ready[0].turns + 1

    def take_turn(self) -> None:
        """A job keeps the turn until `rotate`, so that a block holds a file's pieces in a row."""
        job = self._ready.popleft()
        job.turns += 1
        self._advance(job)
        if self._ready and self._ready[-1] is job:
            self._ready.rotate()

    def rotate(self) -> None:
        self._ready.rotate(-1)

    def hold(self, file: FileId) -> None:
        self._holds[file] = self._holds.get(file, 0) + 1

    def release(self, file: FileId) -> None:
        self._holds[file] -= 1
        if not self._holds[file]:
            del self._holds[file]
            for job in self._held_up.pop(file, ()):
                self._advance(job)

    def lock(self, file: FileId) -> None:
        self._locked[file] = []

    def is_locked(self, file: FileId) -> bool:
        return file in self._locked

    def unlock(self, file: FileId) -> None:
        self._ready += self._locked.pop(file)

    def wake(self) -> None:
        now, due = self._clock(), []
        while self._sleeping and self._sleeping[0][0] <= now:
            due.append(heapq.heappop(self._sleeping)[2])
        for job in due:
            self._advance(job)

    def oldest(self) -> float | None:
        """Return when the oldest unfinished work was first noticed."""
        return min(self._noticed(), default=None)

    def has_since(self, path: bytes, moment: float) -> bool:
        return path in self._running and self._running[path].since <= moment

    def has_any_since(self, moment: float) -> bool:
        return any(since <= moment for since in self._noticed())

    def _noticed(self) -> Iterator[float]:
        return (it.since for it in chain(self._running.values(), self._following.values()))

    def close(self) -> None:
        for job in self._running.values():
            job.work.close()

    def _advance(self, job: _Job) -> None:
        wait = next(job.work, None)
        while isinstance(wait, Released) and wait.file not in self._holds:
            wait = next(job.work, None)
        if wait is Wait.TURN:
            self._ready.append(job)
            return
        self._large.discard(job)
        if wait is Wait.LARGE:
            self._large_waiting.append(job)
        elif isinstance(wait, Released):
            self._held_up.setdefault(wait.file, []).append(job)
        elif isinstance(wait, Unlocked):
            self._locked.get(wait.file, self._ready).append(job)
        elif wait is not None:
            heapq.heappush(self._sleeping, (self._clock() + wait, next(self._order), job))
        else:
            self._end(job)
        while self._large_waiting and len(self._large) < _LARGE_AT_ONCE:
            self._large.add(self._large_waiting[0])
            self._ready.append(self._large_waiting.popleft())

    def _end(self, job: _Job) -> None:
        for path in job.paths:
            if following := self._following.pop(path, None):
                self._running[path] = following
                self._ready.append(following)
            else:
                del self._running[path]
