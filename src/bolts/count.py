"""Keeps the totals and postings of its shards in Redis."""

from typing import Any

from bolts.base import BlockBolt
from wordstorm.pipeline.count import count


class CountBolt(BlockBolt):
    def handle(self, values: Any) -> None:
        count(self.client, self.keys, values.shard, values.block, values.payload)
