"""How is a record of storage format 2 read? All else in that format is as it is now.

A record stays so in Redis until it next changes.
"""

import hashlib
import re

import msgspec
from msgspec.structs import replace

from wordstorm.identity.rules import TOGETHER_SECONDS
from wordstorm.model.files import FileRecord, Replaced, Signature
from wordstorm.model.ids import PARTITION_BITS, FileId
from wordstorm.model.states import State
from wordstorm.model.versions import Arrival, Content, Departure, Version, VersionId, new_version_id
from wordstorm.store.writer import Writer

VERSION = "2"


class _Record(msgspec.Struct, array_like=True):
    id: FileId
    path: bytes
    name: bytes
    state: State
    reason: str | None
    signature: Signature | None
    is_checked: bool
    left_at: float
    content: tuple[bytes, int, bytes]
    arrived: float
    modified: float
    has_counts: bool
    format: str
    reader_version: int
    encoding: str | None
    many_documents: bool
    words: int
    documents: int
    empty_documents: int
    bad_lines: int
    expired_at: float = 0.0
    missed_at: float = 0.0
    renewed_at: float = 0.0


_decode = msgspec.msgpack.Decoder(_Record).decode
_UNCHANGED = [it for it in FileRecord.__struct_fields__ if it in _Record.__struct_fields__]


def record_from(data: bytes, partition: int) -> FileRecord:
    old = _decode(data)
    version = Version(
        _version_id(partition, old.id, old.renewed_at),
        old.path,
        Content(*old.content[:2]),
        old.signature[3] if old.signature else None,
        old.modified,
        old.arrived,
        Arrival(old.path, old.arrived - TOGETHER_SECONDS, old.arrived),
    )
    record = FileRecord(version=version, **{it: getattr(old, it) for it in _UNCHANGED})
    note_if_departed(record, old.left_at, old.missed_at)
    return record


def note_if_departed(record: FileRecord, intact_at: float, noticed_at: float) -> None:
    """Earlier formats had only a state to say so. Format 1 uses this too."""
    if record.state in {"left", "gone"}:
        departure = Departure(intact_at, noticed_at, "folder missing", due_at=noticed_at)
        if record.state == "gone":
            departure = replace(departure, outcome="gone")
        path = re.sub(rb"~\d+$", b"", record.path)
        record.version = replace(record.version, path=path, departure=departure)


def handovers(writer: Writer) -> Replaced | None:
    """A file that had moved here was to be dropped by its old partition, on the word of this one.

    Return a stand-in heir for all such files, and have the next commit delete the old notes.
    """
    notes_key, ids = writer.keys.prefix + "ledger:peers", []
    if not (notes := writer.client.hash(notes_key)):
        return None
    writer.add("DEL", notes_key, writer.keys.prefix + "claims")
    for field, data in notes.items():
        if field != b"seen":
            number, file = divmod(int(field), 1 << PARTITION_BITS)
            ids.append(_version_id(number - 1, file, msgspec.msgpack.decode(data)[0]))
    # It is due at once, but lasts while any of them has departed and is still on record.
    now, path = writer.clock(), b"handovers"
    version = Version(new_version_id(), path, Content(), None, 0, 0, Arrival(path, 0, 0))
    departure = Departure(now, now, successor="other bytes", due_at=now)
    return Replaced(replace(version, ancestors=tuple(ids), departure=departure), [])


def _version_id(partition: int, file: int, renewed_at: float) -> VersionId:
    return VersionId(hashlib.sha256(repr((partition, file, renewed_at)).encode()).digest()[:8])
