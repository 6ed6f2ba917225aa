"""How does a block change the counts of one shard, exactly once?

The change is one transaction, which spends the block's ticket for the shard. It watches the ticket
and the shard's segments, so it fails whole if the ticket has been spent or revoked, or if anyone
has changed the shard since it was read.
"""

from collections import defaultdict

import msgspec
import numpy as np

from wordstorm.store import torn
from wordstorm.store.client import Batch, Connection, RedisClient, flat
from wordstorm.store.keys import Keys
from wordstorm.store.segment import Segment


class WordShare(msgspec.Struct, array_like=True):
    """One shard's share of a block."""

    segment: bytes
    sole: bytes  # by slot: 1 if no other piece can hold any of its document
    replaces: dict[str, list[str]]  # earlier block -> the pieces to take out of it


def apply_words(client: RedisClient, keys: Keys, block: str, shard: int, share: WordShare) -> None:
    """Put `share` in force. A second call, or one for a revoked block, changes nothing."""
    ticket, segments = keys.ticket(block, shard), keys.segments(shard)
    new = Segment.unpack(share.segment)
    sole = np.frombuffer(share.sole, np.bool_)
    reads = [("EXISTS", ticket), *(("HGET", segments, old) for old in share.replaces)]
    with client.connection() as connection:
        while True:
            valid, *stored = connection.watch([ticket, segments], reads)
            if not valid:
                return
            batch, removed = Batch([("DEL", ticket)]), []
            for (old, pieces), data in zip(share.replaces.items(), stored, strict=True):
                if data:
                    removed.append(_take_out(batch, segments, old, data, set(pieces)))
            if new.words:
                batch.add("HSET", segments, block, share.segment)
            _change_totals(batch, connection, keys, new, removed)
            # Removals come first: they may concern a document whose postings are then set outright.
            if removed or not sole.all():
                _change_postings(batch, connection, keys, new.only(~sole), removed)
            _set_postings(batch, keys, new.only(sole))
            if connection.commit(torn.with_torn_marker(keys, batch)) is not None:
                return


def _take_out(batch: Batch, segments: str, block: str, data: bytes, pieces: set[str]) -> Segment:
    segment = Segment.unpack(data)
    leaving = segment.slots_of(pieces)
    rest = segment.only(~leaving)
    if rest.words:
        batch.add("HSET", segments, block, rest.pack())
    else:
        batch.add("HDEL", segments, block)
    return segment.only(leaving)


def _bulk(value: bytes) -> bytes:
    return b"$%d\r\n%b\r\n" % (len(value), value)


def _change_totals(
    batch: Batch, connection: Connection, keys: Keys, new: Segment, removed: list[Segment]
) -> None:
    """Read the totals and write them back in order of score, in half the time of a ZINCRBY each."""
    words, changes = new.words, new.totals()
    if removed:
        net = dict(zip(words, changes.tolist(), strict=True))
        for segment in removed:
            for word, total in zip(segment.words, segment.totals().tolist(), strict=True):
                net[word] = net.get(word, 0) - total
        words = [word for word, change in net.items() if change]
        changes = np.array([change for change in net.values() if change], np.int64)
    if not words:
        return
    (before,) = connection.exchange(Batch([("ZMSCORE", keys.counts, *words)]))
    after = np.array([float(score or 0) for score in before], np.int64) + changes
    ranked = sorted(zip(after.tolist(), words, strict=True))
    batch.add_each(("ZADD", keys.counts), flat(pair for pair in ranked if pair[0] > 0))
    batch.add_each(("ZREM", keys.counts), [word for total, word in ranked if total <= 0])


def _change_postings(
    batch: Batch, connection: Connection, keys: Keys, added: Segment, removed: list[Segment]
) -> None:
    """Add and subtract, for documents that other pieces may hold too. Zero is never stored."""
    changes: defaultdict[tuple[bytes, str], int] = defaultdict(int)
    for sign, segment in [(1, added), *((-1, segment) for segment in removed)]:
        for word, document, count in segment.postings():
            changes[word, document] += sign * count
    falling: defaultdict[bytes, list[str]] = defaultdict(list)
    for (word, document), change in changes.items():
        if change > 0:
            batch.add("HINCRBY", keys.word_prefix + word, document, change)
        elif change < 0:
            falling[word].append(document)
    reads = Batch(("HMGET", keys.word_prefix + word, *some) for word, some in falling.items())
    for (word, documents), counts in zip(falling.items(), connection.exchange(reads), strict=True):
        emptied = []
        for document, count in zip(documents, counts, strict=True):
            if (left := int(count or 0) + changes[word, document]) > 0:
                batch.add("HSET", keys.word_prefix + word, document, left)
            else:
                emptied.append(document)
        batch.add_each(("HDEL", keys.word_prefix + word), emptied)


def _set_postings(batch: Batch, keys: Keys, segment: Segment) -> None:
    """Write one HSET for each word. Its parts are laid out by array indexing, not in a loop."""
    if not segment.words:
        return
    prefix, words = keys.word_prefix, len(segment.words)
    heads = [
        b"*%d\r\n$4\r\nHSET\r\n$%d\r\n%b%b\r\n" % (arguments, len(prefix) + len(word), prefix, word)
        for word, arguments in zip(segment.words, (2 + 2 * segment.sizes).tolist(), strict=True)
    ]
    fields = np.array([_bulk(document.encode()) for document in segment.documents], object)
    distinct, which = np.unique(segment.counts, return_inverse=True)
    values = np.array([_bulk(b"%d" % count) for count in distinct.tolist()], object)
    places = 2 * np.arange(len(segment.slots)) + np.arange(1, words + 1).repeat(segment.sizes)
    parts = np.empty(words + 2 * len(places), object)
    parts[2 * segment.starts() + np.arange(words)] = heads
    parts[places] = fields[segment.slots]
    parts[places + 1] = values[which]
    batch.add_packed(b"".join(parts.tolist()), words)
