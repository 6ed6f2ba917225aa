"""How is an index changed with no topology? Its steps are run in this process."""

import contextlib
import secrets
import time
from collections.abc import Iterable, Iterator
from typing import Self

from wordstorm.model.errors import StoreError
from wordstorm.model.files import PieceRecord
from wordstorm.model.ids import new_task_id
from wordstorm.model.progress import Progress, quietly
from wordstorm.pipeline.commit.keeper import LeaseKeeper
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.commit.stage import StagedPiece
from wordstorm.pipeline.count import ShardCounter
from wordstorm.pipeline.split import Splitter, tokenizer_for
from wordstorm.pipeline.tuning import Tuning
from wordstorm.segment.builder import ParsedPiece, SegmentBuilder
from wordstorm.store import erasure, indexes, lease, segments
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys
from wordstorm.store.writer import Writer

_MOST_PIECES = 20_000


class InlineRun:
    """Holds the lease while entered. If it `takes_over`, a running spout waits until it is done."""

    def __init__(self, client: RedisClient, keys: Keys, purpose: str, *, takes_over: bool = False):
        client = client.at(keys)
        self._client, self._keys = client, keys
        self._purpose, self._takes_over = purpose, takes_over
        self._splitter, self._counter = (
            Splitter(client, keys),
            ShardCounter(lambda _: (client, keys)),
        )

    def __enter__(self) -> Self:
        client, keys, process = self._client, self._keys, f"{self._purpose}-{secrets.token_hex(8)}"
        self.meta = indexes.require(client, keys)
        held = lease.read(client, keys) if self._takes_over else None
        taken = lease.acquire(client, keys, held.owner if held else process, process, succeed=True)
        taken.problems = [f"counting is paused while `{self._purpose}` runs"]
        writer = Writer(client, keys, taken)
        with contextlib.ExitStack() as stack:
            stack.callback(self._release, taken.owner)
            keeper = LeaseKeeper()
            keeper.keep(writer)
            stack.enter_context(keeper.working())
            self.owner = Owner(writer, self.meta.settings, self.meta.icu, Tuning(), holds_all=True)
            self.confirm()
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def confirm(self) -> None:
        """Commit, and so raise if the lease has been lost since the last commit."""
        self.owner.writer.next_commit()
        self.owner.writer.commit()

    def drain(self, progress: Progress = quietly, *, may_leave_additions: bool = False) -> None:
        """Carry out every merge and update, and any rebuilding of the public keys.

        On a full Redis, the updates that add counts cannot be.
        """
        owner, done = self.owner, 0
        while True:
            tasks = owner.commit()
            if owner.is_idle():
                if len(owner.projector) and not may_leave_additions:
                    raise self._client.full_error()
                return
            for task in tasks:
                if shares := self._splitter.handle(task):
                    self._counter.handle(shares)
                owner.dispatcher.on_ack_or_fail(task.task)
                done += task.kind == "update"
                progress(done, done + len(owner.projector))

    def finish_erasing(self) -> None:
        """Drain, and see any erasure that is due to its end."""
        self.drain(may_leave_additions=True)
        while self.owner.eraser.is_busy():
            time.sleep(erasure.POLL_SECONDS)
            self.drain(may_leave_additions=True)

    def stage(self, pieces: Iterable[tuple[PieceRecord, ParsedPiece]]) -> Iterator[StagedPiece]:
        """Store text that is parsed already. Yield each piece once its segment is in Redis."""
        owner, remaining = self.owner, iter(pieces)
        while True:
            builder, staged, reports = SegmentBuilder(tokenizer_for(owner.settings)), [], []
            for record, piece in remaining:
                staged.append(StagedPiece(piece.file, record))
                reports += builder.add([piece])
                if builder.text_bytes >= owner.tuning.block_bytes or len(staged) >= _MOST_PIECES:
                    break
            if not staged:
                return
            task = new_task_id()
            segments.open_task(owner.writer, task, b"")
            owner.writer.commit()
            if owner.writer.is_full:
                raise self._client.full_error()
            self._splitter.store(task, builder.contents(), segments.Report(reports=reports))
            owner.stager.finish(task, staged)
            yield from staged

    def _release(self, owner: str) -> None:
        with contextlib.suppress(StoreError):
            lease.release(self._client, self._keys, owner)
