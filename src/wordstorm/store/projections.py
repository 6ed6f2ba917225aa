"""How does an update change the public keys of one shard, exactly once?

The change is one transaction, which spends the shard's ticket of each update that it joins. It
watches those and the shard's version, so it fails whole if a ticket has been spent or cancelled, or
if anyone has changed the shard since it was read.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from wordstorm.model.arrays import Array, Mask, run_starts, runs
from wordstorm.model.ids import TaskId
from wordstorm.store import bulk, torn
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Batch, flat
from wordstorm.store.keys import Keys


class Tickets(NamedTuple):
    updates: Sequence[TaskId]
    shards: Sequence[int]
    after: Sequence[TaskId]  # the updates that must have been applied first


class TotalChanges(NamedTuple):
    terms: Array
    changes: Array


class PostingChanges(NamedTuple):
    """Grouped by term. None is zero."""

    terms: Array
    ids: Array  # by posting, like the rest: its place in `terms`
    documents: Array
    changes: Array
    is_new: Mask  # the document has no postings yet, so the change is its count

    def only(self, chosen: Array) -> "PostingChanges":
        return PostingChanges(self.terms, *(column[chosen] for column in self[1:]))


class Transaction(NamedTuple):
    reads: Batch
    writes: Callable[[list[Any]], Batch]  # from the replies to those


NOTHING = Transaction(Batch(), lambda _: Batch())


def words_transaction(keys: Keys, totals: TotalChanges, postings: PostingChanges) -> Transaction:
    rising = postings.changes > 0
    fixed = _set_postings(keys, postings.only(postings.is_new))
    fixed.extend(_raise_postings(keys, postings.only(rising & ~postings.is_new)))
    falling = postings.only(~rising)
    by_key = [
        (keys.word_prefix + falling.terms[id], falling.documents[at].tolist(), falling.changes[at])
        for id, at in runs(falling.ids)
    ]
    reads = Batch(("HMGET", key, *documents) for key, documents, _ in by_key)
    members = bulk.strings(totals.terms)
    reads.extend(bulk.one_command("ZMSCORE", keys.counts, members))

    def writes(before: list[Any]) -> Batch:
        batch = Batch()
        if len(members):
            batch = _change_totals(keys, members, totals.changes, before.pop())
        batch.extend(fixed)
        for (key, documents, changes), counts in zip(by_key, before, strict=True):
            after = (int(was or 0) + it for was, it in zip(counts, changes.tolist(), strict=True))
            found = list(zip(documents, after, strict=True))
            batch.add_each(("HSET", key), flat(pair for pair in found if pair[1] > 0))
            batch.add_each(("HDEL", key), [document for document, left in found if left <= 0])
        return batch

    return Transaction(reads, writes)


def with_names(keys: Keys, transaction: Transaction, names: dict[int, str | None]) -> Transaction:
    """Have it also name documents, and take out those whose name is None."""

    def writes(before: list[Any]) -> Batch:
        batch = transaction.writes(before)
        batch.add_each(("HDEL", keys.names), [id for id, name in names.items() if name is None])
        batch.add_each(("HSET", keys.names), flat((id, name) for id, name in names.items() if name))
        return batch

    return Transaction(transaction.reads, writes)


def apply(client: RedisClient, keys: Keys, tickets: Tickets, transaction: Transaction) -> None:
    """Spend `tickets` on `transaction`. A second call changes nothing."""
    reads, writes = transaction
    mine = [keys.shard_ticket(id, shard) for id in tickets.updates for shard in tickets.shards]
    versions = list(map(keys.shard_version, tickets.shards))
    earlier = [ticket for id in tickets.after for ticket in keys.shard_tickets(id)]
    checks = Batch([("EXISTS", keys.meta, *mine), ("EXISTS", keys.meta, *earlier)])
    checks.extend(reads)

    def spending(found: list[Any]) -> Batch | None:
        present, ahead, *before = found
        may_apply = (present, ahead) == (1 + len(mine), 1)
        if not may_apply:
            return None
        batch = Batch([("DEL", *mine), *(("INCR", version) for version in versions)])
        batch.extend(writes(before))
        return torn.with_torn_marker(keys, batch)

    client.transact([keys.meta, *mine, *versions], checks, spending)


def _change_totals(keys: Keys, members: Array, changes: Array, before: list[bytes | None]) -> Batch:
    """Write the totals in order of score, which Redis takes faster than a ZINCRBY for each."""
    after = np.array([float(score) if score else 0 for score in before], np.int64) + changes
    emptied, kept = np.split(after.argsort(kind="stable"), [np.count_nonzero(after <= 0)])
    batch = bulk.one_command("ZREM", keys.counts, members[emptied])
    batch.extend(bulk.one_command("ZADD", keys.counts, members[kept], after[kept]))
    return batch


def _set_postings(keys: Keys, postings: PostingChanges) -> Batch:
    firsts = run_starts(postings.ids)
    terms, pairs = postings.terms[postings.ids[firsts]], (postings.documents, postings.changes)
    return bulk.commands("HSET", keys.word_prefix, terms, firsts, pairs)


def _raise_postings(keys: Keys, postings: PostingChanges) -> Batch:
    terms, pairs = postings.terms[postings.ids], (postings.documents, postings.changes)
    return bulk.commands("HINCRBY", keys.word_prefix, terms, np.arange(len(terms)), pairs)
