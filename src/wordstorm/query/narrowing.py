"""Which options do questions share?"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Literal, TypedDict, TypeVar

from wordstorm.analysis.forms import Match

T = TypeVar("T")
By = Literal["arrival", "date"]
Measure = Literal["log-dice", "mi", "t", "log-likelihood"]
Texts = str | Iterable[str] | None  # one, or several
Conditions = Texts | Mapping[str, object]
# A pattern; or some words in a row, just as a list gave them; or, if empty, any word.
Sought = str | tuple[str, ...]
When = str | int | datetime | None


class Narrowing(TypedDict, total=False):
    """The keyword arguments that every question takes."""

    within: Texts  # `--in`: names, subfolders or globs
    not_in: Texts
    also_in: Texts  # like `within`, but each must hold
    named: str | None  # just the documents of this name, or else the file
    id: int | None  # a document's. With `named`, it counts only if it is one of those
    where: Conditions
    not_where: Conditions
    since: When
    until: When
    by: By | None
    stop_words: Texts  # a list's name, or the words themselves


class Matching(Narrowing, total=False):
    """Those of the questions about words."""

    match: Match | None
    language: str | None
    spare_typed: bool  # a stop list does not hide a word that a pattern spells out


class Listing(Matching, total=False):
    """Those of the questions that list words."""

    min_count: int
    min_documents: int


def first(rows: list[T], n: int) -> list[T]:
    return rows[:n] if n else rows


def texts(given: Texts) -> list[str]:
    return list(filter(None, [given] if isinstance(given, str) else given or ()))
