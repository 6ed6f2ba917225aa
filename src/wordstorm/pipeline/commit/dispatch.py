"""Which tasks are on their way? Each is emitted until Redis shows that it is done."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass

from wordstorm.model.ids import TaskId
from wordstorm.pipeline.tasks import Kind, TaskTuple
from wordstorm.store import signals
from wordstorm.store.writer import Writer

_LONGEST_BACKOFF_SECONDS = 5.0
_LOOK_SECONDS = 0.2
_ATTEMPTS_BEFORE_COMPLAINT = 3


@dataclass(slots=True)
class _PendingTask:
    latest: TaskTuple
    finish: Callable[[], bool]
    sent_at: float
    send_at: float | None
    look_at: float | None = None  # set while a bolt is at work on it past Storm's time-out


class Dispatcher:
    def __init__(self, writer: Writer, split_bolts: int) -> None:
        self._writer, self._clock = writer, writer.clock
        self._lanes = deque(range(split_bolts))  # the one whose turn it is comes first
        self._lanes.rotate(writer.keys.partition)
        self._in_flight: dict[TaskId, _PendingTask] = {}

    def __len__(self) -> int:
        return len(self._in_flight)

    def submit(
        self,
        id: TaskId,
        kind: Kind,
        finish: Callable[[], bool],
        *,
        express: bool = False,
    ) -> None:
        """`finish` looks in Redis, and if the task is done, deals with that and returns True."""
        now = self._clock()
        task = TaskTuple(id, kind, int(express), 0, self._writer.keys.tag)
        self._in_flight[id] = _PendingTask(task, finish, now, now)

    def withdraw(self, kind: Kind) -> None:
        self._in_flight = {id: it for id, it in self._in_flight.items() if it.latest.kind != kind}

    def in_flight(self, kind: Kind) -> int:
        """Count the tasks of one kind, apart from the express ones."""
        return sum(
            it.latest.kind == kind and not it.latest.express for it in self._in_flight.values()
        )

    def has_express(self) -> bool:
        return any(it.latest.express for it in self._in_flight.values())

    def take_due(self) -> list[TaskTuple]:
        """Return the tuples to emit. Their tickets must have been committed."""
        due, now = [], self._clock()
        for task in self._in_flight.values():
            if task.send_at is not None and task.send_at <= now:
                task.latest = task.latest._replace(lane=self._lane_for(task.latest))
                task.sent_at, task.send_at = now, None
                due.append(task.latest)
        return sorted(due, key=lambda it: (not it.express, it.kind != "update"))

    def _lane_for(self, task: TaskTuple) -> int:
        """Long work goes to the split bolt that has least. A task that failed tries the next."""
        if task.attempt:
            return (task.lane + 1) % len(self._lanes)
        self._lanes.rotate()
        if not task.is_long:
            return self._lanes[0]
        sent = (it.latest for it in self._in_flight.values() if it.send_at is None)
        load = Counter(it.lane for it in sent if it.is_long)
        return min(self._lanes, key=load.__getitem__)

    def on_ack_or_fail(self, id: TaskId) -> None:
        """The two are alike, because only the tickets say whether a task was done."""
        task = self._in_flight.pop(id, None)
        if task and not task.finish():
            self._in_flight[id], attempt, task.look_at = task, task.latest.attempt, None
            if signals.is_at_work(self._writer.client, self._writer.keys, id):
                task.look_at = self._clock() + _LOOK_SECONDS
                return
            task.latest = task.latest._replace(attempt=attempt + 1)
            task.send_at = self._clock() + min(
                0.1 * 2 ** min(attempt, 10), _LONGEST_BACKOFF_SECONDS
            )
            self._writer.add("HINCRBY", self._writer.keys.stats, "replays", 1)

    def look_at_long_work(self) -> None:
        """Storm has given up on these tuples, and so will not pass on their acks."""
        now = self._clock()
        for id in [id for id, it in self._in_flight.items() if it.look_at and it.look_at <= now]:
            self.on_ack_or_fail(id)

    def youngest_seconds(self) -> float | None:
        """Return how long ago the last of the tasks was emitted, or None if there are none."""
        sent_at = max((task.sent_at for task in self._in_flight.values()), default=None)
        return None if sent_at is None else self._clock() - sent_at

    def problem(self) -> str | None:
        worst = max(
            (it.latest for it in self._in_flight.values()), key=lambda it: it.attempt, default=None
        )
        has_cause = any(it.look_at for it in self._in_flight.values())
        if worst is None or has_cause or worst.attempt <= _ATTEMPTS_BEFORE_COMPLAINT:
            return None
        return f"one {worst.kind} has been sent {worst.attempt} times; Storm's log says why"
