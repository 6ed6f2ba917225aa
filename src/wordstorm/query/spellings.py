"""How are a pattern's occurrences spelled, and which of them are spelled in one way?"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from wordstorm.model.arrays import Array
from wordstorm.query.lookup import Lookup
from wordstorm.query.narrowing import Sought
from wordstorm.query.occurrences import Occurrences, Spans
from wordstorm.query.patterns import Pattern
from wordstorm.query.ranking import paged
from wordstorm.query.rows import Spelling
from wordstorm.query.scope import Scope
from wordstorm.query.terms import totals_in
from wordstorm.segment.vocabulary import Vocabulary


def spellings(scope: Scope, text: Sought, n: int) -> list[Spelling]:
    lookup, counts = Lookup(scope), Counter[bytes]()
    if not (pattern := lookup.pattern(text)):
        return []
    occurrences = Occurrences(lookup, pattern)
    if occurrences.longest == 1:  # so the postings have the answer
        for at, ids in occurrences.phrases[0].words[0].ids.items():
            segment, rows = scope.snapshot.segments[at], scope.rows[scope.snapshot.rows_of(at)]
            totals = totals_in(segment, [rows])[0][ids].tolist()
            counts.update(dict(zip(segment.terms(ids).values(), totals, strict=True)))
    else:
        for found in occurrences.by_segment(occurrences.rows):
            counts.update(_spelled(scope, occurrences, found))
            scope.require_room(len(counts))
    words, totals = [*+counts], np.array([*(+counts).values()], np.float64)
    shown = [
        (words[at].decode().split("\n"), int(totals[at]))
        for at in paged(scope, words, totals, n, ())
    ]
    return [Spelling(" ".join(each), count, each) for each, count in shown]


def _spelled(scope: Scope, occurrences: Occurrences, found: Spans) -> list[bytes]:
    """A line's end stands between the words of each."""
    numbers, vocabulary = np.full((len(found.rows), occurrences.longest), -1), Vocabulary()
    for step in range(occurrences.longest):
        long_enough = (found.sizes > step).nonzero()[0]
        whose, words = occurrences.tokens.moved(found.starts.only(long_enough), step)
        for at, which, tokens in occurrences.tokens.at(words):
            ids, id_of = np.unique(tokens, return_inverse=True)
            own = vocabulary.add(scope.snapshot.segments[at].terms(ids.astype(np.int64)))
            numbers[long_enough[whose[which]], step] = own[id_of]
    terms = vocabulary.terms()
    return [b"\n".join([terms[it] for it in row if it >= 0]) for row in numbers.tolist()]


class Spelled(Occurrences):
    """Those of a pattern's occurrences that are just these words."""

    def __init__(self, lookup: Lookup, pattern: Pattern, words: tuple[str, ...]) -> None:
        super().__init__(lookup, pattern)
        self._scope, self._wanted = lookup.scope, "\n".join(words).encode(errors="replace")
        for word in words:
            self.keep_documents_of(lookup.exactly(word).postings(lookup.scope.rows)[0])
        self.are_estimates_exact = False

    def by_segment(self, rows: Array) -> Iterator[Spans]:
        for found in super().by_segment(rows):
            each = _spelled(self._scope, self, found)
            yield found.only(np.array([it == self._wanted for it in each], np.bool_))
