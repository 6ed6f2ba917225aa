"""What does an update come to, in totals, postings and names? Worked out from stored segments."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wordstorm.model.arrays import Array, joined, ranges, run_starts, starts_of, sum_by
from wordstorm.model.ids import SegmentId
from wordstorm.segment.columns import Source
from wordstorm.segment.reader import Postings, Segment, open_segments
from wordstorm.segment.strings import Strings
from wordstorm.segment.vocabulary import TermSums
from wordstorm.store.keys import SHARDS, shards_of
from wordstorm.store.projections import PostingChanges, TotalChanges
from wordstorm.store.updates import Update


class _Part(NamedTuple):
    """What one segment adds or takes out."""

    segment: Segment
    sign: int
    terms: Strings
    shards: Array  # by term, like the next
    totals: Array
    postings: Postings | None  # None if the update is only for totals


class _Share(NamedTuple):
    """The terms of a part that are in some shards."""

    part: _Part
    own: Array  # their places in the part
    ids: Array  # and among the terms of all parts


class Changes:
    """The segments are read once. Their terms are brought together a shard at a time."""

    def __init__(self, update: Update, source: Source, pause: Callable[[], None]) -> None:
        self._update, self._pause = update, pause
        self._segments = {it.id: it for it in open_segments(update.segments(), source)}

    def words(self, shards: list[int]) -> tuple[TotalChanges, PostingChanges]:
        is_wanted, sums, shares = np.zeros(SHARDS, np.bool_), TermSums(), []
        is_wanted[shards] = True
        for part in self._parts:
            own = is_wanted.take(part.shards).nonzero()[0]
            ids = sums.count(part.terms.only(own), part.sign * part.totals[own])
            shares.append(_Share(part, own, ids))
        spelled, totals = sums.terms(), sums.sums()[0] * self._update.totals
        # Redis orders equal totals by term, and takes them faster if they come that way.
        changed = np.array(sorted(totals.nonzero()[0].tolist(), key=spelled.__getitem__), np.int64)
        terms = np.array(spelled, object)
        return TotalChanges(terms[changed], totals[changed]), self._postings(terms, shares)

    @cached_property
    def _parts(self) -> list[_Part]:
        update, parts = self._update, []
        for sign, pieces in ((1, update.added), (-1, update.removed)):
            for id, places in pieces.items():
                parts.append(self._part(self._segments[id], sign, places))
                self._pause()
        return parts

    def _part(self, segment: Segment, sign: int, places: list[int]) -> _Part:
        used, postings = None, None
        if len(places) == len(segment.pieces) and not self._update.postings:
            totals = segment.frequencies()[:, 1].astype(np.int64)
        else:
            used, postings = _postings_of(segment, places)
            totals = np.add.reduceat(postings.counts, starts_of(postings.sizes), dtype=int)
        terms = segment.terms(used)
        shards = np.frombuffer(shards_of(terms.values()), np.uint8)
        postings = postings if self._update.postings else None
        return _Part(segment, sign, terms, shards, totals, postings)

    @cached_property
    def _documents(self) -> tuple[Array, dict[SegmentId, Array]]:
        """Return the ids of the documents in order, and each segment's rows as places in those."""
        each = {it.segment.id: it.segment.document_ids() for it in self._parts if it.postings}
        ids = np.sort(joined(list(each.values())), kind="stable")
        return ids, {segment: ids.searchsorted(it) for segment, it in each.items()}

    def _postings(self, terms: Array, shares: list[_Share]) -> PostingChanges:
        # A term and a document are sorted as one number. An id would leave too few bits for the
        # term, so a document goes by its place.
        ids, places = self._documents
        bits, pairs, changes = len(ids).bit_length(), [], []
        for part, own, term_ids in shares:
            if postings := part.postings:
                sizes = postings.sizes[own].astype(np.int64)
                chosen = ranges(starts_of(postings.sizes)[own], sizes)
                documents = places[part.segment.id][postings.rows[chosen]]
                pairs.append(term_ids.repeat(sizes) << bits | documents)
                changes.append(part.sign * postings.counts[chosen].astype(np.int64))
        distinct, sums = sum_by(joined(pairs), joined(changes))
        distinct, sums = distinct[sums != 0], sums[sums != 0]
        documents = ids.take(distinct & (1 << bits) - 1)
        # A record is added once, whole, so only a file's own document can have postings already.
        old = [file for file, change in self._update.files.items() if not change.is_new]
        is_new = (sums > 0) & ~np.isin(documents, old)
        return PostingChanges(terms, distinct >> bits, documents, sums, is_new)

    def names(self) -> dict[int, str | None]:
        """Return each document's name, or None for one that is no more."""
        update = self._update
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


def _postings_of(segment: Segment, places: list[int]) -> tuple[Array | None, Postings]:
    """Return the terms of the pieces at `places`, or None for all, and the postings of those."""
    postings = segment.postings()
    if len(places) == len(segment.pieces):
        return None, postings
    is_chosen = np.zeros(segment.row_count, np.bool_)
    is_chosen[segment.rows_of(places)] = True
    is_kept = is_chosen[postings.rows]
    terms = postings.terms()[is_kept]
    firsts = run_starts(terms)
    sizes = np.diff(firsts, append=len(terms))
    return terms[firsts], Postings(sizes, postings.rows[is_kept], postings.counts[is_kept])
