"""What has changed in the folder, and up to which moment has all of that been read?"""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterator
from itertools import filterfalse

from msgspec.structs import replace

from wordstorm.identity.rules import TOGETHER_SECONDS
from wordstorm.model.files import Signature
from wordstorm.model.rotation import is_ordinary, name_of
from wordstorm.model.versions import Arrival, Content, How, Version, new_version_id
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.finding.departures import Departures
from wordstorm.pipeline.finding.scans import Scans
from wordstorm.source.paths import is_claim
from wordstorm.source.pending import PendingPath, PendingPaths
from wordstorm.source.scan import ENTRIES_PER_SLICE, Scan, lone_inode, signature
from wordstorm.source.watch import Hint, Watch
from wordstorm.store import verdicts
from wordstorm.store.connection import batches

_HOW: dict[str, How] = {"deleted": "deleted", "moved": "renamed", "moved out": "moved out"}
_NOTHING = Content()


class Tracker:
    """It starts from a full scan, so it needs no earlier state."""

    def __init__(self, root: bytes, owner: Owner, watch: Watch) -> None:
        self._root, self._owner, self._watch = root, owner, watch
        self._ledger, self._clock = owner.ledger, owner.writer.clock
        self.pending = PendingPaths(owner.tuning.express_per_second)
        self.departures = Departures(root, owner)
        self.scans = Scans(self._scan, self._clock, owner.tuning)
        # The reader of the files sets these two.
        self.is_current: Callable[[bytes, Signature], bool] = lambda *_: False
        self.on_scan: Callable[[Scan, dict[bytes, Signature]], None] = lambda *_: None
        self.rotated: set[bytes] = set()  # the series that have generations in the folder
        self._progress = verdicts.read_state(owner.writer.client, owner.writer.keys).progress
        self.read_until = self._scanned_at = self._progress.read_until
        self.wanted_until = self.latest_at = self.waited_at = 0.0
        self._unread_scans: deque[tuple[float, float]] = deque()  # when each began and ended
        self._newcomers: set[bytes] = set()

    def take_hints(self) -> None:
        for hint in self._watch.hints():
            self._take(hint)

    def notice(self, item: PendingPath, *, may_pass: bool = True) -> None:
        if is_claim(item.path) and item.path in self._owner.jobs:
            return
        self.pending.add(item, may_pass=may_pass)
        if item.path not in self._ledger.files and not is_claim(item.path):
            self._ledger.set_queued(item.path, True)

    def read_again(self, path: bytes, since: float) -> None:
        if path in self.pending:
            self.pending.backdate(path, since)
        else:
            item = PendingPath(path, since, self._scanned_at, self._clock(), True, time.time())
            self.notice(item, may_pass=False)

    def note_vanished(self, item: PendingPath) -> None:
        """A file that left with its folder before it was read is where no scan has seen it."""
        if not os.path.isdir(os.path.dirname(os.path.join(self._root, item.path))):
            while self._unread_scans and self._unread_scans[-1][1] >= item.since:
                self._unread_scans.pop()  # it was waiting for that file
            self.scans.ask_for(self._clock())

    def as_read(self, item: PendingPath, status: os.stat_result) -> PendingPath:
        """A file can change again while it waits. Give it the times of the change that was read."""
        found, queued = signature(status), self.pending.get(item.path) or item
        # A later event tells of a change. A later scan says only that the file was still unread.
        latest = item if queued.signature else queued
        absent_at, noticed_at = latest.absent_at, latest.noticed_at
        if latest.signature not in (None, found):
            absent_at, noticed_at = noticed_at, self._clock()
        elif status.st_ctime > latest.time_of_day:  # the event for that change is still to come
            noticed_at = min(noticed_at + status.st_ctime - latest.time_of_day, self._clock())
            absent_at = max(absent_at, noticed_at - TOGETHER_SECONDS)
        is_as_scanned = item.is_as_scanned or queued.signature == found
        return replace(
            item, absent_at=absent_at, noticed_at=noticed_at, is_as_scanned=is_as_scanned
        )

    def new_version(
        self, item: PendingPath, status: os.stat_result, content: Content = _NOTHING
    ) -> Version:
        inode, arrival = lone_inode(status), self.arrival_of(item)
        return Version(
            new_version_id(), item.path, content, inode, status.st_mtime, item.noticed_at, arrival
        )

    def arrival_of(self, item: PendingPath) -> Arrival:
        self.latest_at = max(self.latest_at, item.noticed_at)
        return Arrival(item.path, item.absent_at, item.noticed_at)

    def may_be_log(self, path: bytes) -> bool:
        if is_ordinary(path):
            return path in self.rotated
        return name_of(path).is_log or name_of(path).series in self.rotated

    def due_now(self) -> float:
        """Return the moment for a departure that a reading has shown, and have it judged soon."""
        now = self.latest_at = self._clock()
        self.want_read_until(now)
        return now

    def want_read_until(self, moment: float) -> None:
        self.wanted_until = max(self.wanted_until, moment)

    def scan_after(self, moment: float) -> None:
        if moment > self._scanned_at:
            self.scans.ask_for(moment)

    def has_unread_since(self, moment: float) -> bool:
        """Is any file still to be read that was noticed at or before `moment`?"""
        return self._owner.jobs.has_any_since(moment) or self.pending.holds_any_since(moment)

    def save_progress(self) -> None:
        while self._unread_scans and not self.has_unread_since(self._unread_scans[0][1]):
            self.read_until, _ = self._unread_scans.popleft()
        undecided = len(self._owner.lifecycle.lookups.undecided) + len(self._ledger.replaced)
        wanted_until = max(self.wanted_until, self.departures.latest_due_at)
        progress = verdicts.Progress(self.read_until, wanted_until, undecided)
        if progress != self._progress:
            self._progress = progress
            verdicts.save_progress(self._owner.writer, progress)

    def _take(self, hint: Hint) -> None:
        kind, at, path, other_path, time_of_day = hint
        # Whatever comes after a `wait` is later than all before it, however soon it comes.
        just_before = max(at - TOGETHER_SECONDS, min(self.waited_at, at))
        if kind == "folder left":
            self.departures.note_folder_left(path, at)
        if kind in {"scan", "folder left"}:
            self.scans.ask_for(at)
        elif kind in _HOW:
            self.departures.note_left(path, _HOW[kind], other_path, at, just_before)
            if path in self.departures.empty_since:
                self.scans.ask_for(at + self._owner.tuning.gone_seconds)
        else:
            self.departures.note_written(path, at)
            self._newcomers.add(path)
            self._note_generations([path], self.rotated)
            # A file that is renamed before it has been read is still awaited from the first time.
            unread = self.pending.get(other_path) if other_path else None
            since = unread.since if unread else at
            item = PendingPath(path, since, just_before, at, kind != "written", time_of_day)
            if kind == "renamed in":
                item = replace(item, renamed=True, came_from_folder=other_path is not None)
            self.notice(item)

    def _scan(self) -> Iterator[None]:
        self._watch.renew()  # before the walk, so that no change falls between the two
        previous, began = self._scanned_at, self._clock()
        # An empty folder is taken for an unmounted disk only if it should have files.
        expected = any(record.is_in_place for record in self._ledger.files.values())
        scan = Scan(self._root, self._watch.selection, self._ledger.mount_ids if expected else {})
        self._newcomers = scan.newcomers
        yield from scan.slices()
        ended, self._scanned_at = self._clock(), began
        self._owner.writer.lease.sees_folder = not scan.hides(b"")
        self._ledger.save_mount_ids(scan.mount_ids)
        rotated: set[bytes] = set()
        for paths in batches([*scan.files, *scan.others, *scan.left_out], 20 * ENTRIES_PER_SLICE):
            self._note_generations(paths, rotated)
            yield
        self._note_generations(list(scan.newcomers), rotated)
        self.rotated = rotated
        yield from self.departures.note_missing(scan, previous, began, ended)

        changed: dict[bytes, Signature] = {}
        has_claims = self._owner.settings.done_dir is not None
        for some in batches(scan.files.items(), ENTRIES_PER_SLICE):
            for path, found in some:
                if not self.is_current(path, found) or (has_claims and is_claim(path)):
                    changed[path] = found
            yield
        self.on_scan(scan, changed)
        if self._owner.settings.mirror:
            yield from self.departures.remove_mirrored(
                scan, began, {it[3] for it in changed.values()}
            )
        self.departures.forget_folders(began)
        unfinished = began, math.inf  # until all its files have been noticed
        self._unread_scans.append(unfinished)
        for some in batches(changed.items(), ENTRIES_PER_SLICE):
            for path, found in some:
                if path in self.pending:
                    self.pending.backdate(path, ended)
                elif not self._is_being_read(path, found, ended):
                    self.notice(PendingPath(path, ended, previous, began, False, signature=found))
            yield
        if is_valid := unfinished in self._unread_scans:
            self._unread_scans.pop()
        if is_valid and not scan.missed_a_directory:
            self._unread_scans.append((began, ended))
        else:
            self.scans.ask_for(ended)
        if empty_since := self.departures.empty_since.values():
            self.scans.ask_for(min(empty_since) + self._owner.tuning.gone_seconds)

    def _is_being_read(self, path: bytes, found: Signature, since: float) -> bool:
        """Is a job that is as old as `since` at work on just these bytes?"""
        record = self._ledger.files.get(path)
        if record is None or record.signature != found or record.version.departure:
            return False
        return record.state == "waiting" and self._owner.jobs.has_since(path, since)

    def _note_generations(self, paths: list[bytes], rotated: set[bytes]) -> None:
        for name in map(name_of, filterfalse(is_ordinary, paths)):
            if name.is_numbered or (name.date and name.is_log):
                rotated.add(name.series)
