"""What must be done to make Redis agree with the folder, and in what order?"""

import math
import os
import stat
import time
from collections.abc import Callable, Iterator
from itertools import chain

from wordstorm.model.settings import Settings
from wordstorm.pipeline.spout.dispatch import Dispatcher, TaskTuple
from wordstorm.pipeline.spout.done_dir import DoneDirMover
from wordstorm.pipeline.spout.jobs import Jobs, Work
from wordstorm.pipeline.spout.missing import MissingFiles
from wordstorm.pipeline.spout.recount import Recounter
from wordstorm.pipeline.spout.removal import Remover
from wordstorm.pipeline.tuning import Tuning
from wordstorm.source.paths import Selection, is_claim
from wordstorm.source.pending import PendingPath, PendingPaths
from wordstorm.source.scan import ENTRIES_PER_SLICE, Scan
from wordstorm.source.watch import Watch
from wordstorm.store.ledger import Ledger

_NEW_FILES_PER_TURN = 100
_MOST_READY_JOBS = 64  # each may hold a file open
_LISTED_PROBLEMS = 10
_SCAN_SHARE_IDLE = 0.02
_SCAN_SHARE_BUSY = 0.3


class Reconciler:
    """Lives as long as its ledger. It starts from a full scan, so it needs no earlier state."""

    def __init__(
        self,
        root: bytes,
        settings: Settings,
        ledger: Ledger,
        watch: Watch,
        tuning: Tuning,
        clock: Callable[[], float],
    ) -> None:
        self._root, self._watch, self._tuning, self._clock = root, watch, tuning, clock
        self._selection = Selection(root, settings)
        self.ledger = ledger
        self.dispatcher = Dispatcher(ledger, settings, tuning, clock)
        self.jobs = Jobs(clock, self.dispatcher.is_settled)
        self.remover = Remover(ledger, self.dispatcher)
        self._missing_files = MissingFiles(
            root, settings, ledger, self.jobs, self.remover, tuning.gone_seconds
        )
        self._recounter = Recounter(
            root,
            settings,
            tuning.piece_bytes,
            ledger,
            self.dispatcher,
            self.remover,
            self._missing_files,
        )
        self._mover = None
        if settings.done_dir:
            done_dir = os.fsencode(settings.done_dir)
            self._mover = DoneDirMover(root, done_dir, ledger, self.jobs, self._recounter)
        self._pending = PendingPaths()
        self._scan_problems: list[str] = []
        self._newcomers: set[bytes] = set()
        self._scanning: Iterator[None] | None = None
        self._scan_at = self._scan_not_before = -math.inf
        self.scanned: tuple[float, float] | None = None  # when the last scan began and ended
        self._new_files_first = True
        self.is_busy = True  # the last step left work that could be done at once
        for record in [record for record in ledger.files.values() if record.leaving]:
            self.jobs.start(record.path, "remove", self.remover.remove(record), clock())

    def step(self) -> list[TaskTuple]:
        """Work for a moment. Commit the ledger before emitting what is returned."""
        deadline = time.monotonic() + self._tuning.step_seconds
        self._take_hints()
        self.jobs.wake()
        scanning = self._scan(deadline)
        working = self._work(deadline + self._tuning.step_seconds)
        self.is_busy = scanning or working
        dispatcher = self.dispatcher
        # Under load a block is filled before it goes, unless the bolts would stand idle.
        if working and not dispatcher.is_full() and not dispatcher.is_idle():
            return dispatcher.replays()
        return dispatcher.replays() + dispatcher.seal()

    def on_ack_or_fail(self, block: str) -> None:
        for file in self.dispatcher.on_ack_or_fail(block):
            self.jobs.settled(file)

    def scan_now(self) -> None:
        self._scan_at = self._scan_not_before = -math.inf

    def has_work_since(self, moment: float) -> bool:
        """Is anything unfinished that was noticed at or before `moment`?"""
        if self._pending.holds_any_since(moment):
            return True
        return any(it is not None and it <= moment for it in self._oldest_begun())

    def backlog(self) -> int:
        return len(self._pending) + len(self.jobs)

    def oldest(self) -> float | None:
        found = (self._pending.oldest(), *self._oldest_begun())
        return min((it for it in found if it is not None), default=None)

    def _oldest_begun(self) -> Iterator[float | None]:
        yield self.jobs.oldest()
        yield self._missing_files.oldest()

    def problems(self) -> list[str]:
        return [
            *filter(None, (self._watch.problem, self.dispatcher.problem())),
            *self.blocking_problems(),
        ]

    def blocking_problems(self) -> list[str]:
        """List the problems that keep the counts from being those of the folder."""
        found = [*filter(None, [self._missing_files.problem()]), *self._scan_problems]
        found += self._recounter.unreadable.values()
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
                if path in self.ledger.files or path in self.jobs:
                    self._scan_at = min(self._scan_at, at + self._tuning.gone_seconds)
            else:
                self._missing_files.returned(path, at)
                self._newcomers.add(path)
                self._notice(PendingPath(path, at, ready=kind == "ready"))

    def _notice(self, item: PendingPath) -> None:
        if is_claim(item.path) and item.path in self.jobs:
            return
        self._pending.add(item)
        if item.path not in self.ledger.files and not is_claim(item.path):
            self.ledger.set_queued(item.path, True)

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
        # An empty folder is taken for an outage only if there are files that it should have.
        expected = any(record.tracked for record in self.ledger.files.values())
        scan, cost = (
            Scan(self._root, self._selection, self.ledger.mount_ids if expected else {}),
            0.0,
        )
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
        self.ledger.lease.sees_folder = not scan.hides(b"")
        self.ledger.save_mount_ids(scan.mount_ids)
        self._missing_files.review(scan, began, ended)
        for problems in (
            self._recounter.unreadable,
            self._mover.problems if self._mover else {},
        ):
            for path in problems.keys() - scan.files.keys():
                del problems[path]
                self.ledger.set_queued(path, False)
        for number, (path, found) in enumerate(scan.files.items(), 1):
            if number % ENTRIES_PER_SLICE == 0:
                yield
            unfinished = is_claim(path) or not self._recounter.is_current(path, found)
            if unfinished and path not in self._pending:
                self._notice(PendingPath(path, ended, ready=False))

    def _work(self, deadline: float) -> bool:
        """Fill a block until `deadline`, and say whether more could be done at once."""
        while self.dispatcher.has_room():
            self._new_files_first = not self._new_files_first
            began_any = self._new_files_first and self._begin_files()
            if not began_any and self.jobs.ready():
                self.jobs.take_turn()
            elif not began_any and not self._begin_files():
                return False
            if time.monotonic() >= deadline:
                return True
        return self.dispatcher.is_full()

    def _begin_files(self) -> bool:
        now = self._clock()
        for begun in range(_NEW_FILES_PER_TURN):
            room = self.dispatcher.has_room() and self.jobs.ready() < _MOST_READY_JOBS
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
            self.ledger.set_queued(item.path, False)
        elif (
            not item.ready
            and abs(time.time() - status.st_ctime) < steady
            and now - item.since < self._tuning.longest_wait_seconds
        ):
            self._pending.put_off(item, now + steady / 2)
        else:
            self.jobs.start(item.path, "read", self._read(item), item.since)

    def _read(self, item: PendingPath) -> Work:
        unclaimed = False
        if self._mover:
            yield from self._mover.collect(item.path, item.since)
            unclaimed = item.path in self._mover.problems and not is_claim(item.path)
        else:
            yield from self._recounter.count(item.path, item.since)
        self.ledger.set_queued(item.path, unclaimed)
