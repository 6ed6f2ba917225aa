"""What are the public keys owed? An update is recorded in the same step as its cause."""

from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec

from wordstorm.model.ids import FileId, SegmentId, TaskId
from wordstorm.model.settings import Settings
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Batch, Connection, flat, pairs
from wordstorm.store.keys import NAMES_SHARD, SHARDS, Keys
from wordstorm.store.writer import Writer

# Which public keys are right, once the updates are applied. `partial` is `counts`, beside others
# that are still to be cleared.
Public = Literal["all", "counts", "partial", "none"]
Places = dict[SegmentId, list[int]]  # of pieces


class FileChange(msgspec.Struct, array_like=True, gc=False):
    name: str
    is_document: bool  # so `names` should have it
    is_new: bool  # no `word:` key has it yet


class Update(msgspec.Struct, array_like=True):
    """Part of the storage format, since an update outlives the spout that recorded it."""

    number: int  # rises from each update to the next
    totals: bool  # it is for `counts`
    postings: bool  # it is for `word:WORD` and `names`
    after: TaskId | None = None  # the update to its files that must be applied first
    files: dict[FileId, FileChange] = {}
    added: Places = {}
    removed: Places = {}
    renamed: Places = {}

    def shards(self) -> list[int]:
        """Names go first, so that a document is nearly always named before it has postings."""
        return [NAMES_SHARD] * self.postings + [*range(SHARDS)] * bool(self.added or self.removed)

    def segments(self) -> set[SegmentId]:
        return {*self.added, *self.removed, *self.renamed}


decode = msgspec.msgpack.Decoder(Update).decode


def task_of(ids: Sequence[TaskId]) -> TaskId:
    """Name the task of applying some updates as one."""
    return TaskId("+".join(ids))


def ids_in(task: TaskId) -> list[TaskId]:
    return [TaskId(it) for it in task.split("+")]


def joined(some: Sequence[Update]) -> Update:
    """They must be for the same keys and of different files. The result has no `after`."""
    whole = Update(some[-1].number, some[0].totals, some[0].postings)
    for update in some:
        whole.files |= update.files
        for kind in ("added", "removed", "renamed"):
            for segment, places in getattr(update, kind).items():
                getattr(whole, kind).setdefault(segment, []).extend(places)
    return whole


def public_for(settings: Settings) -> Public:
    return "counts" if settings.compact else "all"


def record(writer: Writer, id: TaskId, update: Update) -> None:
    keys = writer.keys
    writer.add("HSET", keys.updates, id, msgspec.msgpack.encode(update))
    writer.add("MSET", *flat((keys.shard_ticket(id, shard), 1) for shard in update.shards()))


def unspent_shards(client: RedisClient, keys: Keys, task: TaskId) -> list[int]:
    """Return the shards that have applied none of a task's updates."""
    each = client.execute_all(("MGET", *keys.shard_tickets(id)) for id in ids_in(task))
    return [shard for shard in (NAMES_SHARD, *range(SHARDS)) if all(it[shard] for it in each)]


def close(writer: Writer, id: TaskId) -> bool:
    """Close an update if every shard has applied it, and say whether that is so."""
    tickets = writer.keys.shard_tickets(id)
    if writer.client.execute("EXISTS", *tickets):
        return False
    writer.must_not_exist += tickets
    writer.add("HDEL", writer.keys.updates, id)
    return True


def cancel(writer: Writer, id: TaskId) -> None:
    writer.add("DEL", *writer.keys.shard_tickets(id))
    writer.add("HDEL", writer.keys.updates, id)


def read(client: RedisClient, keys: Keys, ids: Sequence[TaskId]) -> list[Update] | None:
    """Return None if any of them is closed."""
    found = client.execute("HMGET", keys.updates, *ids)
    return [decode(it) for it in found] if all(found) else None


def read_all(client: RedisClient, keys: Keys) -> dict[TaskId, Update]:
    """Return the updates that are open, oldest first."""
    found = {TaskId(id.decode()): decode(it) for id, it in client.hash(keys.updates, 50).items()}
    return dict(sorted(found.items(), key=lambda it: it[1].number))


def needed_segments(connection: Connection, keys: Keys) -> set[SegmentId]:
    found = dict(pairs(connection.execute("HGETALL", keys.updates)))
    reads = (("EXISTS", *keys.shard_tickets(TaskId(id.decode()))) for id in found)
    unspent = zip(found.values(), connection.exchange(Batch(reads)), strict=True)
    return {id for data, tickets in unspent if tickets for id in decode(data).segments()}


def read_public(client: RedisClient, keys: Keys) -> Public:
    return (client.execute("HGET", keys.stats, "public") or b"none").decode()  # type: ignore[return-value]


def save_public(writer: Writer, public: Public) -> None:
    writer.add("HSET", writer.keys.stats, "public", public)
    writer.add("HINCRBY", writer.keys.stats, "version", 1)


def clear_public(writer: Writer, *, totals: bool) -> Iterator[None]:
    """Delete `word:WORD` and `names`, and with `totals`, `counts`. Commit at each yield."""
    keys = writer.keys
    writer.add("UNLINK", keys.names, *[keys.counts] * totals)
    for found in writer.client.scan("SCAN", None, 5000, keys.word_prefix + b"*"):
        if found:
            writer.add("UNLINK", *found)
        yield


def note_damage(client: RedisClient, keys: Keys, update: TaskId, segment: SegmentId) -> None:
    """Say that a segment is damaged, unless it is only gone because the update is done."""
    tickets = keys.shard_tickets(update)
    reads, note = [("EXISTS", keys.meta), ("EXISTS", *tickets)], ("SADD", keys.damaged, segment)
    client.transact(tickets, reads, lambda found: Batch([note]) if all(found) else None)


def damaged_segments(client: RedisClient, keys: Keys) -> set[SegmentId]:
    return {SegmentId(id.decode()) for id in client.execute("SMEMBERS", keys.damaged)}
