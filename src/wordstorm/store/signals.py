"""How do bolts and commands get word to the spout, and to each other?"""

import contextlib
import secrets
import time
from typing import Any, Self

import msgspec

from wordstorm.model.errors import FullError, StoreError
from wordstorm.model.ids import TaskId
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Batch, pairs
from wordstorm.store.keys import Keys
from wordstorm.store.writer import Writer

_PROBLEM_SECONDS = 15
_ANSWER_SECONDS = 60
_AT_WORK_SECONDS = 3


class Request(msgspec.Struct):
    """Asks the spout to catch up with the folder, and then to forget some files."""

    forget: list[str] = []
    is_one_of_several: bool = False  # so the files may be another partition's


class Answer(msgspec.Struct):
    error: str | None = None
    forgotten: list[str] = []
    blocking_problems: list[str] = []  # what could not be dealt with
    ignored: int = 0  # the files and directories that ignore files leave out
    has_moves: bool = False  # verdicts have been given meanwhile, which others may yet act on


class AtWork:
    """One document can take longer to parse than Storm waits for a tuple's ack."""

    def __init__(self, client: RedisClient, keys: Keys, task: TaskId) -> None:
        self._client, self._key = client, keys.at_work(task)
        self._due_at = time.monotonic() + _AT_WORK_SECONDS

    def say_so(self) -> None:
        if time.monotonic() >= self._due_at:
            self._due_at = time.monotonic() + _AT_WORK_SECONDS / 3
            with contextlib.suppress(StoreError):
                self._client.execute("SET", self._key, 1, "EX", _AT_WORK_SECONDS)


def is_at_work(client: RedisClient, keys: Keys, task: TaskId) -> bool:
    return bool(client.execute("EXISTS", keys.at_work(task)))


def add_strikes(client: RedisClient, keys: Keys, names: list[str]) -> list[int]:
    """Give one to each of these pieces, and return how many each has."""
    return client.atomically(("HINCRBY", keys.strikes, it, 1) for it in names) if names else []


def clear_strikes(client: RedisClient, keys: Keys, names: list[str]) -> None:
    if names:
        client.execute("HDEL", keys.strikes, *names)


def note_reading(writer: Writer, paths: list[bytes], step: int) -> None:
    """Say at once which files the spout is about to work on, and on which step of them."""
    note = msgspec.msgpack.encode((writer.lease.process, step, paths))
    with contextlib.suppress(FullError):
        writer.client.execute("SET", writer.keys.reading, note, "XX")  # so none outlives a `drop`


def clear_reading(writer: Writer) -> None:
    writer.add("SET", writer.keys.reading, b"")


def take_file_strikes(writer: Writer) -> dict[tuple[bytes, int], int]:
    """Strike the files that an earlier spout was at work on. Return all, by path and step."""
    client, keys = writer.client, writer.keys
    if note := client.execute("GET", keys.reading):
        process, step, paths = msgspec.msgpack.decode(note)
        if process != writer.lease.process:
            strikes = [("HINCRBY", keys.strikes, _file_field(it, step), 1) for it in paths]
            client.atomically([*strikes, ("SET", keys.reading, b"")])
    clear_reading(writer)
    writer.commit()  # which makes the key that `note_reading` needs
    fields = ((it.partition(b"/"), int(count)) for it, count in client.hash(keys.strikes).items())
    return {(path, int(step)): count for (step, slash, path), count in fields if slash}


def clear_file_strikes(writer: Writer, path: bytes, step: int) -> None:
    writer.add("HDEL", writer.keys.strikes, _file_field(path, step))


def _file_field(path: bytes, step: int) -> bytes:
    return b"%d/%b" % (step, path)


def open_requests(client: RedisClient, keys: Keys) -> dict[str, Request]:
    found = pairs(client.execute("HGETALL", keys.requests))
    return {id.decode(): msgspec.json.decode(data, type=Request) for id, data in found}


def answer_request(writer: Writer, request: str, answer: Answer) -> None:
    keys = writer.keys
    writer.add("SET", keys.answer(request), msgspec.json.encode(answer), "EX", _ANSWER_SECONDS)
    writer.add("HDEL", keys.requests, request)


def report_problem(client: RedisClient, keys: Keys, message: str) -> None:
    client.execute("SET", keys.problem, message, "EX", _PROBLEM_SECONDS)


class PostedRequest:
    """A request to the spout, which is posted again should Redis lose it."""

    def __init__(self, client: RedisClient, keys: Keys, request: Request) -> None:
        self._client, self._keys = client, keys
        self._id, self._request = secrets.token_hex(8), msgspec.json.encode(request)

    def poll(self) -> Answer | None:
        keys = self._keys
        reads = [
            ("GET", keys.answer(self._id)),
            ("HEXISTS", keys.requests, self._id),
            ("EXISTS", keys.meta),
        ]
        answers = []

        def writes(found: list[Any]) -> Batch | None:
            answer, posted, exists = found
            answers.append(answer)
            post = "HSET", keys.requests, self._id, self._request
            return Batch([post]) if exists and not answer and not posted else None

        self._client.transact([keys.answer(self._id), keys.meta], reads, writes)
        return msgspec.json.decode(answers[-1], type=Answer) if answers[-1] else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        keys = self._keys
        with contextlib.suppress(StoreError):
            self._client.execute_all(
                [("HDEL", keys.requests, self._id), ("DEL", keys.answer(self._id))]
            )
