"""Step three, the count bolts': give some shards of the public keys what an update owes them."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, lru_cache, partial

from wordstorm.model.errors import SegmentError
from wordstorm.model.ids import TaskId
from wordstorm.pipeline.changes import Changes
from wordstorm.pipeline.tasks import ShardTuple
from wordstorm.store import projections, updates
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import NAMES_SHARD, Keys
from wordstorm.store.projections import Tickets
from wordstorm.store.segments import SegmentSource

_REMEMBERED_TASKS = 2  # one bolt has several shards of each
_AT_ONCE = 2  # transactions on their way to Redis. A small file has to wait for them all


class ShardCounter:
    def __init__(
        self,
        partition: Callable[[str], tuple[RedisClient, Keys]],
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        """`partition` gives the one that has a tag. Long work calls `pause` now and then."""
        self._partition, self._pause = cache(partition), pause
        self._changes = lru_cache(_REMEMBERED_TASKS)(self._read)
        self._threads, self._running = ThreadPoolExecutor(_AT_ONCE), deque[Future[None]]()

    def read_ahead(self, share: ShardTuple) -> None:
        with suppress(_ClosedError, SegmentError):  # which `handle` deals with
            self._changes(share.tag, share.update)

    def handle(self, shares: Sequence[ShardTuple]) -> None:
        """Apply some shards of one task. It is safe any number of times, and in any order."""
        (_, task, express, tag), shards = shares[0], {it.own_shard for it in shares}
        (client, keys), ids = self._partition(tag), updates.ids_in(task)
        try:
            changes, after = self._changes(tag, task)

            def prepare(some: list[int]) -> Callable[[], None]:
                transaction = projections.NOTHING
                if of_words := [it for it in some if it != NAMES_SHARD]:
                    transaction = projections.words_transaction(keys, *changes.words(of_words))
                if NAMES_SHARD in some:
                    transaction = projections.with_names(keys, transaction, changes.names())
                tickets = Tickets(ids, some, after)
                return partial(projections.apply, client, keys, tickets, transaction)

            if express:
                transaction = prepare(sorted(shards))
                wait(self._running)  # a write to their shards would make them start again
                transaction()
                return
            if NAMES_SHARD in shards:  # first, so that a posting's document has a name
                prepare([NAMES_SHARD])()
            self._apply_in_turn(prepare([it]) for it in sorted(shards - {NAMES_SHARD}))
        except _ClosedError:
            pass
        except SegmentError as error:
            if len(ids) == 1:  # or else the spout sends each again by itself
                updates.note_damage(client, keys, task, error.segment)

    def _apply_in_turn(self, transactions: Iterator[Callable[[], None]]) -> None:
        """Run them in other threads, so that Redis has one while the next is worked out."""
        running = self._running
        try:
            for transaction in transactions:
                if len(running) == _AT_ONCE:
                    running.popleft().result()
                self._pause()
                running.append(self._threads.submit(transaction))
            while running:
                running.popleft().result()
        finally:
            wait(running)
            running.clear()

    def _read(self, tag: str, task: TaskId) -> tuple[Changes, list[TaskId]]:
        """Return the task's changes, and the updates that must be applied before them."""
        client, keys = self._partition(tag)
        if not (found := updates.read(client, keys, updates.ids_in(task))):
            raise _ClosedError  # not None, which would be remembered: Redis may go back in time
        changes = Changes(updates.joined(found), SegmentSource(client, keys), self._pause)
        return changes, [it.after for it in found if it.after]


class _ClosedError(Exception):
    """The update has been applied to every shard, or cancelled."""
