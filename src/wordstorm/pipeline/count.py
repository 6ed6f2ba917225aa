"""Step three, the count bolts': give some shards of the public keys what an update owes them."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache

from wordstorm.model.errors import SegmentError
from wordstorm.model.ids import TaskId
from wordstorm.pipeline.changes import Changes
from wordstorm.pipeline.tasks import ShardTuple
from wordstorm.store import projections, updates
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import NAMES_SHARD, Keys
from wordstorm.store.projections import Tickets
from wordstorm.store.segments import SegmentSource

_REMEMBERED_UPDATES = 3  # one bolt has several shards of each


class ShardCounter:
    def __init__(self, partition: Callable[[str], tuple[RedisClient, Keys]]) -> None:
        """`partition` gives the one that has a tag."""
        self._partition = cache(partition)
        self._changes = lru_cache(_REMEMBERED_UPDATES)(self._read)

    def handle(self, shares: Sequence[ShardTuple]) -> None:
        """Apply some shards of one update. It is safe any number of times, and in any order."""
        (_, update, _, tag), shards = shares[0], {it.own_shard for it in shares}
        client, keys = self._partition(tag)
        try:
            changes = self._changes(tag, update)
            if NAMES_SHARD in shards:
                tickets = Tickets(update, [NAMES_SHARD], changes.update.after)
                projections.apply_names(client, keys, tickets, changes.names())
            if of_words := sorted(shards - {NAMES_SHARD}):
                tickets = Tickets(update, of_words, changes.update.after)
                projections.apply_words(client, keys, tickets, *changes.words(of_words))
        except _ClosedError:
            pass
        except SegmentError as error:
            updates.note_damage(client, keys, update, error.segment)

    def _read(self, tag: str, id: TaskId) -> Changes:
        if update := updates.read(*self._partition(tag), id):
            return Changes(update, SegmentSource(*self._partition(tag)))
        raise _ClosedError  # not None, which would be remembered: Redis may go back in time


class _ClosedError(Exception):
    """The update has been applied to every shard, or cancelled."""
