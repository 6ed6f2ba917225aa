"""How is a segment read? By the page, from any source of byte ranges."""

import math
import threading
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
import zstandard

from wordstorm.model.arrays import Array, ranges, run_starts, slices, starts_of
from wordstorm.model.documents import BOUNDARY, Document, line_name
from wordstorm.model.errors import SegmentError
from wordstorm.model.ids import SegmentId
from wordstorm.segment import layout
from wordstorm.segment.layout import PAGE_TERMS, Column, Contents, Header

Extent = tuple[SegmentId, int, int]  # with the start and the end of some of its bytes
Source = Callable[[list[Extent]], list[bytes]]  # gives too few bytes for what is not there
Pages = Sequence[int] | None  # in order; None is all

# Enough for the header of a large segment, and for all of a small one.
_HEAD_BYTES = 16 * 1024
_LARGEST_PAGE_BYTES = 1 << 32
_HEADER = msgspec.msgpack.Decoder(Header)
_RECORDS = msgspec.json.Decoder(list[tuple[str, str]])


class _Decompressor(threading.local):
    def __init__(self) -> None:
        self.decompress = zstandard.ZstdDecompressor().decompress


_ZSTD = _Decompressor()


class Postings(NamedTuple):
    """Postings grouped by term. Within a term, rows rise."""

    sizes: Array  # by term
    rows: Array
    counts: Array

    def terms(self) -> Array:
        """Return each posting's place among the terms that were asked for."""
        return np.arange(len(self.sizes)).repeat(self.sizes)


