"""How do a file's bytes become UTF-8 text? The same, however they are divided as they arrive."""

import codecs
import copy
import re
from typing import Self

from wordstorm.formats import encoding as encodings
from wordstorm.formats.binary import HOLE
from wordstorm.model.documents import UNDECODABLE
from wordstorm.model.errors import BadFileError, NotTextError
from wordstorm.model.receipts import LISTED_BAD_LINES, PieceReport

_LEAD_BYTES = 1024  # of the sample, before the first byte that is not plain
_SAMPLE_BYTES = 16_384
_NOT_PLAIN = re.compile(rb"[\x80-\xff]|\x1b\$|\0(?<!\0\0)\0{0,14}(?!\0)")
_NULS = re.compile(rb"\0+")

UNDECODABLE_ERRORS = __name__  # to give a codec as its `errors`
codecs.register_error(UNDECODABLE_ERRORS, lambda error: (UNDECODABLE.decode(), error.end))


class Decoder:
    """Plain ASCII passes as it is, until other bytes force a choice of encoding.

    Every kind of line end becomes a newline, a run of NULs a space, and a byte that cannot be
    decoded UNDECODABLE.
    """

    def __init__(self, stated: str | None) -> None:
        self._stated, self.encoding = stated, "utf-8"
        self._codec: codecs.IncrementalDecoder | None = None
        self._held, self._is_at_start = b"", True  # bytes that may be part of the sample
        self._carried = b""  # text whose meaning depends on what follows
        self._is_all_nuls, self._line, self._last_bad_line = True, 1, 0
        self._bad_lines, self._listed = 0, tuple[int, ...]()

    def feed(self, chunk: bytes, *, final: bool = False) -> bytes:
        """Return as much more of the text as no later bytes can change. With `final`, all of it."""
        if self._codec is None:
            text, chunk = self._choose(self._held + chunk, final)
        else:
            text = b""
        if self._codec:
            try:
                text += self._codec.decode(chunk, final).encode(errors="replace")
            except UnicodeError as error:
                raise BadFileError(f"not valid {self.encoding} ({error})") from None
        return self._tidied(text, final)

    def copy(self) -> Self:
        other = copy.copy(self)
        if self._codec:
            other._codec = _codec_for(self.encoding)
            other._codec.setstate(self._codec.getstate())
        return other

    def report(self) -> PieceReport:
        """List the lines with bytes that could not be decoded."""
        reason = f"a word is not valid {self.encoding}"
        listed = tuple((line, reason) for line in self._listed)
        return PieceReport(bad_lines=self._bad_lines, first_bad_lines=listed)

    def _choose(self, data: bytes, final: bool) -> tuple[bytes, bytes]:
        """Return the plain text that `data` starts with, and what is for the codec, once chosen."""
        is_wide = encodings.is_wide(self._stated)
        # What is held starts one byte early, so that the end of a hole is not taken for a few NULs.
        first = _NOT_PLAIN.search(data, max(_surely_plain_bytes(data), not self._is_at_start))
        start = 0 if is_wide else max((first.start() if first else len(data)) - _LEAD_BYTES, 0)
        if (first or is_wide) and (final or len(data) >= start + _SAMPLE_BYTES):
            sample = data[start : start + _SAMPLE_BYTES]
            if b"\0" in sample:
                sample = HOLE.sub(b" ", sample)
            self.encoding = encodings.choose(sample, self._stated)
            self._codec, self._held = _codec_for(self.encoding), b""
            return data[:start], data[start:]
        passed = len(data) if final else max(start - 2, 0)
        self._held, self._is_at_start = data[passed:], self._is_at_start and not passed
        return data[:passed], b""

    def _tidied(self, text: bytes, final: bool) -> bytes:
        text, self._carried = self._carried + text, b""
        self._is_all_nuls = self._is_all_nuls and not text.lstrip(b"\0")
        if b"\0" in text:
            if final and self._is_all_nuls:
                raise NotTextError("not text (nothing but NUL bytes)")
            text = _NULS.sub(b"\0", text)
        if not final and text.endswith((b"\r", b"\0")):
            text, self._carried = text[:-1], text[-1:]
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        self._note_bad_lines(text)
        if not final:
            self._line += text.count(b"\n")
        return text.replace(b"\0", b" ")

    def _note_bad_lines(self, text: bytes) -> None:
        if self._codec and UNDECODABLE in text:
            lines = enumerate(text.split(b"\n"), self._line)
            bad = [at for at, it in lines if UNDECODABLE in it and at > self._last_bad_line]
            self._bad_lines += len(bad)
            self._listed = (*self._listed, *bad)[:LISTED_BAD_LINES]
            self._last_bad_line = max(bad, default=self._last_bad_line)


def _surely_plain_bytes(data: bytes) -> int:
    """Return how many bytes at the start need no closer look."""
    if b"\0" in data or (b"\x1b" in data and b"\x1b$" in data):  # one byte is quicker
        return 0
    try:
        return len(data.decode("ascii"))
    except UnicodeDecodeError as error:
        return error.start


def _codec_for(encoding: str) -> codecs.IncrementalDecoder:
    return codecs.getincrementaldecoder(encoding)(UNDECODABLE_ERRORS)


def decoded(data: bytes, stated: str | None = None) -> str:
    """Decode all of something, as a file is. Raise NotTextError if it is not text."""
    return Decoder(stated).feed(data, final=True).decode()
