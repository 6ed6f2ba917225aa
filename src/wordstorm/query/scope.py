"""Which part of an index does a question look at?"""

import fnmatch
import re
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal, NamedTuple, TypedDict, TypeVar

from wordstorm.analysis.words import WordRule
from wordstorm.model.errors import UsageError
from wordstorm.model.files import file_of
from wordstorm.query.stopwords import stop_words as load_stop_words
from wordstorm.source.paths import display
from wordstorm.store.reads import Reader

T = TypeVar("T")
By = Literal["arrival", "date"]
Progress = Callable[[int, int], None]  # called with how much is done, and of how much

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 7 * 86_400}


class Narrowing(TypedDict, total=False):
    """The keyword arguments that every question takes."""

    within: str | Iterable[str] | None  # `--in`: globs, any of which a document or its file matches
    since: str | datetime | None
    by: By
    stop_words: str | Iterable[str] | None  # a list's name, or the words themselves


class Slot(NamedTuple):
    """One document's share of one piece."""

    piece: str
    document: str
    words: int
    time: float

    @property
    def key(self) -> str:
        return slot_key(self.piece, self.document)


def slot_key(piece: str, document: str) -> str:
    return document if "." in document else piece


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


class Scope:
    """Lasts for one question. The whole index needs no reading at all to be a scope."""

    def __init__(
        self,
        reader: Reader,
        rule: WordRule,
        within: str | Iterable[str] | None = None,
        since: str | datetime | None = None,
        by: By = "arrival",
        stop_words: str | Iterable[str] | None = None,
    ) -> None:
        if by not in {"arrival", "date"}:
            raise UsageError(f"--by '{by}' is not known; use arrival or date")
        self.reader, self.rule, self._by = reader, rule, by
        self._globs = list(filter(None, [within] if isinstance(within, str) else within or ()))
        self.since = _moment(since) if since else None
        self.is_whole = not self._globs and self.since is None
        # A file's pieces arrive at different times, so only some of a document may be in scope.
        self.splits_documents = self.since is not None and by == "arrival"
        self.hidden = (
            load_stop_words(stop_words, rule)
            if isinstance(stop_words, str) and stop_words
            else frozenset(map(rule.key, stop_words or ()))
        )

    @cached_property
    def slots(self) -> list[Slot]:
        since = self.since
        return [it for it in self.slots_of_any_time if since is None or it.time >= since]

    @cached_property
    def slots_of_any_time(self) -> list[Slot]:
        slots = []
        for piece, entry in self.reader.catalog().items():
            modified = self._modified.get(file_of(piece), entry.arrived)
            dates = entry.dates or (None,) * len(entry.lengths)
            for document, words, date in zip(
                entry.documents(piece), entry.lengths, dates, strict=True
            ):
                dated = modified if date is None else date
                slots.append(
                    Slot(piece, document, words, dated if self._by == "date" else entry.arrived)
                )
        return self.matching(slots, self._globs) if self._globs else slots

    @cached_property
    def documents(self) -> set[str]:
        return {slot.document for slot in self.slots}

    @cached_property
    def words(self) -> int:
        """How many words are in scope, stop words included."""
        return self.reader.size()[0] if self.is_whole else sum(slot.words for slot in self.slots)

    def matching(self, slots: list[Slot], globs: list[str]) -> list[Slot]:
        """Keep the slots whose document or file has one of `globs` as its name, or matches it."""
        pattern = re.compile("|".join(map(fnmatch.translate, globs)))
        chosen = {id for id, name in self._names.items() if name in globs or pattern.match(name)}
        return [it for it in slots if it.document in chosen or file_of(it.document) in chosen]

    @cached_property
    def _names(self) -> dict[str, str]:
        names = self.reader.names()
        files = self.reader.files({file_of(id) for id in names if "." in id})
        return names | {id: display(record.name) for id, record in files.items()}

    @cached_property
    def _modified(self) -> dict[str, float]:
        files = self.reader.files() if self._by == "date" else {}
        return {id: record.modified for id, record in files.items() if record.modified}
