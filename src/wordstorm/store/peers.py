"""What does one partition read of another's ledger, and how does it claim a file from it?

A file that moves to another partition is counted there anew. That one then *claims* the old record,
which its own spout drops. No transaction spans the two, so a claim is sent until it has had effect.
"""

from collections.abc import Iterable
from itertools import count

import msgspec

from wordstorm.model.files import FileRecord, PieceRecord
from wordstorm.model.ids import FileId
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Command, batches, flat, pairs
from wordstorm.store.keys import Keys
from wordstorm.store.labels import Label, Labels
from wordstorm.store.ledger import PAGE_PIECES
from wordstorm.store.writer import Writer

_FILES_AT_ONCE = 1000
_SEEN = "seen"

_encode = msgspec.msgpack.encode


class Claim(msgspec.Struct, array_like=True, frozen=True):
    """It holds only while the record's `renewed_at` is this. It is part of the storage format."""

    renewed_at: float
    made_at: float


class PeerLedger:
    """For one thread at a time."""

    def __init__(self, client: RedisClient, keys: Keys) -> None:
        self._client, self._keys = client.at(keys), keys
        self._pages: dict[bytes, tuple[bytes, dict[FileId, Label]]] = {}
        self.labels: dict[FileId, Label] = {}  # of the files that have text
        self.ids: dict[bytes, FileId] = {}  # by name, which is nearly always the path

    def read_labels(self) -> None:
        packed = dict(pairs(self._client.execute("HGETALL", self._keys.labels)))
        for page in [it for it, (data, _) in self._pages.items() if packed.get(it) != data]:
            for id in self._pages.pop(page)[1]:
                if self.ids.get(name := self.labels.pop(id).name.encode()) == id:
                    del self.ids[name]
        for page in packed.keys() - self._pages.keys():
            labels = Labels({int(page): packed[page]}).all()
            self._pages[page] = packed[page], labels
            self.labels |= labels
            self.ids |= {label.name.encode(): id for id, label in labels.items()}

    def records(self, ids: Iterable[FileId]) -> list[FileRecord]:
        reads: list[Command] = [
            ("HMGET", self._keys.files, *it) for it in batches(ids, _FILES_AT_ONCE)
        ]
        found = (data for page in self._client.execute_all(reads) for data in page if data)
        return [msgspec.msgpack.decode(data, type=FileRecord) for data in found]

    def pieces(self, ids: Iterable[FileId]) -> dict[FileId, list[PieceRecord]]:
        found: dict[FileId, list[PieceRecord]] = {id: [] for id in ids}
        for at in count(0, PAGE_PIECES):
            if not (unfinished := [id for id, pieces in found.items() if len(pieces) == at]):
                break
            reads = (("HGET", self._keys.pieces, f"{id}:{at}") for id in unfinished)
            for id, data in zip(unfinished, self._client.execute_all(reads), strict=True):
                found[id] += msgspec.msgpack.decode(data, type=list[PieceRecord]) if data else []
        return found

    def send(self, claims: dict[FileId, Claim]) -> None:
        keys, fields = self._keys, flat((id, _encode(it)) for id, it in claims.items())
        if claims and self._client.execute("EXISTS", keys.meta):
            self._client.atomically([("HSET", keys.claims, *fields)])


def received(writer: Writer) -> dict[FileId, Claim]:
    return _claims(pairs(writer.client.execute("HGETALL", writer.keys.claims)))


def close(writer: Writer, id: FileId) -> None:
    writer.add("HDEL", writer.keys.claims, id)


def load_made(writer: Writer) -> tuple[dict[FileId, Claim], float]:
    """Return the claims that this partition has made, and when it last saw all the others."""
    fields = writer.client.hash(writer.keys.peers)
    seen_at = float(fields.pop(_SEEN.encode(), 0))
    return _claims(fields.items()), seen_at


def save_made(writer: Writer, id: FileId, claim: Claim | None) -> None:
    writer.set_fields(writer.keys.peers, {str(id): _encode(claim) if claim else None})


def save_seen(writer: Writer, at: float) -> None:
    writer.set_fields(writer.keys.peers, {_SEEN: at})


def _claims(fields: Iterable[tuple[bytes, bytes]]) -> dict[FileId, Claim]:
    return {FileId(int(id)): msgspec.msgpack.decode(data, type=Claim) for id, data in fields}
