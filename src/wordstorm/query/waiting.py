"""How does a command wait for the spouts to catch up with the folder?"""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Self

from wordstorm.model.errors import WordstormError
from wordstorm.query.room import RoomCheck
from wordstorm.store import indexes, lease
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys
from wordstorm.store.partitions import IndexReader
from wordstorm.store.signals import Answer, PostedRequest, Request

_UNATTENDED_SECONDS = 60
_POLL_SECONDS = 0.02
# In the first, every partition reads its files. In the next they are judged together, and in any
# further ones the verdicts take effect.
_LEAST_ROUNDS, _MOST_ROUNDS = 2, 4


class CatchingUp:
    """A request to each partition's spout, made again while files are moving between them."""

    def __init__(self, reader: IndexReader, forget: Sequence[list[str]] = ()) -> None:
        """`forget` has the paths for each partition."""
        self._parts, self._forget, self._stack = reader.parts, forget, ExitStack()
        self._rounds, self._forgotten = 0, list[str]()
        self._posted: list[PostedRequest] = []
        self._answers: list[Answer | None] = []
        self._rooms = [RoomCheck(it) for it in self._parts]

    def __enter__(self) -> Self:
        self._ask()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def poll(self) -> Answer | None:
        self._answers = [
            known or it.poll() for known, it in zip(self._answers, self._posted, strict=True)
        ]
        if len(answers := [it for it in self._answers if it]) < len(self._parts):
            return None
        self._forgotten += (name for it in answers for name in it.forgotten)
        rounds = _MOST_ROUNDS if any(it.has_moves for it in answers) else _LEAST_ROUNDS
        if answers[1:] and self._rounds < rounds:
            self._ask()
            return None
        problems = dict.fromkeys(problem for it in answers for problem in it.blocking_problems)
        error = next(filter(None, (it.error for it in answers)), None)
        return Answer(
            error, sorted(self._forgotten), [*problems], sum(it.ignored for it in answers)
        )

    def require_room(self) -> None:
        """Raise if a partition cannot answer, as its Redis stays full. `forget` works even then."""
        for at, room in enumerate(self._rooms):
            if not self._answers[at] and not (self._forget and self._forget[at]):
                room.require_room()

    def _ask(self) -> None:
        self._stack.close()
        paths, self._rounds = self._forget or [[]] * len(self._parts), self._rounds + 1
        self._answers = [None] * len(self._parts)
        self._posted = [
            self._stack.enter_context(
                PostedRequest(it.client, it.keys, Request(own, it.keys.is_one_of_several))
            )
            for it, own in zip(self._parts, paths, strict=True)
        ]


def is_attended(client: RedisClient, keys: Keys) -> bool:
    """Say whether a run or a topology has the index. This can take as long as a lease lasts."""
    return any(lease.is_attended(client.at(it), it) for it in indexes.partitions(client, keys))


def wait(reader: IndexReader, timeout: float | None, forget: Sequence[list[str]] = ()) -> Answer:
    """Wait for the spouts' answers, through restarts of Storm and of Redis."""
    attended_at = began = time.monotonic()
    with CatchingUp(reader, forget) as catching_up:
        while True:
            try:
                if answer := catching_up.poll():
                    return answer
                leases = list(filter(None, (lease.read(it.client, it.keys) for it in reader.parts)))
                why = f"nothing is counting index '{reader.keys.index}'; start `wordstorm run`"
                if len(leases) == len(reader.parts):
                    attended_at, problems = (
                        time.monotonic(),
                        [it for held in leases for it in held.problems],
                    )
                    why = "; ".join(["files are still being counted", *problems[:1]])
            except WordstormError as error:
                why = str(error)
            catching_up.require_room()
            now = time.monotonic()
            if (
                now - attended_at > _UNATTENDED_SECONDS
                if timeout is None
                else now - began > timeout
            ):
                raise WordstormError(f"gave up after {now - began:.0f} s: {why}")
            time.sleep(_POLL_SECONDS)
