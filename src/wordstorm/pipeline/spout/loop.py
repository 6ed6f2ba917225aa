"""Step one, the spout's: own a partition, and turn changes in the folder into tasks."""

import contextlib
import logging
import os
import secrets
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple, NoReturn

from wordstorm.model.clock import steady_time
from wordstorm.model.errors import FullError, LeaseError, StoreError, WordstormError
from wordstorm.model.ids import TaskId
from wordstorm.pipeline.commit.keeper import LeaseKeeper
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.commit.retention import FindByDate
from wordstorm.pipeline.config import TopologyConfig, changed_settings, open_index, open_partition
from wordstorm.pipeline.spout.listing import Listing
from wordstorm.pipeline.spout.reconcile import Reconciler
from wordstorm.pipeline.spout.requests import Requests
from wordstorm.pipeline.tasks import TaskTuple
from wordstorm.pipeline.tuning import Tuning
from wordstorm.source.paths import path_bytes
from wordstorm.source.selection import Selection
from wordstorm.source.watch import Watch
from wordstorm.store import indexes, lease, segments, torn
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys
from wordstorm.store.writer import Writer

_IDLE_SECONDS = 0.2
_SOONEST_SECONDS, _LATEST_SECONDS = 0.0002, 0.015
_LONGEST_BACKOFF_SECONDS = 2.0
_LOADING_SLICE_SECONDS = 1.0
_LONGEST_STEP_SECONDS = 40  # Storm ends a spout that is silent for 30

log = logging.getLogger(__name__)


class _Active(NamedTuple):
    owner: Owner
    reconciler: Reconciler
    requests: Requests


