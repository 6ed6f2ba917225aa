"""Is the index still on record? That can be on a Redis which holds none of its partitions.

Should that one lose its keys, no spout would notice by its writes, and no question find the index.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from wordstorm.model.errors import NoIndexError
from wordstorm.store import indexes
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys

_SECONDS = 5.0


class Listing:
    """It asks in another thread, so that counting goes on while that Redis is out of reach."""

    def __init__(self, client: RedisClient, keys: Keys, clock: Callable[[], float]) -> None:
        self._client, self._keys, self._clock = client, keys, clock
        self._asked: Future[bool] | None = None
        self._due_at = clock() + _SECONDS

    def check(self) -> None:
        """Raise if it is lost, for a spout makes it again as it starts."""
        if self._asked and self._asked.done():
            asked, self._asked, self._due_at = self._asked, None, self._clock() + _SECONDS
            if not asked.exception() and not asked.result():
                raise NoIndexError(f"index '{self._keys.index}' is no longer on record")
        if not self._asked and self._clock() >= self._due_at:
            self._asked = ThreadPoolExecutor(1).submit(indexes.is_listed, self._client, self._keys)
