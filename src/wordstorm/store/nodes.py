"""Which server holds a key? The only one, a cluster's primary, or the one that Sentinels name.

redis-py finds a cluster's nodes. What was found holds until `doubt` is called, after an error.
"""

import threading
from collections import defaultdict
from typing import Any

import redis
from redis.cluster import ClusterNode, NodesManager
from redis.crc import key_slot
from redis.exceptions import RedisClusterException
from redis.sentinel import (
    SentinelConnectionPool,
    SentinelManagedConnection,
    SentinelManagedSSLConnection,
)

from wordstorm.model.errors import StoreError, UsageError
from wordstorm.store.address import Address, Node
from wordstorm.store.sentinels import Sentinels

# Well inside the 30 s of silence after which Storm kills a component.
_TIMEOUTS = {"socket_timeout": 10, "socket_connect_timeout": 5}
_SEARCHING_TIMEOUTS: dict[str, Any] = {"socket_timeout": 1.5, "socket_connect_timeout": 1.5}
_READ_BYTES = 1 << 18


class Nodes:
    """It is safe to share between threads. Methods raise redis-py's errors."""

    def __init__(self, address: Address) -> None:
        self._address, self._lock = address, threading.RLock()
        self._options: dict[str, Any] = {"max_connections": 1000} | _TIMEOUTS | address.options
        self._options |= {"protocol": 2, "socket_read_size": _READ_BYTES}
        self._pools: dict[Node | None, redis.ConnectionPool] = {}
        self._cluster: NodesManager | None = None
        self._is_known = self._is_doubted = False
        self.sentinels: Sentinels | None = None
        if address.service:
            searching = self._options | _SEARCHING_TIMEOUTS | {"db": 0}
            self.sentinels = Sentinels(address.service, address.nodes, searching)

    def node_of(self, key: str) -> Node | None:
        """Return None where there is one server."""
        with self._lock:
            if not (cluster := self._current()):
                return None
            if not (owners := cluster.slots_cache.get(slot := key_slot(key.encode()))):
                self._is_doubted = True
                raise StoreError(f"no node of the Redis Cluster at {self._address} has slot {slot}")
            return owners[0].host, owners[0].port

    def slots_by_primary(self) -> list[list[int]] | None:
        """Return None unless it is a cluster."""
        with self._lock:
            if not (cluster := self._current()):
                return None
            found = defaultdict[str, list[int]](list)
            for slot, owners in sorted(cluster.slots_cache.items()):
                found[owners[0].name].append(slot)
            return list(found.values())

    def pool(self, node: Node | None) -> redis.ConnectionPool:
        with self._lock:
            if node not in self._pools:
                is_watched = node is None and self._address.service
                self._pools[node] = self._through_sentinels() if is_watched else self._direct(node)
            return self._pools[node]

    def doubt(self) -> None:
        self._is_doubted = True

    def close(self) -> None:
        for pool in list(self._pools.values()):
            pool.disconnect()

    def _direct(self, node: Node | None, **more: Any) -> redis.ConnectionPool:
        node = node or next(iter(self._address.nodes), None)
        where: dict[str, Any] = {"host": node[0], "port": node[1]} if node else {}
        return redis.ConnectionPool(**self._options | where | more)

    def _through_sentinels(self) -> redis.ConnectionPool:
        has_tls = "connection_class" in self._options
        kind = SentinelManagedSSLConnection if has_tls else SentinelManagedConnection
        options = self._options | {"connection_class": kind}
        return SentinelConnectionPool(self._address.service, self.sentinels, **options)  # type: ignore[no-untyped-call]

    def _current(self) -> NodesManager | None:
        try:
            if not self._is_known and not self._address.service and self._is_a_cluster():
                seeds = [ClusterNode(*it) for it in self._address.nodes]  # type: ignore[no-untyped-call]
                options = self._options | _SEARCHING_TIMEOUTS
                # The URL's names are kept, since they may be all that outlasts a restart.
                self._cluster = NodesManager(seeds, True, dynamic_startup_nodes=False, **options)
            elif self._cluster and self._is_doubted:
                self._cluster.initialize()
        except RedisClusterException as error:
            # redis-py takes any refusal of CLUSTER SLOTS for a server that is no cluster.
            if error.__cause__ and isinstance(error.__cause__.__context__, redis.ResponseError):
                raise error.__cause__.__context__ from None
            raise redis.ConnectionError(
                f"no node lists the slots: {error.__cause__ or error}"
            ) from None
        self._is_known, self._is_doubted = True, False
        return self._cluster

    def _is_a_cluster(self) -> bool:
        """Go by the reply of the first node that answers."""
        address, *others = self._address, *self._address.nodes[1:]
        for number, node in enumerate(address.nodes or [None]):
            pool = self._direct(node, **_SEARCHING_TIMEOUTS) if others else self.pool(None)
            try:
                info: Any = redis.Redis(connection_pool=pool).info()
                break
            except (redis.ConnectionError, redis.TimeoutError):
                if number == len(others):
                    raise
        if "sentinel_masters" in info:
            raise UsageError(f"{address} is a Sentinel; write redis+sentinel://HOST:PORT/NAME")
        if not info.get("cluster_enabled") and others:
            raise UsageError(f"{address} names several servers, which are no Redis Cluster")
        if info.get("cluster_enabled") and not address.nodes:
            raise UsageError(f"{address} is of a Redis Cluster; name it by its host and port")
        return bool(info.get("cluster_enabled"))
