"""Which files on record has a scan not found? Only a scan can tell a deletion from an outage."""

import contextlib
import math
import os
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from wordstorm.model.errors import FullError, SegmentError
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.source.planner import plan
from wordstorm.source.planner.cases import Absent, Change, Confirm, Remove, Step
from wordstorm.source.planner.evidence import kinship, may_follow, was_renamed
from wordstorm.source.scan import ENTRIES_PER_SLICE, Scan
from wordstorm.source.traces import Trace, Traces
from wordstorm.store.connection import batches


class Absences:
    def __init__(
        self,
        owner: Owner,
        traces: Traces,
        recheck: Callable[[bytes, float], None],
        has_reading_since: Callable[[float], bool],
    ) -> None:
        self._owner, self._traces, self._files = owner, traces, owner.ledger.files
        self._recheck, self._has_reading_since = recheck, has_reading_since
        self._held = 0
        # Some files depart at the first scan after all that was noticed by then has been read.
        self.awaits_reading_until: float | None = None

    def oldest(self, *, unconfirmed: bool = False) -> float | None:
        """Return since when the first of the files whose fate is open has been missing."""
        missing = self._traces.missing.items()
        wanted = (since for it, since in missing if not unconfirmed or it.confirmed_at is None)
        return min(wanted, default=None)

    def problem(self) -> str | None:
        if not self._held:
            return None
        return (
            f"counts are held for {self._held:,} files whose subfolder is missing; "
            "bring it back, or remove them with `wordstorm forget SUBFOLDER`"
        )

    def trace(self, scan: Scan, began: float, ended: float) -> Iterator[None]:
        """Give a trace to each file that is not as it was read, before any is read again."""
        traces = self._traces
        for number, record in enumerate(list(self._files.values()), 1):
            if number % (10 * ENTRIES_PER_SLICE) == 0:
                yield
            found = scan.files.get(record.path)
            is_as_read = found == record.signature and record.state != "waiting"
            if (record.is_in_place and is_as_read) or record.state in {"done", "lost"}:
                continue
            if record.state != "gone" and scan.lacks(record.path):
                traces.note_missing(traces.note(record), ended)
            else:
                traces.note(record)
        for trace in list(traces.by_file.values()):
            path = trace.record.path
            is_not_lacking = not trace.was_set_aside and (path in scan.files or scan.hides(path))
            if not traces.is_on_record(trace) or trace.record.state in {"done", "lost"}:
                traces.drop(trace.record)
            elif traces.missing.get(trace, math.inf) <= began and is_not_lacking:
                del traces.missing[trace]

    def review(self, scan: Scan, began: float, ended: float) -> Iterator[None]:
        """Have the planner decide on each of the absent ones."""
        missing, confirmed = dict(self._traces.missing), []
        for some in batches((it for it in missing if it.confirmed_at is None), ENTRIES_PER_SLICE):
            for trace in some:
                self._decide(trace, scan, began, ended, has_unread=True)
            confirmed += [it for it in some if it.confirmed_at is not None]
            yield
        self._recheck_late_copies(confirmed, missing)
        departed = [it for it in self._traces.by_file.values() if not it.record.is_in_place]
        self._held, self.awaits_reading_until = 0, None
        has_unread = cache(self._has_reading_since)
        for some in batches(departed, ENTRIES_PER_SLICE):
            for trace in some:
                moment = trace.confirmed_at if trace.record.state == "left" else ended
                if moment is not None:
                    self._decide(trace, scan, began, ended, has_unread=has_unread(moment))
                    self._account_for(trace, moment)
            yield
        self._remove_recounts(departed, ended)
        self._recheck_twins({it: missing.get(it, ended) for it in departed})
        if not self._traces.missing:
            folders = self._traces.removed_folders.items()
            self._traces.removed_folders = {it: at for it, at in folders if at >= began}

    def _decide(
        self, trace: Trace, scan: Scan, began: float, ended: float, *, has_unread: bool
    ) -> None:
        owner, traces, record = self._owner, self._traces, trace.record
        is_open = trace in traces.missing or record.state == "gone"
        is_absent = trace.was_set_aside or scan.lacks(record.path)
        if not (is_open and is_absent and traces.is_on_record(trace)):
            return
        is_full, seconds = owner.writer.is_full, began - traces.missing.get(trace, began)
        has_suitor = has_unread and record.inode in traces.unread_inodes and not is_full
        was_removed = self._was_removed(trace, scan)
        is_left_out = record.is_in_place and scan.leaves_out(record.path)
        is_superseded = trace.was_deleted and trace.backup_of in scan.files
        case = Absent(
            trace, seconds, was_removed, has_unread, has_suitor, is_superseded, is_left_out
        )
        for step in plan(case, owner.policy):
            if not owner.jobs.is_locked(record.id):
                self._perform(step, trace, ended)
            elif is_full:  # its job cannot end, and what that has stored is freed by a new start
                raise FullError("Redis is full, so the files that have left are let go of first")

    def _perform(self, step: Step, trace: Trace, now: float) -> None:
        lifecycle, traces, record = self._owner.lifecycle, self._traces, trace.record
        match step:
            case Change(_, "leave"):
                lifecycle.leave(record, trace.intact_at)
            case Confirm():
                trace.confirmed_at, trace.away_since = now, min(trace.away_since, now)
            case Change(_, event):
                lifecycle.change(record, event)
                del traces.missing[trace]
                traces.refresh(record)
            case Remove():
                traces.missing.pop(trace, None)
                with contextlib.suppress(SegmentError):  # a scan after the repair comes back
                    lifecycle.remove(record)
                    traces.drop(record)

    def _account_for(self, trace: Trace, moment: float) -> None:
        if trace in self._traces.missing:
            self.awaits_reading_until = min(self.awaits_reading_until or moment, moment)
        elif trace.record.state == "gone" and self._traces.is_on_record(trace):
            self._held += not self._owner.policy.keeps_departed

    def _was_removed(self, trace: Trace, scan: Scan) -> bool:
        folder = os.path.dirname(trace.record.path)
        if folder in scan.directories or (trace.has_events and trace.place != trace.record.path):
            return True
        while folder and folder not in self._traces.removed_folders:
            folder = os.path.dirname(folder)
        return bool(folder)

    def _recheck_late_copies(self, left: list[Trace], since: dict[Trace, float]) -> None:
        """A file may have been counted as a new one while its original was still in its place."""
        policy, families = self._owner.policy, self._traces.families
        if not left or policy.moves_files or not policy.keeps_departed:
            return
        first = min(left, key=lambda it: it.intact_at)
        pairs = [
            (first, path)
            for path, it in self._files.items()
            if it.arrived >= first.intact_at - policy.gone_seconds
        ]
        for live, trace in {families.live_of(it.record.path): it for it in left}.items():
            pairs += [(trace, path) for path in families.rotated_from(live)]
        moment = min(since[it] for it in left)
        for trace, path in pairs:
            record = self._files.get(path)
            if record and record.is_in_place and may_follow(trace, record, policy):
                self._recheck(path, moment)

    def _remove_recounts(self, departed: list[Trace], now: float) -> None:
        """A file that was counted under two names may have gone before that was put right."""
        owner, firsts = self._owner, dict[object, Trace]()
        gone = [it for it in departed if it.record.state == "gone" and it.record.has_counts]
        digests = Counter(it.record.content.digest for it in gone)
        twins = (it for it in gone if digests[it.record.content.digest] > 1)
        for trace in sorted(twins, key=lambda it: it.record.arrived):
            for first in [firsts.setdefault(it, trace) for it in kinship(trace.record)]:
                orders = (first, trace.record), (trace, first.record)
                is_one = first is not trace and any(was_renamed(*it, owner.policy) for it in orders)
                if is_one and all(map(self._is_settled, (first, trace))):
                    owner.lifecycle.renew(first.record)
                    self._perform(Remove(trace.record), trace, now)

    def _is_settled(self, trace: Trace) -> bool:
        return self._traces.is_on_record(trace) and not self._owner.jobs.is_locked(trace.record.id)

    def _recheck_twins(self, since: dict[Trace, float]) -> None:
        """A gone file gives way to one in the folder that has the same bytes."""
        gone = (it for it in since if it.record.state == "gone" and self._traces.is_on_record(it))
        by_digest = {it.record.content.digest: since[it] for it in gone}
        for record in self._files.values() if by_digest else ():
            if record.state == "counted" and record.content.digest in by_digest:
                self._recheck(record.path, by_digest[record.content.digest])
