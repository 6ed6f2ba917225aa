"""Which record does a file carry on? This tells the planner the facts, and takes its steps."""

import os
from collections import ChainMap, defaultdict
from collections.abc import Callable, Generator, Iterator
from typing import NamedTuple

from wordstorm.model.files import FileRecord
from wordstorm.pipeline.commit.jobs import Unlocked, Wait
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.finding.peers import Peers
from wordstorm.source.claims import token_of
from wordstorm.source.content import Sighting
from wordstorm.source.paths import is_claim
from wordstorm.source.pending import PendingPath
from wordstorm.source.planner import plan
from wordstorm.source.planner.cases import (
    Count,
    Inspect,
    Listed,
    Present,
    Recheck,
    Remove,
    SetAside,
    Step,
)
from wordstorm.source.reading import Position, Reading
from wordstorm.source.rotation import name_of
from wordstorm.source.scan import signature
from wordstorm.source.selection import Selection
from wordstorm.source.traces import Traces

_MOST_PASSES = 50


class UnsettledError(Exception):
    """The folder changed under the attempt, which must start again, perhaps after a `wait`."""

    def __init__(self, wait: Unlocked | None = None) -> None:
        self.wait = wait


class Identity(NamedTuple):
    record: FileRecord
    sighting: Sighting
    was_moved: bool
    is_whole: bool  # all of the file was read, and not just what had been added
    earlier: FileRecord | None  # the other partition's record that it carries on
    superseded: list[FileRecord]  # that, and those of other partitions that give way to it


