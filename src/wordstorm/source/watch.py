"""What does the operating system say has just changed? Events are only ever hints."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from watchdog import events
from watchdog.observers.api import BaseObserver

from wordstorm.source.scan import identity
from wordstorm.source.selection import IGNORE_FILES, Selection
from wordstorm.source.walk import allow_deep_walks

# watchdog holds all events back for half a second when a file is moved out of its sight.
EVENT_LAG_SECONDS = 0.7

_MOST_QUEUED = 100_000
_START_SECONDS = 1.0
# watchdog makes up an event for each file of a folder that is moved in. Past so many, the scan that
# the move causes finds the files sooner.
_MOST_SYNTHETIC_EVENTS = 1000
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
_KINDS: dict[str, Literal["closed", "deleted"]] = {"closed": "closed", "deleted": "deleted"}


class Hint(NamedTuple):
    kind: Literal[
        "written", "closed", "renamed in", "deleted", "moved", "moved out", "folder left", "scan"
    ]
    at: float
    path: bytes = b""
    # Where it was moved to, which may be a name that does not count; or else the name that it had,
    # if that did.
    other_path: bytes | None = None
    time_of_day: float = 0.0  # time.time() at `at`, to compare with the file's ctime


def _observer(is_wanted: Callable[[events.FileSystemEvent], bool]) -> BaseObserver:
    if sys.platform == "linux":
        from watchdog.observers.inotify import InotifyFullEmitter, InotifyObserver

        # Full events tell a file that was renamed in, and so is whole, from one just created.
        class Emitter(InotifyFullEmitter):
            def queue_event(self, event: events.FileSystemEvent) -> None:
                if is_wanted(event):
                    super().queue_event(event)

        class FilteringObserver(InotifyObserver):
            def __init__(self) -> None:
                super().__init__()
                self._emitter_class = Emitter

        return FilteringObserver()
    from watchdog.observers import Observer

    return Observer()


class _UnclearPathError(Exception):
    """The event's spelling opens the file too, and would make a second one of it."""


class Watch(events.FileSystemEventHandler):
    """Watchdog's threads only queue. All else happens in the thread that calls `hints`."""

    # On macOS an event has a name's accents decomposed, whichever way the directory lists them.
    spells_exactly = sys.platform != "darwin"

    def __init__(self, root: bytes, selection: Selection, clock: Callable[[], float]) -> None:
        self._root, self.selection, self._clock = root, selection, clock
        self._depth = root.rstrip(b"/").count(b"/") + 1
        self._queue: deque[tuple[float, float, events.FileSystemEvent]] = deque()
        self._arrived = threading.Event()
        self._missed_events, self._synthetic_events = False, 0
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
        allow_deep_walks()
        observer, began = _observer(self._is_wanted), time.monotonic()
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

    def _is_wanted(self, event: events.FileSystemEvent) -> bool:
        """Drop needless events for new files before any queue, such as other partitions'."""
        if not event.is_synthetic:
            self._synthetic_events = 0
        if not isinstance(event, events.FileCreatedEvent):
            return True
        self._synthetic_events += event.is_synthetic
        if self._synthetic_events > _MOST_SYNTHETIC_EVENTS:
            return False
        if self.selection.partitions == 1:
            return True
        path = os.fsencode(event.src_path).split(b"/", self._depth)[-1]
        return self.selection.owns(path) or path.endswith(IGNORE_FILES)

    def dispatch(self, event: events.FileSystemEvent) -> None:
        if len(self._queue) < _MOST_QUEUED:
            self._queue.append((self._clock(), time.time(), event))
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
            at, time_of_day, event = self._queue.popleft()
            try:
                yield from self._hints_of(event, at, time_of_day)
            except _UnclearPathError:
                yield Hint("scan", at)

    def _hints_of(
        self, event: events.FileSystemEvent, at: float, time_of_day: float
    ) -> Iterator[Hint]:
        source, target = self._relative(event.src_path), self._relative(event.dest_path)
        if source.endswith(IGNORE_FILES) or target.endswith(IGNORE_FILES):
            self.selection.refresh()
            yield Hint("scan", at)
        if event.is_directory or isinstance(event, events.EventsLostEvent):
            # Files in a new directory have events of their own; those that left do not.
            if not isinstance(event, events.DirCreatedEvent):
                moved_to = target if target and not event.is_synthetic else None
                yield Hint("folder left" if source else "scan", at, source, moved_to)
        elif isinstance(event, events.FileMovedEvent):
            if self._counts(source):
                yield Hint("moved", at, source, target) if target else Hint("moved out", at, source)
            if target and self.selection.owns(target) and self._counts(target):
                came_from = source if self._counts(source) else None
                yield Hint("renamed in", at, target, came_from, time_of_day)
        else:
            kind: Literal["closed", "deleted", "written"] = _KINDS.get(event.event_type, "written")
            # Of another partition's file, all that matters is that it has left.
            if (
                source
                and (kind == "deleted" or self.selection.owns(source))
                and self._counts(source)
            ):
                yield Hint(kind, at, source, None, time_of_day)

    def _relative(self, absolute: str | bytes) -> bytes:
        """macOS may spell the root in another case or Unicode form, so this counts its parts."""
        parts = os.fsencode(absolute).split(b"/", self._depth)
        path = parts[self._depth] if len(parts) > self._depth else b""
        if not self.spells_exactly and not path.isascii():
            raise _UnclearPathError
        return path

    def _counts(self, path: bytes) -> bool:
        return bool(path) and self.selection.counts(path)
