"""Splits a block into words, and emits one packed tuple for each shard."""

from typing import Any

from bolts.base import BlockBolt
from wordstorm.pipeline.split import Splitter


class SplitBolt(BlockBolt):
    outputs = ("shard", "block", "payload")

    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        super().initialize(storm_conf, context)
        self._splitter = Splitter(self.client, self.keys, self.heartbeat)

    def handle(self, values: Any) -> None:
        for shard, payload in self._splitter.split(values.block, values.attempt, values.payload):
            self.emit([shard, values.block, payload])
