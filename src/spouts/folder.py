"""Emits the folder's new and changed text in blocks, and the merges and updates that follow."""

from typing import Any

from streamparse import Spout

from wordstorm.model.ids import TaskId
from wordstorm.model.settings import MOST_PARTITIONS
from wordstorm.pipeline.commit.keeper import LeaseKeeper
from wordstorm.pipeline.commit.retention import OldPiece
from wordstorm.pipeline.config import TopologyConfig
from wordstorm.pipeline.spout.loop import SpoutLoop
from wordstorm.pipeline.tasks import TaskTuple
from wordstorm.pipeline.tuning import Tuning
from wordstorm.runtime.component import Guarded
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys

_SHARED_REST_SECONDS = 0.02  # only the first loop's events end a rest


def _mend(client: RedisClient, keys: Keys) -> None:
    from wordstorm.admin.verify.run import verify  # slow to import, and seldom needed

    verify(client, keys, repair=True)


def _find_by_date(client: RedisClient, keys: Keys, cutoff: float) -> list[OldPiece]:
    from wordstorm.query.expiry import old_pieces  # likewise

    return old_pieces(client, keys, cutoff)


class FolderSpout(Guarded, Spout):
    """Every task is emitted until Redis shows that it was done, whatever Storm says of it.

    Each partition has a loop. Where Storm has fewer tasks than that, they share the loops out.
    """

    outputs = TaskTuple._fields

    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        tasks = [(int(id), name) for id, name in context["task->component"].items()]
        spouts = sorted(id for id, name in tasks if name == self.component_name)
        splitters = sum(name == "split" for _, name in tasks)
        blocks = -(-(splitters + 2) // len(spouts))
        self._tuning = Tuning(
            blocks_in_flight=blocks, split_bolts=splitters, shares_bolts=len(spouts) > 1
        )
        self._config = TopologyConfig.from_options(storm_conf)
        self._partitions = range(spouts.index(self.task_id), MOST_PARTITIONS, len(spouts))
        self._loops: list[SpoutLoop] = []
        self._keeper = LeaseKeeper()
        self._add_loop()
        self._reported: set[str] = set()

    def _add_loop(self) -> None:
        partition = self._partitions[len(self._loops)]
        self._loops.append(
            SpoutLoop(
                self._config,
                self._tuning,
                partition=partition,
                mend=_mend,
                find_by_date=_find_by_date,
                keeper=self._keeper,
            )
        )

    def next_tuple(self) -> None:
        first, *others = self._loops
        if not others:
            first.rest()
        elif not any(it.has_work for it in others):
            first.rest(_SHARED_REST_SECONDS)
        for loop in self._loops:
            for task in loop.step():
                self.emit(list(task), tup_id=task.task)
        problems = {it.problem for it in self._loops if it.problem}
        for problem in problems - self._reported:
            self.report_error(problem)
        self._reported = problems
        if any(it < (first.partitions or 0) for it in self._partitions[len(self._loops) :][:1]):
            self._add_loop()

    def ack(self, tup_id: TaskId) -> None:
        for loop in self._loops:
            loop.on_ack_or_fail(tup_id)

    fail = ack

    def deactivate(self) -> None:
        for loop in self._loops:
            loop.pause()
