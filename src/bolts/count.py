"""Keeps its shards of the public keys exact: the totals, the postings and the names."""

from typing import Any

from streamparse import Tuple

from bolts.base import TaskBolt
from wordstorm.pipeline.count import ShardCounter
from wordstorm.pipeline.tasks import ShardTuple


class CountBolt(TaskBolt):
    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        super().initialize(storm_conf, context)
        self._counter = ShardCounter(self.partition, self.pause)

    def may_pass(self, values: list[Any]) -> bool:
        return bool(ShardTuple(*values).express)

    def handle(self, tuples: list[Tuple]) -> None:
        """The shards of one task that have come by the time it is read are applied together."""
        first = ShardTuple(*tuples[0].values)
        self._counter.read_ahead(first)
        while (waiting := self.inbox.peek()) and tuple(waiting["tuple"][1:]) == first[1:]:
            tuples.append(self.read_tuple())
        self._counter.handle([ShardTuple(*tup.values) for tup in tuples])
