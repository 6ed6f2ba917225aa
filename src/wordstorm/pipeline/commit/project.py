"""How are the public keys made to follow the manifest? By updates, in order for each file."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Literal, NamedTuple, get_args

from wordstorm.model.files import FileRecord
from wordstorm.model.ids import FileId, SegmentId, TaskId, new_task_id
from wordstorm.pipeline.commit.dispatch import Dispatcher
from wordstorm.pipeline.commit.jobs import Jobs
from wordstorm.pipeline.commit.outgoing import Outgoing, PendingUpdate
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


_KEPT_UP: dict[Public, Targets] = {
    it: Targets(totals=it != "none", postings=it == "all") for it in get_args(Public)
}


class Projector:
    """An update holds its files until it is applied, or is found to need a damaged segment."""

    def __init__(
        self, writer: Writer, manifest: Manifest, dispatcher: Dispatcher, jobs: Jobs, tuning: Tuning
    ) -> None:
        self._writer, self._manifest, self._dispatcher = writer, manifest, dispatcher
        self._jobs, self._tuning = jobs, tuning
        self.public = updates.read_public(writer.client, writer.keys)
        self.latest_number = 0
        self._open: dict[TaskId, PendingUpdate] = {}
        self._stopped: dict[TaskId, PendingUpdate] = {}  # by damage, until a repair
        self._latest: dict[FileId, PendingUpdate] = {}
        self._filling: dict[tuple[bool, TaskId | None, frozenset[SegmentId]], PendingUpdate] = {}
        self._unrecorded: list[PendingUpdate] = []
        self._outgoing = Outgoing(writer.clock, tuning)
        self.has_more_to_read = False  # the spout sets this
        for id, update in updates.read_all(writer.client, writer.keys).items():
            self.latest_number = update.number
            pending = self._open[id] = PendingUpdate(id, update, fullness=1)  # of unknown size
            for file in update.files:
                self._hold(file, pending)
            self._schedule(pending)
        # First, because it can release a job, whose changes must go into the same commit.
        writer.before_commit.insert(0, self._add_changes)

    def __len__(self) -> int:
        return len(self._open)

    def has_room(self) -> bool:
        return not self._outgoing.is_full()

    def has_express(self) -> bool:
        """Will the next commit record an update that passes the others?"""
        return any(it.express for it in self._unrecorded)

    def can_go_on(self) -> bool:
        """On a full Redis, only the updates that add nothing do."""
        return any(not (self._writer.is_full and self._adds(it)) for it in self._open.values())

    def holds_a_removal_back(self) -> bool:
        removals = (it for it in self._open.values() if it.update.removed and not it.update.added)
        return any(map(self._adds, removals))

    def owes_any_until(self, number: int, *, additions: bool = True) -> bool:
        owed = (it for it in self._open.values() if additions or not self._adds(it))
        return any(it.update.number <= number for it in owed)

    def needed_segments(self) -> set[SegmentId]:
        return {id for it in self._open.values() for id in it.update.segments()}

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
        to = to or _KEPT_UP[self.public]
        for some, fullness in self._batches(record, changes, to) if any(to) else ():
            pending = self._update_for(record.id, some, express, to)
            pending.fullness += fullness
            self._add_file(pending, record, is_new=is_new)
            for kind, (segment, place) in some:
                getattr(pending.update, kind).setdefault(segment.id, []).append(place)
            is_new = False

    def owe_name(self, record: FileRecord) -> None:
        """Have the next commit record that a file which is one document has a new name."""
        pending = self._update_for(record.id, [], False, _KEPT_UP["all"])
        self._add_file(pending, record, is_new=False)

    def start_afresh(self) -> None:
        """Give up on the public keys as they are. The owner then makes them anew."""
        self.set_public("none")
        for id in self._open | self._stopped:
            updates.cancel(self._writer, id)
        self._dispatcher.withdraw("update")
        cancelled = list(self._open.values())
        self._open, self._stopped, self._latest, self._filling = {}, {}, {}, {}
        self._unrecorded = []
        self._outgoing.clear()
        for pending in cancelled:
            self._release(pending)

    def _adds(self, pending: PendingUpdate) -> bool:
        """Does this update add counts, or wait for one that does?"""
        while not pending.update.added and pending.update.after in self._open:
            pending = self._open[pending.update.after]
        return bool(pending.update.added)

    def _batches(
        self, record: FileRecord, changes: Iterable[Change], to: Targets
    ) -> Iterator[tuple[list[Change], float]]:
        """Yield some changes at a time, with how full they make an update, from 0 to 1."""
        some, fullness = list[Change](), 0.0
        for change in changes:
            # A document has one posting for each word, however many pieces follow its first.
            has_postings = to.postings and (record.many_documents or not some)
            factor = 1 if has_postings else self._tuning.totals_only_factor
            fullness += change[1].size / (factor * self._tuning.update_bytes)
            some.append(change)
            if fullness >= 1:
                yield some, 1
                some, fullness = [], 0.0
        if some:
            yield some, fullness

    def _update_for(
        self, file: FileId, changes: list[Change], express: bool, to: Targets
    ) -> PendingUpdate:
        """Files share an update only if what could stop one of them would stop them all."""
        after = self._latest[file].id if file in self._latest else None
        old = frozenset([it.segment.id for kind, it in changes if kind != "added"])
        pending = self._filling.get((express, after, old))
        if pending is None or pending.fullness >= 1:
            self.latest_number += 1
            update = Update(self.latest_number, to.totals, to.postings, after)
            pending = self._filling[express, after, old] = PendingUpdate(
                new_task_id(), update, express
            )
            self._open[pending.id] = pending
            self._unrecorded.append(pending)
        return pending

    def _add_file(self, pending: PendingUpdate, record: FileRecord, *, is_new: bool) -> None:
        pending.update.files[record.id] = FileChange(
            display(record.name), record.is_document, is_new
        )
        pending.is_of_new_files &= is_new
        self._hold(record.id, pending)

    def _hold(self, file: FileId, pending: PendingUpdate) -> None:
        self._latest[file] = pending
        self._jobs.hold(file)

    def _release(self, pending: PendingUpdate) -> None:
        for file in pending.update.files:
            self._jobs.release(file)

    def _add_changes(self) -> None:
        while self._unrecorded:
            new, self._unrecorded, self._filling = self._unrecorded, [], {}
            for pending in new:
                updates.record(self._writer, pending.id, pending.update)
                self._schedule(pending)
        in_backlog = self.has_more_to_read or self._dispatcher.in_flight("block") > 0
        while self._dispatcher.in_flight("update") < self._tuning.updates_in_flight:
            some = self._outgoing.take(in_backlog=in_backlog, may_add=not self._writer.is_full)
            if not some:
                break
            self._submit(some)

    def _schedule(self, pending: PendingUpdate) -> None:
        after = pending.update.after
        if after in self._stopped:
            self._stop(pending)
        elif after in self._open:
            self._open[after].followers.append(pending)
        elif pending.express and not self._writer.is_full:
            self._submit([pending])
        else:
            self._outgoing.add(pending)

    def _submit(self, some: list[PendingUpdate]) -> None:
        task, finish = updates.task_of([it.id for it in some]), partial(self._finish_all, some)
        self._dispatcher.submit(task, "update", finish, express=some[0].express)

    def _finish_all(self, some: list[PendingUpdate]) -> bool:
        """If joined updates fail, each goes again by itself, so that none can stop another."""
        if len(some) == 1:
            return self._finish(some[0])
        for pending in some:
            if not self._finish(pending):
                pending.fullness = 1
                self._outgoing.add(pending)
        return True

    def _finish(self, pending: PendingUpdate) -> bool:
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

    def _stop(self, first: PendingUpdate) -> None:
        stopping = [first]
        for pending in stopping:
            self._stopped[pending.id] = self._open.pop(pending.id)
            stopping += pending.followers
        for pending in stopping:
            self._release(pending)
