"""How does a word's count move over time?"""

from collections.abc import Collection

import numpy as np

from wordstorm.model.arrays import Array
from wordstorm.model.errors import UsageError
from wordstorm.query.narrowing import duration_seconds
from wordstorm.query.rows import Period, per_million
from wordstorm.query.scope import Scope
from wordstorm.query.terms import Matches

_STEPS = ("1s", "5s", "15s", "1m", "5m", "15m", "1h", "6h", "1d", "1w", "month", "year")
_CALENDAR = {"month": "datetime64[M]", "year": "datetime64[Y]"}
_FITTING_PERIODS = 40
_MOST_PERIODS = 10_000
_FIRST_MONDAY_SECONDS = 4 * 86_400


def trend(scope: Scope, words: Collection[str], every: str | None, n: int) -> list[Period]:
    """Give every period from the first text to the last, or the last `n`, for each word in turn."""
    snapshot, filters = scope.snapshot, scope.filters
    terms = [it for it in dict.fromkeys(map(filters.term, words)) if it not in filters.hidden]
    lengths = snapshot.lengths(scope.rows)
    rows = (scope.rows & (lengths > 0)).nonzero()[0]
    seconds = np.floor(scope.times[rows] if len(rows) else [0]).astype(np.int64)
    span = np.array([seconds.min(), seconds.max()])
    fitting = (it for it in _STEPS if np.ptp(_numbers(span, it)) < _FITTING_PERIODS)
    step = every or next(fitting, "year")
    first, last = _numbers(span, step).tolist()
    if not len(rows):
        return []
    if (periods := last - first + 1) > _MOST_PERIODS:
        raise UsageError(f"--every {step} makes {periods:,} periods; choose a longer one")
    period_of = np.zeros(snapshot.row_count, np.int64)
    period_of[rows] = _numbers(seconds, step) - first

    def by_period(some: Array, counts: Array) -> list[int]:
        sums: list[int] = np.bincount(period_of[some], counts, periods).astype(np.int64).tolist()
        return sums

    sizes, starts = by_period(rows, lengths[rows]), _starts(first + np.arange(periods), step)
    found = {it: by_period(*Matches(snapshot, it).postings(scope.rows)) for it in terms}
    return [
        Period(term.decode(), starts[at], counts[at], per_million(counts[at], sizes[at]))
        for term, counts in found.items()
        for at in range(periods)[-n:]
    ]


def _length(step: str) -> tuple[int, int]:
    """Return a step's seconds, and those of an instant at which a period starts."""
    seconds = int(duration_seconds(step) or 0)
    if not seconds:
        raise UsageError(
            f"--every '{step}' is not a period; write 10s, 5m, 1h, 1d, 1w, month or year"
        )
    return seconds, _FIRST_MONDAY_SECONDS if step.endswith("w") else 0


def _numbers(seconds: Array, step: str) -> Array:
    if step in _CALENDAR:
        return seconds.astype("datetime64[s]").astype(_CALENDAR[step]).astype(np.int64)
    length, origin = _length(step)
    return np.asarray((seconds - origin) // length)


def _starts(numbers: Array, step: str) -> list[str]:
    if step in _CALENDAR:
        starts = numbers.astype(_CALENDAR[step])
    else:
        length, origin = _length(step)
        starts = numbers * length + origin
    return [f"{start}Z" for start in starts.astype("datetime64[s]")]
