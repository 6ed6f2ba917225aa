"""When is departed text judged? Once every partition has read the folder up to that moment.

Only the first partition's spout has an arbiter, so all the ledgers get one decision between them.
It judges in rounds, in a thread of its own, and reads the ledgers from Redis.
"""

import math
import time
from collections.abc import Container, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from wordstorm.model.errors import WordstormError
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.finding.rounds import Outcome, Rounds
from wordstorm.pipeline.finding.tracker import Tracker
from wordstorm.store import verdicts
from wordstorm.store.keys import Keys
from wordstorm.store.verdicts import State

_POLL_SECONDS, _AWAITED_POLL_SECONDS = 0.5, 0.01
_MOST_FOLLOW_UPS = 4
# Of a core: while there are undecided versions, and while there are only gone files to match.
_SHARE_BUSY, _SHARE_IDLE = 0.3, 0.02


class _Round(NamedTuple):
    """The defaults are for before the first."""

    until: float = -math.inf  # it judged all that was due by then
    changes: tuple[int, ...] = ()  # each partition's change counter, as it began
    outcome: Outcome = Outcome(verdicts=0, needs_follow_up=False, latest_at=math.inf)
    follow_ups: int = 0  # how many more rounds may be held for the same moment
    ended_at: float = -math.inf
    cost_seconds: float = 0.0


class Arbiter:
    def __init__(
        self, root: bytes, owner: Owner, tracker: Tracker, partitions: Sequence[Keys]
    ) -> None:
        self._owner, self._tracker, self._clock = owner, tracker, owner.writer.clock
        self._partitions = [(owner.writer.client.at(it), it) for it in partitions]
        self._rounds = Rounds(root, owner.settings, self._partitions)
        self._thread = ThreadPoolExecutor(1)
        self._running: Future[None] | None = None
        self._last, self._poll_at = _Round(), -math.inf
        self.is_at_work = False  # the last round's verdicts are still to be followed up
        self.judged_until = self.verdicts_sent_at = -math.inf
        self.found_none_at = -math.inf  # when it last saw that nothing at all has departed
        self.problem: str | None = None

    def step(self, *, is_awaited: bool) -> None:
        owner, now = self._owner, self._clock()
        if self._running:
            if not wait([self._running], _AWAITED_POLL_SECONDS * is_awaited).done:
                return
            running, self._running = self._running, None
            try:
                running.result()
                self.problem = None
            except WordstormError as error:
                self.problem = f"files that have moved may count twice for now: {error}"
            is_urgent = (is_awaited or self.is_at_work) and not self.problem
            self._poll_at = now + (_AWAITED_POLL_SECONDS if is_urgent else _POLL_SECONDS)
        has_departed = (
            owner.ledger.sums["gone"] or owner.ledger.replaced or owner.lifecycle.lookups.undecided
        )
        if len(self._partitions) == 1 and not has_departed:
            self.found_none_at, self.is_at_work = now, False
        elif now >= self._poll_at or (is_awaited and not self.problem):
            self._running = self._thread.submit(self._poll, self._tracker.rotated, is_awaited)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    def _poll(self, rotated: Container[bytes], is_awaited: bool) -> None:
        now, states = self._clock(), [verdicts.read_state(*it) for it in self._partitions]
        if any(it.open_verdicts for it in states):
            return
        has_undecided = any(it.progress.undecided for it in states)
        if not has_undecided and not any(it.gone for it in states):
            self.found_none_at, self.is_at_work = now, False
            return
        self._ask_for_scans(states)
        last = self._last
        if self.is_at_work:
            if last.follow_ups and (last.outcome.needs_follow_up or has_undecided):
                self._judge(last.until, last.follow_ups - 1, states, rotated)
            else:
                self.judged_until, self.is_at_work = last.until, False
            return
        until = min(it.progress.read_until for it in states)
        is_unchanged = tuple(it.changes for it in states) == last.changes
        if is_unchanged and not has_undecided and last.until >= last.outcome.latest_at:
            self.judged_until = max(self.judged_until, until)
            return
        rest = last.cost_seconds / (_SHARE_BUSY if has_undecided else _SHARE_IDLE)
        if until > last.until and (is_awaited or now >= last.ended_at + rest):
            self._judge(until, _MOST_FOLLOW_UPS, states, rotated)

    def _judge(
        self, until: float, follow_ups: int, states: list[State], rotated: Container[bytes]
    ) -> None:
        began, changes = time.thread_time(), tuple(it.changes for it in states)
        outcome = self._rounds.judge(until, states, rotated)
        cost_seconds = time.thread_time() - began
        self._last = _Round(until, changes, outcome, follow_ups, self._clock(), cost_seconds)
        if outcome.verdicts:
            self.verdicts_sent_at = self._clock()
        else:
            self.judged_until = until
        self.is_at_work = outcome.verdicts > 0

    def _ask_for_scans(self, states: list[State]) -> None:
        wanted = max(it.progress.wanted_until for it in states)
        for partition, state in zip(self._partitions, states, strict=True):
            if state.progress.read_until < wanted:
                verdicts.ask_for_scan(*partition, wanted)
