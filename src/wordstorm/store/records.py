"""How is a partition's ledger read from Redis? Any process may, with no lease."""

from collections.abc import Container, Iterable, Iterator
from itertools import count

import msgspec

from wordstorm.model.files import FileRecord, PieceRecord, Replaced
from wordstorm.model.ids import FileId
from wordstorm.model.versions import VersionId
from wordstorm.store import format2
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import pairs
from wordstorm.store.keys import Keys

PAGE_PIECES = 32  # so that a line added to a long log does not rewrite the list of all of them

_decode_record = msgspec.msgpack.Decoder(FileRecord).decode
_decode_pieces = msgspec.msgpack.Decoder(list[PieceRecord]).decode
_decode_replaced = msgspec.msgpack.Decoder(Replaced).decode


def stored_records(client: RedisClient, keys: Keys) -> Iterator[list[FileRecord]]:
    """Yield the records in pages. One may come twice."""
    for page in client.scan("HSCAN", keys.files):
        yield [_record_from(data, keys.partition) for data in page[1::2]]


def stored_replaced(client: RedisClient, keys: Keys) -> dict[VersionId, Replaced]:
    return {VersionId(id): _decode_replaced(it) for id, it in client.hash(keys.replaced).items()}


def stored_pieces(
    client: RedisClient, keys: Keys, files: Container[FileId]
) -> dict[FileId, list[PieceRecord]]:
    """Read the pieces of many files, in one pass over those of all."""
    found: dict[FileId, list[PieceRecord]] = {}
    later_pages: dict[tuple[FileId, int], bytes] = {}
    for page in client.scan("HSCAN", keys.pieces):
        for field, data in pairs(page):
            file, _, at = field.partition(b":")
            if (id := FileId(int(file))) in files and at == b"0":
                found[id] = _decode_pieces(data)
            elif id in files:
                later_pages[id, int(at)] = data
    for (id, _), data in sorted(later_pages.items()):
        found.setdefault(id, []).extend(_decode_pieces(data))
    return found


def pieces_of(
    client: RedisClient, keys: Keys, files: Iterable[FileId]
) -> dict[FileId, list[PieceRecord]]:
    """Look up the pieces of some files."""
    found: dict[FileId, list[PieceRecord]] = {id: [] for id in files}
    for at in count(0, PAGE_PIECES):
        if not (unfinished := [id for id, pieces in found.items() if len(pieces) == at]):
            break
        reads = (("HGET", keys.pieces, f"{id}:{at}") for id in unfinished)
        for id, data in zip(unfinished, client.execute_all(reads), strict=True):
            found[id] += _decode_pieces(data) if data else []
    return found


def _record_from(data: bytes, partition: int) -> FileRecord:
    try:
        return _decode_record(data)
    except msgspec.ValidationError:
        return format2.record_from(data, partition)
