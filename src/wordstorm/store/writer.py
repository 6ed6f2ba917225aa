"""How does the holder of the lease write? In batches, each of which is one guarded transaction."""

import threading
from collections.abc import Callable, Mapping
from itertools import chain
from typing import Any

from msgspec.structs import replace

from wordstorm.model.clock import steady_time
from wordstorm.model.errors import LeaseError
from wordstorm.store import lease as leases
from wordstorm.store import server, torn
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Argument, Batch
from wordstorm.store.keys import Keys
from wordstorm.store.lease import Lease


class Writer:
    """Valid until a method raises. After that, all that was built on it must be loaded again."""

    def __init__(
        self,
        client: RedisClient,
        keys: Keys,
        lease: Lease,
        clock: Callable[[], float] = steady_time,
    ) -> None:
        self.client, self.keys, self.lease, self.clock = client, keys, lease, clock
        self.before_commit: list[Callable[[], None]] = []  # each adds what it has held back
        # What was read since the last commit proves nothing if Redis has lost its last second
        # since then. So the next commit depends on these keys still being there, and not there.
        self.must_exist: list[str] = []
        self.must_not_exist: list[str] = []
        self._batch = Batch()
        self._lock = threading.Lock()
        self._committed_at = clock()
        self.is_full = server.is_full(client.info())  # and then, as each commit finds it

    def add(self, *command: Argument) -> None:
        self._batch.add(*command)

    def set_fields(self, key: str, values: Mapping[Any, Argument | None]) -> None:
        """Set fields of a hash, and delete those whose value is None."""
        kept = {field: value for field, value in values.items() if value is not None}
        self._batch.add_each(("HSET", key), list(chain.from_iterable(kept.items())))
        self._batch.add_each(("HDEL", key), [it for it, value in values.items() if value is None])

    def gather(self) -> None:
        for add_changes in self.before_commit:
            add_changes()

    def is_due(self) -> bool:
        self.gather()
        return bool(self._batch.size) or self.clock() - self._committed_at >= leases.RENEW_SECONDS

    def commit(self) -> None:
        """Write all changes in one step, if the lease is as this left it. Also renews it."""
        if not self.is_due():
            return
        keys, mine = self.keys, self.lease
        present, absent = [keys.meta, *self.must_exist], self.must_not_exist
        reads = [("GET", keys.lease), ("EXISTS", *present), ("EXISTS", keys.meta, *absent)]
        self.add(*leases.write(keys, replace(mine, number=mine.number + 1)))

        def writes(found: list[Any]) -> Batch:
            held = leases.decode(found[0])
            is_mine = held and (held.token, held.number) == (mine.token, mine.number)
            if not is_mine or found[1:] != [len(present), 1]:
                raise LeaseError("the lease was lost, or Redis went back in time")
            return torn.with_torn_marker(keys, self._batch)

        with self._lock, self.client.connection() as connection:
            connection.transact([keys.lease, keys.meta], reads, writes)
        mine.number += 1
        self._batch, self.must_exist, self.must_not_exist = Batch(), [], []
        self._committed_at, self.is_full = self.clock(), connection.is_full

    def next_commit(self) -> int:
        """Return the number of a commit that is due now, and will hold all changes so far."""
        self.add("PING")
        return self.lease.number + 1

    def prolong(self) -> None:
        """Keep the lease without writing. Unlike the rest, any thread may call this."""
        with self._lock:
            leases.prolong(self.client, self.keys, self.lease.process)
