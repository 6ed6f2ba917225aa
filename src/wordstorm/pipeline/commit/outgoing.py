"""Which updates go to the count bolts next? All that wait are joined, so Redis writes less.

A joined task writes each total once, so during a backlog the updates of new files are held back to
be joined. Each wait is as long as the backlog has lasted, between two limits.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from wordstorm.model.ids import TaskId
from wordstorm.pipeline.tuning import Tuning
from wordstorm.store.updates import Update

_MOST_JOINED = 100


@dataclass(eq=False)
class PendingUpdate:
    id: TaskId
    update: Update
    express: bool = False
    fullness: float = 0.0  # at 1 it has all the text that a task may, and is joined to no other
    is_of_new_files: bool = True
    followers: list["PendingUpdate"] = field(default_factory=list)


class Outgoing:
    """The updates that wait for no other."""

    def __init__(self, clock: Callable[[], float], tuning: Tuning) -> None:
        self._clock, self._tuning = clock, tuning
        self._waiting: list[PendingUpdate] = []
        self._backlog_since = self._taken_at = clock()

    def add(self, pending: PendingUpdate) -> None:
        self._waiting.append(pending)

    def clear(self) -> None:
        self._waiting = []

    def is_full(self) -> bool:
        return _is_full(self._waiting)

    def take(self, *, in_backlog: bool, may_add: bool) -> list[PendingUpdate]:
        """Return the updates for the next task, if any are due."""
        now = self._clock()
        if not in_backlog:
            self._backlog_since = self._taken_at = now
        due = [it for it in self._waiting if may_add or not it.update.added]
        if in_backlog and now < self._held_until() and not self.is_full():
            due = [it for it in due if not it.is_of_new_files]
        taken: list[PendingUpdate] = []
        for pending in due:
            if not taken or _may_join(taken, pending):
                taken.append(pending)
                self._waiting.remove(pending)
        if any(it.is_of_new_files for it in taken):
            self._taken_at = now
        return taken

    def _held_until(self) -> float:
        shortest, longest = self._tuning.update_seconds
        lasted = self._taken_at - self._backlog_since
        return self._taken_at + min(max(lasted, shortest), longest)


def _is_full(some: list[PendingUpdate]) -> bool:
    return len(some) >= _MOST_JOINED or sum(it.fullness for it in some) >= 1


def _may_join(taken: list[PendingUpdate], pending: PendingUpdate) -> bool:
    first, other = taken[0].update, pending.update
    is_alike = (first.totals, first.shards()) == (other.totals, other.shards())
    return is_alike and pending.fullness < 1 and not _is_full(taken)
