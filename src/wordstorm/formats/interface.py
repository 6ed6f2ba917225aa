"""What must a format do? Recognise a file, cut it into pieces, and parse a piece.

The spout recognises and cuts, so those must be quick and safe on any bytes. A parser's library is
imported in `parse`, which only the split bolts call.
"""

import re
from collections.abc import Collection, Iterator
from enum import IntEnum
from typing import IO, NamedTuple

import msgspec

from wordstorm.model import limits
from wordstorm.model.documents import Parsed
from wordstorm.model.settings import Settings

HEAD_BYTES = 65_536
LOOKAHEAD_BYTES = 2048


class Head(NamedTuple):
    """All that a file is recognised by."""

    data: bytes  # its first HEAD_BYTES, decompressed
    suffix: str  # in lower case, and before any of compression
    settings: Settings


class FormatMatch(IntEnum):
    """The format with the strongest match reads a file."""

    NONE = 0
    FALLBACK = 1
    OPENING = 2  # it starts as such files do
    SUFFIX = 3
    SIGNATURE = 4  # its content leaves no doubt


class Layout(msgspec.Struct, frozen=True, array_like=True):
    """All that is needed to cut and parse any piece of a file without seeing its start."""

    format: str = "text"
    details: bytes | None = None  # the format's own


class RawPiece(msgspec.Struct, array_like=True, gc=False):
    layout: Layout
    first_line: int
    data: bytes


class Enclosed(NamedTuple):
    """Some of a file, made fit to be parsed by itself."""

    data: bytes
    lines: int  # or whatever else records are numbered by
    context: bytes = b""  # what cutting the rest needs to know of all before it


class Format:
    """By default a file is one piece and one document, and is parsed in the sandbox."""

    name: str
    # Raise this with any change to what `parse` gives. Indexes then read such files again.
    version = 1
    suffixes: Collection[str] = ()
    signature: re.Pattern[bytes] | None = None
    opening: re.Pattern[bytes] | None = None

    is_text = True  # so it is decoded, and what is cut and parsed is UTF-8
    is_binary = False  # so it is known by its content alone, whatever --read-as says
    is_sandboxed = True  # unless `parse` is plain Python, in time and memory bound by the piece
    has_cells = False  # whose text counts as it stands, even if it is HTML
    can_grow = False  # a piece is as in the file, and two in a row make one
    looks_ahead = False  # whether a cut is sound depends on what follows it
    most_bytes = limits.UNCUT_BYTES
    too_large = "a file of more than {size}"
    needs_unpacking = False

    def is_available(self) -> bool:
        """Is its library installed, where that is optional?"""
        return True

    def match(self, head: Head) -> FormatMatch:
        if self.signature and self.signature.match(head.data):
            return FormatMatch.SIGNATURE
        if head.suffix in self.suffixes and not self.is_binary:
            return FormatMatch.SUFFIX
        return (
            FormatMatch.OPENING
            if self.opening and self.opening.match(head.data)
            else FormatMatch.NONE
        )

    def unpack(self, file: IO[bytes]) -> Iterator[bytes]:
        """Turn a file that cannot be read from front to back into bytes that can.

        This runs in the sandbox, and what it gives is what is cut and parsed.
        """
        raise NotImplementedError

    def declared_encoding(self, head: bytes) -> str | None:
        return None

    def layout(self, head: Head) -> Layout:
        return Layout(self.name)

    def has_records(self, layout: Layout, settings: Settings) -> bool:
        """Is a file many documents?"""
        return False

    def most_records(self, data: bytes) -> int:
        """Return how many a piece can hold, so that ids are set aside for them."""
        return data.count(b"\n") + 1

    def last_cut(
        self, buffer: bytearray, window: int, context: bytes, layout: Layout, settings: Settings
    ) -> int:
        """Return the last place within `window` where a piece may end, or 0.

        No cut may change a word or a record. LOOKAHEAD_BYTES follow the window, or the end.
        """
        return 0

    def forced_cut(self, buffer: bytearray, layout: Layout) -> int:
        """Return where to cut if `last_cut` finds no place within `most_bytes`, or 0 to fail."""
        return 0

    def enclose(self, text: bytes, context: bytes, layout: Layout, has_more: bool) -> Enclosed:
        return Enclosed(text, text.count(b"\n") if has_more else 0)

    def parse(self, piece: RawPiece, settings: Settings) -> Parsed:
        """List a bad record by its line. For anything worse, raise BadFileError or NotTextError."""
        raise NotImplementedError
