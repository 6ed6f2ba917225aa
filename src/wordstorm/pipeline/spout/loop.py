"""Step one, the spout's: own the index, and turn changes in the folder into blocks."""

import contextlib
import logging
import os
import secrets
import time
from collections.abc import Callable, Iterator

from wordstorm.model.errors import LeaseError, StoreError, WordstormError
from wordstorm.pipeline.config import TopologyConfig, open_index
from wordstorm.pipeline.spout.dispatch import TaskTuple
from wordstorm.pipeline.spout.reconcile import Reconciler
from wordstorm.pipeline.spout.requests import Requests
from wordstorm.pipeline.tuning import Tuning
from wordstorm.source.paths import Selection
from wordstorm.source.watch import Watch
from wordstorm.store import lease
from wordstorm.store.ledger import Ledger

_IDLE_SECONDS = 0.1
_AWAITING_SECONDS = 0.012  # acks arrive only while the spout is not sleeping
_LONGEST_BACKOFF_SECONDS = 2.0

log = logging.getLogger(__name__)


class SpoutLoop:
    """No method raises for trouble with Redis or blocks for long, so Storm's heartbeats go on.

    After any such trouble it forgets all it knew, waits, takes the lease anew and starts from what
    Redis holds. Recovering from a crash is the same thing, so there is only one way back.
    """

    def __init__(
        self,
        config: TopologyConfig,
        tuning: Tuning | None = None,
        clock: Callable[[], float] = time.monotonic,
        watch: type[Watch] = Watch,
    ) -> None:
        self._config, self._tuning, self._clock = config, tuning or Tuning(), clock
        self._client, self._keys = config.client(), config.keys()
        self._watch_kind = watch
        self._process = secrets.token_hex(8)
        self._watch: Watch | None = None
        self._active: tuple[Reconciler, Requests] | None = None
        self._has_owned = self._dropped = False
        self._retry_at, self._failures, self._reported_at = clock(), 0, clock()
        self.problem: str | None = None

    def step(self) -> list[TaskTuple]:
        """Work for a moment, and return the tuples to emit."""
        with self._recovering():
            if self._active is None and not self._dropped and self._clock() >= self._retry_at:
                self._start()
            if self._active:
                reconciler, requests = self._active
                tasks = reconciler.step()
                requests.step()
                self._commit(reconciler)
                return tasks
        return []

    def on_ack_or_fail(self, block: str) -> None:
        """Note that Storm has acked or failed a block."""
        with self._recovering():
            if self._active:
                self._active[0].on_ack_or_fail(block)

    def rest(self, at_most: float = _IDLE_SECONDS) -> None:
        """Sleep until there may be something to do."""
        if self._active is None or self._watch is None:
            time.sleep(at_most)
        elif not (reconciler := self._active[0]).is_busy:
            self._watch.wait(at_most if reconciler.dispatcher.is_idle() else _AWAITING_SECONDS)

    def pause(self) -> None:
        """Let go of the index, until the next `step`."""
        self._forget()
        if self._watch:
            self._watch.close()
        with contextlib.suppress(StoreError):
            lease.release(self._client, self._keys, self._config.owner)

    def _start(self) -> None:
        client, keys, config = self._client, self._keys, self._config
        if lease.was_dropped(client, config.owner):
            self._dropped = True
            raise WordstormError(f"index '{keys.index}' has been dropped")
        folder = os.fsencode(config.folder)
        settings = open_index(client, keys, folder, config.settings)
        held = lease.acquire(client, keys, config.owner, self._process, succeed=not self._has_owned)
        self._has_owned = True
        ledger = Ledger(client, keys, held, self._clock)
        ledger.load()
        root = os.path.realpath(folder)
        self._watch = self._watch or self._watch_kind(root, Selection(root, settings), self._clock)
        for _ in self._watch.hints():
            pass  # the first scan covers these
        reconciler = Reconciler(root, settings, ledger, self._watch, self._tuning, self._clock)
        self._active = reconciler, Requests(reconciler, self._clock)

    def _commit(self, reconciler: Reconciler) -> None:
        ledger, now = reconciler.ledger, self._clock()
        if not ledger.is_due():
            return
        ledger.lease.backlog, ledger.lease.problems = reconciler.backlog(), reconciler.problems()
        if not ledger.lease.backlog or now - self._reported_at >= lease.RENEW_SECONDS:
            oldest, self._reported_at = reconciler.oldest(), now
            ledger.lease.oldest_waiting = None if oldest is None else time.time() - (now - oldest)
        ledger.commit()
        self._failures, self.problem = 0, None

    @contextlib.contextmanager
    def _recovering(self) -> Iterator[None]:
        try:
            yield
        except WordstormError as error:
            self._forget()
            if str(error) != self.problem:
                log.warning("intake is paused: %s", error)
            self.problem, self._failures = str(error), min(self._failures + 1, 10)
            longest = 0.5 if isinstance(error, LeaseError) else _LONGEST_BACKOFF_SECONDS
            self._retry_at = self._clock() + min(0.05 * 2**self._failures, longest)
            with contextlib.suppress(StoreError):
                lease.prolong(self._client, self._keys, self._process)

    def _forget(self) -> None:
        if self._active:
            self._active[0].jobs.close()
        self._active = None
