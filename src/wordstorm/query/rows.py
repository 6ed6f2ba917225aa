"""What do answers look like? Field names are those of the JSON, and of a DataFrame's columns."""

from collections import deque
from dataclasses import dataclass, fields
from itertools import repeat
from typing import Any, TypeVar

from wordstorm.model.states import ReceiptState

T = TypeVar("T")


def of_columns(kind: type[T], *columns: list[Any]) -> list[T]:
    """Make rows a field at a time, which is three times as quick as a frozen class's own way."""
    rows = list(map(object.__new__, repeat(kind, len(columns[0]))))
    for field, values in zip(fields(kind), columns, strict=True):  # type: ignore[arg-type]
        deque(map(getattr(kind, field.name).__set__, rows, values), 0)
    return rows


def per_million(count: int, words: int) -> float:
    return count * 1e6 / words if words else 0.0


@dataclass(frozen=True, slots=True)
class WordCount:
    word: str
    count: int
    documents: int
    per_million: float


@dataclass(frozen=True, slots=True)
class GroupWordCount(WordCount):
    group: str | None  # None for the documents that lack the field


@dataclass(frozen=True, slots=True)
class DispersedWordCount(WordCount):
    dispersion: float


@dataclass(frozen=True, slots=True)
class DispersedGroupWordCount(GroupWordCount):
    dispersion: float


def word_count(*, grouped: bool, dispersed: bool = False) -> type[WordCount]:
    if grouped:
        return DispersedGroupWordCount if dispersed else GroupWordCount
    return DispersedWordCount if dispersed else WordCount


@dataclass(frozen=True, slots=True)
class DocumentCount:
    document: str
    count: int
    per_million: float


@dataclass(frozen=True, slots=True)
class Hit:
    document: str
    score: float
    snippet: str
    highlights: tuple[tuple[int, int], ...]  # start and end in `snippet`, in code points


@dataclass(frozen=True, slots=True)
class PlacedHit(Hit):
    """A paged answer has rows like this one, which say what it takes to open them."""

    id: int  # of its document
    position: int  # of the word that the snippet is built around


@dataclass(frozen=True, slots=True)
class Line:
    document: str
    left: str
    match: str
    right: str
    position: int  # how many of its document's words come before it
    line: int  # of its document's text, from 1


@dataclass(frozen=True, slots=True)
class PlacedLine(Line):
    id: int
    near: list[int] | None  # the collocate's start and end, in code points from the match's start


@dataclass(frozen=True, slots=True)
class Ngram:
    ngram: str
    count: int
    documents: int
    per_million: float


@dataclass(frozen=True, slots=True)
class SplitNgram(Ngram):
    words: list[str]


@dataclass(frozen=True, slots=True)
class Collocate:
    word: str
    count: int
    score: float


@dataclass(frozen=True, slots=True)
class KeyWord:
    word: str
    count: int
    other_count: int
    log_likelihood: float
    log_ratio: float
    per_million: float
    other_per_million: float
    documents: int
    other_documents: int


@dataclass(frozen=True, slots=True)
class RisingWord(KeyWord):
    start: str  # of the window


@dataclass(frozen=True, slots=True)
class Period:
    word: str
    start: str  # ISO 8601, in UTC
    count: int
    per_million: float | None  # a period with no text has no rate


@dataclass(frozen=True, slots=True)
class GroupPeriod(Period):
    group: str | None


@dataclass(frozen=True, slots=True)
class BoundedPeriod(Period):
    end: str
    pattern: int  # which of those that were asked about, from 0


@dataclass(frozen=True, slots=True)
class Summary:
    group: str | None
    documents: int
    words: int
    distinct_words: int


@dataclass(frozen=True, slots=True)
class Field:
    field: str
    documents: int
    values: int  # how many differ


@dataclass(frozen=True, slots=True)
class Duplicates:
    documents: list[str]
    words: int  # in each


@dataclass(frozen=True, slots=True)
class Overlap:
    name: str
    ngrams: int
    found: int


@dataclass(frozen=True, slots=True)
class Record:
    key: str
    values: list[str]


@dataclass(frozen=True, slots=True)
class Text:
    document: str
    words: int
    part: int  # from 1; a long document comes a piece at a time
    parts: int
    text: str


@dataclass(frozen=True, slots=True)
class Receipt:
    path: str
    state: ReceiptState
    reason: str | None
    words: int
    encoding: str | None


@dataclass(frozen=True, slots=True)
class IndexInfo:
    name: str
    folder: str


@dataclass(frozen=True, slots=True)
class Change:
    word: str
    count: int
    change: int  # since its last row, and 0 in its first


@dataclass(frozen=True, slots=True)
class Partition:
    partition: int
    prefix: str  # of its keys
    node: str | None  # HOST:PORT, where there are several
    running: bool
    words: int
    documents: int
    backlog: int
    redis_memory_bytes: int  # of its whole server


@dataclass(frozen=True, slots=True)
class Status:
    index: str
    folder: str
    running: bool
    words: int
    distinct_words: int
    documents: int
    gone_words: int
    files: dict[ReceiptState, int]
    backlog: int
    oldest_waiting_seconds: float
    replays: int
    redis_memory_bytes: int
    problems: list[str]
    version: str  # of wordstorm
    settings: dict[str, Any]
    fingerprint: str
    partitions: list[Partition]


@dataclass(frozen=True, slots=True)
class Document:
    document: str
    count: int
    per_million: float
    id: int


@dataclass(frozen=True, slots=True)
class Value:
    value: str
    count: int  # of the documents that have it, or of the files in that folder or state


@dataclass(frozen=True, slots=True)
class Excerpt:
    document: str
    words: int
    page: int  # from 1
    pages: int
    text: str
    marks: list[tuple[int, int, int]]  # start and end in `text`, in code points, and position
    occurrences: int  # on all pages
    number: int | None  # of the one that was asked for, from 1
    current: int | None  # its position, and those of the ones before and after it
    previous: int | None
    next: int | None


@dataclass(frozen=True, slots=True)
class Spelling:
    spelling: str
    count: int
    words: list[str]


@dataclass(frozen=True, slots=True)
class Fact:
    field: str
    value: str
