"""Which hash tag does each partition of a new index get, and so which server?"""

from itertools import count

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

from wordstorm.model.errors import StoreError
from wordstorm.model.settings import MOST_PARTITIONS
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import OWN_SERVER, tag_of


def require_every_slot(client: RedisClient) -> None:
    primaries = client.slots_by_primary()
    if primaries is not None and (lacking := REDIS_CLUSTER_HASH_SLOTS - sum(map(len, primaries))):
        raise StoreError(
            f"{client} is a cluster in which {lacking:,} slots have no node; "
            "`redis-cli --cluster fix` covers them"
        )


def usual_partitions(client: RedisClient) -> int:
    return min(len(client.slots_by_primary() or [[]]), MOST_PARTITIONS)


def choose_tags(client: RedisClient, index: str, partitions: int) -> tuple[str, ...]:
    """Primaries take turns, and each one's partitions lie apart, for when its slots are shared."""
    if partitions == 1:
        return ()
    if client.starts_servers:
        return tuple(tag_of(index, number, OWN_SERVER) for number in range(partitions))
    primaries, tags = client.slots_by_primary() or [[*range(REDIS_CLUSTER_HASH_SLOTS)]], []
    for number in range(partitions):
        turn, primary = divmod(number, len(primaries))
        slots, turns = primaries[primary], len(range(primary, partitions, len(primaries)))
        wanted = set(slots[turn * len(slots) // turns : (turn + 1) * len(slots) // turns] or slots)
        candidates = (tag_of(index, number, str(salt)) for salt in count())
        tags.append(next(it for it in candidates if key_slot(it.encode()) in wanted))
    return tuple(tags)
