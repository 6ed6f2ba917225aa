"""Which words are commonest?"""

import heapq
from itertools import pairwise

import numpy as np

from wordstorm.model.arrays import joined
from wordstorm.model.errors import SegmentError
from wordstorm.query import rows as kinds
from wordstorm.query.fields.groups import grouped, words_by_group
from wordstorm.query.ranking import best, paged
from wordstorm.query.rows import WordCount, per_million
from wordstorm.query.scope import Scope
from wordstorm.query.terms import all_totals, totals_and_documents
from wordstorm.query.word_table import WordTable
from wordstorm.segment.reader import open_segments
from wordstorm.segment.strings import Strings
from wordstorm.segment.vocabulary import TermSums

_MOST_OWED_SEGMENTS = 16


def top(scope: Scope, n: int, group: str | None, dispersion: bool) -> list[WordCount]:
    filters = scope.filters
    if group or dispersion or not filters.forms.is_exact or filters.min_documents > 1:
        return _top_by_table(scope, n, group, dispersion)
    if not scope.is_paged and (found := _top_by_bounds(scope, n)):
        return [it for it in found if it.count >= filters.min_count]
    terms, (totals,) = all_totals(scope.snapshot, scope.rows)
    scores = np.where(totals >= filters.min_count, totals, -np.inf)
    return counted(scope, [terms[at] for at in paged(scope, terms, scores, n, filters.hidden)])


def _top_by_table(scope: Scope, n: int, group: str | None, dispersion: bool) -> list[WordCount]:
    groups = grouped(scope, group, paged_within=True)
    table, sizes = WordTable(scope, groups.of_row, len(groups.names)), words_by_group(scope, groups)
    is_listed, words = table.is_listed(), table.words()[table.forms]
    listed = np.bincount(table.groups[is_listed])
    scope.require_room(int(listed.clip(max=n or None, min=0).sum()) if group else 0)
    scores, edges = np.where(is_listed, table.counts, -np.inf), table.starts.tolist()
    chosen = joined(
        [
            np.array(paged(scope, words[a:b], scores[a:b], n, ()), np.int64) + a
            for a, b in pairwise(edges)
        ]
    )
    counts, owners = table.counts[chosen].tolist(), table.groups[chosen].tolist()
    columns = [
        [it.decode() for it in words[chosen]],
        counts,
        table.documents[chosen].tolist(),
        [per_million(count, sizes[at]) for count, at in zip(counts, owners, strict=True)],
        *([[groups.names[at] for at in owners]] if group else []),
        *([table.dispersions(chosen).tolist()] if dispersion else []),
    ]
    return kinds.of_columns(kinds.word_count(grouped=bool(group), dispersed=dispersion), *columns)


def _top_by_bounds(scope: Scope, n: int) -> list[WordCount] | None:
    """Count only the words that can be among the first. Return None if that is not known.

    No word can have more than `counts` gave it at the snapshot's moment, plus what it was owed.
    """
    snapshot, hidden = scope.snapshot, scope.filters.hidden
    if not (ceilings := snapshot.view.ceilings()):
        return None
    (commonest, floor, owed), sums = ceilings, TermSums()
    if len(owed) > _MOST_OWED_SEGMENTS:
        return None
    sums.count(Strings.of(commonest), np.array(list(commonest.values())) - floor)
    try:
        for segment in open_segments(owed, snapshot.source):
            sums.count(segment.terms(), segment.frequencies()[:, 1])
    except SegmentError:
        return None
    terms, bounds = sums.terms(), sums.sums()[0] + floor
    likeliest = best(terms, bounds, n, hidden)
    rows = counted(scope, [terms[at] for at in likeliest])
    if len(rows) < n or (least := min(row.count for row in rows)) <= floor:
        return None
    others = set((bounds >= least).nonzero()[0].tolist()).difference(likeliest)
    rows += counted(scope, [terms[at] for at in others if terms[at] not in hidden])
    return heapq.nsmallest(n, rows, lambda row: (-row.count, row.word))


def counted(scope: Scope, terms: list[bytes]) -> list[WordCount]:
    """`terms` are distinct."""
    sums = totals_and_documents(scope.snapshot, scope.rows, terms).T.tolist() if terms else []
    return [
        WordCount(term.decode(), total, documents, per_million(total, scope.words))
        for term, (total, documents) in zip(terms, sums, strict=True)
    ]
