"""How does a pattern's count move over time?"""

from collections.abc import Collection
from itertools import product

import numpy as np

from wordstorm.model.arrays import Array
from wordstorm.model.errors import UsageError
from wordstorm.query.fields.groups import grouped
from wordstorm.query.lookup import Lookup
from wordstorm.query.narrowing import Sought
from wordstorm.query.occurrences import Occurrences
from wordstorm.query.periods import Step
from wordstorm.query.rows import BoundedPeriod, GroupPeriod, Period, per_million
from wordstorm.query.scope import Scope

_STEPS = ("1s", "5s", "15s", "1m", "5m", "15m", "1h", "6h", "1d", "1w", "month", "year")
_LONG_STEPS = ("5y", "10y", "25y", "50y", "100y")
_FITTING_PERIODS = 40
_MOST_PERIODS = 10_000


def trend(
    scope: Scope, texts: Collection[Sought], every: str | None, n: int, group: str | None
) -> list[Period]:
    """Give every period from the first text to the last, or the last `n`, for each word in turn.

    A page has the same periods of every word, and its offset counts back from the last.
    """
    snapshot, lookup, groups = (
        scope.snapshot,
        Lookup(scope),
        grouped(scope, group, paged_within=True),
    )
    asked = list(map(lookup.pattern, texts))
    patterns = list(dict.fromkeys(filter(None, asked)))
    lengths = snapshot.lengths(scope.rows)
    rows = (scope.rows & (lengths > 0)).nonzero()[0]
    seconds = np.floor(scope.times[rows] if len(rows) else [0]).astype(np.int64)
    span = np.array([seconds.min(), seconds.max()])
    steps = (it for it in _STEPS + _LONG_STEPS if np.ptp(Step(it).numbers(span)) < _FITTING_PERIODS)
    step = Step(every or next(steps, _LONG_STEPS[-1]))
    first, last = step.numbers(span).tolist()
    if not len(rows):
        return []
    if (periods := last - first + 1) > _MOST_PERIODS:
        raise UsageError(
            f"--every {every} makes {periods:,} periods; choose a longer one (mo is months)"
        )
    scope.require_room(periods * len(groups.names) * len(patterns))
    cell_of = np.zeros(snapshot.row_count, np.int64)
    cell_of[rows] = step.numbers(seconds) - first + groups.of_row[rows] * periods

    def by_period(some: Array, counts: Array) -> list[list[int]]:
        sums = np.bincount(cell_of[some], counts, periods * len(groups.names))
        found: list[list[int]] = sums.astype(np.int64).reshape(-1, periods).tolist()
        return found

    sizes, starts = by_period(rows, lengths[rows]), step.starts(first + np.arange(periods + 1))
    found = {it: by_period(*Occurrences(lookup, it).postings()) for it in patterns}
    scope.missed += [it.label for it, counts in found.items() if not any(map(any, counts))]
    answer: list[Period] = []
    shown = scope.page([*reversed(range(periods))], n)[::-1]
    for (number, name), (pattern, counts) in product(enumerate(groups.names), found.items()):
        for at in shown:
            count, size = counts[number][at], sizes[number][at]
            row = pattern.label, starts[at], count, per_million(count, size) if size else None
            if scope.is_paged:
                answer.append(BoundedPeriod(*row, starts[at + 1], asked.index(pattern)))
            else:
                answer.append(GroupPeriod(*row, name) if group else Period(*row))
    return answer
