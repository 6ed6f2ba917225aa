"""Step three, the count bolts': put one shard's share of a block in force."""

from wordstorm.ingest.block import unpack
from wordstorm.store.catalog import CatalogShare, apply_catalog
from wordstorm.store.counting import WordShare, apply_words
from wordstorm.store.keys import CATALOG_SHARD, Keys
from wordstorm.store.server import Server


def count(server: Server, keys: Keys, shard: int, block: str, payload: str) -> None:
    """Safe to call any number of times, from any number of processes, in any order."""
    if shard == CATALOG_SHARD:
        apply_catalog(server, keys, block, unpack(payload, CatalogShare))
    else:
        apply_words(server, keys, block, shard, unpack(payload, WordShare))
