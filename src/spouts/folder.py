"""Emits the watched folder's new and changed text, in blocks."""

from collections import Counter
from typing import Any

from streamparse import Spout

from wordstorm.ingest.assignment import Assignment
from wordstorm.ingest.intake import Intake
from wordstorm.ingest.tuning import Tuning
from wordstorm.runtime.component import Guarded


class FolderSpout(Guarded, Spout):
    """Every block is emitted until Redis shows that it was applied, whatever Storm says of it."""

    outputs = ("block", "attempt", "payload")

    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        splitters = Counter(context["task->component"].values())["split"]
        tuning = Tuning(blocks_in_flight=splitters + 2)
        self._intake = Intake(Assignment.from_options(storm_conf), tuning)
        self._reported: str | None = None

    def next_tuple(self) -> None:
        self._intake.rest()
        for shipment in self._intake.step():
            self.emit(list(shipment), tup_id=shipment.block)
        if (trouble := self._intake.trouble) and trouble != self._reported:
            self.report_error(trouble)
        self._reported = trouble

    def ack(self, tup_id: str) -> None:
        self._intake.land(tup_id)

    def fail(self, tup_id: str) -> None:
        self._intake.land(tup_id)

    def deactivate(self) -> None:
        self._intake.pause()
