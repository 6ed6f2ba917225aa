"""Step three, the count bolts': give one shard of the public keys what an update owes it."""

from functools import lru_cache

from wordstorm.model.errors import SegmentError
from wordstorm.model.ids import TaskId
from wordstorm.pipeline.changes import Changes
from wordstorm.pipeline.tasks import ShardTuple
from wordstorm.store import projections, updates
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import NAMES_SHARD, Keys
from wordstorm.store.projections import Ticket
from wordstorm.store.segments import SegmentSource

_REMEMBERED_UPDATES = 3  # one bolt has several shards of each


class ShardCounter:
    def __init__(self, client: RedisClient, keys: Keys) -> None:
        self._client, self._keys = client, keys
        self._changes = lru_cache(_REMEMBERED_UPDATES)(self._read)

    def handle(self, task: ShardTuple) -> None:
        """Safe to call any number of times, from any number of processes, in any order."""
        client, keys, shard = self._client, self._keys, task.shard
        try:
            changes = self._changes(task.update)
            ticket = Ticket(task.update, shard, changes.update.after)
            if shard == NAMES_SHARD:
                projections.apply_names(client, keys, ticket, changes.names())
            else:
                totals, postings = changes.totals(shard), changes.postings(shard)
                projections.apply_words(client, keys, ticket, totals, postings)
        except _ClosedError:
            pass
        except SegmentError as error:
            updates.note_damage(client, keys, task.update, error.segment)

    def _read(self, id: TaskId) -> Changes:
        if update := updates.read(self._client, self._keys, id):
            return Changes(update, SegmentSource(self._client, self._keys))
        raise _ClosedError  # not None, which would be remembered: Redis may go back in time


class _ClosedError(Exception):
    """The update has been applied to every shard, or cancelled."""
