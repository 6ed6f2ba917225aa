"""How is one question answered and written down, in a thread or in a worker process?"""

import os
import signal
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from wordstorm.model.errors import UsageError, WordstormError
from wordstorm.query import tabular
from wordstorm.query.answers import Answer, Stream
from wordstorm.query.browsing import Browser
from wordstorm.query.periods import is_relative
from wordstorm.store.address import PASSWORD_VARIABLE
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import batches

LONGEST_SECONDS = 120

_HELD_BYTES = 1 << 17
_ROWS_AT_ONCE = 500


class Reply(NamedTuple):
    body: bytes | None  # a long one is in a file
    is_csv: bool
    notes: list[str]
    total: int | None
    stamp: str  # the answer is of that state of the index, or of a later one
    cpu_seconds: float


@dataclass(frozen=True)
class Question:
    index: str | None
    method: str
    arguments: tuple[Any, ...]
    options: tuple[tuple[str, Any], ...]
    offset: int | None
    format: str

    @property
    def is_volatile(self) -> bool:
        """Can its answer change while its index does not?"""
        options = dict(self.options)
        times = [
            options.get("since"),
            options.get("until"),
            *(options.get("period") or "").split("/"),
        ]
        return any(map(is_relative, times)) or bool(options.get("against_index"))

    def answer(self, client: RedisClient, path: str) -> Reply:
        """Write the answer into the file at `path`, if it is too long to hold."""
        began, index = time.thread_time(), Browser(client, self.index, self.offset)
        stamp, options = index.reader.stamp(), dict(self.options)
        if self.method in {"kwic", "ngrams"} and self.offset is None:
            found = index.stream(self.method, *self.arguments, **options)
        else:
            found = getattr(index, self.method)(*self.arguments, **options)
        if not isinstance(found, Answer | Stream):
            body = _written(iter([tabular.json_text(found)]), path)
            return Reply(body, False, [], None, stamp, time.thread_time() - began)
        is_csv = self.format == "csv"
        lines = tabular.csv_lines(found, found.kind) if is_csv else tabular.json_lines(found)
        body = _written(lines, path)
        return Reply(body, is_csv, found.notes, found.total, stamp, time.thread_time() - began)


def _written(lines: Iterator[str], path: str) -> bytes | None:
    chunks, held = ("".join(some).encode() for some in batches(lines, _ROWS_AT_ONCE)), b""
    while len(held) <= _HELD_BYTES:
        if not (chunk := next(chunks, None)):
            return held
        held += chunk
    try:
        with open(path, "r+b") as file:
            file.writelines(chain([held], chunks))
    except OSError as error:
        raise WordstormError(f"cannot hold this answer in '{path}': {error.strerror}") from None
    return None


def in_worker(url: str, password: str | None, question: Question, path: str) -> Reply:
    client = _become_worker(url, password)
    signal.alarm(LONGEST_SECONDS)
    try:
        return question.answer(client, path)
    finally:
        signal.alarm(0)


@cache
def _become_worker(url: str, password: str | None) -> RedisClient:
    def give_up(*_: object) -> None:
        raise UsageError(f"no answer after {LONGEST_SECONDS} s; narrow it, or use the command line")

    os.environ[PASSWORD_VARIABLE] = password or ""
    os.nice(19)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGALRM, give_up)
    return RedisClient(url)
