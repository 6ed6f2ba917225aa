"""Which of the spout's commits does Redis have on its disk, and on its replicas?"""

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
_HAS_WAITAOF = (7, 2)
_ADVICE = "and --done-dir needs that; set appendfsync everysec"


class NotSavedError(WordstormError):
    """Redis has the counts, but a crash or a failover could take them back."""


class _NeverSavedError(NotSavedError):
    """Redis is not set to sync its writes, or cannot show that it is. Waiting is of no use."""


def require_durable(client: RedisClient, keys: Keys) -> None:
    """Refuse a server that never puts its latest writes on disk."""
    info = client.info()
    if not _is_known_to_sync(client, info):
        with client.connection() as connection:
            connection.transact([keys.meta], [], lambda _: _any_write(keys))
            _await_disk(client, connection, info)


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
    info = client.info()

    def writes(found: list[bytes | None]) -> Batch | None:
        held[:] = [lease.decode(found[0])]
        is_mine = held[0] and held[0].token == token
        return _any_write(keys) if is_mine else None

    held: list[lease.Lease | None] = []
    with client.connection() as connection:
        # WAITAOF waits for what its own connection has written, and so for all before that.
        if not connection.transact([keys.meta], [("GET", keys.lease)], writes):
            return 0
        replicas = _replicas(client, connection, info)
        if replicas and connection.execute("WAIT", replicas, _WAIT_MILLISECONDS) < replicas:
            raise NotSavedError(
                "a replica of Redis has not got its counts; if that one is gone for good, "
                "remove it with SENTINEL RESET or CLUSTER FORGET"
            )
        try:
            _await_disk(client, connection, info)
        except _NeverSavedError:
            if needs_disk:
                raise
    return held[0].number if held[0] else 0


def _any_write(keys: Keys) -> Batch:
    return Batch([("SET", keys.synced, 1, "EX", 10)])


def _replicas(client: RedisClient, connection: Connection, info: dict[str, str]) -> int:
    """Count all that could take the primary's place, whether or not they are in touch now."""
    if info.get("cluster_enabled") == "1":
        # CLUSTER SLOTS leaves out failed nodes. Each line is: id, address, flags, primary's id, ...
        nodes = [line.split() for line in connection.execute("CLUSTER", "NODES").splitlines()]
        own_id = next(node[0] for node in nodes if b"myself" in node[2])
        known = sum(node[3] == own_id for node in nodes)
    else:
        known = client.replicas_known_to_sentinels()
    return max(known, int(info["connected_slaves"]))


def _is_known_to_sync(client: RedisClient, info: dict[str, str]) -> bool:
    """Raise if its settings say that it does not. Return False if it hides them."""
    if not server.saves(info):
        raise _NeverSavedError(
            f"{client} does not save its writes, and --done-dir needs that; set appendonly yes"
        )
    try:
        setting = client.execute("CONFIG", "GET", "appendfsync")
    except StoreError:  # CONFIG GET also shows passwords, so it is often not allowed
        client.execute("PING")  # raises if the cause was rather that Redis is out of reach
        setting = []
    if b"no" in setting:
        raise _NeverSavedError(f"{client} never syncs its writes, {_ADVICE}")
    return bool(setting)


def _await_disk(client: RedisClient, connection: Connection, info: dict[str, str]) -> None:
    """Return once what `connection` has written is on disk, or raise NotSavedError."""
    is_known_to_sync = _is_known_to_sync(client, info)
    if server.version(info) < _HAS_WAITAOF:
        time.sleep(_SYNC_SECONDS)
        if not is_known_to_sync:
            raise _NeverSavedError(
                f"{client} hides its appendfsync, and --done-dir needs to know that it syncs; "
                "give the user the right +config|get, or use Redis 7.2 or later"
            )
        if _has_no_sync_pending(connection):
            return
    elif connection.execute("WAITAOF", 1, 0, _WAIT_MILLISECONDS)[0]:
        return
    elif not is_known_to_sync and _has_no_sync_pending(connection):
        raise _NeverSavedError(f"{client} does not sync its writes, {_ADVICE}")
    raise NotSavedError("Redis has not put its counts on disk")


def _has_no_sync_pending(connection: Connection) -> bool:
    signs = (b"aof_enabled:1", b"aof_last_write_status:ok", b"aof_pending_bio_fsync:0")
    now = connection.execute("INFO", "persistence")
    return all(it in now for it in signs)
