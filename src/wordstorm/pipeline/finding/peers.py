"""How does a file that has moved between partitions count once?

Each partition keeps *shadows* of the others' records whose files may have left. The planner takes
them for records like any other. Where it would carry one on or remove it, the file is counted here
anew, with the old times of arrival, and the shadow is claimed: see pipeline/finding/claims.py.
"""

import copy
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from wordstorm.model.errors import StoreError
from wordstorm.model.files import FileRecord, PieceRecord
from wordstorm.model.ids import FileId
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.finding.claims import Claims
from wordstorm.pipeline.finding.departures import Departure, Departures, Look
from wordstorm.source.planner.evidence import may_follow, was_renamed
from wordstorm.source.scan import Scan
from wordstorm.source.traces import Trace, Traces
from wordstorm.source.watch import Hint
from wordstorm.store import peers
from wordstorm.store.keys import Keys

_PATIENCE_SECONDS = 2.0  # for which new files wait to be told from moved ones
_WAIT_SECONDS = 0.01
_RETRY_SECONDS = 1.0
_SHARE = 0.1  # of the time, for looks that no new file waits for
_SKEW_SECONDS = 60  # between the clocks of two spouts' machines


class _Wanted(NamedTuple):
    since: float
    scan: Scan | None = None
    scan_began: float = -math.inf
    is_awaited: bool = False


