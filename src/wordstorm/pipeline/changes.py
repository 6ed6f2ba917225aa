"""What does an update come to, in totals, postings and names? Worked out from stored segments."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from wordstorm.model.arrays import Array, joined, ranges, run_starts, starts_of, sum_by
from wordstorm.segment.columns import Source
from wordstorm.segment.reader import Postings, Segment, open_segments
from wordstorm.segment.vocabulary import TermSums
from wordstorm.store.keys import SHARDS, shards_of
from wordstorm.store.projections import PostingChanges, TotalChanges
from wordstorm.store.updates import Update


class _Part(NamedTuple):
    """The postings that one segment adds or takes out."""

    segment: Segment
    sign: int
    terms: Array  # each one's place among those of the whole update
    postings: Postings


class _Words(NamedTuple):
    terms: Array
    shards: Array  # by term, like the next
    totals: Array
    parts: list[_Part]  # none if the update is only for totals


class Changes:
    def __init__(self, update: Update, source: Source, pause: Callable[[], None]) -> None:
        self._update, self._pause = update, pause
        self._segments = {it.id: it for it in open_segments(update.segments(), source)}

    def words(self, shards: list[int]) -> tuple[TotalChanges, PostingChanges]:
        words, is_wanted = self._words, np.zeros(SHARDS, np.bool_)
        is_wanted[shards] = True
        is_own = is_wanted.take(words.shards)
        ids = (is_own & (words.totals != 0)).nonzero()[0]
        # Redis orders equal totals by term, and takes them faster if they come that way.
        ids = ids[words.terms[ids].argsort(kind="stable")]
        return TotalChanges(words.terms[ids], words.totals[ids]), self._postings(is_own)

    @cached_property
    def _words(self) -> _Words:
        update, sums, parts = self._update, TermSums(), []
        for sign, pieces in ((1, update.added), (-1, update.removed)):
            for id, places in pieces.items():
                segment = self._segments[id]
                if len(places) == len(segment.pieces) and not update.postings:
                    totals = segment.frequencies()[:, 1].astype(np.int64)
                    sums.count(segment.terms(), sign * totals)
                else:
                    used, postings = _postings_of(segment, places)
                    totals = np.add.reduceat(postings.counts, starts_of(postings.sizes), dtype=int)
                    terms = sums.count(segment.terms(used), sign * totals)
                    if update.postings:
                        parts.append(_Part(segment, sign, terms, postings))
                self._pause()
        spelled = sums.terms()
        shards = np.frombuffer(shards_of(spelled), np.uint8)
        return _Words(np.array(spelled, object), shards, sums.sums()[0] * update.totals, parts)

    @cached_property
    def _documents(self) -> tuple[Array, list[Array]]:
        """Return the ids of the documents in order, and for each part its rows' places in those."""
        each = [part.segment.document_ids() for part in self._words.parts]
        ids = np.sort(joined(each), kind="stable")
        return ids, [ids.searchsorted(it) for it in each]

    def _postings(self, is_wanted: Array) -> PostingChanges:
        # A term and a document are sorted as one number. An id would leave too few bits for the
        # term, so a document goes by its place.
        ids, places = self._documents
        bits, pairs, changes = len(ids).bit_length(), [], []
        for (_, sign, terms, postings), of_rows in zip(self._words.parts, places, strict=True):
            own = is_wanted.take(terms).nonzero()[0]
            sizes = postings.sizes[own].astype(np.int64)
            chosen = ranges(starts_of(postings.sizes)[own], sizes)
            pairs.append(terms[own].repeat(sizes) << bits | of_rows[postings.rows[chosen]])
            changes.append(sign * postings.counts[chosen].astype(np.int64))
        distinct, sums = sum_by(joined(pairs), joined(changes))
        distinct, sums = distinct[sums != 0], sums[sums != 0]
        documents = ids.take(distinct & (1 << bits) - 1)
        # A record is added once, whole, so only a file's own document can have postings already.
        old = [file for file, change in self._update.files.items() if not change.is_new]
        is_new = (sums > 0) & ~np.isin(documents, old)
        return PostingChanges(self._words.terms, distinct >> bits, documents, sums, is_new)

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
