"""Which Redis does a command mean?"""

import os
from contextlib import closing

from wordstorm.runtime import private_redis
from wordstorm.runtime.programs import Say
from wordstorm.store import indexes
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys


def named_url(redis: str | None) -> str | None:
    """Return the URL that the user gave, or None for the private Redis."""
    return redis or os.environ.get("WORDSTORM_REDIS") or None


def password(redis: str | None) -> str:
    """A Redis that the user named must answer. The private one need not have started."""
    if not (url := named_url(redis)):
        return private_redis.password()
    with closing(RedisClient(url)) as client:
        client.info()
        return client.password or ""


def connect(redis: str | None, say: Say) -> RedisClient:
    if url := named_url(redis):
        return RedisClient(url)

    def start(keys: Keys) -> None:
        private_redis.start_partition(keys, len(indexes.partitions(client, Keys(keys.index))), say)

    client = RedisClient(private_redis.url(say), start=start)
    return client
