"""Who may write an index's ledger?

One spout holds the lease. Each of its writes checks the lease's token and number, and raises the
number. Any other value means that another spout has taken over or that Redis has gone back in time.
"""

import secrets
import time
from typing import Any

import msgspec

from wordstorm.model.errors import LeaseError, NoIndexError
from wordstorm.model.ids import TaskId
from wordstorm.store import erasure, torn
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Batch, Command
from wordstorm.store.keys import Keys, dropped

LEASE_SECONDS = 6
RENEW_SECONDS = 1.0


class Lease(msgspec.Struct):
    """Who owns the index, and how it is doing."""

    owner: str  # one `run`, or one submitted topology
    process: str = ""  # the owner's spout; empty while Storm is starting
    token: str = ""
    number: int = 0  # raised by every write
    sees_folder: bool | None = None  # None until the first scan
    backlog: int = 0
    oldest_waiting: float | None = None
    problems: list[str] = []


def decode(data: bytes | None) -> Lease | None:
    return msgspec.json.decode(data, type=Lease) if data else None


def write(keys: Keys, lease: Lease) -> Command:
    return "SET", keys.lease, msgspec.json.encode(lease), "EX", LEASE_SECONDS


def read(client: RedisClient, keys: Keys) -> Lease | None:
    return decode(client.execute("GET", keys.lease))


def acquire(client: RedisClient, keys: Keys, owner: str, process: str, *, succeed: bool) -> Lease:
    """Take the lease if it is free or this process's, and revoke open tasks in the same step.

    With `succeed` it is also taken from another process of the same owner, which is how a spout
    that Storm has restarted takes over at once.
    """
    lease = Lease(owner, process, secrets.token_hex(8))

    def writes(found: list[Any]) -> Batch:
        exists, held, tasks = found[0], decode(found[1]), found[2]
        if not exists:
            raise NoIndexError(f"index '{keys.index}' has been dropped")
        if held and not (held.owner == owner and (succeed or held.process in {process, ""})):
            raise _taken(keys)
        torn.rewrite_after_restart(client, keys)
        batch = Batch([write(keys, lease), _revocation(keys, tasks), ("DEL", keys.queue)])
        if tasks:
            batch.add(*erasure.mark(keys))  # their files may have changed or gone since
        return batch

    reads = [("EXISTS", keys.meta), ("GET", keys.lease), ("SMEMBERS", keys.tasks)]
    client.transact([keys.meta, keys.lease, keys.tasks], reads, writes)
    return lease


def _revocation(keys: Keys, tasks: list[bytes]) -> Command:
    """The tickets of updates stay: what the public keys are owed outlives any spout."""
    ids = [TaskId(task.decode()) for task in tasks]
    return "DEL", keys.tasks, *map(keys.ticket, ids), *map(keys.report, ids)


def reserve(client: RedisClient, keys: Keys, owner: str) -> None:
    """Keep others out while `owner` has no spout running. Call it every RENEW_SECONDS."""

    def writes(found: list[Any]) -> Batch | None:
        exists, held = found[0], decode(found[1])
        if held and held.owner != owner:
            raise _taken(keys)
        return (
            Batch([write(keys, Lease(owner))]) if exists and not (held and held.process) else None
        )

    client.transact([keys.lease], [("EXISTS", keys.meta), ("GET", keys.lease)], writes)


def release(client: RedisClient, keys: Keys, owner: str) -> None:
    def writes(found: list[Any]) -> Batch | None:
        held = decode(found[0])
        return Batch([("DEL", keys.lease)]) if held and held.owner == owner else None

    client.transact([keys.lease], [("GET", keys.lease)], writes)


def prolong(client: RedisClient, keys: Keys, process: str) -> None:
    """Show that `process` lives while it cannot write. A full Redis still allows this."""
    if (held := read(client, keys)) and held.process == process:
        client.execute("EXPIRE", keys.lease, LEASE_SECONDS)


def wait_for_expiry(client: RedisClient, keys: Keys, patience_seconds: float = 0) -> None:
    """Return once the lease has run out. Raise LeaseError if it is still being renewed by then."""
    least, deadline = LEASE_SECONDS * 1000, time.monotonic() + patience_seconds
    while (left := client.execute("PTTL", keys.lease)) >= 0:
        if left > least and time.monotonic() > deadline:
            raise _taken(keys)
        least = left
        time.sleep(0.1)


def is_attended(client: RedisClient, keys: Keys) -> bool:
    """Say whether the lease has a holder that lives. This can take as long as the lease lasts."""
    try:
        wait_for_expiry(client, keys)
    except LeaseError:
        return True
    return False


def was_dropped(client: RedisClient, owner: str) -> bool:
    return bool(client.at(dropped(owner)).execute("EXISTS", dropped(owner)))


def _taken(keys: Keys) -> LeaseError:
    return LeaseError(
        f"index '{keys.index}' is already being counted by another run or topology; "
        "stop that one, or choose another --index"
    )
