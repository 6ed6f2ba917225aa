"""What did storage format 1 hold? Nothing else knows.

A file's id was a number, a piece's `FILE.NUMBER`, and a record's `FILE.NUMBER.POSITION`. No private
key of format 1 is one of format 2, so it stays whole until the last step of a migration.
"""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec
import zstandard

from wordstorm.formats.readers.crawl import DROPPED
from wordstorm.model.documents import BOUNDARY, Document, Parsed
from wordstorm.model.files import FileRecord, PieceRecord
from wordstorm.model.ids import FileId
from wordstorm.model.states import ReceiptState, State
from wordstorm.model.versions import Arrival, Content, Version, new_version_id
from wordstorm.source.paths import display
from wordstorm.store import format2
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import batches
from wordstorm.store.keys import FORMAT_VERSION, Keys
from wordstorm.store.writer import Writer

# The second is an index whose migration has begun. Format 1's own code refuses that.
VERSIONS = ("1", "1, being migrated to 2")

_UNTRACKED: dict[ReceiptState, State] = {"counted": "done", "gone": "gone", "waiting": "left"}
_SHARDS = 8
_PRIVATE = (
    *("files", "pieces", "anchors", "catalog", "text", "lengths", "records", "tally", "trouble"),
    *(f"segments:{shard}" for shard in range(_SHARDS)),
)
_LOST = "its stored text was damaged, and some of it could not be migrated"


class _File(msgspec.Struct, array_like=True):
    id: str
    path: bytes
    name: bytes
    state: ReceiptState
    reason: str | None
    tracked: bool
    leaving: bool  # its counts were being taken out
    signature: tuple[int, int, int, int] | None
    content: bytes
    modified: float
    encoding: str | None
    many_documents: bool
    words: int
    pieces: int


class _Report(msgspec.Struct, array_like=True):
    words: int = 0
    documents: int = 0
    dropped: int = 0
    bad_lines: int = 0
    first_bad_lines: tuple[tuple[int, str], ...] = ()
    error: str | None = None


class _Piece(msgspec.Struct, array_like=True):
    blocks: tuple[str, ...] = ()
    size: int = 0
    digest: bytes = b""  # as in format 2. It was empty while the piece was on its way
    report: _Report = msgspec.field(default_factory=_Report)


class _Entry(msgspec.Struct, array_like=True):
    arrived: float
    lengths: tuple[int, ...]
    dates: tuple[float | None, ...] | None  # None if the file is the document


class OldFile(NamedTuple):
    """`record` is final only once `pieces` is used up."""

    record: FileRecord
    pieces: Iterator[tuple[PieceRecord, Parsed]]


def begin(writer: Writer, icu: str) -> None:
    """Shut out the spouts and bolts of format 1. Calling it again does no harm."""
    client, keys, prefix = writer.client, writer.keys, writer.keys.prefix
    reads = [("SMEMBERS", prefix + "blocks"), ("GET", prefix + "anchors")]
    blocks, mount_ids = client.execute_all(reads)
    for block in map(bytes.decode, blocks):
        tickets = (f"{prefix}ticket:{block}:{shard}" for shard in range(_SHARDS + 1))
        writer.add("DEL", f"{prefix}report:{block}", *tickets)
    writer.add("DEL", prefix + "blocks", prefix + "strikes")
    writer.add("HSET", keys.meta, "format", VERSIONS[1], "icu", icu)
    if mount_ids:
        writer.add("SET", keys.mount_ids, mount_ids)


def finish(writer: Writer) -> None:
    keys = writer.keys
    if replays := writer.client.execute("HGET", keys.prefix + "tally", "replays"):
        writer.add("HSET", keys.stats, "replays", replays)
    writer.add("UNLINK", *(keys.prefix + name for name in _PRIVATE))
    writer.add("HSET", keys.meta, "format", FORMAT_VERSION)


