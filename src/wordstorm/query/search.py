"""Which documents answer a query best? BM25, as Lucene computes it but with exact lengths."""

import heapq
import math
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice

from wordstorm.query.passages import Passage, Passages, needle, one_line
from wordstorm.query.phrases import frequencies, phrase_frequencies, upper_bounds
from wordstorm.query.rows import Hit
from wordstorm.query.scope import Scope, first
from wordstorm.query.syntax import Group, Not, Query, Words, parse
from wordstorm.store.reads import batches

K1, B = 1.2, 0.75

_WORDS_BEFORE, _WORDS_AFTER = 8, 18
_EDGE_CHARACTERS = 100
_PLACES_WEIGHED = 50
_READ_AT_ONCE = 200

Scores = dict[str, float]
_Place = tuple[int, int, int]  # first word, last word, and which of the sought it is
_Snippet = tuple[str, tuple[tuple[int, int], ...]]


def idf(documents_with_word: int, documents: int) -> float:
    return math.log(1 + (documents - documents_with_word + 0.5) / (documents_with_word + 0.5))


def saturation(count: int, length: int, mean_length: float) -> float:
    return count / (count + K1 * (1 - B + B * length / mean_length))


def search(scope: Scope, text: str, n: int) -> list[Hit]:
    query = parse(text, scope.rule, scope.hidden)
    if query is None:
        return []
    passages = Passages(scope)
    scores = _Scorer(scope, passages).scores(query, None, n)
    least = min(first(sorted(scores.values(), reverse=True), n), default=0.0)
    names = scope.reader.names(it for it, score in scores.items() if score >= least)
    best = first(sorted(names, key=lambda it: (-scores[it], names[it])), n)
    sought = list(_sought(query))
    return [Hit(names[it], scores[it], *_snippet(passages, it, sought)) for it in best]


class _Scorer:
    """A scope filters, as in Lucene: how rare a word is depends on the whole index."""

    def __init__(self, scope: Scope, passages: Passages) -> None:
        self._scope, self._passages = scope, passages
        self._whole = Scope(scope.reader, scope.rule, stop_words=scope.hidden)
        words, self._documents = scope.reader.size()
        self._mean_length = max(words, 1) / max(self._documents, 1)
        self._everywhere = cache(lambda word: frequencies(self._whole, word))
        self._lengths: dict[str, int] = {}

    def scores(self, query: Query, among: set[str] | None, n: int = 0) -> Scores:
        """Score the matches in `among`, or else in scope. All but the best `n` may be left out."""
        if isinstance(query, Words):
            return self._words(query, among, n)
        if isinstance(query, Not):
            scope = self._scope
            if among is None:
                among = set(scope.reader.names()) if scope.is_whole else scope.documents
            return dict.fromkeys(among - self.scores(query.part, among).keys(), 0.0)
        total: Scores = {}
        # Words go first, so that phrases are looked for only where they can still matter.
        for part in sorted(
            query.parts, key=lambda it: not isinstance(it, Words) or len(it.keys) > 1
        ):
            found = {it: total.get(it, 0) + score for it, score in self.scores(part, among).items()}
            total, among = (found, set(found)) if query.needs_all else (total | found, among)
        return total

    def _words(self, words: Words, among: set[str] | None, n: int) -> Scores:
        each = words.each()
        spreads = [len(self._everywhere(word)) for word in each]
        weight = sum(idf(spread, max(self._documents, spread)) for spread in spreads)
        whole = self._scope.is_whole
        counts = upper_bounds(
            [self._everywhere(it) if whole else frequencies(self._scope, it) for it in each]
        )
        documents = set(counts) if among is None else among & counts.keys()
        lengths, mean = self._lengths, self._mean_length
        lengths |= self._scope.reader.lengths(documents - lengths.keys())

        def scored(found: Iterable[tuple[str, int]]) -> Scores:
            return {it: weight * saturation(count, lengths.get(it, 0), mean) for it, count in found}

        bounds = scored((it, counts[it]) for it in documents)
        if len(each) == 1:
            return bounds
        # Reading text is slow, so it stops once no unread document could be among the best.
        scores: Scores = {}
        for some in batches(sorted(bounds, key=bounds.__getitem__, reverse=True), _READ_AT_ONCE):
            if 0 < n <= len(scores) and bounds[some[0]] < heapq.nlargest(n, scores.values())[-1]:
                break
            scores |= scored(phrase_frequencies(self._passages, words, some).items())
        return scores


def _sought(query: Query, negated: bool = False) -> Iterator[Words]:
    if isinstance(query, Group):
        for part in query.parts:
            yield from _sought(part, negated)
    elif isinstance(query, Not):
        yield from _sought(query.part, not negated)
    elif not negated:
        yield query


def _snippet(passages: Passages, document: str, sought: list[Words]) -> _Snippet:
    """Show the first stretch with the most of what was sought, or else the document's start."""
    for passage in passages.of([document], max((len(it.keys) for it in sought), default=0)):
        places = sorted(
            (start, start + len(words.keys) - 1, kind)
            for kind, words in enumerate(sought)
            for found in [passage.find(needle(words.keys, prefix=words.prefix), len(words.keys))]
            for start in islice(found, _PLACES_WEIGHED)
        )
        if places:
            best = max(places, key=lambda at: len({it[2] for it in _shown_with(at, places)}))
            return _highlighted(
                passage, max(best[0] - _WORDS_BEFORE, 0), best[1] + _WORDS_AFTER, places
            )
        if not sought:
            break
    opening = next(passages.of([document]), None)
    return _highlighted(opening, 0, _WORDS_AFTER, []) if opening else ("", ())


def _shown_with(place: _Place, places: list[_Place]) -> list[_Place]:
    return [it for it in places if place[0] <= it[0] and it[1] <= place[1] + _WORDS_AFTER]


def _highlighted(
    passage: Passage, first_word: int, last_word: int, places: list[_Place]
) -> _Snippet:
    words = passage.stream.count(b"\n") - 1
    if not words:
        return "", ()
    done = passage.span(first_word)[0] if first_word else 0
    snippet, marks = "…" if first_word else "", []
    for start_word, end_word, _ in places:
        if first_word <= start_word and end_word <= last_word:
            start, end = max(passage.span(start_word)[0], done), passage.span(end_word)[1]
            if end > start:
                match = one_line(passage.text[start:end])
                snippet = (snippet + _brief(passage.text[done:start])).lstrip() + match
                marks.append((len(snippet) - len(match), len(snippet)))
                done = end
    if last_word + 1 < words:
        return snippet + _brief(passage.text[done : passage.span(last_word)[1]]) + "…", tuple(marks)
    return (snippet + _brief(passage.text[done:])).rstrip(), tuple(marks)


def _brief(text: bytes) -> str:
    line = one_line(text)
    return (
        line
        if len(line) <= 2 * _EDGE_CHARACTERS
        else f"{line[:_EDGE_CHARACTERS]}…{line[-_EDGE_CHARACTERS:]}"
    )
