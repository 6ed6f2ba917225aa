"""What both bolts share: an error fails the tuple, and never ends the worker."""

import contextlib
import traceback
from typing import Any, ClassVar

from streamparse import Bolt, Tuple

from wordstorm.model.errors import StoreError, WordstormError
from wordstorm.pipeline.config import TopologyConfig
from wordstorm.runtime.component import Guarded
from wordstorm.store import signals


class BlockBolt(Guarded, Bolt):
    auto_ack = auto_fail = False
    # Storm notices that a bolt has died only when it has a tuple for it.
    config: ClassVar[dict[str, Any]] = {"topology.tick.tuple.freq.secs": 1}

    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        config = TopologyConfig.from_options(storm_conf)
        self.client, self.keys = config.client(), config.keys()

    def handle(self, values: Any) -> None:
        raise NotImplementedError

    def process(self, tup: Tuple) -> None:
        try:
            self.handle(tup.values)
        except Exception as error:
            # Others' messages are left out, because they may quote the user's text.
            cause = str(error) if isinstance(error, WordstormError) else type(error).__name__
            message = f"the {self.component_name} bolt failed a block: {cause}"
            self.report_error("\n".join([message, *traceback.format_tb(error.__traceback__)]))
            with contextlib.suppress(StoreError):
                signals.report_problem(self.client, self.keys, message)
            self.fail(tup)
        else:
            self.ack(tup)

    def process_tick(self, tup: Tuple) -> None:
        self.ack(tup)
