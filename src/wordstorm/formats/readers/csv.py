"""CSV and TSV, in any of their dialects."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import msgspec

from wordstorm.formats import tables
from wordstorm.formats.interface import Format, Head, Layout, RawPiece
from wordstorm.formats.tables import HEAD_ROWS
from wordstorm.model import limits
from wordstorm.model.documents import Document, Parsed, utf8
from wordstorm.model.settings import Settings


class Dialect(msgspec.Struct, frozen=True, array_like=True):
    delimiter: str
    skip_lines: int = 0  # lines at the top that are not text: Excel's `sep=`, or down to the header
    header: tuple[str, ...] = ()  # with --text-field


_dialect = msgspec.msgpack.Decoder(Dialect).decode


class Csv(Format):
    name, version, suffixes = "csv", 2, ("csv", "tsv", "tab")
    is_sandboxed, can_grow, has_cells = False, True, True
    too_large = "line {line} starts a row of over {size}"

    def layout(self, head: Head) -> Layout:
        return Layout(self.name, msgspec.msgpack.encode(_recognise(head)))

    def has_records(self, layout: Layout, settings: Settings) -> bool:
        return bool(settings.text_fields)

    def last_cut(
        self, buffer: bytearray, window: int, context: bytes, layout: Layout, settings: Settings
    ) -> int:
        end = buffer.rfind(b"\n", 0, window) + 1
        quote = buffer.rfind(b'"', 0, end)
        if quote < 0:
            return end
        text = buffer[: buffer.find(b"\n", quote) + 1].decode()
        found = rows(text, _dialect(layout.details or b"").delimiter, whole=False)
        lines = max((after for _, after, _ in found), default=0)
        if lines == text.count("\n"):
            return end
        whole = re.match(rf"(?:[^\n]*+\n){{{lines}}}+", text)
        return len(whole[0].encode()) if whole else 0

    def forced_cut(self, buffer: bytearray, layout: Layout) -> int:
        """No cell is that long, so the quote that opens it is a stray one.

        So is any that the next lines leave open. Cutting those off too saves a search for each.
        """
        end = buffer.rfind(b"\n", 0, self.most_bytes // 8) + 1
        return end or buffer.find(b"\n", 0, self.most_bytes) + 1

    def parse(self, piece: RawPiece, settings: Settings) -> Parsed:
        parsed, dialect = Parsed(), _dialect(piece.layout.details or b"")
        found = rows(piece.data.decode(), dialect.delimiter)
        numbered = ((piece.first_line + at, cells) for at, _, cells in found)
        body = ((line, cells) for line, cells in numbered if line > dialect.skip_lines)
        if not settings.text_fields:
            parsed.documents.append(Document(utf8(tables.all_cells(it for _, it in body))))
        elif dialect.header:
            header, is_lone = tables.Header(dialect.header, settings), len(dialect.header) == 1
            for line, cells in body:  # a lone column's commas are part of its text
                header.add_row(parsed, [dialect.delimiter.join(cells)] if is_lone else cells, line)
        return parsed


def rows(text: str, delimiter: str, *, whole: bool = True) -> Iterator[tuple[int, int, list[str]]]:
    """Yield each row's first line, the line after its last (both from 0), and its cells.

    A line whose quotes do not follow the CSV rules is split as it stands, so that a stray quote
    swallows nothing. Unless `text` is `whole`, a quoted cell still open at its end stops the rows.
    """
    csv.field_size_limit(limits.UNCUT_BYTES)
    lines = io.StringIO(text.removesuffix("\n") + "\n", newline="\n").readlines()
    start = failed_at = 0
    while start < len(lines):
        # A quote that is left open before the line at which a row failed would fail there too.
        base, is_alone = start, start < failed_at
        source = map(lines.__getitem__, range(base, base + 1 if is_alone else len(lines)))
        reader = csv.reader(source, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            for cells in reader:
                yield start, base + reader.line_num, cells
                start = base + reader.line_num
        except csv.Error as error:
            if not whole and not is_alone and "unexpected end" in str(error):
                return
            failed_at = max(failed_at, base + reader.line_num - 1)
            yield start, start + 1, lines[start].removesuffix("\n").split(delimiter)
            start += 1


def dialect_of(text: str, suffix: str) -> Dialect:
    if text[:4].lower() == "sep=" and text[5:6] == "\n" and text[4] not in '"\n':
        return Dialect(text[4], skip_lines=1)
    if suffix in {"tsv", "tab"} and "\t" in text:
        return Dialect("\t")
    return Dialect(max(",;\t|", key=lambda it: _fit(text, it)))


def _recognise(head: Head) -> Dialect:
    text, settings = head.data.decode(errors="ignore"), head.settings
    dialect = dialect_of(text, head.suffix)
    if not settings.text_fields or not text.strip():
        return dialect
    first = list(islice(rows(text, dialect.delimiter), HEAD_ROWS))
    for _, end, cells in first:
        if tables.is_header(cells, settings):
            return Dialect(dialect.delimiter, end, tuple(cells))
    raise tables.no_header((cells for _, _, cells in first), settings)


def _fit(head: str, delimiter: str) -> tuple[float, bool]:
    """Rate a delimiter by the share of rows that it cuts into one and the same number of cells."""
    widths = [
        len(cells)
        for _, _, cells in islice(rows(head, delimiter), HEAD_ROWS)
        if any(cell.strip() for cell in cells)
    ]
    agreeing = max(Counter(width for width in widths if width > 1).values(), default=0)
    # At a tie the rarer mark wins: commas also turn up inside cells, as in 1,5;2,5.
    return agreeing / max(len(widths), 1), agreeing > 0 and delimiter != ","


FORMATS = [Csv()]
