"""What does every open page poll? One shared reading of an index's state and change counter."""

import asyncio
import time
from collections import OrderedDict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from wordstorm.model.errors import NoIndexError, UsageError, WordstormError
from wordstorm.query import state, tabular
from wordstorm.query.index import Index
from wordstorm.query.rows import Status
from wordstorm.store import indexes, lease
from wordstorm.web.site import Site

# Many pages poll less often each, so that together they cost what a few do.
_PAUSE_SECONDS, _PAUSE_SECONDS_A_PAGE, _LONGEST_PAUSE_SECONDS = 0.7, 0.25, 5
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
    pause_seconds: float = _PAUSE_SECONDS  # until the page should ask again

    @cached_property
    def text(self) -> str:
        return tabular.json_text(self)


class Pulses:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._readings: dict[str | None, asyncio.Task[Pulse]] = {}
        self._pages: OrderedDict[str, float] = OrderedDict()  # by when each last asked

    def note_page(self, id: str) -> None:
        now = self._pages[id] = time.monotonic()
        self._pages.move_to_end(id)
        while next(iter(self._pages.values())) < now - self._pause_seconds() - _PATIENCE_SECONDS:
            self._pages.popitem(last=False)

    def _pause_seconds(self) -> float:
        return min(
            max(len(self._pages) * _PAUSE_SECONDS_A_PAGE, _PAUSE_SECONDS), _LONGEST_PAUSE_SECONDS
        )

    async def latest(self, name: str | None) -> Pulse:
        if not (task := self._readings.get(name)):
            reading = asyncio.to_thread(self._read, name, pause := self._pause_seconds())
            task = self._readings[name] = asyncio.create_task(reading)
            later = asyncio.get_running_loop().call_later
            task.add_done_callback(lambda _: later(pause / 3, self._readings.pop, name))
        if not task.done():
            await asyncio.wait([task], timeout=_PATIENCE_SECONDS)
        return task.result() if task.done() else Pulse("waiting", _SLOW)

    def _read(self, name: str | None, pause: float) -> Pulse:
        site, names = self._site, []
        try:
            names = sorted(indexes.names(site.client))
            index = Index(site.client, name)
            stamp, status = index.reader.stamp(), state.status(index.reader, may_lag=True)
            is_starting = not status.running and (
                (site.is_counting and index.name == site.index)
                or any(lease.read(it.client, it.keys) for it in index.reader.parts)
            )
        except (NoIndexError, UsageError):
            return Pulse("missing", indexes=names)
        except WordstormError as error:
            return Pulse("waiting", str(error), names)
        commands = {
            "run": site.command("run", index.name, status.folder),
            "forget": site.command("forget", index.name, "--"),
        }
        pulse = Pulse("live", None, names, status, stamp, commands, site.password_variable, pause)
        if not status.running:
            pulse.state = "starting" if is_starting else "stopped"
        return pulse
