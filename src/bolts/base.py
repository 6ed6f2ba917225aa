"""What both bolts share: an error fails the tuple, and never ends the worker."""

import contextlib
import traceback
from typing import Any, ClassVar

from streamparse import Bolt, Tuple

from wordstorm.model.errors import StoreError, WordstormError
from wordstorm.pipeline.config import TopologyConfig
from wordstorm.runtime.component import Guarded
from wordstorm.store import signals
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys


class TaskBolt(Guarded, Bolt):
    auto_ack = auto_anchor = auto_fail = False
    # Storm notices that a bolt has died only when it has a tuple for it.
    config: ClassVar[dict[str, Any]] = {"topology.tick.tuple.freq.secs": 1}

    def initialize(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        config = TopologyConfig.from_options(storm_conf)
        self._client, self._index = config.client(), config.keys().index
        self._is_paused = False

    def partition(self, tag: str) -> tuple[RedisClient, Keys]:
        keys = Keys(self._index, tag)
        return self._client.at(keys), keys

    def handle(self, tuples: list[Tuple]) -> None:
        """`tuples` starts with one. Any that this adds are acked or failed along with it."""
        raise NotImplementedError

    def may_pass(self, values: list[Any]) -> bool:
        """Say whether a tuple is so quickly done, or so eagerly awaited, that it goes first."""
        raise NotImplementedError

    def is_urgent(self, message: Any) -> bool:
        """Heartbeats and ticks are, so that a bolt with long work is not taken for dead."""
        is_task = isinstance(message, dict) and message.get("stream") == "default"
        return not is_task or self.may_pass(message["tuple"])

    def pause(self) -> None:
        """Deal with the urgent tuples, in the middle of a long one."""
        if not self._is_paused:
            self._is_paused = True
            try:
                while self.inbox.next_urgent():
                    self._run()
            finally:
                self._is_paused = False

    def process(self, tup: Tuple) -> None:
        tuples, settle = [tup], self.ack
        try:
            self.handle(tuples)
        except Exception as error:
            # Others' messages are left out, because they may quote the user's text.
            cause = str(error) if isinstance(error, WordstormError) else type(error).__name__
            message = f"the {self.component_name} bolt failed a task: {cause}"
            self.report_error("\n".join([message, *traceback.format_tb(error.__traceback__)]))
            with contextlib.suppress(StoreError):
                signals.report_problem(*self.partition(tup.values.tag), message)
            settle = self.fail
        for each in tuples:
            settle(each)

    def process_tick(self, tup: Tuple) -> None:
        self.ack(tup)
