"""How often does a pattern occur, and where?"""

import heapq
from collections import Counter
from collections.abc import Collection

import numpy as np

from wordstorm.analysis.forms import LETTER_APOSTROPHE
from wordstorm.query.fields.groups import Groups, grouped, words_by_group
from wordstorm.query.lookup import Lookup
from wordstorm.query.narrowing import Sought
from wordstorm.query.occurrences import Occurrences
from wordstorm.query.patterns import Pattern
from wordstorm.query.rows import DocumentCount, GroupWordCount, WordCount, per_million
from wordstorm.query.scope import Scope
from wordstorm.query.top import counted


def count(scope: Scope, texts: Collection[Sought], group: str | None) -> list[WordCount]:
    lookup, filters = Lookup(scope), scope.filters
    patterns = list(filter(None, map(lookup.pattern, texts)))
    distinct, found = set(patterns), dict[Pattern, list[WordCount]]()
    if group is None and filters.forms.is_exact:  # the dictionaries have these
        plain = [it for it in distinct if it.term and not {"'", LETTER_APOSTROPHE} & set(it.term)]
        terms = list({it.term.encode() for it in plain if it.term})
        by_term = {row.word: row for row in counted(scope, terms)}
        found = {it: [by_term[it.term]] for it in plain if it.term}
    if others := distinct - found.keys():
        groups = grouped(scope, group)
        scope.require_room(len(groups.names) * len(patterns))
        sizes = words_by_group(scope, groups) if group else [scope.words]
        found |= {it: _by_group(lookup, it, groups, sizes, bool(group)) for it in others}
    scope.missed += [it.label for it in patterns if not any(row.count for row in found[it])]
    rows = (row for some in zip(*map(found.__getitem__, patterns), strict=True) for row in some)
    return [
        it for it in rows if it.count >= filters.min_count and it.documents >= filters.min_documents
    ]


def _by_group(
    lookup: Lookup, pattern: Pattern, groups: Groups, sizes: list[int], is_grouped: bool
) -> list[WordCount]:
    rows, counts = Occurrences(lookup, pattern).postings()
    has_any = np.zeros(len(groups.of_row), np.bool_)
    has_any[rows] = True
    documents = groups.sums(lookup.scope.snapshot.joins.first_rows(has_any).nonzero()[0])
    found = zip(groups.names, groups.sums(rows, counts), documents, sizes, strict=True)
    return [
        GroupWordCount(pattern.label, times, spread, per_million(times, size), name)
        if is_grouped
        else WordCount(pattern.label, times, spread, per_million(times, size))
        for name, times, spread, size in found
    ]


def docs(scope: Scope, text: str, n: int) -> list[DocumentCount]:
    """Documents that share a name, as the pages of a URL that repeats do, are summed."""
    snapshot, joins, lookup = scope.snapshot, scope.snapshot.joins, Lookup(scope)
    if not (pattern := lookup.pattern(text)):
        return []
    documents, found = joins.by_document(*Occurrences(lookup, pattern).postings())
    scope.missed += [pattern.label] * (not len(documents))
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
