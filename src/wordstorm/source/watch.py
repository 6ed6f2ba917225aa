"""What does the operating system say has just changed? Events are only ever hints."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from watchdog import events
from watchdog.observers.api import BaseObserver

from wordstorm.source.paths import Selection
from wordstorm.source.scan import identity

_MOST_QUEUED = 100_000
_START_SECONDS = 1.0
_WANTED: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileModifiedEvent,
    events.FileAttribEvent,
    events.FileClosedEvent,
    events.FileMovedEvent,
    events.FileDeletedEvent,
    events.DirCreatedEvent,
    events.DirMovedEvent,
    events.DirDeletedEvent,
    events.EventsLostEvent,
]


class Hint(NamedTuple):
    """A file is being `written`, is `ready`, or has `left` (for `moved_to`); or a `scan` is due."""

    kind: Literal["written", "ready", "left", "scan"]
    at: float
    path: bytes = b""
    moved_to: bytes | None = None


def _observer() -> BaseObserver:
    if sys.platform == "linux":
        from watchdog.observers.inotify import InotifyObserver

        # Full events tell a file that was renamed in, and so is whole, from one just created.
        return InotifyObserver(generate_full_events=True)
    from watchdog.observers import Observer

    return Observer()


class Watch(events.FileSystemEventHandler):
    """Watchdog's threads only queue. All else happens in the thread that calls `hints`."""

    def __init__(self, root: bytes, selection: Selection, clock: Callable[[], float]) -> None:
        self._root, self._selection, self._clock = root, selection, clock
        self._reaches = lru_cache(1024)(selection.reaches)
        self._queue: deque[tuple[float, events.FileSystemEvent]] = deque()
        self._arrived = threading.Event()
        self._missed_events = False
        self._observer: BaseObserver | None = None
        self._starting: threading.Thread | None = None
        self._watched: tuple[int, int] | None = None
        self.problem: str | None = None

    def renew(self) -> None:
        """Start watching, or start again if the root is another directory by now."""
        if self._starting and self._starting.is_alive():
            return
        current = identity(self._root)
        emitters = self._observer.emitters if self._observer else set()
        if current == self._watched and any(emitter.is_alive() for emitter in emitters):
            return
        self.close()
        self._watched, self.problem = current, None
        if current is not None:
            # Watching walks the whole tree, which can take longer than the spout may be silent.
            self._starting = threading.Thread(target=self._start, daemon=True)
            self._starting.start()
            self._starting.join(_START_SECONDS)

    def _start(self) -> None:
        observer, began = _observer(), time.monotonic()
        try:
            observer.schedule(self, os.fsdecode(self._root), recursive=True, event_filter=_WANTED)
            observer.start()
        except OSError as error:
            self.problem = f"changes show only at the next scan: cannot watch ({error.strerror})"
            return
        self._observer = observer
        if time.monotonic() - began > _START_SECONDS / 2:  # the scan may have begun without it
            self._missed_events = True

    def close(self) -> None:
        if self._observer:
            self._observer.stop()
            self._observer = None

    def dispatch(self, event: events.FileSystemEvent) -> None:
        if len(self._queue) < _MOST_QUEUED:
            self._queue.append((self._clock(), event))
        else:
            self._missed_events = True
        if not self._arrived.is_set():
            self._arrived.set()

    def wait(self, seconds: float) -> None:
        """Sleep until there is an event, or for `seconds`."""
        self._arrived.wait(seconds)

    def hints(self) -> Iterator[Hint]:
        self._arrived.clear()
        if self._missed_events:
            self._missed_events = False
            yield Hint("scan", self._clock())
        for _ in range(len(self._queue)):
            at, event = self._queue.popleft()
            source = self._relative(event.src_path)
            if event.is_directory or isinstance(event, events.EventsLostEvent):
                # Files in a new directory have events of their own; those that left do not.
                if not isinstance(event, events.DirCreatedEvent):
                    yield Hint("scan", at)
            elif isinstance(event, events.FileMovedEvent | events.FileDeletedEvent):
                target = self._relative(event.dest_path)
                if source:
                    yield Hint("left", at, source, target)
                if target:
                    yield Hint("ready", at, target)
            elif source:
                yield Hint("ready" if event.event_type == "closed" else "written", at, source)

    def _relative(self, absolute: str | bytes) -> bytes | None:
        path = os.fsencode(absolute)[len(self._root.rstrip(b"/")) + 1 :]
        counts = path and self._reaches(path.rpartition(b"/")[0]) and self._selection.takes(path)
        return path if counts else None
