"""What does every open page poll? One shared reading of an index's state and change counter."""

import asyncio
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from wordstorm.model.errors import NoIndexError, UsageError, WordstormError
from wordstorm.query import tabular
from wordstorm.query.index import Index
from wordstorm.query.rows import Status
from wordstorm.store import indexes, lease
from wordstorm.web.site import Site

_FRESH_SECONDS = 0.3
_PATIENCE_SECONDS = 2
_SLOW = "Redis is slow to answer, or the index is being migrated to the current storage format"


@dataclass
class Pulse:
    state: Literal["live", "starting", "stopped", "missing", "waiting"]
    problem: str | None = None
    indexes: list[str] = field(default_factory=list)
    status: Status | None = None
    stamp: str | None = None
    commands: dict[str, str] = field(default_factory=dict)
    password_variable: str | None = None

    @cached_property
    def text(self) -> str:
        return tabular.json_text(self)


class Pulses:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._readings: dict[str | None, asyncio.Task[Pulse]] = {}

    async def latest(self, name: str | None) -> Pulse:
        if not (task := self._readings.get(name)):
            task = self._readings[name] = asyncio.create_task(asyncio.to_thread(self._read, name))
            later = asyncio.get_running_loop().call_later
            task.add_done_callback(lambda _: later(_FRESH_SECONDS, self._readings.pop, name))
        if not task.done():
            await asyncio.wait([task], timeout=_PATIENCE_SECONDS)
        return task.result() if task.done() else Pulse("waiting", _SLOW)

    def _read(self, name: str | None) -> Pulse:
        site, names = self._site, []
        try:
            names = sorted(indexes.names(site.client))
            index = Index(site.client, name)
            stamp, status = index.reader.stamp(), index.status()
            is_starting = not status.running and (
                (site.is_counting and index.name == site.index)
                or lease.read(site.client, index.reader.keys)
            )
        except (NoIndexError, UsageError):
            return Pulse("missing", indexes=names)
        except WordstormError as error:
            return Pulse("waiting", str(error), names)
        commands = {
            "run": site.command("run", index.name, status.folder),
            "forget": site.command("forget", index.name, "--"),
        }
        pulse = Pulse("live", None, names, status, stamp, commands, site.password_variable)
        if not status.running:
            pulse.state = "starting" if is_starting else "stopped"
        return pulse