class Identifier:
    def __init__(
        self,
        root: bytes,
        selection: Selection,
        owner: Owner,
        traces: Traces,
        peers: Peers,
        recheck: Callable[[bytes, float], None],
    ) -> None:
        self._root, self._owner, self._traces, self._recheck = root, owner, traces, recheck
        self._files, self._lifecycle = owner.ledger.files, owner.lifecycle
        self._selection, self._peers = selection, peers
        self._claims = {token: it for at, it in self._files.items() if (token := token_of(at))}

    def identify(
        self, item: PendingPath, reading: Reading, after: Position | None, name: Callable[[], bytes]
    ) -> Generator[Wait, None, Identity]:
        """Return the file's record, which is at its path by then. Bytes `after` may be skipped."""
        path, own = item.path, self._files.get(item.path)
        sizes: defaultdict[bytes, set[int]] = defaultdict(set)
        sizes[path] = {own.content.size} if own else set()
        sightings = {path: (yield from _in_turns(reading.sight(sizes[path], after)))}
        read_as: dict[bytes, Listed] = {}
        for _ in range(_MOST_PASSES):
            case = self._case(item, reading, sightings, read_as)
            steps = plan(case, self._owner.policy)
            if not isinstance(first := steps[0], Inspect):
                own_steps, earlier, superseded = self._without_shadows(steps)
                record, was_moved = self._perform(own_steps, item, name)
                self._lifecycle.renew(record)
                if record.id in self._traces.by_file and not reading.is_deleted():
                    self._traces.drop(record)
                return Identity(
                    record, sightings[path], was_moved, after is None, earlier, superseded
                )
            sizes[first.path] |= {first.size, *(it.content.size for it in case.records.values())}
            if first.path == path:
                sightings[path], after = (yield from _in_turns(reading.sight(sizes[path]))), None
            else:
                read_as[first.path] = case.listing[first.path]
                sightings[first.path] = yield from self._inspect(first.path, sizes[first.path])
        raise UnsettledError

    def record_at(self, item: PendingPath, name: Callable[[], bytes]) -> FileRecord:
        """Return the record for a file of which nothing could be read."""
        record = self._files.get(item.path)
        if record and not record.is_in_place and not is_claim(item.path):
            self._set_aside(record, item.since)
        return self._files.get(item.path) or self._create(item.path, name())

    def forget(self, record: FileRecord) -> None:
        self._claims.pop(token_of(record.path) or b"", None)

    def _without_shadows(
        self, steps: list[Step]
    ) -> tuple[list[Step], FileRecord | None, list[FileRecord]]:
        """Another partition's record cannot be changed from here. It can only be claimed."""
        own, earlier, superseded = list[Step](), None, []
        for step in steps:
            record = step.record if isinstance(step, Count | Remove | SetAside) else None
            if not (record and self._peers.is_shadow(record)):
                own.append(step)
            elif not isinstance(step, SetAside):
                superseded.append(record)
                if isinstance(step, Count):
                    own, earlier = [*own, Count(None)], record
        return own, earlier, superseded

    def _create(self, path: bytes, name: bytes) -> FileRecord:
        record = self._lifecycle.create(path, name)
        if token := token_of(path):
            self._claims[token] = record
        return record

    def _inspect(self, path: bytes, sizes: set[int]) -> Generator[Wait, None, Sighting]:
        try:
            with Reading(os.path.join(self._root, path), self._owner.settings) as reading:
                return (yield from _in_turns(reading.sight(sizes)))
        except OSError:
            return Sighting()

    def _case(
        self,
        item: PendingPath,
        reading: Reading,
        sightings: dict[bytes, Sighting],
        read_as: dict[bytes, Listed],
    ) -> Present:
        path, status, files = item.path, reading.status, self._files
        live = self._traces.families.live_of(path)
        involved = {*self._involved(path, live, status.st_ino, sightings[path])}
        records = {it: files[it] for it in (path, *involved) if it in files}
        shadows, traces = (
            self._peers.traces.matching(path, status.st_ino, sightings[path]),
            self._traces.by_file,
        )
        if shadows:
            records |= {it.record.path: it.record for it in shadows}
            involved |= {it.record.path for it in shadows}
        listing = {it: found for it in involved - {path} if (found := self._listed(it))}
        if records or reading.is_long():
            here = self._listed(path)
            if here.inode != status.st_ino if here else not reading.is_deleted():
                raise UnsettledError
        listing[path] = Listed(signature(status), status.st_mtime)
        for other, then in read_as.items():
            now = listing.get(other)
            if not (now and (now == then or (now.inode == then.inode and now.size > then.size))):
                sightings.pop(other, None)
        return Present(
            path,
            live,
            item.since,
            records,
            listing,
            sightings,
            ChainMap(traces, self._peers.traces.by_file) if shadows else traces,
        )

    def _involved(
        self, path: bytes, live: bytes, inode: int, sighting: Sighting
    ) -> Iterator[bytes]:
        """Yield the paths that the file could have come from, and that its name's could be at."""
        traces, name, own = self._traces, name_of(path), self._files.get(path)
        yield from (it.record.path for it in traces.matching(path, inode, sighting))
        if claimed := self._claims.get(token_of(path) or b""):
            yield claimed.path
        # Events and scans lag, so a file's relatives are looked at even if they have no trace.
        yield from (it for it in (live, name.plain) if it in self._files)
        if own and not sighting.begins_with(own.content):
            yield live
            if name.is_numbered or not name.is_rotated:
                yield from traces.families.rotated_from(live)
                yield live + b".1"
            if (trace := traces.by_file.get(own.id)) and trace.place:
                yield trace.place
            if own.inode in traces.unread_inodes:
                yield traces.unread_inodes[own.inode]

    def _listed(self, path: bytes) -> Listed | None:
        try:
            status = os.lstat(os.path.join(self._root, path))
        except OSError:
            return None
        return Listed(signature(status), status.st_mtime, self._selection.counts(path))

    def _perform(
        self, steps: list[Step], item: PendingPath, name: Callable[[], bytes]
    ) -> tuple[FileRecord, bool]:
        for step in steps:
            changed = step.record if isinstance(step, Count | Remove | SetAside) else None
            if changed and self._owner.jobs.is_locked(changed.id):
                raise UnsettledError(Unlocked(changed.id))
        *others, last = steps
        for step in others:
            match step:
                case SetAside(record):
                    self._set_aside(record, item.since)
                case Remove(record):
                    self._lifecycle.remove(record)
                    self._traces.drop(record)
                case Recheck(path):
                    self._recheck(path, item.since)
        assert isinstance(last, Count)
        if last.record is None:
            return self._create(item.path, name()), False
        record, was_moved = last.record, last.record.path != item.path
        # A counted claim is only moved on, which must take less time than its directory stays put.
        is_settled = is_claim(item.path) and record.has_counts
        if was_moved:
            self._lifecycle.move(record, item.path, record.name if is_settled else name())
        return record, was_moved and not is_settled

    def _set_aside(self, record: FileRecord, since: float) -> None:
        trace = self._traces.note(record)
        trace.was_set_aside = True
        if record.is_in_place or record.state == "left":
            self._traces.note_missing(trace, since)
        trace.place = None if trace.place == record.path else trace.place
        self._lifecycle.set_aside(record, trace.intact_at)
        self._traces.refresh(record)


def _in_turns(work: Generator[None, None, Sighting]) -> Generator[Wait, None, Sighting]:
    while True:
        try:
            next(work)
        except StopIteration as done:
            found: Sighting = done.value
            return found
        yield Wait.TURN
