"""How often does a word occur, and where?"""

import heapq
from collections import Counter
from collections.abc import Collection

import numpy as np

from wordstorm.model.errors import SegmentError
from wordstorm.query.ranking import best
from wordstorm.query.rows import DocumentCount, WordCount, per_million
from wordstorm.query.scope import Scope
from wordstorm.query.terms import Matches, all_totals, totals_and_documents
from wordstorm.segment.reader import open_segments
from wordstorm.segment.strings import Strings
from wordstorm.segment.vocabulary import TermSums
from wordstorm.store.reads import has_sound_totals

_MOST_OWED_SEGMENTS = 16


def top(scope: Scope, n: int) -> list[WordCount]:
    if found := _top_by_bounds(scope, n):
        return found
    terms, (totals,) = all_totals(scope.snapshot, scope.rows)
    return _rows(scope, [terms[at] for at in best(terms, totals, n, scope.filters.hidden)])


def _top_by_bounds(scope: Scope, n: int) -> list[WordCount] | None:
    """Count only the words that can be among the first. Return None if that is not known.

    No word can have more than `counts` gave it at the snapshot's moment, plus what it was owed.
    """
    snapshot, view, hidden = scope.snapshot, scope.snapshot.view, scope.filters.hidden
    owed = {id for update in view.owed if update.totals for id in update.added}
    if not view.commonest or not has_sound_totals(view) or len(owed) > _MOST_OWED_SEGMENTS:
        return None
    floor, sums = min(view.commonest.values()), TermSums()
    sums.count(Strings.of(view.commonest), np.array(list(view.commonest.values())) - floor)
    try:
        for segment in open_segments(owed, snapshot.source):
            sums.count(segment.terms(), segment.frequencies()[:, 1])
    except SegmentError:
        return None
    terms, bounds = sums.terms(), sums.sums()[0] + floor
    likeliest = best(terms, bounds, n, hidden)
    rows = _rows(scope, [terms[at] for at in likeliest])
    if len(rows) < n or (least := min(row.count for row in rows)) <= floor:
        return None
    others = set((bounds >= least).nonzero()[0].tolist()).difference(likeliest)
    rows += _rows(scope, [terms[at] for at in others if terms[at] not in hidden])
    return heapq.nsmallest(n, rows, lambda row: (-row.count, row.word))


def count(scope: Scope, words: Collection[str]) -> list[WordCount]:
    terms = [term for term in map(scope.filters.term, words) if term not in scope.filters.hidden]
    distinct = list(set(terms))
    return list(map(dict(zip(distinct, _rows(scope, distinct), strict=True)).__getitem__, terms))


def _rows(scope: Scope, terms: list[bytes]) -> list[WordCount]:
    sums = totals_and_documents(scope.snapshot, scope.rows, terms).T.tolist() if terms else []
    return [
        WordCount(term.decode(), total, documents, per_million(total, scope.words))
        for term, (total, documents) in zip(terms, sums, strict=True)
    ]


def docs(scope: Scope, word: str, n: int) -> list[DocumentCount]:
    """Documents that share a name, as the pages of a URL that repeats do, are summed."""
    snapshot, joins, term = scope.snapshot, scope.snapshot.joins, scope.filters.term(word)
    if term in scope.filters.hidden:
        return []
    documents, found = joins.by_document(*Matches(snapshot, term).postings(scope.rows))
    lengths = snapshot.document_lengths(documents)
    left_out = ~scope.rows[joins.rows]
    cut, words = joins.by_document(joins.rows[left_out], joins.lengths[left_out])
    _, ours, theirs = np.intersect1d(documents, cut, assume_unique=True, return_indices=True)
    lengths[ours] -= words[theirs]
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for name, times, size in zip(
        snapshot.names(documents), found.tolist(), lengths.tolist(), strict=True
    ):
        counts[name] += times
        sizes[name] += size
    ranked = heapq.nsmallest(n or len(counts), counts, lambda name: (-counts[name], name))
    return [DocumentCount(it, counts[it], per_million(counts[it], sizes[it])) for it in ranked]
