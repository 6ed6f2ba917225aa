"""Which terms come first?"""

import heapq
from collections.abc import Sequence

import numpy as np

from wordstorm.analysis.stopwords import StopList
from wordstorm.model.arrays import Array
from wordstorm.query.scope import Scope


def contenders(scores: Array, n: int) -> Array:
    """Return the places of the `n` highest scores and of all that tie with them. 0 is all."""
    least = -np.inf
    if 0 < n < len(scores):
        # Among the highest scores of stretches, the nth is no higher than among all.
        peaks = np.maximum.reduceat(scores, np.arange(0, len(scores), len(scores) // (64 * n) or 1))
        least = np.partition(scores[scores >= np.partition(peaks, -n)[-n]], -n)[-n]
    return np.flatnonzero(scores >= least if least > -np.inf else scores > least)


def paged(
    scope: Scope,
    terms: Sequence[bytes] | Array,
    scores: Array,
    n: int,
    hidden: StopList | tuple[()],
) -> list[int]:
    """Like `best`, for the page that `scope` wants."""
    places = (scores > -np.inf).nonzero()[0].tolist() if scope.is_paged else []
    total = sum(bytes(terms[at]) not in hidden for at in places) if hidden else len(places)
    return scope.page(best(terms, scores, scope.reach(n), hidden), n, total)


def best(
    terms: Sequence[bytes] | Array, scores: Array, n: int, hidden: StopList | tuple[()]
) -> list[int]:
    """Return the places of the first `n` terms that are not hidden, by score and then by term.

    A score of minus infinity leaves its term out.
    """
    wanted = n and n + len(hidden)
    while True:  # a stop list hides more than it lists
        places = contenders(scores, wanted)
        found = zip(
            (-scores[places]).tolist(), map(terms.__getitem__, places), places.tolist(), strict=True
        )
        shown = [it for it in found if bytes(it[1]) not in hidden] if hidden else list(found)
        if len(shown) >= n or len(places) < wanted:
            return [place for _, _, place in heapq.nsmallest(n or len(shown), shown)]
        wanted *= 2
