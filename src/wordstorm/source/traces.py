"""Which counted files may no longer be where they were, and what do events say became of them?

A file has a *trace* from the first sign of a change until it has been read again. Only files with a
trace can turn up under another name, so only they are looked up by content.
"""

import math
import time
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from wordstorm.model.files import FileRecord
from wordstorm.model.ids import FileId
from wordstorm.source.content import Sighting
from wordstorm.source.rotation import Families, backs_up, name_of, original_of, rotates

_SAVE_SECONDS = 5  # a backup that is kept for longer is a file like any other
_MOST_ALIKE = 64  # a folder can hold any number of files that are the same


@dataclass(eq=False, slots=True)
class Trace:
    record: FileRecord
    intact_at: float  # the last time of day at which it is known to have been as it was read
    place: bytes | None  # where it has been renamed to. None once it is deleted or out of reach
    has_events: bool = False
    was_deleted: bool = False
    was_moved_out: bool = False
    was_rotated: bool = False
    was_set_aside: bool = False
    backup_of: bytes | None = None  # it stood by while a new version was saved under this path
    # These are by the spout's clock.
    away_since: float = math.inf  # from then on, it is not waited for
    confirmed_at: float | None = None  # by a scan, which has also looked for its bytes elsewhere
    keys: tuple[Hashable, ...] = ()


class Traces:
    def __init__(self, files: Mapping[bytes, FileRecord], gone_seconds: float) -> None:
        self._files, self._gone_seconds = files, gone_seconds
        self.by_file: dict[FileId, Trace] = {}
        self.missing: dict[Trace, float] = {}  # those whose fate is open, and since when
        self._index: dict[Hashable, dict[Trace, None]] = {}
        self.families = Families()
        self.removed_folders: dict[bytes, float] = {}  # by an event, and when
        self._renamed_folders: list[bytes] = []
        self.unread_inodes: dict[int | None, bytes] = {}  # of the files that the last scan noticed
        # Before the first scan, all that is known is when counting last went on.
        self.scanned_at = max((it.arrived for it in files.values()), default=0.0)
        self._first_missing: float | None = None
        for path in files:
            self.families.note(path)

    def note(self, record: FileRecord, intact_at: float | None = None) -> Trace:
        if (trace := self.by_file.get(record.id)) is None:
            intact_at = (intact_at or self.scanned_at) if record.is_in_place else record.left_at
            trace = self.by_file[record.id] = Trace(record, intact_at, record.path)
            self.refresh(record)
        return trace

    def note_missing(self, trace: Trace, since: float) -> None:
        if trace not in self.missing:
            self.missing[trace] = since
            self._first_missing = min(self._first_missing or since, since)

    def take_first_missing(self) -> float | None:
        """Return when the first of the files that have gone missing since the last call did."""
        first, self._first_missing = self._first_missing, None
        return first

    def refresh(self, record: FileRecord) -> None:
        """Call this when a record has changed."""
        if trace := self.by_file.get(record.id):
            self._file_under(trace, _keys(trace))

    def drop(self, record: FileRecord) -> None:
        if trace := self.by_file.pop(record.id, None):
            self.missing.pop(trace, None)
            self._file_under(trace, ())

    def written(self, path: bytes, at: float) -> None:
        """Take in an event that says that something is at `path`."""
        trace = self._note_event(path)
        if trace and trace in self.missing:
            if at >= (away_since := self.missing[trace] + self._gone_seconds):
                trace.away_since = min(trace.away_since, away_since)
            elif trace.record.is_in_place:
                del self.missing[trace]

    def left(self, path: bytes, at: float, moved_to: bytes | None, *, moved_out: bool) -> None:
        """Take in an event that says that `path` was renamed, moved out or else deleted."""
        if own := self._note_event(path):
            self.note_missing(own, at)
            named_at = own.record.signature[2] / 1e9 if own.record.signature else 0
            if time.time() - named_at < _SAVE_SECONDS:
                own.backup_of = own.backup_of or original_of(path)
        is_rotation = moved_to is not None and rotates(path, moved_to)
        if moved_to and is_rotation:
            pushed_out = filter(None, [self._note_event(moved_to), *self._at(moved_to)])
            for trace in pushed_out:
                trace.was_rotated = True
                trace.place = None if trace.place == moved_to else trace.place
                self.refresh(trace.record)
        for trace in self._at(path):
            trace.place, trace.was_moved_out = moved_to, moved_out
            trace.was_deleted = moved_to is None and not moved_out
            trace.was_rotated |= is_rotation
            if moved_to:
                trace.backup_of = path if backs_up(path, moved_to) else None
            self.refresh(trace.record)

    def folder_left(self, path: bytes, at: float, *, was_renamed: bool) -> None:
        self.removed_folders[path] = at
        if was_renamed:
            self._renamed_folders.append(path + b"/")

    def note_renamed_folders(self) -> None:
        """Their files' events come from a later listing, which lacks any that have moved again."""
        folders, self._renamed_folders = (*self._renamed_folders,), []
        for path in [it for it in self._files if it.startswith(folders)] if folders else ():
            self.note(self._files[path])

    def matching(self, path: bytes, inode: int, sighting: Sighting) -> list[Trace]:
        """Return those that the file at `path` could carry on."""
        if not self._index:
            return []
        keys: list[Hashable] = [inode, ("place", path)]
        keys += [("family", name_of(path).family), *sighting.prefixes.values()]
        return [*self._under([sighting.content.digest, *keys])]

    def is_on_record(self, trace: Trace) -> bool:
        return self._files.get(trace.record.path) is trace.record

    def _note_event(self, path: bytes) -> Trace | None:
        record = self._files.get(path)
        if record is None or not (record.is_in_place or record.state == "left"):
            return None
        trace = self.note(record, time.time())
        trace.has_events = True
        return trace

    def _at(self, path: bytes) -> list[Trace]:
        return [*self._under([("place", path)])]

    def _under(self, keys: Iterable[Hashable]) -> Iterator[Trace]:
        for key in keys:
            for trace in list(islice(reversed(self._index.get(key, {})), _MOST_ALIKE)):
                if self.is_on_record(trace):
                    yield trace
                else:
                    self.drop(trace.record)

    def _file_under(self, trace: Trace, keys: tuple[Hashable, ...]) -> None:
        for key in trace.keys:
            del self._index[key][trace]
            if not self._index[key]:
                del self._index[key]
        trace.keys = keys
        for key in keys:
            self._index.setdefault(key, {})[trace] = None


def _keys(trace: Trace) -> tuple[Hashable, ...]:
    record, content = trace.record, trace.record.content
    keys: list[Hashable] = [content.digest, record.inode]
    if record.state != "gone" or name_of(record.path).is_log:
        keys += [content.opening or ("family", name_of(record.path).family)]
    if record.state != "gone":
        keys += [trace.place and ("place", trace.place)]
    return tuple(filter(None, keys))
