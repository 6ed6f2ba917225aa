"""Which Redis does a command mean?"""

import os

from wordstorm.runtime import private_redis
from wordstorm.runtime.programs import Say
from wordstorm.store.client import RedisClient


def named_url(redis: str | None) -> str | None:
    """Return the URL that the user gave, or None for the private Redis."""
    return redis or os.environ.get("WORDSTORM_REDIS") or None


def connect(redis: str | None, say: Say) -> RedisClient:
    return RedisClient(named_url(redis) or private_redis.url(say))
