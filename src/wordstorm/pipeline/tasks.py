"""What travels in a tuple? Only strings and integers survive every route through Storm."""

import base64
from typing import TypeVar

import msgspec

from wordstorm.formats.registry import Layout
from wordstorm.model.settings import Settings

T = TypeVar("T")


class PieceText(msgspec.Struct, array_like=True, gc=False):
    """Says that a piece should now count as this text, or with no text, as nothing."""

    piece: str
    replaces: tuple[str, ...]  # the blocks that may hold the piece's earlier counts
    text: bytes | None = None  # zstd of UTF-8
    layout: Layout = Layout()
    first_line: int = 1
    name: str = ""  # the file's, for records that are named by their line
    sole: bool = False  # the file has no other piece, in Redis or on its way
    suspect: bool = False  # it was sent before and never settled, so it may be what crashed


class Block(msgspec.Struct, array_like=True):
    settings: Settings
    arrived: float
    parcels: list[PieceText]


def pack(message: msgspec.Struct) -> str:
    return base64.b64encode(msgspec.msgpack.encode(message)).decode()


def unpack(payload: str, kind: type[T]) -> T:
    return msgspec.msgpack.decode(base64.b64decode(payload), type=kind)
