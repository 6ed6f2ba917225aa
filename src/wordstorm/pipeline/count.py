"""Step three, the count bolts': put one shard's share of a block in force."""

from wordstorm.pipeline.tasks import unpack
from wordstorm.store.catalog import CatalogShare, apply_catalog
from wordstorm.store.client import RedisClient
from wordstorm.store.counting import WordShare, apply_words
from wordstorm.store.keys import CATALOG_SHARD, Keys


def count(client: RedisClient, keys: Keys, shard: int, block: str, payload: str) -> None:
    """Safe to call any number of times, from any number of processes, in any order."""
    if shard == CATALOG_SHARD:
        apply_catalog(client, keys, block, unpack(payload, CatalogShare))
    else:
        apply_words(client, keys, block, shard, unpack(payload, WordShare))
