"""How do bolts and commands get word to the spout, and to each other?"""

import contextlib
import secrets
from typing import Self

import msgspec

from wordstorm.errors import StoreError
from wordstorm.store.keys import Keys
from wordstorm.store.model import Answer, Request
from wordstorm.store.server import Batch, Server

_TROUBLE_SECONDS = 15


def unspent_tickets(server: Server, keys: Keys, block: str) -> list[bool]:
    """Say, for each shard, whether it still needs this block."""
    return [ticket is not None for ticket in server.ask("MGET", *keys.tickets(block))]


def add_strike(server: Server, keys: Keys, piece: str) -> int:
    return int(server.ask("HINCRBY", keys.strikes, piece, 1))


def clear_strikes(server: Server, keys: Keys, piece: str) -> None:
    server.ask("HDEL", keys.strikes, piece)


def report_trouble(server: Server, keys: Keys, message: str) -> None:
    server.ask("SET", keys.trouble, message, "EX", _TROUBLE_SECONDS)


class Question:
    """A request to the spout, which is posted again should Redis lose it."""

    def __init__(self, server: Server, keys: Keys, request: Request) -> None:
        self._server, self._keys = server, keys
        self._id, self._request = secrets.token_hex(8), msgspec.json.encode(request)

    def poll(self) -> Answer | None:
        keys = self._keys
        reads = [
            ("GET", keys.answer(self._id)),
            ("HEXISTS", keys.requests, self._id),
            ("EXISTS", keys.meta),
        ]
        with self._server.link() as link:
            answer, posted, exists = link.watch([keys.answer(self._id), keys.meta], reads)
            if exists and not answer and not posted:
                link.commit(Batch([("HSET", keys.requests, self._id, self._request)]))
        return msgspec.json.decode(answer, type=Answer) if answer else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        keys = self._keys
        with contextlib.suppress(StoreError):
            self._server.ask_all(
                [("HDEL", keys.requests, self._id), ("DEL", keys.answer(self._id))]
            )
