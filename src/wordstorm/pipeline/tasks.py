"""What travels in a tuple? Only strings and integers survive every route through Storm.

A tuple names a task, and the task itself is in Redis. As JSON through the JVM, text would cost more
to carry than to store, and a small task would queue behind a large one.
"""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeVar

import msgspec
import zstandard

from wordstorm.formats.interface import RawPiece
from wordstorm.model.ids import FileId, SegmentId, TaskId
from wordstorm.model.settings import Settings
from wordstorm.store.keys import NAMES_SHARD

T = TypeVar("T")
Kind = Literal["block", "merge", "update"]

SHARDS_A_PARTITION = NAMES_SHARD + 1


class TaskTuple(NamedTuple):
    """The spout's tuple."""

    task: TaskId
    kind: Kind
    express: int  # 1 if it may pass what is waiting in a bolt
    attempt: int
    tag: str  # of its partition
    lane: int = 0  # which of the split bolts gets it

    @property
    def is_long(self) -> bool:
        """A split bolt interrupts a long task to handle any task that is not long."""
        return not self.express and self.kind != "update"


class ShardTuple(NamedTuple):
    """The split bolt's tuple."""

    shard: int  # among those of all partitions, so that there can be more count bolts for more
    update: TaskId
    express: int
    tag: str

    @property
    def own_shard(self) -> int:
        return self.shard % SHARDS_A_PARTITION


class PieceText(msgspec.Struct, array_like=True, gc=False):
    file: FileId
    number: int
    first_document: int  # its records are numbered from here; 0 if the file is the document
    arrived: float
    suspect: bool  # its file was on its way before, so it may be what crashed
    raw: RawPiece
    is_parsed: bool = False  # so `raw` holds its documents, packed
    suffix: str | None = None  # if given, `raw` holds a whole file's bytes, of no known format yet


class Block(msgspec.Struct, array_like=True):
    """Its pieces are compressed in parts as they come, so that no step of the spout is long."""

    settings: Settings
    icu: str
    parts: list[bytes] = []  # each is some PieceTexts, packed

    def pieces(self) -> Iterator[PieceText]:
        for part in self.parts:
            yield from unpack(part, list[PieceText])


class Merge(msgspec.Struct, array_like=True):
    sources: list[tuple[SegmentId, list[int]]]  # each with the places of the pieces to keep


def encode_block(block: Block) -> bytes:
    return msgspec.msgpack.encode(block)


def decode_block(data: bytes) -> Block:
    return msgspec.msgpack.decode(data, type=Block)


def pack(task: list[PieceText] | Merge) -> bytes:
    return zstandard.compress(msgspec.msgpack.encode(task), 1)


def unpack(packed: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(zstandard.decompress(packed), type=kind)
