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
from wordstorm.model.documents import UNDECODABLE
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
            texts, start = self.texts(_decoder_for(format, head), chunks), b""
            while len(start) < HEAD_BYTES and (text := next(texts, None)) is not None:
                start += text
            format, head = _recognised_again(format, head, start)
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
    head = Head(data[:HEAD_BYTES], suffix, settings)
    format, encoding, report = registry.recognise(head), None, PieceReport()
    if format.needs_unpacking:
        raise MustBeCutError
    if format.is_text:
        decoder = _decoder_for(format, head)
        data = decoder.feed(data, final=True)
        encoding, report = decoder.encoding, decoder.report()
        format, head = _recognised_again(format, head, data)
    layout = format.layout(head)
    format = registry.formats()[layout.format]
    # A last character that is cut short may yet be completed, so its line is a piece of its own.
    if format.has_records(layout, settings) or data.endswith(UNDECODABLE):
        raise MustBeCutError
    raw = RawPiece(layout, 1, format.enclose(data, b"", layout, False).data)
    return raw, Opened(format.name, encoding, report, len(data), digest_of(raw, format))


def _decoder_for(format: Format, head: Head) -> Decoder:
    return Decoder(head.settings.encoding or format.declared_encoding(head.data))


def _recognised_again(format: Format, head: Head, text: bytes) -> tuple[Format, Head]:
    if (start := text[:HEAD_BYTES]) == head.data:
        return format, head
    decoded = head._replace(data=start)
    return registry.recognise_text(decoded), decoded


def digest_of(raw: RawPiece, format: Format) -> bytes:
    """This is stored. It covers all that decides what comes of a piece, its reader included."""
    later_versions = range(2, format.version + 1)
    hashed = hashlib.sha256(msgspec.msgpack.encode((raw.layout, raw.first_line, *later_versions)))
    hashed.update(raw.data)
    return hashed.digest()[:16]
