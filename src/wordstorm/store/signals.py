"""How do bolts and commands get word to the spout, and to each other?"""

import contextlib
import secrets
from typing import Self

import msgspec

from wordstorm.model.errors import StoreError
from wordstorm.model.files import Answer, Request
from wordstorm.store.client import Batch, RedisClient
from wordstorm.store.keys import Keys

_PROBLEM_SECONDS = 15


def unspent_tickets(client: RedisClient, keys: Keys, block: str) -> list[bool]:
    """Say, for each shard, whether it still needs this block."""
    return [ticket is not None for ticket in client.execute("MGET", *keys.tickets(block))]


def add_strike(client: RedisClient, keys: Keys, piece: str) -> int:
    return int(client.execute("HINCRBY", keys.strikes, piece, 1))


def clear_strikes(client: RedisClient, keys: Keys, piece: str) -> None:
    client.execute("HDEL", keys.strikes, piece)


def report_problem(client: RedisClient, keys: Keys, message: str) -> None:
    client.execute("SET", keys.problem, message, "EX", _PROBLEM_SECONDS)


class Question:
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
        with self._client.connection() as connection:
            answer, posted, exists = connection.watch([keys.answer(self._id), keys.meta], reads)
            if exists and not answer and not posted:
                connection.commit(Batch([("HSET", keys.requests, self._id, self._request)]))
        return msgspec.json.decode(answer, type=Answer) if answer else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        keys = self._keys
        with contextlib.suppress(StoreError):
            self._client.execute_all(
                [("HDEL", keys.requests, self._id), ("DEL", keys.answer(self._id))]
            )
