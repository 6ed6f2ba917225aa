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

    def batch(self, first: Tuple) -> list[Tuple]:
        """The shards of one task that are waiting here are applied together."""
        tuples, rest = [first], list(first.values[1:])
        while (waiting := self.inbox.peek()) and waiting["tuple"][1:] == rest:
            tuples.append(self.read_tuple())
        return tuples

    def handle(self, *tuples: Tuple) -> None:
        self._counter.handle([ShardTuple(*tup.values) for tup in tuples])
