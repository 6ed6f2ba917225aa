"""What does an update come to, in totals, postings and names? Worked out from stored segments."""

from functools import cached_property

import numpy as np

from wordstorm.model.arrays import Array, joined, ranges, run_starts, sum_by
from wordstorm.segment.columns import Source
from wordstorm.segment.reader import Segment, open_segments
from wordstorm.segment.strings import Strings
from wordstorm.segment.vocabulary import Vocabulary
from wordstorm.store.keys import SHARDS, shard_of
from wordstorm.store.projections import PostingChanges, TotalChanges
from wordstorm.store.updates import Update


class Changes:
    def __init__(self, update: Update, source: Source) -> None:
        self.update = update
        self._segments = {it.id: it for it in open_segments(update.segments(), source)}
        # A term and a document are sorted as one number. An id would leave too few bits for the
        # term, so a document goes by its place among these.
        each = [segment.document_ids() for segment in self._segments.values()]
        self._documents = np.sort(joined(each), kind="stable")
        self._document_bits = bits = len(self._documents).bit_length()
        found = [
            (sign, *_postings(self._segments[id], places, self._documents))
            for sign, pieces in ((1, update.added), (-1, update.removed))
            for id, places in pieces.items()
        ]
        terms, numbers = _numbered([own for _, own, *_ in found])
        pairs, changes = [], []
        for own, (sign, _, ids, documents, counts) in zip(numbers, found, strict=True):
            pairs.append(own.take(ids) << bits | documents)
            changes.append(sign * counts.astype(np.int64))
        self._terms = np.array(terms, object)
        self._pairs, self._changes = joined(pairs), joined(changes)
        self._shards = np.fromiter(map(shard_of, self._terms), np.uint8, len(self._terms))
        sums = np.bincount(self._pairs >> bits, self._changes, len(self._terms))
        self._totals = sums.astype(np.int64) * update.totals

    def words(self, shards: list[int]) -> tuple[TotalChanges, PostingChanges]:
        is_wanted, (postings, cuts) = np.zeros(SHARDS, np.bool_), self._postings
        is_wanted[shards] = True
        ids = (is_wanted.take(self._shards) & (self._totals != 0)).nonzero()[0]
        own = postings.only(ranges(cuts[shards], np.diff(cuts)[shards]))
        return TotalChanges(self._terms[ids], self._totals[ids]), own

    @cached_property
    def _postings(self) -> tuple[PostingChanges, Array]:
        """Return the changes of all shards, and where each shard's start."""
        wanted, bits = slice(None if self.update.postings else 0), self._document_bits
        pairs, changes = sum_by(self._pairs[wanted], self._changes[wanted])
        shards = np.where(changes, self._shards.take(pairs >> bits), np.uint8(SHARDS))
        order = shards.argsort(kind="stable")
        pairs, changes = pairs.take(order), changes.take(order)
        ids, documents = pairs >> bits, self._documents.take(pairs & (1 << bits) - 1)
        # A record is added once, whole, so only a file's own document can have postings already.
        old = [file for file, change in self.update.files.items() if not change.is_new]
        is_new = (changes > 0) & ~np.isin(documents, old)
        cuts = shards.take(order).searchsorted(np.arange(SHARDS + 1))
        return PostingChanges(self._terms, ids, documents, changes, is_new), cuts

    def names(self) -> dict[int, str | None]:
        """Return each document's name, or None for one that is no more."""
        update = self.update
        files = update.files.items()
        names: dict[int, str | None] = {id: it.name if it.is_document else None for id, it in files}
        for id, places in update.removed.items():
            segment = self._segments[id]
            rows = segment.rows_of(_of_records(segment, places))
            names |= dict.fromkeys(segment.document_ids()[rows].tolist())
        for id, places in [*update.added.items(), *update.renamed.items()]:
            segment = self._segments[id]
            if len(chosen := _of_records(segment, places)):
                rows, pieces = segment.rows_of(chosen), segment.pieces[chosen]
                owners = pieces["file"].repeat(pieces["rows"]).tolist()
                found = segment.names(rows, (update.files[file].name for file in owners))
                names.update(zip(segment.document_ids()[rows].tolist(), found, strict=True))
        return names


def _of_records(segment: Segment, places: list[int]) -> Array:
    chosen = np.array(places)
    return chosen.compress(segment.pieces["first_document"][chosen] > 0)


def _postings(
    segment: Segment, places: list[int], documents: Array
) -> tuple[Strings, Array, Array, Array]:
    """Return the terms of the pieces at `places`, and each posting's term, document and count.

    A document is given as its first place in `documents`.
    """
    postings = segment.postings()
    ids, rows, counts, used = postings.terms(), postings.rows, postings.counts, None
    if len(places) < len(segment.pieces):
        is_chosen = np.zeros(segment.row_count, np.bool_)
        is_chosen[segment.rows_of(places)] = True
        kept = is_chosen[rows]
        ids, rows, counts = ids[kept], rows[kept], counts[kept]
        used = ids[run_starts(ids)]
        ids = used.searchsorted(ids)
    return segment.terms(used), ids, documents.searchsorted(segment.document_ids())[rows], counts


def _numbered(parts: list[Strings]) -> tuple[list[bytes], list[Array]]:
    """Return the distinct terms of `parts`, and the places among them of each part's own."""
    if len(parts) == 1:
        return parts[0].values(), [np.arange(len(parts[0].starts))]
    vocabulary = Vocabulary()
    numbers = list(map(vocabulary.add, parts))
    return vocabulary.terms(), numbers
