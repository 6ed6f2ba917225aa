"""What does one moment of an index look like to a question? One table of rows.

The rows of all segments are numbered end to end, and a set of them is a mask. A document goes by
its first row. Columns are read only from the segments that are asked about.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from wordstorm.model.arrays import Array, Mask, run_starts, starts_of
from wordstorm.model.ids import PARTITION_BITS, partition_and_id
from wordstorm.query.joins import Joins
from wordstorm.segment.columns import Source, prefetch
from wordstorm.segment.layout import PIECE
from wordstorm.segment.reader import open_segments
from wordstorm.store.labels import Label
from wordstorm.store.manifest import live_pieces
from wordstorm.store.partitions import IndexReader, IndexView


class Snapshot:
    def __init__(self, reader: IndexReader, view: IndexView, source: Source) -> None:
        self.reader, self.view, self.source = reader, view, source
        manifest = {id: bits for id, bits in view.manifest.items() if bits.strip(b"\0")}
        self.segments = segments = open_segments(manifest, source)
        prefetch((segment, "pieces", None) for segment in segments)
        self.first_rows = np.cumsum([0, *(segment.row_count for segment in segments)])
        self.row_count = int(self.first_rows[-1])
        self.pieces = np.frombuffer(bytearray().join(it.pieces.tobytes() for it in segments), PIECE)
        if len(view.parts) > 1:
            numbers = np.array([partition_and_id(it.id)[0] for it in segments], np.int64)
            bases = numbers.repeat([len(it.pieces) for it in segments]) << PARTITION_BITS
            self.pieces["file"] += bases
            self.pieces["first_document"] += bases * (self.pieces["first_document"] > 0)
        self.piece_rows = starts_of(self.pieces["rows"])  # the first of each
        live = (live_pieces(manifest[it.id], len(it.pieces)) for it in segments)
        self.live_pieces: Mask = np.concatenate([np.empty(0, np.bool_), *live])
        self._has_lengths: set[int] = set()

    @cached_property
    def live(self) -> Mask:
        return self.by_row(self.live_pieces)

    @cached_property
    def joins(self) -> Joins:
        return Joins(self.pieces, self.live_pieces, self.piece_rows, self.row_count)

    @cached_property
    def files(self) -> tuple[list[Label], Array]:
        """The labels of the live files, and each piece's place among them. A dead one's is 0."""
        live, places = self.live_pieces.nonzero()[0], np.zeros(len(self.pieces), np.int64)
        ids, places[live] = np.unique(self.pieces["file"][live], return_inverse=True)
        return self.view.labels.of(ids.tolist()), places

    def by_file(self, values: Array) -> Array:
        """Give each live row the value of its file."""
        return self.by_row(values[self.files[1]])

    def by_row(self, values: Array) -> Array:
        """Give each row the value of its piece."""
        return values.repeat(self.pieces["rows"])

    def rows_of(self, segment: int) -> slice:
        return slice(self.first_rows[segment], self.first_rows[segment + 1])

    def pieces_of(self, rows: Array) -> Array:
        return self.piece_rows.searchsorted(rows, "right") - 1

    def segments_with(self, rows: Mask) -> list[int]:
        return [at for at in range(len(self.segments)) if rows[self.rows_of(at)].any()]

    def by_segment(self, rows: Array) -> Iterator[tuple[int, Array | slice]]:
        """Yield each segment that holds some of `rows`, and which of them those are."""
        if (rows[1:] >= rows[:-1]).all():
            order, cuts = None, rows.searchsorted(self.first_rows)
        else:
            order = rows.argsort(kind="stable")
            cuts = rows[order].searchsorted(self.first_rows)
        for segment in (cuts[1:] > cuts[:-1]).nonzero()[0].tolist():
            which = slice(cuts[segment], cuts[segment + 1])
            yield segment, which if order is None else order[which]

    def lengths(self, rows: Mask) -> Array:
        """Return the words in each row. That is right for `rows`, and for all joined rows."""
        return self.lengths_in(self.segments_with(rows))

    def lengths_in(self, segments: Iterable[int]) -> Array:
        new = sorted(set(segments) - self._has_lengths)
        prefetch((self.segments[at], "length", None) for at in new)
        for at in new:
            self._lengths[self.rows_of(at)] = self.segments[at].lengths
        self._has_lengths.update(new)
        return self._lengths

    @cached_property
    def _lengths(self) -> Array:
        lengths = np.zeros(self.row_count, np.int32)
        lengths[self.joins.rows] = self.joins.lengths
        return lengths

    def words_in(self, rows: Mask) -> int:
        return int(self.lengths(rows).sum(where=rows, dtype=np.int64))

    def document_lengths(self, documents: Array) -> Array:
        lengths = self.lengths_in(segment for segment, _ in self.by_segment(documents))[documents]
        return self.joins.whole_lengths(documents, lengths)

    def labels(self, pieces: Array) -> tuple[list[Label], Array]:
        """Return the labels of the files of live `pieces`, and each piece's place among them."""
        files = self.pieces["file"][pieces]
        firsts = run_starts(files)
        places = np.arange(len(firsts)).repeat(np.diff(firsts, append=len(files)))
        return self.view.labels.of(files[firsts].tolist()), places

    def names(self, rows: Array) -> list[str]:
        """Return the name of the document of each of `rows`, which are live."""
        pieces = self.pieces_of(rows)
        labels, places = self.labels(pieces)
        names = np.array([label.name for label in labels], object)[places]
        records = self.pieces["first_document"][pieces].nonzero()[0]
        groups = [(at, records[which]) for at, which in self.by_segment(rows[records])]
        prefetch((self.segments[at], name, None) for at, _ in groups for name in ("name", "line"))
        for at, chosen in groups:
            names[chosen] = self.segments[at].names(
                rows[chosen] - self.first_rows[at], names[chosen]
            )
        found: list[str] = names.tolist()
        return found

    def ids(self, rows: Array) -> Array:
        """Return the id of the document of each of `rows`."""
        places = self.pieces_of(rows)
        firsts, files = self.pieces["first_document"][places], self.pieces["file"][places]
        return np.where(firsts > 0, firsts + rows - self.piece_rows[places], files)

    def stored_order(self, rows: Array) -> Array:
        """Return the order of live `rows` by their file's name and their place in it.

        That depends on no merge, no order of arrival and no number of partitions.
        """
        pieces, has_any = self.pieces_of(rows), np.zeros(len(self.pieces), np.bool_)
        has_any[pieces] = True
        labels, places = self.labels(used := has_any.nonzero()[0])
        names = [label.name for label in labels]
        rank_of = {name: rank for rank, name in enumerate(sorted(set(names)))}
        ranks = np.array(list(map(rank_of.__getitem__, names)), np.int64)[places]
        of_piece = np.zeros(len(self.pieces), np.int64)
        order = np.lexsort((self.pieces["number"][used], self.pieces["file"][used], ranks))
        of_piece[used[order]] = np.arange(len(used))
        return (of_piece[pieces] * self.row_count + rows).argsort(kind="stable")

    def texts(self, rows: Array) -> list[bytes]:
        texts = np.empty(len(rows), object)
        for at, which in self.by_segment(rows):
            texts[which] = self.segments[at].texts(rows[which] - self.first_rows[at])
        found: list[bytes] = texts.tolist()
        return found
