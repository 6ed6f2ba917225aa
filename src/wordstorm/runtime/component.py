"""What makes pystorm's side of the multilang protocol safe to run on?"""

import gc
import logging
import os
import threading
from typing import Any

import msgspec
from pystorm.component import Component
from pystorm.exceptions import StormWentAwayError

from wordstorm.model.arrays import keep_large_blocks
from wordstorm.runtime.inbox import Inbox


class Guarded(Component):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        # One print in any library would break the protocol, so that gets a descriptor of its own.
        self._to_storm = os.fdopen(os.dup(1), "wb")
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 1)
        self.inbox = Inbox(0, self.is_urgent)
        super().__init__(*args, **kwargs)
        self.serializer.send_message = self._send

    def is_urgent(self, message: Any) -> bool:
        """Urgent messages pass the others. Among themselves, both kinds keep their order."""
        return True

    def read_message(self) -> Any:
        return self.inbox.take()

    def _send(self, message: dict[str, Any]) -> None:
        """Unlike pystorm's, this raises for a message that cannot be serialised."""
        data = msgspec.json.encode(message)
        try:
            self._to_storm.writelines([data, b"\nend\n"])
            # An ack or a sync follows an emit, and Storm is woken once for them all.
            if message.get("command") != "emit" or message.get("need_task_ids", True):
                self._to_storm.flush()
        except OSError:
            raise StormWentAwayError from None

    def _setup_component(self, storm_conf: dict[str, Any], context: dict[str, Any]) -> None:
        super()._setup_component(storm_conf, context)
        for handler in logging.getLogger().handlers:
            handler.addFilter(lambda record: record.thread == threading.main_thread().ident)

    def run(self) -> None:
        # Little here makes reference cycles, and looking for them would walk every record held.
        gc.freeze()
        gc.set_threshold(50_000, 20, 100)
        keep_large_blocks()
        super().run()

    def report_error(self, message: str) -> None:
        """Put `message` in Storm's log, and where Nimbus and its UI show the component's errors."""
        self.send_message({"command": "error", "msg": message})
