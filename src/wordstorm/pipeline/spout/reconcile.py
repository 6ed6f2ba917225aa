"""What must be done to make Redis agree with the folder, and in what order?"""

import math
import os
import stat
import time
from collections.abc import Sequence

from msgspec.structs import replace

from wordstorm.model.files import Signature
from wordstorm.pipeline.commit.jobs import Work
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.commit.retention import FindByDate, Retention
from wordstorm.pipeline.finding.arbiter import Arbiter
from wordstorm.pipeline.finding.claimed import ClaimIdentifier
from wordstorm.pipeline.finding.identify import Identifier
from wordstorm.pipeline.finding.tracker import Tracker
from wordstorm.pipeline.finding.verdicts import Verdicts
from wordstorm.pipeline.reading.batches import Batch, BatchReader
from wordstorm.pipeline.reading.done_dir import DoneDirMover
from wordstorm.pipeline.reading.forecast import Forecast
from wordstorm.pipeline.reading.recount import Recounter
from wordstorm.source.paths import display, is_claim
from wordstorm.source.pending import PendingPath
from wordstorm.source.scan import Scan, blind_seconds, status_of
from wordstorm.source.watch import EVENT_LAG_SECONDS, Watch
from wordstorm.store import server
from wordstorm.store.keys import Keys

_BATCH_FILES = 300
_MOST_READY_JOBS = 64  # each may hold a file open
_LISTED_PROBLEMS = 10


