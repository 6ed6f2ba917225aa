"""What must be done to make Redis agree with the folder, and in what order?"""

import os
import stat
import time
from collections.abc import Iterator

from wordstorm.model.files import FileRecord
from wordstorm.pipeline.commit.jobs import Work
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.commit.retention import FindByDate, Retention
from wordstorm.pipeline.finding.absences import Absences
from wordstorm.pipeline.finding.identify import Identifier
from wordstorm.pipeline.finding.peers import Peers
from wordstorm.pipeline.finding.scans import Scans
from wordstorm.pipeline.reading.done_dir import DoneDirMover
from wordstorm.pipeline.reading.forecast import Forecast
from wordstorm.pipeline.reading.recount import Recounter
from wordstorm.source.displaced import Displaced
from wordstorm.source.paths import is_claim
from wordstorm.source.pending import PendingPath, PendingPaths
from wordstorm.source.scan import ENTRIES_PER_SLICE, Scan
from wordstorm.source.traces import Traces
from wordstorm.source.watch import EVENT_LAG_SECONDS, Hint, Watch
from wordstorm.store import server
from wordstorm.store.keys import Keys

_NEW_FILES_PER_TURN = 5
_MOST_READY_JOBS = 64  # each may hold a file open
_LISTED_PROBLEMS = 10


