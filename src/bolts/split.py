"""Splits a block into a segment, and an update into one tuple for each shard. Also merges."""

from functools import cache
from typing import Any

from streamparse import Tuple

from bolts.base import TaskBolt
from wordstorm.analysis.words import segments
from wordstorm.formats.registry import formats
from wordstorm.pipeline.split import Splitter
from wordstorm.pipeline.tasks import ShardTuple, TaskTuple


class SplitBolt(TaskBolt):
    outputs = ShardTuple._fields

    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        super().initialize(storm_conf, context)
        self._splitter = cache(lambda tag: Splitter(*self.partition(tag), self.pause))
        # These load on first use, which a small file would have to wait for.
        formats()
        segments("")

    def may_pass(self, values: list[Any]) -> bool:
        return not TaskTuple(*values).is_long

    def handle(self, tuples: list[Tuple]) -> None:
        (tup,) = tuples
        for share in self._splitter(tup.values.tag).handle(TaskTuple(*tup.values)):
            self.emit(list(share), anchors=[tup])