class Segment:
    """Any method raises SegmentError if the bytes that it needs are missing or damaged."""

    def __init__(self, id: SegmentId, head: bytes, source: Source) -> None:
        self.id, self._head, self._source = id, head, source
        self._fetched: dict[Extent, bytes] = {}
        size = layout.HEADER_SIZE_BYTES
        self._base = size + int.from_bytes(head[:size], "little")
        (packed,) = self._fetch([(id, size, self._base)])
        self._header = _HEADER.decode(self._decompress(packed))
        self.row_count, self.term_count = self._header.first_rows[-1], self._header.terms

    def has(self, name: str) -> bool:
        return name in self._header.columns

    def read(self, name: str, pages: Pages = None) -> bytes:
        """Return some pages of a column, decompressed and end to end."""
        offsets, stretches = self._header.columns[name].offsets, self._stretches(name, pages)
        parts = []
        for (first, end), data in zip(
            stretches, self._fetch(self.extents(name, pages)), strict=True
        ):
            view, base = memoryview(data), offsets[first]
            for page in range(first, end):
                parts.append(
                    self._decompress(view[offsets[page] - base : offsets[page + 1] - base])
                )
        return b"".join(parts)

    def numbers(self, name: str, pages: Pages = None) -> Array:
        if not self.has(name):
            return np.full(self.row_count, layout.OPTIONAL[name])
        return np.frombuffer(self.read(name, pages), self._header.columns[name].type)

    def strings(self, name: str, pages: Pages = None) -> list[bytes]:
        values = self.read(name, pages).split(BOUNDARY)
        values.pop()
        return values

    @cached_property
    def pieces(self) -> Array:
        return np.frombuffer(self.read("pieces"), layout.PIECE)

    @cached_property
    def lengths(self) -> Array:
        return self.numbers("length")

    def rows_of(self, places: Sequence[int] | Array) -> Array:
        """Return the rows of the pieces at `places`."""
        sizes = self.pieces["rows"]
        return ranges(starts_of(sizes)[places], sizes[places])

    def document_ids(self) -> Array:
        """Return the id of each row's document."""
        pieces = self.pieces
        firsts = np.where(pieces["first_document"], pieces["first_document"], pieces["file"])
        return ranges(firsts, pieces["rows"])

    def names(self, rows: Array, files: Iterable[str]) -> list[str]:
        """Return the names of the records at `rows`, given that of each one's file."""
        found = zip(
            self._values("name", rows), files, self.numbers("line")[rows].tolist(), strict=True
        )
        return [name.decode() or line_name(file, line) for name, file, line in found]

    def term_page(self, term: bytes) -> list[int]:
        """Return the one page on which `term` would be, or none."""
        page = bisect_right(self._header.first_terms, term) - 1
        return [page] if page >= 0 else []

    def find(self, term: bytes) -> int:
        """Return a term's place in the dictionary, or -1."""
        pages = self.term_page(term)
        terms = BOUNDARY + self.read("terms", pages)
        place = terms.find(BOUNDARY + term + BOUNDARY)
        return pages[0] * PAGE_TERMS + terms.count(BOUNDARY, 0, place) if place >= 0 else -1

    def prefix_pages(self, prefix: bytes) -> range:
        firsts = self._header.first_terms
        return range(
            max(bisect_right(firsts, prefix) - 1, 0), bisect_left(firsts, prefix + BOUNDARY)
        )

    def with_prefix(self, prefix: bytes) -> dict[bytes, int]:
        """Return the terms that start with `prefix`, in order, and their places."""
        pages = self.prefix_pages(prefix)
        terms = self.strings("terms", pages)
        first, end = bisect_left(terms, prefix), bisect_left(terms, prefix + BOUNDARY)
        return {terms[at]: pages.start * PAGE_TERMS + at for at in range(first, end)}

    def frequencies(self, ids: Array | None = None) -> Array:
        """Return each term's number of rows and of occurrences, as two columns. `ids` rise."""
        if ids is None:
            return self.numbers("frequencies").reshape(-1, 2)
        pages, places = pages_of(ids)
        return self.numbers("frequencies", pages).reshape(-1, 2)[places]

    def postings(self, ids: Array | None = None) -> Postings:
        """Return the postings of the terms at `ids`, which rise, or else of all terms."""
        pages, places = (None, None) if ids is None else pages_of(ids)
        sizes = self.numbers("frequencies", pages)[0::2]
        steps, counts = self.numbers("rows", pages), self.numbers("counts", pages)
        if places is not None:
            starts, sizes = starts_of(sizes)[places], sizes[places]
            if len(places) == 1:
                one = slice(starts[0], starts[0] + sizes[0])
                return Postings(sizes, steps[one].cumsum(dtype=np.int64), counts[one])
            chosen = ranges(starts, sizes)
            steps, counts = steps[chosen], counts[chosen]
        rows, starts = steps.cumsum(dtype=np.int64), starts_of(sizes)
        rows -= (rows[starts] - steps[starts]).repeat(sizes)
        return Postings(sizes, rows, counts)

    def row_pages(self, rows: Array) -> tuple[list[int], Array]:
        """Return the pages that hold `rows`, and for each of the segment's rows if it is on one."""
        firsts = np.array(self._header.first_rows)
        is_wanted = np.zeros(self.row_count, np.bool_)
        is_wanted[rows] = True
        is_needed = np.logical_or.reduceat(is_wanted, firsts[:-1])
        return is_needed.nonzero()[0].tolist(), is_needed.repeat(firsts[1:] - firsts[:-1])

    def texts(self, rows: Array) -> list[bytes]:
        pages, is_read = self.row_pages(rows)
        return _pick(self.read("text", pages), is_read.cumsum()[rows] - 1)

    def terms(self, ids: Array) -> list[bytes]:
        """Return the terms at `ids`, which rise."""
        pages, places = pages_of(ids)
        return _pick(self.read("terms", pages), places)

    def records(self, rows: Array) -> list[list[tuple[str, str]] | None]:
        return [_RECORDS.decode(it) if it else None for it in self._values("records", rows)]

    def documents(self, rows: Array | None = None) -> list[Document]:
        """Return `rows`, or else all rows, as they were parsed."""
        rows = np.arange(self.row_count) if rows is None else rows
        if not len(rows):
            return []
        names = [name.decode() or None for name in self._values("name", rows)]
        lines = [line or None for line in self.numbers("line")[rows].tolist()]
        dates = [None if math.isnan(date) else date for date in self.numbers("date")[rows].tolist()]
        return list(map(Document, self.texts(rows), names, lines, dates, self.records(rows)))

    def contents(self) -> Contents:
        columns: dict[str, Column] = {
            name: self.strings(name) if entry.type == layout.TEXT else self.numbers(name)
            for name, entry in self._header.columns.items()
            if name in {"text", "length", *layout.OPTIONAL}
        }
        return Contents(self.pieces, columns, self.strings("terms"), self.numbers("tokens"))

    def extents(self, name: str, pages: Pages = None) -> list[Extent]:
        offsets, base = self._header.columns[name].offsets, self._base
        stretches = self._stretches(name, pages)
        return [(self.id, base + offsets[first], base + offsets[end]) for first, end in stretches]

    def _values(self, name: str, rows: Array) -> list[bytes]:
        return _pick(self.read(name), rows) if self.has(name) else [b""] * len(rows)

    def _stretches(self, name: str, pages: Pages) -> list[list[int]]:
        """Return the first page and the end of each run of pages that follow each other."""
        if pages is None:
            return [[0, len(self._header.columns[name].offsets) - 1]]
        found: list[list[int]] = []
        for page in pages:
            if found and found[-1][1] == page:
                found[-1][1] += 1
            else:
                found.append([page, page + 1])
        return found

    def _lacks(self, extent: Extent) -> bool:
        return extent[2] > max(len(self._head), extent[1]) and extent not in self._fetched

    def _fetch(self, extents: list[Extent]) -> list[bytes]:
        missing = list(filter(self._lacks, extents))
        new = dict(zip(missing, self._source(missing), strict=True)) if missing else {}
        held, head = self._fetched, self._head
        return [new.get(it) or held.get(it) or head[it[1] : it[2]] for it in extents]

    def _decompress(self, frame: bytes | memoryview) -> bytes:
        try:
            if not 0 <= zstandard.frame_content_size(frame) < _LARGEST_PAGE_BYTES:
                raise SegmentError(self.id)
            return _ZSTD.decompress(frame, allow_extra_data=False)
        except zstandard.ZstdError:
            raise SegmentError(self.id) from None