class Reconciler:
    """Lives as long as its ledger. It starts from a full scan, so it needs no earlier state."""

    def __init__(
        self, root: bytes, owner: Owner, watch: Watch, others: list[Keys], find_by_date: FindByDate
    ) -> None:
        self._root, self._owner, self._watch = root, owner, watch
        self._ledger, self._jobs, self._tuning = owner.ledger, owner.jobs, owner.tuning
        self._clock, self._selection = owner.writer.clock, watch.selection
        self._traces = traces = Traces(owner.ledger.files, self._tuning.gone_seconds)
        self.peers = peers = Peers(root, owner, others, traces, self._recheck)
        self._identifier = Identifier(root, watch.selection, owner, traces, peers, self._recheck)
        self._recounter = Recounter(root, owner, traces, peers, self._identifier)
        self.retention = Retention(owner, find_by_date, self._forget)
        self._mover = (
            DoneDirMover(root, owner, self._recounter) if owner.policy.moves_files else None
        )
        self._absences = Absences(owner, traces, self._recheck, self._has_reading_since)
        self._forecast = Forecast(owner)
        self._pending = PendingPaths(self._tuning.express_per_second)
        self._displaced = Displaced(root)
        self.scans = Scans(self._scan, self._clock, self._tuning)
        self._scan_problems: list[str] = []
        self.ignored = 0
        self._newcomers: set[bytes] = set()
        self._new_files_first = True
        self.is_busy = True  # the last step left work that could be done at once

    def step(self) -> None:
        """Work for a moment."""
        for hint in self._watch.hints():
            self._take(hint)
        self._traces.note_renamed_folders()
        self._jobs.wake()
        self.peers.step()
        self.retention.step()
        for item in self._pending.take_express() if self._may_begin() else ():
            if self._owner.writer.is_full:
                self._pending.put_off(item._replace(express=False), self._clock())
            else:
                self._begin(item, self._clock())
        self._ask_for_scans()
        # Storm is not heard during a step, so steps are short while someone is waiting.
        is_awaited = self._owner.has_express()
        seconds = self._tuning.step_seconds / (10 if is_awaited else 1)
        scanning = self.scans.step(time.monotonic() + seconds)
        working = self._work(time.monotonic() + seconds)
        self.is_busy = scanning or working or self.peers.is_awaited
        self._owner.stager.seal(more_to_come=working)

    def scan_now(self) -> None:
        self._recounter.retry_now()
        self.scans.now()

    def check_now(self, since: float) -> None:
        """Have all that was taken on trust read, as if it had been noticed at `since`."""
        self._recounter.checkpoints.check_all_now()
        for record in self._ledger.files.values():
            if record.state == "counted" and not record.is_checked:
                self._notice(PendingPath(record.path, since, ready=True), may_pass=False)

    def has_work_since(self, moment: float) -> bool:
        """Is anything unfinished that was noticed at or before `moment`?"""
        is_known = self._has_reading_since(moment) or self.has_missing_since(moment)
        return is_known or self.peers.claims.has_any_since(moment)

    def has_moves_since(self, moment: float) -> bool:
        """Has anything happened since then that other partitions have a part in?"""
        time_of_day = time.time() - (self._clock() - moment)
        has_left = any(it.record.missed_at >= time_of_day for it in self._traces.by_file.values())
        return has_left or self.peers.claims.last_at >= moment

    def has_missing_since(self, moment: float, *, unconfirmed: bool = False) -> bool:
        missing = self._absences.oldest(unconfirmed=unconfirmed)
        return missing is not None and missing <= moment

    def backlog(self) -> int:
        return len(self._pending) + len(self._jobs)

    def oldest(self) -> float | None:
        found = self._pending.oldest(), self._jobs.oldest(), self._absences.oldest()
        return min((it for it in found if it is not None), default=None)

    def problems(self) -> list[str]:
        memory = server.FULL if self._owner.writer.is_full else self._forecast.problem
        found = self._watch.problem, self._owner.dispatcher.problem(), memory
        return [*filter(None, found), *self._listed([])]

    def blocking_problems(self) -> list[str]:
        """List what keeps the counts from being those of the folder."""
        return self._listed([*self._mover.unclaimed.values()] if self._mover else [])

    def _listed(self, found: list[str]) -> list[str]:
        found += [*filter(None, [self._absences.problem()]), *self._scan_problems]
        found += [*self._owner.problems(), *self._recounter.problems.values()]
        found += self._mover.problems.values() if self._mover else ()
        if (more := len(found) - _LISTED_PROBLEMS) > 0:
            found[_LISTED_PROBLEMS:] = [f"and {more:,} more problems"]
        return found

    def _has_reading_since(self, moment: float) -> bool:
        is_known = self._jobs.has_any_since(moment) or self._pending.holds_any_since(moment)
        return is_known or self._displaced.has_any_since(moment)

    def _may_begin(self) -> bool:
        return self.scans.last is not None and not self.peers.is_awaited

    def _forget(self, record: FileRecord) -> None:
        """Let go of all that is kept in memory about a file whose record has been removed."""
        self._traces.drop(record)
        self._identifier.forget(record)
        if self._mover:
            self._mover.forget(record)

    def _take(self, hint: Hint) -> None:
        kind, at, path, moved_to = hint
        if kind == "folder left":
            self._traces.folder_left(path, at, was_renamed=moved_to is not None)
        if kind in {"scan", "folder left"}:
            self.scans.ask_for(at)
        elif kind in {"deleted", "moved", "moved out"}:
            self._traces.left(path, at, moved_to, moved_out=kind == "moved out")
            comes_here = moved_to is not None and self._selection.owns(moved_to)
            self.peers.take(hint, is_own=self._selection.owns(path), comes_here=comes_here)
            unread = self._pending.get(path)
            if unread and moved_to and comes_here and self._selection.counts(moved_to):
                self._notice(unread._replace(path=moved_to), may_pass=False)
        else:
            self._traces.written(path, at)
            self._newcomers.add(path)
            self._notice(PendingPath(path, at, kind != "written", renamed=kind == "renamed in"))

    def _notice(self, item: PendingPath, *, may_pass: bool = True) -> None:
        if is_claim(item.path) and item.path in self._jobs:
            return
        self._pending.add(item, may_pass=may_pass)
        if item.path not in self._ledger.files and not is_claim(item.path):
            self._traces.families.note(item.path)
            self._ledger.set_queued(item.path, True)

    def _recheck(self, path: bytes, since: float) -> None:
        if self._selection.owns(path):
            self._recounter.to_recheck.add(path)
            self._notice(PendingPath(path, since, ready=True), may_pass=False)

    def _ask_for_scans(self) -> None:
        if (missing := self._traces.take_first_missing()) is not None:
            self.scans.ask_for(missing + self._tuning.gone_seconds)
        moment = self._absences.awaits_reading_until
        if moment is not None and not self._has_reading_since(moment):
            self._absences.awaits_reading_until = None
            self.scans.ask_for(moment)

    def _scan(self) -> Iterator[None]:
        self._watch.renew()  # before the walk, so that no change falls between the two
        began, time_of_day = self._clock(), time.time()
        # An empty folder is taken for an unmounted disk only if it should have files.
        expected = any(record.is_in_place for record in self._ledger.files.values())
        scan = Scan(self._root, self._selection, self._ledger.mount_ids if expected else {})
        self._newcomers = scan.newcomers
        self._displaced.begin_scan()
        yield from scan.slices()
        ended = self._clock()
        self._scan_problems, self.ignored = list(scan.problems.values()), scan.ignored
        self._owner.writer.lease.sees_folder = not scan.hides(b"")
        self._ledger.save_mount_ids(scan.mount_ids)
        self._forget_problems_of_all_but(scan)
        self.peers.scanned(scan, began)
        yield from self._absences.trace(scan, began, ended)
        yield from self._notice_changes(
            scan, self._displaced.noticed_at(scan, self._pending, ended)
        )
        if self._displaced.end_scan(scan):
            self.scans.ask_for(ended)
        yield from self._absences.review(scan, began, ended)
        self._traces.scanned_at = time_of_day
        if (missing := self._absences.oldest(unconfirmed=True)) is not None:
            self.scans.ask_for(missing + self._tuning.gone_seconds)

    def _forget_problems_of_all_but(self, scan: Scan) -> None:
        movers = (self._mover.problems, self._mover.unclaimed) if self._mover else ()
        for problems in (self._recounter.problems, *movers):
            for path in problems.keys() - scan.files.keys():
                del problems[path]
                self._ledger.set_queued(path, False)

    def _notice_changes(self, scan: Scan, since: float) -> Iterator[None]:
        changed = {}
        for number, (path, found) in enumerate(scan.files.items(), 1):
            if number % ENTRIES_PER_SLICE == 0:
                yield
            if is_claim(path) or not self._recounter.is_current(path, found):
                changed[path] = found
        self._traces.unread_inodes = {found[3]: path for path, found in changed.items()}
        for path in scan.left_out:
            self._traces.families.note(path)
        self._forecast.update(changed)
        for number, path in enumerate(changed, 1):
            if number % ENTRIES_PER_SLICE == 0:
                yield
            if path in self._pending:
                self._pending.backdate(path, since)
            else:
                self._notice(PendingPath(path, since, ready=False))

    def _work(self, deadline: float) -> bool:
        """Fill a block until `deadline`, and say whether more could be done at once."""
        while self._owner.has_room():
            self._new_files_first = not self._new_files_first
            began_any = self._new_files_first and self._begin_files()
            if not began_any and self._jobs.ready():
                self._jobs.take_turn()
            elif not began_any and not self._begin_files():
                return False
            if time.monotonic() >= deadline:
                return True
        return self._owner.stager.is_full()

    def _begin_files(self) -> bool:
        now = self._clock()
        for begun in range(_NEW_FILES_PER_TURN):
            room = self._owner.has_room() and self._jobs.ready() < _MOST_READY_JOBS
            item = self._pending.take(now) if room and self._may_begin() else None
            if item is None:
                return begun > 0
            self._begin(item, now)
        return True

    def _begin(self, item: PendingPath, now: float) -> None:
        try:
            status = os.lstat(os.path.join(self._root, item.path))
        except OSError:
            status = None
        steady, record = self._tuning.steady_seconds, self._ledger.files.get(item.path)
        if status and record and record.inode not in {None, status.st_ino}:
            steady = max(steady, EVENT_LAG_SECONDS)  # events may yet say where the other file went
        if status is None or stat.S_ISDIR(status.st_mode) or not self._selection.counts(item.path):
            self._look_for_if_displaced(item)
            self._recounter.to_recheck.discard(item.path)
            self._ledger.set_queued(item.path, False)
        elif item.express and status.st_size > self._tuning.express_bytes:
            self._pending.put_off(item._replace(express=False), now)
        elif (
            not item.ready
            and abs(time.time() - status.st_ctime) < steady
            and now - item.since < self._tuning.longest_wait_seconds
        ):
            self._pending.put_off(item, now + steady / 2)
        else:
            self._jobs.start(item.path, self._read(item), item.since)

    def _look_for_if_displaced(self, item: PendingPath) -> None:
        if self._displaced.note_if_so(item, is_suspect=item.path in self._recounter.to_recheck):
            self.scans.ask_for(self._clock())

    def _read(self, item: PendingPath) -> Work:
        yield from self._mover.collect(item) if self._mover else self._recounter.count(item)
        if not is_claim(item.path):
            self._look_for_if_displaced(item)
        is_unclaimed = self._mover is not None and self._mover.is_unclaimed(item.path)
        self._ledger.set_queued(item.path, is_unclaimed)