class Peers:
    def __init__(
        self,
        root: bytes,
        owner: Owner,
        others: Sequence[Keys],
        own_traces: Traces,
        recheck: Callable[[bytes, float], None],
    ) -> None:
        self._owner, self._clock, self._recheck = owner, owner.writer.clock, recheck
        self._has_others = bool(others) and not owner.policy.moves_files
        self._departures = Departures(root, owner.writer.client, others)
        self._thread = ThreadPoolExecutor(1)
        self.claims = Claims(root, owner, own_traces, self._thread, self._departures)
        self.shadows: dict[bytes, FileRecord] = {}
        self.traces = Traces(self.shadows, owner.tuning.gone_seconds)
        self._known: dict[FileId, Departure] = {}
        self._hints: list[Hint] = []
        self._wanted: _Wanted | None = None
        self._looking: tuple[Future[Look], _Wanted, int, float] | None = None
        self._awaited_until = self._not_before = -math.inf  # by the real clock, as threads go
        self._seen_scan = -math.inf  # when the last scan that has been set against the others began

    def take(self, hint: Hint, *, is_own: bool, comes_here: bool) -> None:
        """Take in an event that says that a file was renamed, moved out or deleted."""
        if self._has_others and (self._wanted or self._looking or not is_own):
            self._hints.append(hint)
            if not is_own:
                self._want(_Wanted(hint.at, is_awaited=comes_here))
        elif self.shadows:
            self._apply(hint)

    def scanned(self, scan: Scan, began: float) -> None:
        if self._has_others:
            self._want(_Wanted(began, scan, began, is_awaited=True))

    def has_seen_a_scan_since(self, moment: float) -> bool:
        return not self._has_others or self._seen_scan >= moment

    @property
    def is_awaited(self) -> bool:
        """Should new files wait a moment? If they do not, they are looked at again later."""
        return time.monotonic() < self._awaited_until

    def pieces_of(self, shadow: FileRecord) -> list[PieceRecord]:
        return self._known[shadow.id].pieces

    def is_shadow(self, record: FileRecord) -> bool:
        return self.shadows.get(record.path) is record

    def claim(self, shadows: list[FileRecord], since: float) -> None:
        """Call this before the commit that makes the new record stand for them."""
        for shadow in shadows:
            self.claims.make(shadow, since)
            self._drop(shadow)

    def step(self) -> None:
        if not self._has_others:
            return
        if (
            self._wanted
            and not self._looking
            and (self.is_awaited or time.monotonic() >= self._not_before)
        ):
            paths = {it.path for it in self._hints}
            look = self._thread.submit(
                self._departures.look, self._wanted.scan, paths, {*self.claims.made}
            )
            self._looking, self._wanted = (
                (look, self._wanted, len(self._hints), time.monotonic()),
                None,
            )
        if self._looking and wait([self._looking[0]], _WAIT_SECONDS * self.is_awaited).done:
            (look, wanted, hints, began), self._looking = self._looking, None
            try:
                self._take_in(look.result(), wanted, hints)
                self._not_before = time.monotonic() + (time.monotonic() - began) / _SHARE
            except StoreError:
                self._want(wanted._replace(is_awaited=False))
                self._awaited_until, self._not_before = -math.inf, time.monotonic() + _RETRY_SECONDS
            if not (self._wanted and self._wanted.is_awaited):
                self._awaited_until = -math.inf
        self.claims.step()

    def _want(self, new: _Wanted) -> None:
        old = self._wanted or new
        latest = max(old, new, key=lambda it: it.scan_began)
        self._wanted = latest._replace(
            since=min(old.since, new.since), is_awaited=old.is_awaited or new.is_awaited
        )
        if new.scan:
            self._not_before = -math.inf
        # While a partition is out of reach, a flood of moves must not hold new files up for ever.
        if new.is_awaited and self._awaited_until == -math.inf:
            self._awaited_until = time.monotonic() + _PATIENCE_SECONDS

    def _take_in(self, look: Look, wanted: _Wanted, hints: int) -> None:
        self.claims.review(look, wanted.since)
        known, self._known = self._known, look.departures
        for shadow in list(self.shadows.values()):
            if not _is_alike(known[shadow.id], look.departures.get(shadow.id)):
                del self.shadows[shadow.path]
                if shadow.id not in look.departures:
                    self.traces.drop(shadow)
        listed = {it.id for it in self.shadows.values()} | self.claims.made.keys()
        new = [self._add(it) for id, it in look.departures.items() if id not in listed]
        for hint in self._hints[:hints] if self._wanted else self._hints:
            self._apply(hint)
        self._hints = self._hints[hints:] if self._wanted else []
        self._match([it for it in new if it.record.state != "gone"], wanted.since)
        if wanted.scan:
            self._seen_scan, self.traces.scanned_at = wanted.scan_began, time.time()
            if not any(it.state == "left" for it in self.shadows.values()) or not self._owner.jobs:
                peers.save_seen(self._owner.writer, time.time())

    def _add(self, departure: Departure) -> Trace:
        """To this partition a file has only just left, unless it had before the last start."""
        shadow, now = copy.copy(departure.record), self._clock()
        is_news = (
            self._seen_scan > -math.inf or shadow.missed_at >= self.claims.seen_at - _SKEW_SECONDS
        )
        earlier = self.traces.by_file.get(shadow.id)
        if shadow.is_in_place and departure.is_missing:
            shadow.state, shadow.left_at = "left", self.traces.scanned_at
        elif shadow.state == "gone" and is_news:
            shadow.state = "left"
        self.shadows[shadow.path] = shadow
        if earlier:  # its partition has caught up with it, and what events said still holds
            earlier.record = shadow
            self.traces.refresh(shadow)
        trace = self.traces.note(shadow)
        if not shadow.is_in_place:
            trace.away_since = min(trace.away_since, now + self._owner.tuning.gone_seconds)
        return trace

    def _apply(self, hint: Hint) -> None:
        self.traces.left(hint.path, hint.at, hint.moved_to, moved_out=hint.kind == "moved out")

    def _drop(self, shadow: FileRecord) -> None:
        if self.is_shadow(shadow):
            del self.shadows[shadow.path]
            self.traces.drop(shadow)

    def _match(self, new: list[Trace], since: float) -> None:
        """Look again at the files that were read before it was known that these had left."""
        policy, files = self._owner.policy, self._owner.ledger.files
        departed = {it.content.digest: it for it in self.shadows.values() if not it.is_in_place}
        first = min(new, key=lambda it: it.intact_at, default=None)
        smallest = min((it.record.content.size for it in new), default=0)
        places = {it.place for it in self.traces.by_file.values()} | {it.record.inode for it in new}
        for record in list(files.values()) if self.shadows else ():
            twin = departed.get(record.content.digest)
            if record.is_in_place:
                is_longer = (
                    first and record.content.size > smallest and may_follow(first, record, policy)
                )
                if (
                    (twin and record.state == "counted")
                    or is_longer
                    or (new and not places.isdisjoint((record.path, record.inode)))
                ):
                    self._recheck(record.path, since)
            elif (
                twin
                and self.is_shadow(twin)
                and was_renamed(self.traces.note(twin), record, policy)
            ):
                self._owner.lifecycle.renew(record)
                self.claim([twin], since)


def _is_alike(one: Departure, other: Departure | None) -> bool:
    def facts(it: Departure) -> tuple[object, ...]:
        return (
            it.record.path,
            it.record.signature,
            it.record.renewed_at,
            it.record.content,
            it.record.is_in_place and not it.is_missing,
        )

    return other is not None and facts(one) == facts(other)
