"""How do the terms of many segments get one numbering?"""

from collections import defaultdict, deque
from collections.abc import Collection
from itertools import count

import numpy as np

from wordstorm.model.arrays import Array


class Vocabulary:
    """Numbers terms in the order in which they are first met."""

    def __init__(self) -> None:
        self._first: Collection[bytes] = ()  # those of one segment need no table
        self._ids: defaultdict[bytes, int] = defaultdict(count().__next__)

    def __len__(self) -> int:
        return len(self._ids or self._first)

    def add(self, terms: Collection[bytes]) -> Array:
        """Return the numbers of `terms`, which are distinct."""
        if not len(self):
            self._first = terms
            return np.arange(len(terms))
        if not self._ids:
            deque(map(self._ids.__getitem__, self._first), 0)
        return np.fromiter(map(self._ids.__getitem__, terms), np.int64, len(terms))

    def terms(self) -> list[bytes]:
        return list(self._ids or self._first)


class TermSums(Vocabulary):
    """Adds up one or more numbers for each term."""

    def __init__(self, columns: int = 1) -> None:
        super().__init__()
        self._sums = np.zeros((columns, 0), np.int64)

    def count(self, terms: Collection[bytes], *columns: Array) -> None:
        """Add to `terms`, which are distinct."""
        ids = self.add(terms)
        if len(self) > self._sums.shape[1]:
            self._sums = np.pad(self._sums, ((0, 0), (0, len(self))))
        for sums, values in zip(self._sums, columns, strict=True):
            sums[ids] += values

    def sums(self) -> Array:
        return self._sums[:, : len(self)]
