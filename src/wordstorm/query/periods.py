"""How are times and periods written, and where does each period start? All is in UTC."""

import re
import time
from datetime import UTC, datetime

import numpy as np

from wordstorm.model.arrays import Array
from wordstorm.model.durations import duration_seconds
from wordstorm.model.errors import UsageError

_NAMED = {"hour": "1h", "day": "1d", "week": "1w", "month": "1mo", "quarter": "3mo"} | {
    "year": "1y",
    "decade": "10y",
    "century": "100y",
}
_FIRST_MONDAY_SECONDS = 4 * 86_400
_MONTHS_BEFORE_1970 = 12 * 1970


def is_relative(when: object) -> bool:
    """Does this time move on with the clock?"""
    return isinstance(when, str) and duration_seconds(when) is not None


def span_of(text: str) -> tuple[float, float] | None:
    """Return the start and the end of a year, a month, a day or a second in ISO 8601."""
    try:
        if re.fullmatch(r"\d{4}(-\d\d){0,2}", text, re.ASCII):
            start = np.array([np.datetime64(text)])
            edges = (start.astype(np.int64) + np.arange(2)).astype(start.dtype)
            first, end = edges.astype("datetime64[s]").astype(np.int64)
            return float(first), float(end)
        seconds = _seconds(datetime.fromisoformat(text)) if "-" in text else None
    except ValueError:
        return None
    return None if seconds is None else (seconds, seconds + 1)


def moment(when: str | int | datetime, option: str) -> float:
    if isinstance(when, datetime):
        return _seconds(when)
    text = str(when).strip()
    if (ago := duration_seconds(text)) is not None:
        return time.time() - ago
    try:
        return span[0] if (span := span_of(text)) else _seconds(datetime.fromisoformat(text))
    except ValueError:
        raise UsageError(
            f"{option} '{when}' is not a time; write 30s, 10m, 2h, 7d, 4w, 1950 or 2026-01-31"
        ) from None


def _seconds(when: datetime) -> float:
    return when.replace(tzinfo=when.tzinfo or UTC).timestamp()


def spelled(seconds: float) -> str:
    return f"{np.datetime64(int(seconds // 1), 's')}Z"


def precisely(seconds: float) -> str:
    return f"{np.datetime64(round(seconds * 1e6), 'us')}Z"


def interval(text: str) -> tuple[float, float]:
    """Read START/END, either of which may be left out."""
    if text.count("/") != 1:
        raise UsageError(f"period '{text}' is not START/END, such as 1950/1960 or 1950/")
    start, end = text.split("/")
    return moment(start, "period") if start else -np.inf, moment(end, "period") if end else np.inf


class Step:
    """Periods of one length, numbered. Months count from the year 0, and weeks from a Monday."""

    def __init__(self, text: str) -> None:
        step = _NAMED.get(text, text)
        found = re.fullmatch(r"(\d{1,4})(y|mo)", step)
        self._months = int(found[1]) * (12 if found[2] == "y" else 1) if found else 0
        self._seconds = int(duration_seconds(step) or 0)
        self._origin = _FIRST_MONDAY_SECONDS if step.endswith("w") else 0
        if not self._months and not self._seconds:
            raise UsageError(
                f"--every '{text}' is not a period; write 10s, 5m, 1h, 1d, 1w, month, year or 10y"
            )

    def numbers(self, seconds: Array) -> Array:
        if self._seconds:
            return np.asarray((seconds - self._origin) // self._seconds)
        months = seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
        return np.asarray((months + _MONTHS_BEFORE_1970) // self._months)

    def starts(self, numbers: Array) -> list[str]:
        starts = (
            numbers * self._seconds + self._origin
            if self._seconds
            else (numbers * self._months - _MONTHS_BEFORE_1970).astype("datetime64[M]")
        )
        return [f"{start}Z" for start in starts.astype("datetime64[s]")]
