"""Which words stand near an occurrence, and which occurrences have a given word near them?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wordstorm.model.arrays import Array
from wordstorm.model.errors import UsageError
from wordstorm.query.lookup import Lookup
from wordstorm.query.occurrences import Occurrences, Spans
from wordstorm.query.patterns import Pattern, Word
from wordstorm.query.tokens import Places, Tokens

WIDEST_WINDOW = 50
_USUAL_WINDOW = 5
_PAIRS_AT_ONCE = 1_000_000


class Window(NamedTuple):
    left: int
    right: int

    @classmethod
    def of(cls, both: int | None, left: int | None, right: int | None) -> "Window":
        """One side alone makes the other 0, unless `both` is given."""
        if both is None:
            both = _USUAL_WINDOW if left is None and right is None else 0
        window = cls(both if left is None else left, both if right is None else right)
        if min(window) < 0 or not 1 <= max(window) <= WIDEST_WINDOW:
            raise UsageError(f"--window must be from 1 to {WIDEST_WINDOW}; one side may be 0")
        return window

    def around(self, tokens: Tokens, found: Spans) -> Iterator[tuple[Array, Array, Places]]:
        """Yield some neighbours at a time: whose each is, its step from that one, and its place."""
        steps = np.array([step for step in range(-self.left, self.right + 1) if step])
        for start in range(0, len(found.rows), at_once := _PAIRS_AT_ONCE // len(steps)):
            rows, places, sizes, _ = found.only(slice(start, start + at_once))
            moves = np.tile(steps, len(rows))
            if sizes.max() > 1:
                moves += (sizes - 1).repeat(len(steps)) * (moves > 0)
            each = Places(rows.repeat(len(steps)), places.repeat(len(steps)))
            exist, words = tokens.moved(each, moves)
            yield start + exist // len(steps), moves[exist], words


class Pairs(Occurrences):
    """An occurrence comes once for each `word` in its window, which is how collocates count."""

    def __init__(self, lookup: Lookup, pattern: Pattern, word: str, window: Window) -> None:
        super().__init__(lookup, pattern)
        self._near, self._window = lookup.matches((Word("listed", word),)), window
        self.keep_documents_of(self._near.postings(lookup.scope.rows)[0])
        self.are_estimates_exact = False

    def by_segment(self, rows: Array) -> Iterator[Spans]:
        for found in super().by_segment(rows):
            parts = []
            for whose, steps, words in self._window.around(self.tokens, found):
                is_it = np.zeros(len(whose), np.bool_)
                for at, which, ids in self.tokens.at(words):
                    is_it[which] = np.isin(ids, self._near.ids.get(at, []))
                parts.append(found.only(whose[is_it])._replace(steps=steps[is_it]))
            yield Spans.of(parts)
