"""Keeps the totals and postings of its shards in Redis."""

from typing import Any

from bolts.base import BlockBolt
from wordstorm.ingest.count import count


class CountBolt(BlockBolt):
    def handle(self, values: Any) -> None:
        count(self.server, self.keys, values.shard, values.block, values.payload)
