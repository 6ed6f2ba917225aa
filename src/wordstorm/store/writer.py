"""How does the holder of the lease write? In batches, each of which is one guarded transaction."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping

from wordstorm.model.errors import LeaseError
from wordstorm.store import lease as leases
from wordstorm.store import torn
from wordstorm.store.client import Argument, Batch, RedisClient, flat
from wordstorm.store.keys import Keys
from wordstorm.store.lease import Lease

# Redis syncs its append-only file each second, and can fall a second behind.
SYNC_SECONDS = 2.0


class Writer:
    """Valid until a method raises. After that, all that was built on it must be loaded again."""

    def __init__(
        self,
        client: RedisClient,
        keys: Keys,
        lease: Lease,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.client, self.keys, self.lease, self.clock = client, keys, lease, clock
        self.before_commit: list[Callable[[], None]] = []  # each adds what it has held back
        # What was read since the last commit proves nothing if Redis has lost its last second
        # since then. So the next commit depends on these keys still being there, and not there.
        self.must_exist: list[str] = []
        self.must_not_exist: list[str] = []
        self._batch = Batch()
        self._lock = threading.Lock()
        self._commits: deque[tuple[float, int]] = deque()
        self._committed_at = clock()
        self.synced_number = 0  # writes up to this number have had time to reach the disk

    def add(self, *command: Argument) -> None:
        self._batch.add(*command)

    def set_fields(self, key: str, values: Mapping[str, Argument | None]) -> None:
        """Set fields of a hash, and delete those whose value is None."""
        kept = ((field, value) for field, value in values.items() if value is not None)
        self._batch.add_each(("HSET", key), flat(kept))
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
        keys, mine, began = self.keys, self.lease, self.clock()
        present, absent = [keys.meta, *self.must_exist], self.must_not_exist
        reads = [("GET", keys.lease), ("EXISTS", *present), ("EXISTS", keys.meta, *absent)]
        with self._lock, self.client.connection() as connection:
            data, *existing = connection.watch([keys.lease, keys.meta], reads)
            held = leases.decode(data)
            is_mine = held and (held.token, held.number) == (mine.token, mine.number)
            if not is_mine or existing != [len(present), 1]:
                raise LeaseError("the lease was lost, or Redis went back in time")
            mine.number += 1
            self.add(*leases.write(keys, mine))
            if connection.commit(torn.with_torn_marker(keys, self._batch)) is None:
                raise LeaseError("the lease was taken over")
        self._batch, self.must_exist, self.must_not_exist = Batch(), [], []
        self._committed_at = self.clock()
        self._commits.append((self._committed_at, mine.number))
        while self._commits[0][0] <= began - SYNC_SECONDS:
            self.synced_number = self._commits.popleft()[1]

    def prolong(self) -> None:
        """Keep the lease without writing. Unlike the rest, any thread may call this."""
        with self._lock:
            leases.prolong(self.client, self.keys, self.lease.process)