class Reconciler:
    """Lives as long as its ledger. `partitions` are all those of the index."""

    def __init__(
        self,
        root: bytes,
        owner: Owner,
        watch: Watch,
        partitions: Sequence[Keys],
        find_by_date: FindByDate,
    ) -> None:
        self._owner, self._watch = owner, watch
        self._ledger, self._jobs, self._tuning = owner.ledger, owner.jobs, owner.tuning
        self._clock = owner.writer.clock
        self.tracker = tracker = Tracker(root, owner, watch)
        self.verdicts = Verdicts(owner, tracker)
        self.arbiter: Arbiter | None = None
        self._mover: DoneDirMover | None = None
        self._batches: BatchReader | None = None
        if owner.settings.done_dir:
            claims = ClaimIdentifier(owner, tracker)
            self._recounter = Recounter(root, owner, tracker, claims)
            self._mover = DoneDirMover(root, owner, self._recounter, claims)
        else:
            identifier = Identifier(root, owner, tracker)
            self._recounter = Recounter(root, owner, tracker, identifier)
            self._batches = BatchReader(root, owner, tracker, identifier)
            if owner.writer.keys.partition == 0:
                self.arbiter = Arbiter(root, owner, tracker, partitions)
        tracker.is_current, tracker.on_scan = self._recounter.is_current, self._take_scan
        self._pending, self._strikes = tracker.pending, self._recounter.strikes
        self.retention = Retention(owner, find_by_date)
        self._forecast = Forecast(owner)
        self._scan_problems: list[str] = []
        self.link = self._root = root  # the first is the path by which the user named it
        self.ignored = 0
        self._new_files_first = True
        self.is_awaited = False  # by a request, which needs the verdicts
        self.is_busy = True  # the last step left work that could be done at once

    def step(self) -> None:
        """Work for a moment."""
        self.tracker.take_hints()
        self._jobs.wake()
        self.retention.step()
        self._begin_express()
        if self._owner.has_express_to_send():  # send it before reading more of a backlog
            self.is_busy = True
            self._owner.stager.seal(math.inf)
            return
        # Storm is not heard during a step, so steps are short while someone is waiting.
        seconds = self._tuning.step_seconds / (10 if self._owner.dispatcher.has_express() else 1)
        scanning = self.tracker.scans.step(time.monotonic() + seconds)
        working = self._work(time.monotonic() + seconds)
        judging = self._judge(is_idle=not (scanning or working))
        self.is_busy = scanning or working or judging
        self._owner.stager.seal(self._pieces_to_come() if working else 0)
        self._owner.projector.has_more_to_read = self._pending.has_due() or self._jobs.ready() > 0

    def close(self) -> None:
        self._jobs.close()
        if self.arbiter:
            self.arbiter.close()

    def scan_now(self) -> None:
        self._recounter.retry_now()
        self.tracker.scans.now()

    def check_now(self, since: float) -> None:
        """Have all that was taken on trust read, as if it had been noticed at `since`."""
        self._recounter.checkpoints.check_all_now()
        for record in self._ledger.files.values():
            if record.state == "counted" and not record.is_checked:
                self.tracker.read_again(record.path, since)

    def has_judged_until(self, moment: float, asked_at: float) -> bool:
        if self.arbiter:
            return self.arbiter.judged_until >= moment or self.arbiter.found_none_at >= asked_at
        has_departed = self._mover and self._owner.lifecycle.lookups.undecided
        return not has_departed or self.tracker.read_until >= moment

    def backlog(self) -> int:
        return len(self._pending) + len(self._jobs)

    def oldest(self) -> float | None:
        empty_since = min(self.tracker.departures.empty_since.values(), default=None)
        found = self._pending.oldest(), self._jobs.oldest(), empty_since
        return min((it for it in found if it is not None), default=None)

    def problems(self) -> list[str]:
        memory = server.FULL if self._owner.writer.is_full else self._forecast.problem
        found = self._watch.problem, self._owner.dispatcher.problem(), memory
        judging = self.arbiter.problem if self.arbiter else None
        return [*filter(None, [*found, judging]), *self._listed([])]

    def blocking_problems(self) -> list[str]:
        """List what keeps the counts from being those of the folder."""
        return self._listed([*self._mover.unclaimed.values()] if self._mover else [])

    def _listed(self, found: list[str]) -> list[str]:
        found += [*filter(None, [self.tracker.departures.problem()]), *self._scan_problems]
        found += [*self._owner.problems(), *self._recounter.problems.values()]
        found += self._mover.problems.values() if self._mover else ()
        if (more := len(found) - _LISTED_PROBLEMS) > 0:
            found[_LISTED_PROBLEMS:] = [f"and {more:,} more problems"]
        return found

    def _pieces_to_come(self) -> float:
        """A small file is one piece, and a large one may be any number."""
        return math.inf if self._jobs.has_large() else len(self._pending) + self._jobs.ready()

    def _judge(self, *, is_idle: bool) -> bool:
        """See to the text that has departed, and say whether more could be done at once."""
        if self._mover:
            self.tracker.save_progress()
            self.verdicts.move_on_the_departed()
            return False
        if self.arbiter:
            self.arbiter.step(is_awaited=self.is_awaited and is_idle)
        if self.is_awaited or (self.arbiter and self.arbiter.is_at_work):
            self.verdicts.poll_now()
        has_more = self.verdicts.step()
        self.tracker.save_progress()
        return has_more

    def _take_scan(self, scan: Scan, changed: dict[bytes, Signature]) -> None:
        self._scan_problems, self.ignored = list(scan.problems.values()), scan.ignored
        if (target := os.path.realpath(self.link)) != self._root:
            self._scan_problems.append(
                f"'{display(self.link)}' now leads to '{display(target)}', and the index is still "
                f"of '{display(self._root)}'; to go on there, start it again with "
                f"`-i {self._owner.writer.keys.index} --reattach`"
            )
        self._forecast.update(changed)
        self._strikes.clear_all_but(scan.files)
        by_path = [self._recounter.problems]
        if self._mover:
            self._mover.claims.refresh()
            by_path += self._mover.problems, self._mover.unclaimed
        for problems in by_path:
            for path in problems.keys() - scan.files.keys():
                del problems[path]
                self._ledger.set_queued(path, False)

    def _work(self, deadline: float) -> bool:
        """Fill a block until `deadline`, and say whether more could be done at once."""
        while self._owner.has_room():
            self._new_files_first = not self._new_files_first
            began_any = self._new_files_first and self._begin_batch()
            if not began_any and self._jobs.ready():
                with self._strikes.working_on(*self._jobs.next_turn()):
                    self._jobs.take_turn()
            elif not began_any and not self._begin_batch():
                return False
            if time.monotonic() >= deadline or self._owner.stager.has_half(self._pieces_to_come()):
                return True
        return self._owner.stager.is_full()

    def _begin_express(self) -> None:
        now, batch = self._clock(), Batch()
        for item in self._pending.take_express() if self.tracker.scans.last else ():
            status = self._status_if_due(item, now)
            if status and (
                self._owner.writer.is_full or status.st_size > self._tuning.express_bytes
            ):
                self._pending.put_off(replace(item, express=False), now)
            elif status:
                batch.append((item, status))
        self._begin(batch)

    def _begin_batch(self) -> bool:
        """Begin on some small files or one large one, and say whether any were waiting."""
        if not self.tracker.scans.last or self._jobs.ready() >= _MOST_READY_JOBS:
            return False
        now, batch, size, taken = self._clock(), Batch(), 0, 0
        most = min(_BATCH_FILES, self._owner.stager.room_for_pieces())
        while (
            taken < most and size < self._tuning.piece_bytes and (item := self._pending.take(now))
        ):
            taken += 1
            if status := self._status_if_due(item, now):
                batch.append((item, status))
                size += status.st_size
        self._begin(batch)
        return taken > 0

    def _begin(self, batch: Batch) -> None:
        suspects = [it for it in batch if self._strikes.is_suspect(it[0].path)]
        others = [it for it in batch if it not in suspects] if suspects else batch
        if others:
            with self._strikes.working_on([item.path for item, _ in others]):
                for item, status in self._batches.begin(others) if self._batches else others:
                    self._begin_alone(item, status)
        for item, status in suspects:
            with self._strikes.working_on([item.path]):
                self._begin_alone(item, status)

    def _begin_alone(self, item: PendingPath, status: os.stat_result) -> None:
        is_next = item.path not in self._jobs
        self._jobs.start(item.path, self._read(item, status if is_next else None), item.since)

    def _status_if_due(self, item: PendingPath, now: float) -> os.stat_result | None:
        """Return None if the file is not there, does not count, or has been put off."""
        if (status := status_of(self._root, item.path)) is None:
            self.tracker.note_vanished(item)
        if (
            status is None
            or stat.S_ISDIR(status.st_mode)
            or not self._watch.selection.counts(item.path)
        ):
            self._ledger.set_queued(item.path, False)
            return None
        steady, record = self._tuning.steady_seconds, self._ledger.files.get(item.path)
        if record and record.signature and record.signature[3] != status.st_ino:
            steady = max(steady, EVENT_LAG_SECONDS)  # events may yet say where the other file went
        if item.ready:  # reading it too soon would mean reading it twice
            pause = 0.0 if item.express else blind_seconds(status)
        else:
            pause = steady / 2 if abs(time.time() - status.st_ctime) < steady else 0.0
        if pause and now - item.since < self._tuning.longest_wait_seconds:
            self._pending.put_off(item, now + pause)
            return None
        return status

    def _read(self, item: PendingPath, status: os.stat_result | None) -> Work:
        yield from self._mover.collect(item) if self._mover else self._recounter.count(item, status)
        self._strikes.clear(item.path)
        is_read = status and (record := self._ledger.files.get(item.path)) and record.signature
        if not is_read and not is_claim(item.path):
            self.tracker.note_vanished(item)
        is_unclaimed = self._mover is not None and self._mover.is_unclaimed(item.path)
        self._ledger.set_queued(item.path, is_unclaimed)
