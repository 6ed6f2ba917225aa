"""What must be done to make Redis agree with the folder, and in what order?"""

import math
import os
import stat
import time
from collections.abc import Iterator
from itertools import chain

from wordstorm.pipeline.spout.done_dir import DoneDirMover
from wordstorm.pipeline.spout.jobs import Work
from wordstorm.pipeline.spout.missing import MissingFiles
from wordstorm.pipeline.spout.owner import Owner
from wordstorm.pipeline.spout.recount import Recounter
from wordstorm.source.paths import Selection, is_claim
from wordstorm.source.pending import PendingPath, PendingPaths
from wordstorm.source.scan import ENTRIES_PER_SLICE, Scan
from wordstorm.source.watch import Watch

_NEW_FILES_PER_TURN = 5
_MOST_READY_JOBS = 64  # each may hold a file open
_LISTED_PROBLEMS = 10
_SCAN_SHARE_IDLE = 0.01
_SCAN_SHARE_BUSY = 0.3


class Reconciler:
    """Lives as long as its ledger. It starts from a full scan, so it needs no earlier state."""

    def __init__(self, root: bytes, owner: Owner, watch: Watch) -> None:
        self._root, self._owner, self._watch = root, owner, watch
        self._ledger, self._jobs, self._tuning = owner.ledger, owner.jobs, owner.tuning
        self._clock, settings = owner.writer.clock, owner.settings
        self._selection = Selection(root, settings)
        self._missing_files = MissingFiles(root, owner)
        self._recounter = Recounter(root, owner, self._missing_files)
        self._mover = None
        if settings.done_dir:
            self._mover = DoneDirMover(root, os.fsencode(settings.done_dir), owner, self._recounter)
        self._pending = PendingPaths(self._tuning.express_per_second)
        self._scan_problems: list[str] = []
        self._newcomers: set[bytes] = set()
        self._scanning: Iterator[None] | None = None
        self._scan_at = self._scan_not_before = -math.inf
        self.scanned: tuple[float, float] | None = None  # when the last scan began and ended
        self._new_files_first = True
        self.is_busy = True  # the last step left work that could be done at once

    def step(self) -> None:
        """Work for a moment."""
        self._take_hints()
        self._jobs.wake()
        for item in self._pending.take_express() if self.scanned else ():
            self._begin(item, self._clock())
        # Storm is not heard during a step, so steps are short while someone is waiting.
        is_awaited = self._owner.has_express()
        seconds = self._tuning.step_seconds / (10 if is_awaited else 1)
        scanning = self._scan(time.monotonic() + seconds)
        working = self._work(time.monotonic() + seconds)
        self.is_busy = scanning or working
        self._owner.stager.seal(more_to_come=working)

    def scan_now(self) -> None:
        self._recounter.retry_now()
        self._scan_at = self._scan_not_before = -math.inf

    def has_work_since(self, moment: float) -> bool:
        """Is anything unfinished that was noticed at or before `moment`?"""
        missing = self._missing_files.oldest()
        is_begun = self._jobs.has_any_since(moment) or (missing is not None and missing <= moment)
        return is_begun or self._pending.holds_any_since(moment)

    def backlog(self) -> int:
        return len(self._pending) + len(self._jobs)

    def oldest(self) -> float | None:
        found = self._pending.oldest(), self._jobs.oldest(), self._missing_files.oldest()
        return min((it for it in found if it is not None), default=None)

    def problems(self) -> list[str]:
        return [
            *filter(None, (self._watch.problem, self._owner.dispatcher.problem())),
            *self.blocking_problems(),
        ]

    def blocking_problems(self) -> list[str]:
        """List the problems that keep the counts from being those of the folder."""
        found = [*filter(None, [self._missing_files.problem()]), *self._scan_problems]
        found += self._owner.problems()
        found += self._recounter.problems.values()
        found += self._mover.problems.values() if self._mover else ()
        if (more := len(found) - _LISTED_PROBLEMS) > 0:
            found[_LISTED_PROBLEMS:] = [f"and {more:,} more problems"]
        return found

    def _take_hints(self) -> None:
        for kind, at, path, moved_to in self._watch.hints():
            if kind == "scan":
                self._scan_at = min(self._scan_at, at)
            elif kind == "left":
                self._missing_files.left(path, at, moved_to)
                if path in self._ledger.files or path in self._jobs:
                    self._scan_at = min(self._scan_at, at + self._tuning.gone_seconds)
            else:
                self._missing_files.returned(path, at)
                self._newcomers.add(path)
                self._notice(PendingPath(path, at, ready=kind == "ready"))

    def _notice(self, item: PendingPath) -> None:
        if is_claim(item.path) and item.path in self._jobs:
            return
        self._pending.add(item)
        if item.path not in self._ledger.files and not is_claim(item.path):
            self._ledger.set_queued(item.path, True)

    def _scan(self, deadline: float) -> bool:
        """Scan if it is time, until `deadline`, and say whether the scan is unfinished."""
        if self._scanning is None and self._clock() >= max(self._scan_at, self._scan_not_before):
            self._scanning = self._whole_scan()
        for _ in self._scanning or ():
            if time.monotonic() >= deadline:
                return True
        self._scanning = None
        return False

    def _whole_scan(self) -> Iterator[None]:
        self._watch.renew()  # before the walk, so that no change falls between the two
        began, self._scan_at, self._scan_not_before = self._clock(), math.inf, math.inf
        # An empty folder is taken for an unmounted disk only if it should have files.
        expected = any(record.tracked for record in self._ledger.files.values())
        mount_ids = self._ledger.mount_ids if expected else {}
        scan, cost = Scan(self._root, self._selection, mount_ids), 0.0
        self._newcomers, slice_began = scan.newcomers, time.monotonic()
        for _ in chain(scan.slices(), self._take_in(scan, began)):
            cost += time.monotonic() - slice_began
            yield
            slice_began = time.monotonic()
        ended, cost = self._clock(), cost + time.monotonic() - slice_began
        routine = ended + min(max(self._tuning.scan_seconds, cost / _SCAN_SHARE_IDLE), 300)
        missing = self._missing_files.oldest()
        departure = math.inf if missing is None else missing + self._tuning.gone_seconds
        self._scan_at = min(self._scan_at, routine, departure)
        rest = max(cost / _SCAN_SHARE_BUSY, self._tuning.steady_seconds)
        self._scan_not_before = min(self._scan_not_before, ended + rest)
        self.scanned = began, ended

    def _take_in(self, scan: Scan, began: float) -> Iterator[None]:
        ended = self._clock()
        self._scan_problems = list(scan.problems.values())
        self._owner.writer.lease.sees_folder = not scan.hides(b"")
        self._ledger.save_mount_ids(scan.mount_ids)
        self._missing_files.review(scan, began, ended)
        for problems in (
            self._recounter.problems,
            self._mover.problems if self._mover else {},
        ):
            for path in problems.keys() - scan.files.keys():
                del problems[path]
                self._ledger.set_queued(path, False)
        for number, (path, found) in enumerate(scan.files.items(), 1):
            if number % ENTRIES_PER_SLICE == 0:
                yield
            unfinished = is_claim(path) or not self._recounter.is_current(path, found)
            if unfinished and path not in self._pending:
                self._notice(PendingPath(path, ended, ready=False))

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
            item = self._pending.take(now) if room and self.scanned else None
            if item is None:
                return begun > 0
            self._begin(item, now)
        return True

    def _begin(self, item: PendingPath, now: float) -> None:
        try:
            status = os.lstat(os.path.join(self._root, item.path))
        except OSError:
            status = None
        steady = self._tuning.steady_seconds
        if status is None or stat.S_ISDIR(status.st_mode):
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
            self._jobs.start(item.path, "read", self._read(item), item.since)

    def _read(self, item: PendingPath) -> Work:
        unclaimed = False
        if self._mover:
            yield from self._mover.collect(item)
            unclaimed = item.path in self._mover.problems and not is_claim(item.path)
        else:
            yield from self._recounter.count(item)
        self._ledger.set_queued(item.path, unclaimed)
