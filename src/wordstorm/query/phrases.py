"""Where does a word, a prefix or a phrase occur? Found from postings, and then from token ids."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wordstorm.model.arrays import Array, Mask, joined, run_starts
from wordstorm.query.scope import Scope
from wordstorm.query.snapshot import Snapshot
from wordstorm.query.syntax import Words
from wordstorm.query.terms import Matches

_REMEMBERED_SEGMENTS = 4


class Places(NamedTuple):
    """Words in the text: each is a row, and a place among that row's words."""

    rows: Array
    places: Array

    def only(self, chosen: Array | slice) -> "Places":
        return Places(self.rows[chosen], self.places[chosen])


class _Pages(NamedTuple):
    is_read: Mask  # by row, like the next
    ends: Array  # of its tokens
    tokens: Array


class Tokens:
    """Reads the pages of token ids that are asked about, and remembers the last few."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._remembered: dict[int, _Pages] = {}

    def find(self, segment: int, rows: Array, ids: Array) -> Places:
        """Return the words in `rows` of one segment whose terms are `ids`, in order."""
        first = self._snapshot.first_rows[segment]
        pages, lengths = (
            self._pages(segment, rows - first),
            self._snapshot.segments[segment].lengths,
        )
        hits = _is_among(pages.tokens, ids).nonzero()[0]
        owners, is_wanted = pages.ends.searchsorted(hits, "right"), np.zeros(len(lengths), np.bool_)
        is_wanted[rows - first] = True
        found = Places(owners + first, hits - pages.ends[owners] + lengths[owners])
        return found.only(is_wanted[owners])

    def at(self, words: Places) -> Iterator[tuple[int, Array | slice, Array]]:
        """Yield each segment that holds some of `words`, which those are, and their terms' ids."""
        for segment, which in self._snapshot.by_segment(words.rows):
            rows = words.rows[which] - self._snapshot.first_rows[segment]
            pages, lengths = self._pages(segment, rows), self._snapshot.segments[segment].lengths
            yield (
                segment,
                which,
                pages.tokens[pages.ends[rows] - lengths[rows] + words.places[which]],
            )

    def _pages(self, at: int, rows: Array) -> _Pages:
        pages = self._remembered.pop(at, None)
        if pages is None or not pages.is_read[rows].all():
            segment = self._snapshot.segments[at]
            numbers, is_read = segment.row_pages(rows)
            ends = (segment.lengths * is_read).cumsum(dtype=np.int64)
            pages = _Pages(is_read, ends, segment.numbers("tokens", numbers))
        self._remembered[at] = pages
        if len(self._remembered) > _REMEMBERED_SEGMENTS:
            del self._remembered[next(iter(self._remembered))]
        return pages


class Phrase:
    """One word, or several in a row, all of which are in scope. Occurrences may overlap."""

    def __init__(self, scope: Scope, words: Words) -> None:
        self._scope, self._snapshot, self.size = scope, scope.snapshot, len(words.terms)
        hidden, joins = scope.filters.hidden, scope.snapshot.joins
        matches = {
            word: Matches(scope.snapshot, word.terms[0], prefix=word.prefix, hidden=hidden)
            for word in set(words.each())
        }
        self.words = [matches[word] for word in words.each()]
        self.tokens = Tokens(scope.snapshot)
        postings = [word.postings(scope.rows) for word in self.words]
        self._rarest = min(range(self.size), key=lambda at: len(postings[at][0]))
        # Each occurrence has its rarest word in one of these rows.
        self.rows, self._counts = postings.pop(self._rarest)
        for rows, _ in postings:
            has_word = np.zeros(scope.snapshot.row_count, np.bool_)
            has_word[joins.documents(rows)] = True
            self.rows = self.rows[has_word[joins.documents(self.rows)]]

    def rows_in(self, documents: Array) -> Array:
        is_wanted = np.zeros(self._snapshot.row_count, np.bool_)
        is_wanted[documents] = True
        found: Array = self.rows[is_wanted[self._snapshot.joins.documents(self.rows)]]
        return found

    def frequencies(self, among: Array | None = None) -> tuple[Array, Array]:
        """Return the documents that have it, and how often. Any not `among` may be left out."""
        joins = self._snapshot.joins
        if self.size == 1:
            return joins.by_document(self.rows, self._counts)
        rows = self.find(self.rows if among is None else self.rows_in(among)).rows
        firsts = run_starts(rows)
        return joins.by_document(rows[firsts], np.diff(firsts, append=len(rows)))

    def find(self, rows: Array) -> Places:
        """Return the first word of each occurrence that has its rarest word in `rows`."""
        found = list(self.find_by_segment(rows))
        return Places(joined([it.rows for it in found]), joined([it.places for it in found]))

    def find_by_segment(self, rows: Array) -> Iterator[Places]:
        snapshot, rarest = self._snapshot, self._rarest
        groups = list(snapshot.by_segment(rows))
        snapshot.lengths_in(segment for segment, _ in groups)
        for segment, which in groups:
            found = self.tokens.find(segment, rows[which], self.words[rarest].ids[segment])
            for at, word in enumerate(self.words):
                if at != rarest:
                    found = found.only(self._has(word, found, at - rarest))
            yield self.moved(found, -rarest)[1] if rarest else found

    def moved(self, words: Places, by: int | Array) -> tuple[Array, Places]:
        """Return which of `words` have a word in scope `by` places on, and those words."""
        snapshot = self._snapshot
        exists, *found = snapshot.joins.settle(
            words.rows, words.places + by, snapshot.lengths_in(())
        )
        in_scope = self._scope.rows[found[0]]
        if in_scope.all():
            return exists.nonzero()[0], Places(*found)
        return exists.nonzero()[0][in_scope], Places(*found).only(in_scope)

    def _has(self, word: Matches, words: Places, by: int) -> Array:
        whose, others = self.moved(words, by)
        is_match = np.zeros(len(whose), np.bool_)
        for segment, which, ids in self.tokens.at(others):
            if segment in word.ids:
                is_match[which] = _is_among(ids, word.ids[segment])
        found: Array = whose[is_match]
        return found


def _is_among(tokens: Array, ids: Array) -> Mask:
    found: Mask = tokens == int(ids[0]) if len(ids) == 1 else np.isin(tokens, ids, kind="table")
    return found