def open_segments(ids: Iterable[SegmentId], source: Source) -> list[Segment]:
    extents = [(id, 0, _HEAD_BYTES) for id in ids]
    return [Segment(it[0], head, source) for it, head in zip(extents, source(extents), strict=True)]


def prefetch(wanted: Iterable[tuple[Segment, str, Pages]]) -> None:
    """Fetch small pages of many segments of one source in one go, and hold them for `read`."""
    missing = [
        (segment, extent)
        for segment, name, pages in wanted
        if segment.has(name)
        for extent in segment.extents(name, pages)
        if segment._lacks(extent)
    ]
    if missing:
        fetched = missing[0][0]._source([extent for _, extent in missing])
        for (segment, extent), data in zip(missing, fetched, strict=True):
            segment._fetched[extent] = data


def pages_of(ids: Array) -> tuple[list[int], Array]:
    """Return the pages of terms whose `ids` rise, and each one's place in just those pages."""
    pages, places = np.divmod(ids, PAGE_TERMS)
    if len(ids) == 1:
        return pages.tolist(), places
    needed = pages[run_starts(pages)]
    return needed.tolist(), needed.searchsorted(pages) * PAGE_TERMS + places


def _pick(column: bytes, places: Array) -> list[bytes]:
    """Return some values of a text column, without making an object of each of the others."""
    ends = (np.frombuffer(BOUNDARY + column, np.uint8) == BOUNDARY[0]).nonzero()[0]
    if len(places) == len(ends) - 1 and (places[1:] > places[:-1]).all():
        return column.split(BOUNDARY)[:-1]
    return slices(column, ends[places], ends[places + 1] - 1)
