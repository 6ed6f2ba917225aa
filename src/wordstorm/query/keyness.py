"""Which words mark one part of the corpus against another?"""

import numpy as np
from numpy.typing import NDArray

from wordstorm.model.arrays import Array, Mask
from wordstorm.model.errors import UsageError
from wordstorm.query.globs import matching
from wordstorm.query.ranking import best
from wordstorm.query.rows import KeyWord, per_million
from wordstorm.query.scope import Scope
from wordstorm.query.terms import all_totals

_LATEST_SHARE = 0.1


def log_likelihood(one: Array, other: Array, size: int, other_size: int) -> NDArray[np.float64]:
    """Rayson's two-term G². A count of zero adds nothing."""
    rate = (one + other) / (size + other_size)
    terms = [
        n * np.log(np.maximum(n, 1) / (rate * of)) for n, of in ((one, size), (other, other_size))
    ]
    return np.asarray(np.maximum(2 * (terms[0] + terms[1]), 0))


def log_ratio(one: Array, other: Array, size: int, other_size: int) -> NDArray[np.float64]:
    """The ratio of the two rates, in doublings. A count of zero is taken as 0.5."""
    return np.asarray(np.log2(np.maximum(one, 0.5) / size / (np.maximum(other, 0.5) / other_size)))


def compare(scope: Scope, glob: str, other_glob: str | None, n: int) -> list[KeyWord]:
    snapshot = scope.snapshot
    part = scope.rows & matching(snapshot, [glob])
    others = scope.rows & ~part
    if other_glob:
        others &= matching(snapshot, [other_glob])
    if not snapshot.words_in(part):
        raise UsageError(f"no document with any words matches '{glob}'")
    if not snapshot.words_in(others):
        rest = f"matches '{other_glob}'" if other_glob else "is left to compare with"
        raise UsageError(f"apart from '{glob}', no document with any words {rest}")
    return _key_words(scope, part, others, n, only_marked=False)


def rising(scope: Scope, n: int) -> list[KeyWord]:
    """The window is `since`, or else the last tenth of the time that the text spans."""
    snapshot, rows, start = scope.snapshot, scope.rows_of_any_time, scope.filters.since
    times = scope.times[rows & (snapshot.lengths(rows) > 0)]
    if not len(times):
        return []
    if start is None:
        start = times.max() - _LATEST_SHARE * np.ptp(times)
    if not times.min() < start <= times.max():
        return []
    latest, earlier = rows & (scope.times >= start), rows & (scope.times < start)
    return _key_words(scope, latest, earlier, n, only_marked=True)


def _key_words(
    scope: Scope, part: Mask, others: Mask, n: int, *, only_marked: bool
) -> list[KeyWord]:
    """Rank from the word that most marks `part` down to the one that most marks `others`."""
    terms, (ones, rest) = all_totals(scope.snapshot, part, others)
    sizes = int(ones.sum()), int(rest.sum())
    keyness, ratio = log_likelihood(ones, rest, *sizes), log_ratio(ones, rest, *sizes)
    marked = ones / sizes[0] > rest / sizes[1]
    scores = np.where(marked, keyness, -np.inf if only_marked else -keyness)
    rows = []
    for at in best(terms, scores, n, scope.filters.hidden):
        one, other = int(ones[at]), int(rest[at])
        rates = per_million(one, sizes[0]), per_million(other, sizes[1])
        figures = float(keyness[at]), float(ratio[at]), *rates
        rows.append(KeyWord(terms[at].decode(), one, other, *figures))
    return rows
