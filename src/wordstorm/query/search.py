"""Which documents answer a query best? BM25, as Lucene computes it but with exact lengths."""

import heapq
import math
from collections.abc import Iterator
from functools import cache
from itertools import starmap
from typing import NamedTuple

import numpy as np

from wordstorm.model.arrays import Array, joined, sum_by
from wordstorm.query.lookup import Lookup
from wordstorm.query.occurrences import Occurrences
from wordstorm.query.patterns import Pattern, either
from wordstorm.query.phrases import Phrase
from wordstorm.query.ranking import contenders
from wordstorm.query.rows import Hit, PlacedHit
from wordstorm.query.scope import Scope
from wordstorm.query.snippets import snippets
from wordstorm.query.syntax import Group, Not, Query, parse

K1, B = 1.2, 0.75


class Scores(NamedTuple):
    documents: Array  # in order
    scores: Array


def idf(documents_with_word: int, documents: int) -> float:
    return math.log(1 + (documents - documents_with_word + 0.5) / (documents_with_word + 0.5))


def saturation(counts: Array, lengths: Array, mean_length: float) -> Array:
    norms: Array = lengths * (K1 * B / mean_length)
    norms += K1 * (1 - B)
    norms += counts
    return np.divide(counts, norms, out=norms)


def search(scope: Scope, text: str, n: int) -> list[Hit]:
    query = parse(text, lookup := Lookup(scope))
    if query is None:
        return []
    scorer, snapshot = _Scorer(lookup), scope.snapshot
    documents, scores = scorer.scores(query, None)
    chosen, total = contenders(scores, scope.reach(n)), len(scores)
    if not len(chosen):
        scope.missed += [it.label for it in _sought(query) if not len(scorer.scores(it, None)[0])]
    chosen = chosen[snapshot.stored_order(documents[chosen])]
    documents, scores = documents[chosen], scores[chosen].tolist()
    names = snapshot.names(documents)
    wanted = scope.reach(n) or len(names)
    best = heapq.nsmallest(wanted, range(len(names)), lambda at: (-scores[at], names[at]))
    best, sought = scope.page(best, n, total), list(map(scorer.occurrences, _sought(query)))
    shown, words = snippets(scope, documents[best], sought)
    hits = [(names[at], scores[at], *snippet) for at, snippet in zip(best, shown, strict=True)]
    if not scope.is_paged:
        return list(starmap(Hit, hits))
    positions = (snapshot.joins.before(words.rows)[0] + words.places).tolist()
    places = zip(hits, snapshot.ids(words.rows).tolist(), positions, strict=True)
    return [PlacedHit(*hit, id, position) for hit, id, position in places]


def marked(text: str, lookup: Lookup) -> Pattern:
    """Return one pattern for all that a query looks for."""
    query = parse(text, lookup)
    phrases = [phrase for it in (_sought(query) if query else ()) for phrase in it.phrases]
    return either(text, phrases)


class _Scorer:
    """A scope filters, as in Lucene: how rare a word is depends on the whole index."""

    def __init__(self, lookup: Lookup) -> None:
        self._scope = scope = lookup.scope
        self._snapshot, stats = scope.snapshot, scope.snapshot.view.stats
        self._documents = stats("documents") - stats("empty_documents")
        self._mean_length = max(stats("words"), 1) / max(self._documents, 1)
        self.occurrences = cache(lambda pattern: Occurrences(lookup, pattern))
        self._names = None
        if not scope.filters.forms.is_exact:
            from wordstorm.query.names import Names

            self._names = Names(scope)

    def scores(self, query: Query, among: Array | None) -> Scores:
        """Score the matches in scope. Any that are not `among` those documents may be left out."""
        if isinstance(query, Pattern):
            return self._pattern(query, among)
        snapshot = self._snapshot
        if isinstance(query, Not):
            is_match = np.zeros(snapshot.row_count, np.bool_)
            is_match[snapshot.joins.documents(self._scope.rows.nonzero()[0])] = True
            is_match[self.scores(query.part, among).documents] = False
            return Scores(is_match.nonzero()[0], np.zeros(np.count_nonzero(is_match)))
        # Words go first, so that phrases are looked for only where they can still matter.
        first, *rest = sorted(
            query.parts, key=lambda it: not isinstance(it, Pattern) or len(it.phrases[-1]) > 1
        )
        total = self.scores(first, among)
        for part in rest:
            found = self.scores(part, total.documents if query.needs_all else among)
            sums, hits = np.zeros(snapshot.row_count), np.zeros(snapshot.row_count, np.uint8)
            for documents, scores in (total, found):
                sums[documents] += scores
                hits[documents] += 1
            documents = (hits > query.needs_all).nonzero()[0]
            total = Scores(documents, sums[documents])
        return total

    def _pattern(self, pattern: Pattern, among: Array | None) -> Scores:
        """A name that has the pattern counts as one more occurrence of it."""
        snapshot, occurrences = self._snapshot, self.occurrences(pattern)
        documents, counts = snapshot.joins.by_document(*occurrences.postings(among))
        if self._names and len(named := self._names.documents(pattern)):
            once = np.ones(len(named), np.int64)
            documents, counts = sum_by(joined([documents, named]), joined([counts, once]))
        scores = saturation(counts, snapshot.document_lengths(documents), self._mean_length)
        scores *= min(map(self._weight, occurrences.phrases))
        return Scores(documents, scores)

    def _weight(self, phrase: Phrase) -> float:
        snapshot, weight = self._snapshot, 0.0
        for word in [it for it in phrase.words if not it.is_any] or phrase.words[:1]:
            spread = len(snapshot.joins.by_document(*word.postings(snapshot.live))[0])
            weight += idf(spread, max(self._documents, spread))
        return weight


def _sought(query: Query, negated: bool = False) -> Iterator[Pattern]:
    if isinstance(query, Group):
        for part in query.parts:
            yield from _sought(part, negated)
    elif isinstance(query, Not):
        yield from _sought(query.part, not negated)
    elif not negated:
        yield query
