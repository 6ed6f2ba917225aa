"""Which terms come first?"""

import heapq
from collections.abc import Collection, Sequence

import numpy as np

from wordstorm.model.arrays import Array


def contenders(scores: Array, n: int) -> Array:
    """Return the places of the `n` highest scores and of all that tie with them. 0 is all."""
    least = np.partition(scores, -n)[-n] if 0 < n < len(scores) else -np.inf
    return ((scores >= least) & (scores > -np.inf)).nonzero()[0]


def best(terms: Sequence[bytes], scores: Array, n: int, hidden: Collection[bytes]) -> list[int]:
    """Return the places of the first `n` terms that are not hidden, by score and then by term.

    A score of minus infinity leaves its term out.
    """
    places = contenders(scores, n and n + len(hidden))
    found = zip(
        (-scores[places]).tolist(), map(terms.__getitem__, places), places.tolist(), strict=True
    )
    shown = [it for it in found if it[1] not in hidden]
    return [place for _, _, place in heapq.nsmallest(n or len(shown), shown)]
