"""Keeps its shards of the public keys exact: the totals, the postings and the names."""

from typing import Any

from streamparse import Tuple

from bolts.base import TaskBolt
from wordstorm.pipeline.count import ShardCounter
from wordstorm.pipeline.tasks import ShardTuple


class CountBolt(TaskBolt):
    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        super().initialize(storm_conf, context)
        self._counter = ShardCounter(self.client, self.keys)

    def may_pass(self, values: list[Any]) -> bool:
        return bool(ShardTuple(*values).express)

    def handle(self, tup: Tuple) -> None:
        self._counter.handle(ShardTuple(*tup.values))
