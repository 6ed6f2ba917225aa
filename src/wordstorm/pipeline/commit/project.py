"""How are the public keys made to follow the manifest? By updates, in order for each file."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, NamedTuple

from wordstorm.model.files import FileRecord
from wordstorm.model.ids import FileId, SegmentId, TaskId, new_task_id
from wordstorm.pipeline.commit.dispatch import Dispatcher
from wordstorm.pipeline.commit.jobs import Jobs
from wordstorm.pipeline.tuning import Tuning
from wordstorm.source.paths import display
from wordstorm.store import updates
from wordstorm.store.manifest import Location, Manifest
from wordstorm.store.updates import FileChange, Public, Update
from wordstorm.store.writer import Writer

Change = tuple[Literal["added", "removed", "renamed"], Location]


class Targets(NamedTuple):
    totals: bool  # `counts`
    postings: bool  # `word:WORD` and `names`


@dataclass(eq=False)
class _PendingUpdate:
    id: TaskId
    update: Update
    express: bool = False
    size: int = 0
    followers: list["_PendingUpdate"] = field(default_factory=list)


class Projector:
    """An update holds its files until it is applied, or is found to need a damaged segment."""

    def __init__(
        self, writer: Writer, manifest: Manifest, dispatcher: Dispatcher, jobs: Jobs, tuning: Tuning
    ) -> None:
        self._writer, self._manifest, self._dispatcher = writer, manifest, dispatcher
        self._jobs, self._tuning = jobs, tuning
        self.public = updates.read_public(writer.client, writer.keys)
        self.latest_number = 0
        self._open: dict[TaskId, _PendingUpdate] = {}
        self._stopped: dict[TaskId, _PendingUpdate] = {}  # by damage, until a repair
        self._latest: dict[FileId, _PendingUpdate] = {}
        self._filling: dict[tuple[bool, TaskId | None, frozenset[SegmentId]], _PendingUpdate] = {}
        self._unrecorded: list[_PendingUpdate] = []
        self._runnable: deque[_PendingUpdate] = deque()
        for id, update in updates.read_all(writer.client, writer.keys).items():
            self.latest_number = update.number
            pending = self._open[id] = _PendingUpdate(id, update)
            for file in update.files:
                self._hold(file, pending)
            self._schedule(pending)
        # First, because it can release a job, whose changes must go into the same commit.
        writer.before_commit.insert(0, self._add_changes)

    def __len__(self) -> int:
        return len(self._open)

    def has_room(self) -> bool:
        return len(self._runnable) < self._tuning.updates_in_flight

    def can_go_on(self) -> bool:
        """On a full Redis, only the updates that add nothing do."""
        return any(not (self._writer.is_full and self._adds(it)) for it in self._open.values())

    def holds_a_removal_back(self) -> bool:
        removals = (it for it in self._open.values() if it.update.removed and not it.update.added)
        return any(map(self._adds, removals))

    def owes_any_until(self, number: int, *, additions: bool = True) -> bool:
        owed = (it for it in self._open.values() if additions or not self._adds(it))
        return any(it.update.number <= number for it in owed)

    def set_public(self, public: Public) -> None:
        self.public = public
        updates.save_public(self._writer, public)

    def owe(
        self,
        record: FileRecord,
        changes: Iterable[Change],
        *,
        is_new: bool = False,
        express: bool = False,
        to: Targets | None = None,
    ) -> None:
        """Have the next commit record what `changes` owe `to`, or else to the keys kept up."""
        to = to or Targets(totals=self.public != "none", postings=self.public == "all")
        for some, size in self._batches(changes) if any(to) else ():
            pending = self._update_for(record.id, some, express, to)
            pending.size += size
            pending.update.files[record.id] = FileChange(
                display(record.name), record.is_document, is_new
            )
            for kind, (segment, place) in some:
                getattr(pending.update, kind).setdefault(segment.id, []).append(place)
            self._hold(record.id, pending)
            is_new = False

    def start_afresh(self) -> None:
        """Give up on the public keys as they are. The owner then makes them anew."""
        self.set_public("none")
        for id in self._open | self._stopped:
            updates.cancel(self._writer, id)
            self._dispatcher.withdraw(id)
        cancelled = list(self._open.values())
        self._open, self._stopped, self._latest, self._filling = {}, {}, {}, {}
        self._unrecorded, self._runnable = [], deque()
        for pending in cancelled:
            self._release(pending)

    def _adds(self, pending: _PendingUpdate) -> bool:
        """Does this update add counts, or wait for one that does?"""
        while not pending.update.added and pending.update.after in self._open:
            pending = self._open[pending.update.after]
        return bool(pending.update.added)

    def _batches(self, changes: Iterable[Change]) -> Iterator[tuple[list[Change], int]]:
        some, size = [], 0
        for change in changes:
            some.append(change)
            size += change[1].size
            if size >= self._tuning.update_bytes:
                yield some, size
                some, size = [], 0
        if some:
            yield some, size

    def _update_for(
        self, file: FileId, changes: list[Change], express: bool, to: Targets
    ) -> _PendingUpdate:
        """Files share an update only if what could stop one of them would stop them all."""
        after = self._latest[file].id if file in self._latest else None
        old = frozenset(it.segment.id for kind, it in changes if kind != "added")
        pending = self._filling.get((express, after, old))
        if pending is None or pending.size >= self._tuning.update_bytes:
            self.latest_number += 1
            update = Update(self.latest_number, to.totals, to.postings, after)
            pending = self._filling[express, after, old] = _PendingUpdate(
                new_task_id(), update, express
            )
            self._open[pending.id] = pending
            self._unrecorded.append(pending)
        return pending

    def _hold(self, file: FileId, pending: _PendingUpdate) -> None:
        self._latest[file] = pending
        self._jobs.hold(file)

    def _release(self, pending: _PendingUpdate) -> None:
        for file in pending.update.files:
            self._jobs.release(file)

    def _add_changes(self) -> None:
        while self._unrecorded:
            new, self._unrecorded, self._filling = self._unrecorded, [], {}
            for pending in new:
                updates.record(self._writer, pending.id, pending.update)
                self._schedule(pending)
        room = self._tuning.updates_in_flight - self._dispatcher.in_flight("update")
        allowed = (it for it in self._runnable if not (self._writer.is_full and it.update.added))
        for pending in list(islice(allowed, max(room, 0))):
            self._runnable.remove(pending)
            self._submit(pending)

    def _schedule(self, pending: _PendingUpdate) -> None:
        after = pending.update.after
        if after in self._stopped:
            self._stop(pending)
        elif after in self._open:
            self._open[after].followers.append(pending)
        elif pending.express and not self._writer.is_full:
            self._submit(pending)
        else:
            self._runnable.append(pending)

    def _submit(self, pending: _PendingUpdate) -> None:
        self._dispatcher.submit(
            pending.id, "update", lambda: self._finish(pending), express=pending.express
        )

    def _finish(self, pending: _PendingUpdate) -> bool:
        writer = self._writer
        if not updates.close(writer, pending.id):
            damaged = (
                updates.damaged_segments(writer.client, writer.keys) & pending.update.segments()
            )
            if damaged:
                self._manifest.damaged |= damaged
                self._stop(pending)
            return bool(damaged)
        del self._open[pending.id]
        for file in pending.update.files:
            if self._latest[file] is pending:
                del self._latest[file]
        for follower in pending.followers:
            self._schedule(follower)
        self._release(pending)
        return True

    def _stop(self, first: _PendingUpdate) -> None:
        stopping = [first]
        for pending in stopping:
            self._stopped[pending.id] = self._open.pop(pending.id)
            stopping += pending.followers
        for pending in stopping:
            self._release(pending)
