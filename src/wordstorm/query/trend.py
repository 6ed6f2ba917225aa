"""How does a word's count move over time?"""

from collections.abc import Collection

import numpy as np

from wordstorm.model.errors import UsageError
from wordstorm.query.matrix import matrices
from wordstorm.query.rows import Period, per_million
from wordstorm.query.scope import Scope, duration_seconds
from wordstorm.store.segment import Column

_STEPS = ("1s", "5s", "15s", "1m", "5m", "15m", "1h", "6h", "1d", "1w", "month", "year")
_CALENDAR = {"month": "datetime64[M]", "year": "datetime64[Y]"}
_FITTING_PERIODS = 40
_MOST_PERIODS = 10_000
_FIRST_MONDAY_SECONDS = 4 * 86_400


def trend(scope: Scope, words: Collection[str], every: str | None, n: int) -> list[Period]:
    """Give every period from the first text to the last, or the last `n`, for each word in turn."""
    keys = [key for key in dict.fromkeys(map(scope.rule.key, words)) if key not in scope.hidden]
    slots = [slot for slot in scope.slots if slot.words]
    seconds = np.floor([slot.time for slot in slots] or [0]).astype(np.int64)
    fitting = (it for it in _STEPS if np.ptp(_numbers(seconds, it)) < _FITTING_PERIODS)
    step = every or next(fitting, "year")
    numbers = _numbers(seconds, step)
    if not slots:
        return []
    periods, places = int(np.ptp(numbers)) + 1, numbers - numbers.min()
    if periods > _MOST_PERIODS:
        raise UsageError(f"--every {step} makes {periods:,} periods; choose a longer one")
    sizes = np.bincount(places, [slot.words for slot in slots], periods).astype(np.int64).tolist()
    counts = {key: [0] * periods for key in keys}
    for matrix in matrices(scope.reader, slots, keys):
        for row, word in enumerate(matrix.words):
            own = matrix.rows == row
            found = np.bincount(places[matrix.slots[own]], matrix.counts[own], periods)
            counts[word] = found.astype(np.int64).tolist()
    starts = _starts(numbers.min() + np.arange(periods), step)
    return [
        Period(key, starts[at], counts[key][at], per_million(counts[key][at], sizes[at]))
        for key in keys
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


def _numbers(seconds: Column, step: str) -> Column:
    if step in _CALENDAR:
        return seconds.astype("datetime64[s]").astype(_CALENDAR[step]).astype(np.int64)
    length, origin = _length(step)
    return (seconds - origin) // length


def _starts(numbers: Column, step: str) -> list[str]:
    if step in _CALENDAR:
        starts = numbers.astype(_CALENDAR[step])
    else:
        length, origin = _length(step)
        starts = numbers * length + origin
    return [f"{start}Z" for start in starts.astype("datetime64[s]")]
