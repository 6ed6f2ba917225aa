"""Is removed text still stored? And how is the append-only file, which has all of it, rewritten?

The mark is written in the transaction that removes the text, so it outlasts any crash.
"""

import contextlib
import logging
import time
from collections.abc import Iterable

from wordstorm.model.errors import StoreError
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Command
from wordstorm.store.keys import Keys

SINCE = "since"  # the time of the first removal that no erasure has begun on; 0 if it is urgent
BEGUN = "begun"  # set from the start of an erasure to its end

POLL_SECONDS = 0.02

log = logging.getLogger(__name__)


def mark(keys: Keys) -> Command:
    """Return the command that notes a removal. An earlier one keeps its time."""
    return "HSETNX", keys.erasure, SINCE, time.time()


def pending_since(client: RedisClient, keys: Keys) -> float | None:
    """Return None if there is nothing to erase, and 0 if it should not wait."""
    since, begun = client.execute("HMGET", keys.erasure, SINCE, BEGUN)
    if begun:
        return 0
    return None if since is None else float(since)


class FileRewrite:
    """A rewrite of the append-only file that starts after this is made, whoever asks for it.

    So partitions on one server can share one, and one that is under way already does not count.
    """

    def __init__(self, client: RedisClient) -> None:
        self._client, self._before = client, client.info()
        self._poll_at, self._was_refused = 0.0, False
        self._is_over = self._before.get("aof_enabled") != "1"
        self.has_failed = False

    def poll(self) -> bool:
        """Ask for the rewrite if Redis is free to start it, and say whether it is over."""
        if not self._is_over and time.monotonic() >= self._poll_at:
            self._poll_at = time.monotonic() + POLL_SECONDS
            self._advance(self._client.info())
        return self._is_over

    def _advance(self, info: dict[str, str]) -> None:
        if "1" in (info.get("aof_rewrite_in_progress"), info.get("aof_rewrite_scheduled")):
            self._was_refused = False  # another client may have asked just before
        elif info["run_id"] != self._before["run_id"]:
            self._before = info  # a restart ends a rewrite, and counts them from 0 again
        elif info.get("aof_rewrites") != self._before.get("aof_rewrites"):
            self._end(has_failed=info["aof_last_bgrewrite_status"] != "ok")
        elif self._was_refused:
            self._end(has_failed=True)
        else:
            self._was_refused = True
            with contextlib.suppress(StoreError):
                self._client.execute("BGREWRITEAOF")
                self._was_refused = False

    def _end(self, *, has_failed: bool) -> None:
        self._is_over, self.has_failed = True, has_failed
        if has_failed:
            log.warning(
                "%s did not rewrite its append-only file, which still has the removed text; "
                "see that its disk has room, and that BGREWRITEAOF is allowed",
                self._client,
            )


def rewrite_files(clients: Iterable[RedisClient]) -> None:
    """Return once each client's server has rewritten its append-only file, or has failed to."""
    rewrites = [FileRewrite(client) for client in clients]
    while rewrites := [rewrite for rewrite in rewrites if not rewrite.poll()]:
        time.sleep(POLL_SECONDS)
