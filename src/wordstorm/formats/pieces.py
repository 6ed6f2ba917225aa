"""Where is a file's text cut into pieces?

A cut depends only on the text before and just after it, never on how the file was read. So a file
that grows keeps all its pieces but the last.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wordstorm.formats import tables
from wordstorm.formats.registry import Layout
from wordstorm.model import limits
from wordstorm.model.errors import BadFileError

# Where a long line of plain text can be cut without changing its words.
_BLANKS = {"unicode": b"\n \t", "whitespace": b"\n \t", "tab": b"\n\t"}
_TOO_LONG = {
    "text": "holds a run of more than {} with no space or line end to cut at",
    "html": "a page of more than {}",
    "xml": "an XML file of more than {}; split it into smaller files",
}


class Piece(NamedTuple):
    text: bytes
    first_line: int
    last: bool


def cut(chunks: Iterable[bytes], layout: Layout, words: str, piece_bytes: int) -> Iterator[Piece]:
    """Cut UTF-8 text into pieces of about `piece_bytes`. Empty text is one empty piece."""
    blanks = _BLANKS.get(words, b"\n") if layout.format == "text" else b"\n"
    buffer, line, window = bytearray(), 1, piece_bytes
    for chunk in chunks:
        buffer += chunk
        while len(buffer) > window:
            end = _last_cut(buffer, window, layout, blanks)
            if end:
                text = bytes(buffer[:end])
                del buffer[:end]
                yield Piece(text, line, last=False)
                line, window = line + text.count(b"\n"), piece_bytes
            elif window < limits.UNCUT_BYTES:
                window = min(2 * window, limits.UNCUT_BYTES)
            else:
                reason = _TOO_LONG.get(layout.format, f"line {line:,} starts a record of over {{}}")
                raise BadFileError(reason.format(f"{limits.UNCUT_BYTES // limits.MIB} MiB"))
    yield Piece(bytes(buffer), line, last=True)


def _last_cut(buffer: bytearray, window: int, layout: Layout, blanks: bytes) -> int:
    """Return the last place within `window` bytes where a piece may end, or 0."""
    if layout.format in {"html", "xml"}:
        return 0
    end = buffer.rfind(b"\n", 0, window) + 1
    if end and layout.table and buffer.find(b'"', 0, end) >= 0:
        return _last_row_end(buffer[:end].decode(), layout.table.delimiter)
    return end or max(buffer.rfind(blank, 0, window) for blank in blanks) + 1


def _last_row_end(text: str, delimiter: str) -> int:
    lines = max((end for _, end, _ in tables.rows(text, delimiter, whole=False)), default=0)
    found = re.match(rf"(?:[^\n]*+\n){{{lines}}}+", text)
    return len(found[0].encode()) if found else 0
