"""Is this Redis fit to hold counts, and if it is in trouble, what is the cause?"""

from typing import NamedTuple

from wordstorm.model.errors import FullError, StoreError
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys

MAKE_ROOM = (
    "raise its maxmemory, make room with `forget` or `drop`, or add --compact if it is not on"
)
FULL = f"Redis is full or nearly so, and counting pauses at its limit; {MAKE_ROOM}"
NOT_SAVING = (
    "Redis does not save its writes (appendonly is off), so a crash of it loses the counts of "
    "files that have left the folder; set appendonly yes"
)


class Memory(NamedTuple):
    used: int
    limit: int  # 0 for none


def require_suitable(client: RedisClient) -> None:
    """Refuse a server on which counts would not be safe."""
    info = client.info()
    if version(info) < (7,):
        raise StoreError(f"{client} is version {info['redis_version']}; use 7 or later, or Valkey")
    if eviction := _eviction(info):
        raise StoreError(f"{client} {eviction}")
    if info.get("cluster_enabled") == "1":
        client.execute("CLUSTER", "NODES")  # counting replicas needs the right to this


def _eviction(info: dict[str, str]) -> str | None:
    """With no limit, nothing is evicted, but Redis may be given one later.

    Then `allkeys` loses counts unseen. `volatile` takes only keys that expire, such as the lease,
    and the spout comes here before it takes that again.
    """
    policy = info.get("maxmemory_policy", "")
    if policy.startswith("allkeys"):
        return f"may evict counts ({policy}); set maxmemory-policy noeviction"
    if policy.startswith("volatile") and info.get("maxmemory") != "0":
        return f"may evict an index's lease ({policy}); set maxmemory-policy noeviction"
    return None


def version(info: dict[str, str]) -> tuple[int, ...]:
    return tuple(map(int, info["redis_version"].split(".")[:2]))


def memory(info: dict[str, str]) -> Memory:
    return Memory(int(info["used_memory"]), int(info.get("maxmemory", 0)))


def is_full(info: dict[str, str]) -> bool:
    """A transaction is held in memory before it runs, so writes fail just short of the limit."""
    used, limit = memory(info)
    return 0 < limit < used * 1.05


def refuses_writes(client: RedisClient, keys: Keys) -> bool:
    """Say whether Redis is past its memory limit, by a write that changes nothing."""
    try:
        client.execute("SET", keys.absent, "", "XX")
    except FullError:
        return True
    return False


def saves(info: dict[str, str]) -> bool:
    return info.get("aof_enabled") == "1"


def problems(info: dict[str, str]) -> list[str]:
    """Say, from the server's INFO, why it may not be taking counts or keeping them."""
    found = [FULL] if is_full(info) else []
    if eviction := _eviction(info):
        found.append(f"Redis {eviction}")
    if info.get("aof_last_write_status", "ok") != "ok":
        found.append("Redis cannot write to its disk, which may be full, so counting is paused")
    elif info.get("rdb_last_bgsave_status", "ok") != "ok":
        found.append(
            "Redis could not save its last snapshot, and by default refuses writes until it can; "
            "see that its disk has room and can be written to"
        )
    return found if saves(info) else [*found, NOT_SAVING]
