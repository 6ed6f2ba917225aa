"""When and where are questions worked out, so that they slow neither counting nor each other?

Look-ups run in threads. Anything that computes runs in other processes at the lowest priority, and
the slowest kinds take turns among themselves. Equal questions share one answer for as long as the
index stays as it is. Work that nobody waits for any more is stopped.
"""

import asyncio
import dataclasses
import os
import tempfile
import time
from collections import OrderedDict
from dataclasses import dataclass
from typing import BinaryIO, Literal

from anyio import BrokenWorkerProcess, CapacityLimiter, to_process

from wordstorm.model.errors import WordstormError
from wordstorm.store import indexes
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys
from wordstorm.store.partitions import IndexReader
from wordstorm.web.pulse import Pulse
from wordstorm.web.question import Question, Reply, in_worker

Lane = Literal["thread", "quick", "slow"]

_REMEMBERED = 200
_GRACE_SECONDS = 0.5  # to let a short question end is cheaper than to replace its process
# The share of one core that keeping an answer up to date may take.
_SHARE, _SHARE_IN_BACKLOG = 0.2, 0.01
_LONGEST_REST_SECONDS = 60


@dataclass
class Answered:
    reply: Reply
    file: BinaryIO  # has no name, and so goes when the last reader lets go of it
    at: float

    def text(self) -> bytes:
        if self.reply.body is not None:
            return self.reply.body
        return os.pread(self.file.fileno(), os.fstat(self.file.fileno()).st_size, 0)

    def rest_seconds(self, *, in_backlog: bool) -> float:
        """Return how long it is until a page may have it worked out again."""
        rest = self.reply.cpu_seconds / (_SHARE_IN_BACKLOG if in_backlog else _SHARE)
        return max(self.at + min(rest, _LONGEST_REST_SECONDS) - time.monotonic(), 0)


@dataclass
class _Work:
    task: asyncio.Task[Answered]
    stamp: str | None
    waiting: int = 0

    def stop_if_abandoned(self) -> None:
        if not self.waiting:
            self.task.cancel()

    @property
    def goes_on(self) -> bool:
        return not (self.task.done() or self.task.cancelling())


class Answerer:
    def __init__(self, client: RedisClient) -> None:
        self._client = client
        self._turns = {"quick": CapacityLimiter(2), "slow": CapacityLimiter(2)}
        self._known: OrderedDict[Question, Answered] = OrderedDict()
        self._open: dict[Question, _Work] = {}
        # Or a worker would import from the current directory, where others may drop files.
        os.environ["PYTHONSAFEPATH"] = "1"

    async def pinned(self, question: Question) -> Question:
        """Name its index, so that it stays with that when another is started."""
        name = question.index or await asyncio.to_thread(indexes.latest, self._client)
        return dataclasses.replace(question, index=name)

    async def ask(self, question: Question, lane: Lane) -> Answered:
        """Give an answer that is of the index as it is now."""
        name, stamp = await asyncio.to_thread(self._stamp, question.index)
        question = dataclasses.replace(question, index=name)
        # A status has more in it than the counter covers, and a file may change under its name.
        if question.is_volatile or question.method in {"status", "overlap"}:
            return await self._wait_for(self._start(question, lane, None))
        known, work = self._known.get(question), self._open.get(question)
        if known and known.reply.stamp == stamp:
            return known
        if not (work and work.goes_on and work.stamp == stamp):
            work = self._start(question, lane, stamp)
        return await self._wait_for(work)

    async def refresh(self, question: Question, lane: Lane, pulse: Pulse | None) -> Answered:
        """Give a page an earlier answer while that rests. Its stamp shows that it is behind."""
        known, work = self._known.get(question), self._open.get(question)
        if known and known.rest_seconds(
            in_backlog=bool(pulse and pulse.status and pulse.status.backlog)
        ):
            return known
        return await (self._wait_for(work) if work and work.goes_on else self.ask(question, lane))

    def _stamp(self, name: str | None) -> tuple[str, str]:
        keys = Keys(name or indexes.latest(self._client))
        return keys.index, IndexReader(
            self._client, keys, indexes.partitions(self._client, keys)
        ).stamp()

    def _start(self, question: Question, lane: Lane, stamp: str | None) -> _Work:
        def forget(task: asyncio.Task[Answered]) -> None:
            if not task.cancelled():
                task.exception()  # so that one which nobody waits for is not logged
            if self._open.get(question) is work:
                del self._open[question]

        work = self._open[question] = _Work(asyncio.create_task(self._work(question, lane)), stamp)
        work.task.add_done_callback(forget)
        return work

    async def _wait_for(self, work: _Work) -> Answered:
        work.waiting += 1
        try:
            return await asyncio.shield(work.task)
        finally:
            work.waiting -= 1
            if work.goes_on:
                asyncio.get_running_loop().call_later(_GRACE_SECONDS, work.stop_if_abandoned)

    async def _work(self, question: Question, lane: Lane) -> Answered:
        descriptor, path = tempfile.mkstemp(prefix="wordstorm-answer-")
        file, client = os.fdopen(descriptor, "rb"), self._client
        try:
            if lane == "thread":
                reply = await asyncio.to_thread(question.answer, client, path)
            else:
                call = client.url_without_password, client.password, question, path
                turns = self._turns[lane]
                reply = await to_process.run_sync(in_worker, *call, cancellable=True, limiter=turns)
        except BrokenWorkerProcess:
            raise WordstormError("the process that had this question died; ask again") from None
        finally:
            os.unlink(path)
        found = Answered(reply, file, time.monotonic())
        self._known.pop(question, None)
        if reply.body is not None:
            file.close()
            self._known[question] = found
            if len(self._known) > _REMEMBERED:
                self._known.popitem(last=False)
        return found