class SpoutLoop:
    """No method raises for a problem with Redis or blocks for long, so Storm's heartbeats go on.

    After any such problem it forgets all it knew, waits, takes the lease anew and starts from what
    Redis holds. Recovering from a crash is the same thing, so there is only one way back.
    """

    def __init__(
        self,
        config: TopologyConfig,
        tuning: Tuning | None = None,
        clock: Callable[[], float] = steady_time,
        watch: type[Watch] = Watch,
        *,
        partition: int = 0,
        mend: Callable[[RedisClient, Keys], object],
        find_by_date: FindByDate,
        keeper: LeaseKeeper | None = None,
    ) -> None:
        """Loops that take turns in one thread must share a `keeper`."""
        self._keeper = keeper or LeaseKeeper()
        self._partition, self._find_by_date = partition, find_by_date
        self.partitions: int | None = None  # how many the index has, once that is known
        self._config, self._tuning, self._clock = config, tuning or Tuning(), clock
        self._keys = config.keys()  # the partition's, once the index has said which those are
        self._client = config.client().at(self._keys)
        self._watch_kind, self._mend = watch, mend
        self._listing = Listing(self._client, self._keys, clock)
        self._process = secrets.token_hex(8)
        self._watch: Watch | None = None
        self._active: _Active | None = None
        self._loading: Future[_Active] | None = None
        self._errand: tuple[Future[object], str] | None = None
        self._has_owned = self._is_over = self._has_news = False
        self._retry_at, self._failures, self._reported_at = clock(), 0, clock()
        self._checked_at = clock()
        self.problem: str | None = None

    def step(self) -> list[TaskTuple]:
        """Work for a moment, and return the tuples to emit."""
        self._has_news = False
        with self._keeper.working(_LONGEST_STEP_SECONDS), self._recovering():
            is_stopped = self._active is None and self._loading is None
            if is_stopped and not self._is_over and self._clock() >= self._retry_at:
                self._start()
            if self._loading and wait([self._loading], _LOADING_SLICE_SECONDS).done:
                loading, self._loading = self._loading, None
                self._active = loading.result()
            if self._active:
                owner, reconciler, requests = self._active
                if owner.is_ready:
                    requests.step()  # first, so that the spout's first scan serves them too
                    reconciler.step()
                return self._commit(owner, reconciler)
        return []

    def on_ack_or_fail(self, task: TaskId) -> None:
        with self._keeper.working(_LONGEST_STEP_SECONDS), self._recovering():
            if self._active:
                self._active.owner.dispatcher.on_ack_or_fail(task)
                self._has_news = True

    @property
    def has_work(self) -> bool:
        active = self._active
        return self._has_news or bool(
            active and active.reconciler.is_busy and active.owner.is_ready
        )

    def rest(self, at_most: float = _IDLE_SECONDS) -> None:
        """Sleep until there may be something to do."""
        if self._active is None or self._watch is None:
            time.sleep(0 if self._loading else at_most)
            return
        if self.has_work:
            return
        owner, reconciler, requests = self._active
        # Where spouts share the bolts, the others' tasks keep those busy meanwhile.
        latest = min(_LATEST_SECONDS * (self.partitions or 1), at_most)
        # Acks arrive only while the spout is awake, and a young task's is due sooner.
        if (age := owner.dispatcher.youngest_seconds()) is not None:
            soonest = _SOONEST_SECONDS if owner.dispatcher.has_express() else latest / 2
            at_most = min(soonest + age / 16, latest)
        elif requests.are_open:
            at_most = latest / 4 if reconciler.is_awaited else latest
        self._watch.wait(at_most)

    def pause(self) -> None:
        """Let go of the index, until the next `step`."""
        self._forget()
        if self._watch:
            self._watch.close()
        with contextlib.suppress(StoreError):
            lease.release(self._client, self._keys, self._config.owner)

    def _start(self) -> None:
        config, index = self._config, self._config.keys()
        if lease.was_dropped(self._client, config.owner):
            self._is_over = True
            raise WordstormError(f"index '{index.index}' has been dropped")
        self._await_errand()
        folder = path_bytes(config.folder)
        whole = open_index(self._client, index, folder, config.settings, config.tags)
        parts, self.partitions = whole.partitions(index.index), whole.settings.partitions
        if self._partition >= self.partitions:
            self._is_over = True  # Storm has more spout tasks than that
            return
        self._keys = keys = parts[self._partition]
        self._client = client = self._client.at(keys)
        meta = open_partition(client, keys, whole)
        if not meta.is_current:
            from wordstorm.pipeline.migration import migrate  # with all that the bolts import

            self._run_errand(migrate, f"index '{keys.index}' is already being migrated")
        held = lease.acquire(client, keys, config.owner, self._process, succeed=not self._has_owned)
        self._has_owned = True
        if torn.is_torn(client, keys):
            self._run_errand(self._mend, "half a transaction is being mended")
        writer = Writer(client, keys, held, self._clock)
        settings = changed_settings(whole.settings, config.settings)
        if settings != whole.settings and parts[1:]:
            indexes.save_shared_settings(client, index, settings)
        if settings != meta.settings:
            indexes.save_settings(writer, settings)
        root = os.path.realpath(folder)
        watch = self._watch or self._watch_kind(
            root, Selection(root, settings, self._partition), self._clock
        )
        self._watch = watch
        for _ in watch.hints():
            pass  # the first scan covers these

        def load() -> _Active:
            with self._keeper.working():
                # --keep looks at every file's pieces, and also bounds the number of files.
                holds_all = settings.keep_seconds is not None
                owner = Owner(writer, settings, meta.icu, self._tuning, holds_all=holds_all)
                reconciler = Reconciler(root, owner, watch, parts, self._find_by_date)
                reconciler.link = path_bytes(config.link or config.folder)
                return _Active(owner, reconciler, Requests(owner, reconciler))

        # In another thread, since a large ledger takes longer than the spout may be silent.
        self._keeper.keep(writer)
        self._loading = ThreadPoolExecutor(1).submit(load)

    def _run_errand(self, errand: Callable[[RedisClient, Keys], object], what: str) -> NoReturn:
        """Run it in another thread, since it can take longer than the spout may be silent."""
        self._errand = ThreadPoolExecutor(1).submit(errand, self._client, self._keys), what
        raise LeaseError(what)

    def _await_errand(self) -> None:
        if self._errand:
            running, what = self._errand
            if not running.done():
                raise LeaseError(what)
            self._errand = None
            running.result()

    def _commit(self, owner: Owner, reconciler: Reconciler) -> list[TaskTuple]:
        status, now = owner.writer.lease, self._clock()
        if owner.writer.is_due():
            status.backlog, status.problems = reconciler.backlog(), reconciler.problems()
            if not status.backlog or now - self._reported_at >= lease.RENEW_SECONDS:
                oldest, self._reported_at = reconciler.oldest(), now
                status.oldest_waiting = None if oldest is None else time.time() - (now - oldest)
        tasks = owner.commit()
        if now - self._checked_at >= lease.RENEW_SECONDS:
            self._checked_at = now
            if torn.is_torn(self._client, self._keys):
                raise LeaseError(torn.PROBLEM)
            if self._partition == 0:
                self._listing.check()
        self._failures, self.problem = 0, None
        return tasks

    @contextlib.contextmanager
    def _recovering(self) -> Iterator[None]:
        try:
            yield
        except WordstormError as error:
            self._forget()
            if str(error) != self.problem:
                log.warning("counting is paused: %s", error)
            self.problem, self._failures = str(error), min(self._failures + 1, 10)
            longest = 0.5 if isinstance(error, LeaseError) else _LONGEST_BACKOFF_SECONDS
            self._retry_at = self._clock() + min(0.05 * 2**self._failures, longest)
            with contextlib.suppress(StoreError):
                lease.prolong(self._client, self._keys, self._process)
                if isinstance(error, FullError):
                    segments.delete_retired(self._client, self._keys)

    def _forget(self) -> None:
        if self._active:
            self._active.reconciler.close()
        self._active = self._loading = None
