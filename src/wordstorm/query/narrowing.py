"""What do the options that narrow a question say?"""

import re
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal, TypedDict, TypeVar

from wordstorm.analysis.stopwords import stop_words as load_stop_words
from wordstorm.analysis.words import WordRule
from wordstorm.model.errors import UsageError

T = TypeVar("T")
By = Literal["arrival", "date"]

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


class Narrowing(TypedDict, total=False):
    """The keyword arguments that every question takes."""

    within: str | Iterable[str] | None  # `--in`: globs, any of which a document or its file matches
    since: str | datetime | None
    by: By
    stop_words: str | Iterable[str] | None  # a list's name, or the words themselves


def first(rows: list[T], n: int) -> list[T]:
    return rows[:n] if n else rows


def duration_seconds(text: str) -> float | None:
    found = re.fullmatch(r"(\d{1,12}(?:\.\d+)?)([smhdw])", text.strip())
    return float(found[1]) * _SECONDS[found[2]] if found else None


def _moment(when: str | datetime) -> float:
    if isinstance(when, str):
        if (ago := duration_seconds(when)) is not None:
            return time.time() - ago
        try:
            when = datetime.fromisoformat(when.strip())
        except ValueError:
            raise UsageError(
                f"--since '{when}' is not a time; write 30s, 10m, 2h, 7d, 4w or 2026-01-31"
            ) from None
    return when.replace(tzinfo=when.tzinfo or UTC).timestamp()


class Filters:
    """A Narrowing that has been checked and read."""

    def __init__(
        self,
        rule: WordRule,
        within: str | Iterable[str] | None = None,
        since: str | datetime | None = None,
        by: By = "arrival",
        stop_words: str | Iterable[str] | None = None,
    ) -> None:
        if by not in {"arrival", "date"}:
            raise UsageError(f"--by '{by}' is not known; use arrival or date")
        self.rule, self.by = rule, by
        self.globs = list(filter(None, [within] if isinstance(within, str) else within or ()))
        self.since = _moment(since) if since else None
        self.is_whole = not self.globs and self.since is None
        hidden = (
            load_stop_words(stop_words, rule)
            if isinstance(stop_words, str) and stop_words
            else map(rule.term, stop_words or ())
        )
        self.hidden = frozenset(it.encode(errors="replace") for it in hidden)

    def term(self, word: str) -> bytes:
        return self.rule.term(word).encode(errors="replace")
