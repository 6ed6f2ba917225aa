"""How do a file's bytes become something to cut? They are recognised, and decoded if they are text.

The spout does this for a long file, as it reads. A split bolt does it for a short one.
"""

import hashlib
from collections.abc import Iterator
from itertools import chain

import msgspec

from wordstorm.formats import registry
from wordstorm.formats.decoder import Decoder
from wordstorm.formats.interface import HEAD_BYTES, Format, Head, RawPiece
from wordstorm.formats.pieces import Cutter
from wordstorm.model import limits
from wordstorm.model.errors import MustBeCutError
from wordstorm.model.receipts import Opened, PieceReport
from wordstorm.model.settings import Settings


class Decoding:
    """One pass over a file's text. What it tells is known once that has reached the end."""

    def __init__(self) -> None:
        self._finished: Decoder | None = None
        self.unfinished: Decoder | None = None  # with which more bytes could be decoded
        self.provisional_size = 0  # of the text at the end that more bytes could change

    @property
    def encoding(self) -> str | None:
        return self._finished.encoding if self._finished else None

    def report(self) -> PieceReport:
        return self._finished.report() if self._finished else PieceReport()

    def cutter(
        self, format: Format, head: Head, chunks: Iterator[bytes], piece_bytes: int
    ) -> Cutter:
        """`format` is what the file's bytes were recognised as. Its text may show another."""
        if format.is_text:
            stated = head.settings.encoding or format.declared_encoding(head.data)
            texts, start = self.texts(Decoder(stated), chunks), b""
            while len(start) < HEAD_BYTES and (text := next(texts, None)) is not None:
                start += text
            if (decoded := head._replace(data=start[:HEAD_BYTES])) != head:
                format, head = registry.recognise_text(decoded), decoded
            chunks = chain([start], texts)
        return Cutter(chunks, format.layout(head), head.settings, piece_bytes)

    def texts(self, decoder: Decoder, chunks: Iterator[bytes]) -> Iterator[bytes]:
        yield from map(decoder.feed, chunks)
        self.unfinished, self._finished = decoder, decoder.copy()
        last = self._finished.feed(b"", final=True)
        self.provisional_size = len(last)
        yield last


def open_whole(data: bytes, suffix: str, settings: Settings) -> tuple[RawPiece, Opened]:
    """Make a short file's bytes into its one piece."""
    head, decoding = Head(data[:HEAD_BYTES], suffix, settings), Decoding()
    format = registry.recognise(head)
    if format.needs_unpacking:
        raise MustBeCutError
    cutter = decoding.cutter(format, head, iter([data]), limits.UNCUT_BYTES)
    cut = cutter.peek(cutter.next_size())
    if cutter.has_records or cutter.has_more_than(cut.size):
        raise MustBeCutError
    facts = cutter.format.name, decoding.encoding, decoding.report()
    return cut.raw, Opened(*facts, cut.size, digest_of(cut.raw, cutter.format))


def digest_of(raw: RawPiece, format: Format) -> bytes:
    """This is stored. It covers all that decides what comes of a piece, its reader included."""
    later_versions = range(2, format.version + 1)
    hashed = hashlib.sha256(msgspec.msgpack.encode((raw.layout, raw.first_line, *later_versions)))
    hashed.update(raw.data)
    return hashed.digest()[:16]
