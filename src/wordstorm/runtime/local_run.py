"""How is a local run kept alive? It restarts Storm, and the private Redis, when they die."""

import contextlib
import time
from typing import Self

from wordstorm.model.errors import SetupError, StoreError, WordstormError
from wordstorm.pipeline.config import TopologyConfig
from wordstorm.runtime import places, private_redis
from wordstorm.runtime.local_storm import LocalStorm
from wordstorm.runtime.programs import Say
from wordstorm.store import lease, signals
from wordstorm.store.client import RedisClient

# More than it takes for a file that crashes the split bolt to be found and set aside.
_MOST_DEATHS = 6
_RECOVERED_SECONDS = 10
_SILENT_SECONDS = 90
_LONGEST_BACKOFF_SECONDS = 8


class LocalRun:
    """Owns the index for as long as it is entered. Call `tend` at least once a second."""

    def __init__(
        self,
        storm: LocalStorm,
        client: RedisClient,
        config: TopologyConfig,
        private: bool,
        say: Say,
    ) -> None:
        self._client, self._config, self._private, self._say = client, config, private, say
        self._keys = config.keys()
        self._parts = [(client.at(it), it) for it in config.partitions()]
        self._storm = storm
        self._deaths = 0
        self._start_at: float | None = None
        self._heard_at = time.monotonic()
        self._counting_since: float | None = None
        self.problem: str | None = None  # with this machine, which Redis may not know of

    def __enter__(self) -> Self:
        for part in self._parts:
            lease.wait_for_expiry(*part)
        for part in self._parts:
            lease.reserve(*part, self._config.owner)
        self._say(f"Starting Apache Storm (log: {self._storm.log_path})")
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def tend(self) -> None:
        """Restart what has died. Raise if the run cannot go on."""
        now, self.problem = time.monotonic(), places.lack_of_room()
        try:
            self._check_lease(now)
            if self.problem:
                signals.report_problem(*self._parts[0], self.problem)
        except StoreError:
            self._heard_at = now  # the silence is not Storm's fault
            if self._private and not self.problem:
                self._revive_redis()
        if self.problem:
            return  # nothing could start
        if self._start_at is not None:
            if now >= self._start_at:
                self._start()
        elif not self._storm.is_alive() or now - self._heard_at > _SILENT_SECONDS:
            self._schedule_restart(now)

    def _check_lease(self, now: float) -> None:
        owner, are_counting = self._config.owner, True
        if lease.was_dropped(self._client, owner):
            raise WordstormError(f"index '{self._keys.index}' has been dropped")
        for part in self._parts:
            held = lease.read(*part)
            if not (held and held.owner == owner and held.process):
                lease.reserve(*part, owner)
                are_counting = False
        if are_counting:
            self._heard_at, self._counting_since = now, self._counting_since or now
            if now - self._counting_since > _RECOVERED_SECONDS:
                self._deaths = 0

    def _revive_redis(self) -> None:
        if RedisClient(private_redis.url(self._say)).url_without_password != self._config.redis:
            raise SetupError("the private Redis died and another program took its port; run again")
        with contextlib.suppress(StoreError):
            for _, keys in self._parts:
                if keys.has_own_server and not lease.was_dropped(self._client, self._config.owner):
                    private_redis.start_partition(keys, len(self._parts), self._say)

    def _schedule_restart(self, now: float) -> None:
        self._stop()
        self._deaths += 1
        if self._deaths >= _MOST_DEATHS:
            raise SetupError(
                f"Storm keeps dying, {self._deaths} times now; see {self._storm.log_path}"
            )
        pause = min(0.25 * 2**self._deaths, _LONGEST_BACKOFF_SECONDS)
        self._say(f"Storm has died; starting it again in {pause:g} s")
        self._start_at = now + pause

    def _start(self) -> None:
        self._start_at, self._counting_since, self._heard_at = None, None, time.monotonic()
        self._storm.submit(self._config.options(), len(self._parts))

    def _stop(self) -> None:
        self._storm.stop()
        for part in self._parts:
            with contextlib.suppress(StoreError):
                lease.release(*part, self._config.owner)
