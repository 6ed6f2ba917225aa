"""What if a crash tears Redis's append-only file in the middle of a transaction?

Redis drops the half transaction as it loads, but if the tear is inside a command it leaves the half
in the file. Later writes go after it, so the *next* load runs it, and the counts are wrong. Hence
the file is rewritten after each restart. Where that is not allowed, the damage is seen and mended:
every transaction that changes the index or its public keys raises a number as its first command,
and lowers it again as its last.
"""

import contextlib

from wordstorm.model.errors import StoreError
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Batch
from wordstorm.store.keys import Keys

FIELD = "torn"
PROBLEM = (
    "Redis has replayed half a transaction, so counts may be wrong until that is mended, "
    "which a running topology does by itself"
)


def is_torn(client: RedisClient, keys: Keys) -> bool:
    return bool(int(client.execute("HGET", keys.stats, FIELD) or 0))


def with_torn_marker(keys: Keys, batch: Batch) -> Batch:
    whole = Batch([("HINCRBY", keys.stats, FIELD, 1)])
    whole.extend(batch)
    whole.add("HINCRBY", keys.stats, FIELD, -1)
    return whole


def rewrite_after_restart(client: RedisClient, keys: Keys) -> None:
    info, known = client.info(), client.execute("GET", keys.run_id)
    if known == info["run_id"].encode():
        return
    if known and info.get("aof_enabled") == "1" and _loads_torn_files(client):
        with contextlib.suppress(StoreError):  # not allowed, or under way already
            client.execute("BGREWRITEAOF")
    client.atomically([("SET", keys.run_id, info["run_id"])])


def _loads_torn_files(client: RedisClient) -> bool:
    try:
        return b"no" not in client.execute("CONFIG", "GET", "aof-load-truncated")
    except StoreError:
        return True
