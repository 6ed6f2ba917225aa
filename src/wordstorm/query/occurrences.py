"""Where does a pattern occur? Every question finds its words here, and so they all agree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wordstorm.model.arrays import Array, Mask, joined, run_starts, sum_by
from wordstorm.query.lookup import Lookup
from wordstorm.query.patterns import Pattern
from wordstorm.query.phrases import Phrase
from wordstorm.query.tokens import Places, Tokens


class Spans(NamedTuple):
    """Occurrences: where each one's first word is, and how many words it has.

    Where each is paired with a collocate, `steps` says how far that is from the first word.
    """

    rows: Array
    places: Array
    sizes: Array
    steps: Array | None = None

    @classmethod
    def of(cls, parts: list["Spans"]) -> "Spans":
        rows, places, sizes = (joined([it[at] for it in parts]) for at in (0, 1, 2))  # type: ignore[misc]
        steps = [it.steps for it in parts if it.steps is not None]
        return cls(rows, places, sizes, joined(steps) if steps else None)

    @property
    def starts(self) -> Places:
        return Places(self.rows, self.places)

    def only(self, chosen: Array | slice) -> "Spans":
        steps = None if self.steps is None else self.steps[chosen]
        return Spans(self.rows[chosen], self.places[chosen], self.sizes[chosen], steps)


class Occurrences:
    """One word starts at most one of them: the longest."""

    def __init__(self, lookup: Lookup, pattern: Pattern) -> None:
        scope, self._snapshot = lookup.scope, lookup.scope.snapshot
        self.tokens, longest_first = Tokens(scope), sorted(pattern.phrases, key=len, reverse=True)
        self.phrases = [
            Phrase(scope, list(map(lookup.matches, it)), self.tokens) for it in longest_first
        ]
        self.longest = len(longest_first[0]) if longest_first else 0
        # The rows in which one may start, and about how many do.
        self.rows, self.estimates = sum_by(
            joined([it.rows for it in self.phrases]), joined([it.counts for it in self.phrases])
        )
        self.are_estimates_exact = self.longest <= 1

    def keep(self, chosen: Mask) -> None:
        """Leave out those that start in any other of `rows`."""
        self.rows, self.estimates = self.rows[chosen], self.estimates[chosen]

    def keep_documents_of(self, rows: Array) -> None:
        documents = self._snapshot.joins.documents
        self.keep(np.isin(documents(self.rows), documents(rows)))

    def rows_in(self, documents: Array) -> Array:
        is_wanted = np.zeros(self._snapshot.row_count, np.bool_)
        is_wanted[documents] = True
        found: Array = self.rows[is_wanted[self._snapshot.joins.documents(self.rows)]]
        return found

    def postings(self, among: Array | None = None) -> tuple[Array, Array]:
        """Return the rows in which any starts, in order, and how many do.

        Those of documents that are not `among` may be left out.
        """
        if self.are_estimates_exact:
            return self.rows, self.estimates
        rows, counts = [], []
        for found in self.by_segment(self.rows if among is None else self.rows_in(among)):
            firsts = run_starts(found.rows)
            rows.append(found.rows[firsts])
            counts.append(np.diff(firsts, append=len(found.rows)))
        return joined(rows), joined(counts)

    def find(self, rows: Array) -> Spans:
        """Return, in order, those that start in `rows`, which rise."""
        return Spans.of(list(self.by_segment(rows)))

    def by_segment(self, rows: Array) -> Iterator[Spans]:
        groups = list(self._snapshot.by_segment(rows))
        self._snapshot.lengths_in(segment for segment, _ in groups)
        for segment, which in groups:
            starts = [(it.starts(segment, rows[which]), len(it.words)) for it in self.phrases]
            each = [Spans(it.rows, it.places, np.full(len(it.rows), size)) for it, size in starts]
            if len(each) == 1:
                yield each[0]
            else:
                found = Spans.of(each)
                yield found.only(np.unique(found.rows << 32 | found.places, return_index=True)[1])
