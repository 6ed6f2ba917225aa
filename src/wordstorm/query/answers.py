"""What does a question return? Rows, with notes on how it was read and on why it found nothing."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, Generic, TypeVar

import msgspec

from wordstorm.store.connection import batches

T = TypeVar("T")

MOST_ROWS = 1_000_000  # of a list. A stream may have any number
_BATCH_ROWS = 10_000
_SPOOLED_BYTES = 1 << 24


class Noted(Generic[T]):
    total: int | None = None  # of the rows on all pages, if this is one page

    def __init__(self, kind: type[T], notes: Callable[[], list[str]]) -> None:
        self.kind, self._notes = kind, notes

    @cached_property
    def notes(self) -> list[str]:
        """What the command says beside this answer. Why it is empty is looked into only now."""
        return self._notes()


class Answer(Noted[T], list[T]):
    def __init__(self, rows: Iterable[T], kind: type[T], notes: Callable[[], list[str]]) -> None:
        Noted.__init__(self, kind, notes)
        list.__init__(self, rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return Answer, (list(self), self.kind, self.notes.copy)


class Stream(Noted[T], Iterator[T]):
    def __init__(self, rows: Iterator[T], kind: type[T], notes: Callable[[], list[str]]) -> None:
        super().__init__(kind, notes)
        self._rows = rows

    def __next__(self) -> T:
        return next(self._rows)


def spooled(rows: Iterable[T], kind: type[T]) -> Iterable[T]:
    """Take all of `rows` now, into a temporary file if they are many, and give them again."""
    some = batches(rows, _BATCH_ROWS)
    first = next(some, [])
    if len(first) < _BATCH_ROWS:
        return first
    decode = msgspec.msgpack.Decoder(list[kind]).decode  # type: ignore[valid-type]

    def stream() -> Iterator[list[T]]:
        with tempfile.SpooledTemporaryFile(_SPOOLED_BYTES) as file:
            sizes = [file.write(msgspec.msgpack.encode(it)) for it in some]
            file.seek(0)
            yield first
            yield from (decode(file.read(size)) for size in sizes)

    filled = stream()
    return chain(next(filled), chain.from_iterable(filled))


def listed(names: Sequence[str], most: int = 8) -> str:
    shown = ", ".join(f"{it[:57]}…" if len(it) > 60 else it for it in names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown
