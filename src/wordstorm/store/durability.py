"""Which of the spout's commits does Redis have on its disk, and on its replicas?"""

import contextlib
import time
from concurrent.futures import Future, ThreadPoolExecutor

from wordstorm.model.errors import StoreError, WordstormError
from wordstorm.store import lease, server
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Batch, Connection
from wordstorm.store.keys import Keys
from wordstorm.store.writer import Writer

_WAIT_MILLISECONDS = 8000
_SYNC_SECONDS = 2.0  # Redis syncs its append-only file each second, and can fall a second behind


class NotSavedError(WordstormError):
    """Redis has the counts, but a crash or a failover could take them back."""


def require_durable(client: RedisClient) -> None:
    """Refuse a server that never puts its latest writes on disk."""
    if not server.saves(client.info()):
        raise NotSavedError(
            f"{client} does not save its writes, and --done-dir needs that; set appendonly yes"
        )
    with contextlib.suppress(StoreError):  # CONFIG may not be allowed
        if b"no" in client.execute("CONFIG", "GET", "appendfsync"):
            raise NotSavedError(
                f"{client} never syncs its writes, and --done-dir needs that; "
                "set appendfsync everysec"
            )


class DiskSync:
    """Asks in another thread, because the answer takes up to a second."""

    def __init__(self, writer: Writer, *, needs_disk: bool = True) -> None:
        """Without `needs_disk`, a Redis that keeps nothing on disk is taken as it is."""
        self._writer, self._saved, self._needs_disk = writer, 0, needs_disk
        self._asked: Future[int] | None = None
        self._failed: tuple[int, str] = 0, ""  # at which commit, and why

    def has_saved(self, commit: int) -> bool:
        """Raise NotSavedError if it was asked to after that commit, and did not."""
        if self._asked and self._asked.done():
            asked, self._asked = self._asked, None
            try:
                self._saved = asked.result()
            except NotSavedError as error:
                self._failed = self._writer.lease.number, str(error)
        if self._saved < commit <= self._failed[0]:
            raise NotSavedError(self._failed[1])
        if self._saved < commit <= self._writer.lease.number and not self._asked:
            self._asked = ThreadPoolExecutor(1).submit(self._sync)
        return commit <= self._saved

    def _sync(self) -> int:
        writer = self._writer
        return sync(writer.client, writer.keys, writer.lease.token, needs_disk=self._needs_disk)


def sync(client: RedisClient, keys: Keys, token: str, *, needs_disk: bool) -> int:
    """Wait until the commits under the lease `token` are saved, and return the last one's number.

    That is 0 if the lease has been lost. This keeps to one connection, which a Redis that went
    back in time would have closed.
    """
    info, has_disk = client.info(), True
    replicas = max(int(info["connected_slaves"]), client.replicas())
    try:
        require_durable(client)
    except NotSavedError:
        if needs_disk:
            raise
        has_disk = False

    def writes(found: list[bytes | None]) -> Batch | None:
        held[:] = [lease.decode(found[0])]
        is_mine = held[0] and held[0].token == token
        return Batch([("SET", keys.synced, 1, "EX", 10)]) if is_mine else None

    held: list[lease.Lease | None] = []
    with client.connection() as connection:
        # WAITAOF waits for what its own connection has written, and so for all before that.
        if not connection.transact([keys.meta], [("GET", keys.lease)], writes):
            return 0
        if replicas and connection.execute("WAIT", replicas, _WAIT_MILLISECONDS) < replicas:
            raise NotSavedError("a replica of Redis has not got its counts")
        if has_disk and not _is_on_disk(connection, info):
            raise NotSavedError("Redis has not put its counts on disk")
    return held[0].number if held[0] else 0


def _is_on_disk(connection: Connection, info: dict[str, str]) -> bool:
    if server.version(info) >= (7, 2):
        return bool(connection.execute("WAITAOF", 1, 0, _WAIT_MILLISECONDS)[0])
    time.sleep(_SYNC_SECONDS)
    signs = (b"aof_enabled:1", b"aof_last_write_status:ok", b"aof_pending_bio_fsync:0")
    now = connection.execute("INFO", "persistence")
    return all(it in now for it in signs)
