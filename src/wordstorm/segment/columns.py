"""How are a segment's columns read? By the page, from any source of byte ranges."""

import threading
from collections.abc import Callable, Iterable, Sequence

import msgspec
import zstandard

from wordstorm.model.errors import SegmentError
from wordstorm.model.ids import SegmentId
from wordstorm.segment import layout
from wordstorm.segment.layout import Header

Extent = tuple[SegmentId, int, int]  # with the start and the end of some of its bytes
Source = Callable[[list[Extent]], list[bytes]]  # gives too few bytes for what is not there
Pages = Sequence[int] | None  # in order; None is all

# Enough for the header of a large segment, and for all of a small one.
HEAD_BYTES = 16 * 1024
_LARGEST_PAGE_BYTES = 1 << 32
_HEADER = msgspec.msgpack.Decoder(Header)


class _Decompressor(threading.local):
    def __init__(self) -> None:
        self.decompress = zstandard.ZstdDecompressor().decompress


_ZSTD = _Decompressor()


class Columns:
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

    def extents(self, name: str, pages: Pages = None) -> list[Extent]:
        offsets, base = self._header.columns[name].offsets, self._base
        stretches = self._stretches(name, pages)
        return [(self.id, base + offsets[first], base + offsets[end]) for first, end in stretches]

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


def prefetch(wanted: Iterable[tuple[Columns, str, Pages]]) -> None:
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
