"""Which Redis does a command mean?"""

import os

from wordstorm.runtime import private_redis
from wordstorm.runtime.programs import Say
from wordstorm.store import indexes
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys


def named_url(redis: str | None) -> str | None:
    """Return the URL that the user gave, or None for the private Redis."""
    return redis or os.environ.get("WORDSTORM_REDIS") or None


def password(redis: str | None) -> str:
    """Unlike `connect`, this does not wait for the private Redis to start."""
    url = named_url(redis)
    return (RedisClient(url).password or "") if url else private_redis.password()


def connect(redis: str | None, say: Say) -> RedisClient:
    if url := named_url(redis):
        return RedisClient(url)

    def start(keys: Keys) -> None:
        private_redis.start_partition(keys, len(indexes.partitions(client, Keys(keys.index))), say)

    client = RedisClient(private_redis.url(say), start=start)
    return client
