"""How is all else about a block's pieces stored: text, lengths, names, dates and records?

This is one more shard, with a ticket like the others.
"""

from collections import Counter

import msgspec

from wordstorm.model.files import Entry
from wordstorm.model.receipts import PieceReport
from wordstorm.store import torn
from wordstorm.store.client import Batch, RedisClient, flat
from wordstorm.store.keys import CATALOG_SHARD, Keys


class CatalogPiece(msgspec.Struct, array_like=True, gc=False):
    id: str
    entry: Entry
    text: bytes  # zstd of its documents' UTF-8, with the byte 0xFF between them
    names: list[str]  # of its documents, if they are records
    records: list[tuple[int, str, str]]  # document's position, key, value


class CatalogShare(msgspec.Struct, array_like=True):
    pieces: list[CatalogPiece]
    replaces: list[str]
    reports: dict[str, PieceReport]


def apply_catalog(client: RedisClient, keys: Keys, block: str, share: CatalogShare) -> None:
    """Put `share` in force. A second call, or one for a revoked block, changes nothing."""
    ticket = keys.ticket(block, CATALOG_SHARD)
    reads = [("EXISTS", ticket), *(("HGET", keys.catalog, piece) for piece in share.replaces)]
    with client.connection() as connection:
        while True:
            valid, *stored = connection.watch([ticket, keys.catalog], reads)
            if not valid:
                return
            old = {
                piece: msgspec.msgpack.decode(data, type=Entry)
                for piece, data in zip(share.replaces, stored, strict=True)
                if data
            }
            batch = Batch([("DEL", ticket)])
            batch.add("SET", keys.report(block), msgspec.msgpack.encode(share.reports))
            _remove(batch, keys, old)
            _add(batch, keys, share.pieces)
            if changes := _length_changes(old, share.pieces):
                (before,) = connection.exchange(Batch([("HMGET", keys.lengths, *changes)]))
                _change_lengths(batch, keys, changes, before)
            if connection.commit(torn.with_torn_marker(keys, batch)) is not None:
                return


def _remove(batch: Batch, keys: Keys, old: dict[str, Entry]) -> None:
    for key in (keys.catalog, keys.text, keys.records):
        batch.add_each(("HDEL", key), list(old))
    records = [it for piece, entry in old.items() if entry.dates for it in entry.documents(piece)]
    batch.add_each(("HDEL", keys.names), records)


def _add(batch: Batch, keys: Keys, pieces: list[CatalogPiece]) -> None:
    encode = msgspec.msgpack.encode
    batch.add_each(("HSET", keys.catalog), flat((it.id, encode(it.entry)) for it in pieces))
    batch.add_each(("HSET", keys.text), flat((it.id, it.text) for it in pieces))
    records = ((it.id, encode(it.records)) for it in pieces if it.records)
    batch.add_each(("HSET", keys.records), flat(records))
    for piece in pieces:
        if piece.names:
            named = zip(piece.entry.documents(piece.id), piece.names, strict=True)
            batch.add("HSET", keys.names, *flat(named))


def _length_changes(old: dict[str, Entry], new: list[CatalogPiece]) -> dict[str, int]:
    changes: Counter[str] = Counter()
    for sign, entries in ((-1, old), (1, {piece.id: piece.entry for piece in new})):
        for piece, entry in entries.items():
            for document, length in zip(entry.documents(piece), entry.lengths, strict=True):
                changes[document] += sign * length
    return {document: change for document, change in changes.items() if change}


def _change_lengths(
    batch: Batch, keys: Keys, changes: dict[str, int], before: list[bytes | None]
) -> None:
    after = {it: int(was or 0) + changes[it] for it, was in zip(changes, before, strict=True)}
    batch.add_each(("HSET", keys.lengths), flat(pair for pair in after.items() if pair[1] > 0))
    batch.add_each(("HDEL", keys.lengths), [it for it, length in after.items() if length <= 0])
    batch.add("HINCRBY", keys.tally, "words", sum(changes.values()))