def files(client: RedisClient, keys: Keys) -> list[OldFile]:
    decode = msgspec.msgpack.Decoder(_File).decode
    found = sorted(
        map(decode, client.hash(keys.prefix + "files").values()), key=lambda it: int(it.id)
    )
    return [_converted(client, keys, old) for old in found if not old.leaving]


def _converted(client: RedisClient, keys: Keys, old: _File) -> OldFile:
    state = old.state if old.tracked else _UNTRACKED.get(old.state, "lost")
    size, *_, inode = old.signature or (0, None)
    # For a compressed file this size is wrong, which only means that nothing can continue it.
    content, origin = Content(old.content, size or 0), Arrival(old.path, 0, 1)
    # It kept no times for files, but their ids are in order of arrival.
    version = Version(new_version_id(), old.path, content, inode, old.modified, int(old.id), origin)
    record = FileRecord(FileId(int(old.id)), old.path, old.name, version, state, old.reason)
    record.signature, record.is_checked = old.signature, old.signature is not None
    format2.note_if_departed(record, 1, 1)
    record.encoding, record.many_documents = old.encoding, old.many_documents
    return OldFile(record, _pieces(client, keys, old, record))


def _pieces(
    client: RedisClient, keys: Keys, old: _File, record: FileRecord
) -> Iterator[tuple[PieceRecord, Parsed]]:
    ids = [f"{old.id}.{number}" for number in range(old.pieces)]
    if old.state == "waiting" and not old.words:
        # It had never been counted to its end, and part of a file is worse than none of it.
        stored_already = client.execute_all(("HEXISTS", keys.prefix + "catalog", id) for id in ids)
        if not (old.content and all(stored_already)):
            return
    for some in batches(enumerate(ids), 8):
        hashes = (keys.prefix + name for name in ("pieces", "catalog", "text", "records"))
        columns = client.execute_all(("HMGET", key, *(id for _, id in some)) for key in hashes)
        for (number, id), piece, *stored in zip(some, *columns, strict=True):
            try:
                entry, documents = _documents(*stored)
                known = msgspec.msgpack.decode(piece, type=_Piece) if piece else _Piece()
            except (zstandard.ZstdError, ValueError):
                record.state = "waiting" if record.is_in_place else record.state
                if old.state != "waiting":
                    record.reason = _LOST
                continue
            if (entry.dates is not None) != old.many_documents:
                continue  # it is of an earlier version, which was in another format
            _name(client, keys, id, display(old.name), documents if old.many_documents else [])
            was = known.report
            listed = list(was.first_bad_lines)
            parsed = Parsed(documents, listed + listed[-1:] * (was.bad_lines - len(listed)))
            if was.dropped:
                parsed.note(DROPPED, times=was.dropped)
            yield PieceRecord(number, number + 1, known.size, known.digest, entry.arrived), parsed


def _documents(
    catalog: bytes | None, text: bytes | None, records: bytes | None
) -> tuple[_Entry, list[Document]]:
    entry = msgspec.msgpack.decode(catalog or b"", type=_Entry)
    texts = zstandard.decompress(text or b"").split(BOUNDARY) if entry.lengths else []
    dates = entry.dates or [None] * len(texts)
    documents = [Document(it, date=date) for it, date in zip(texts, dates, strict=True)]
    found = msgspec.msgpack.decode(records, type=list[tuple[int, str, str]]) if records else []
    for position, key, value in found:
        document = documents[position]
        document.records = document.records or []
        document.records.append((key, value))
    return entry, documents


def _name(client: RedisClient, keys: Keys, piece: str, file: str, records: list[Document]) -> None:
    """Records' names were kept only in the public key, with the file's name in those by line."""
    ids = [f"{piece}.{position}" for position in range(len(records))]
    names = client.execute("HMGET", keys.names, *ids) if ids else []
    for record, id, stored in zip(records, ids, names, strict=True):
        name = (stored or id.encode()).decode()
        path, _, line = name.rpartition(":")
        if path == file and line.isascii() and line.isdigit() and not line.startswith("0"):
            record.line = int(line)
        else:
            record.name = name
