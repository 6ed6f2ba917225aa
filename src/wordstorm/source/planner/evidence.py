"""What do bytes, names, events and times show about one file being another?"""

import math
import os

from wordstorm.model.files import FileRecord
from wordstorm.source.content import SHORT_BYTES
from wordstorm.source.planner.cases import Inspect, Present
from wordstorm.source.policy import Policy
from wordstorm.source.rotation import are_related, name_of, rotates
from wordstorm.source.traces import Trace


class UnreadError(Exception):
    """The answer is in bytes that have not been read."""

    def __init__(self, step: Inspect) -> None:
        self.step = step


def may_follow(trace: Trace, later: FileRecord, policy: Policy) -> bool:
    """Was `later` counted at about the time when the traced file left, or as its rotated copy?"""
    record, slack = trace.record, policy.gone_seconds
    is_copy = rotates(record.path, later.path) and later.modified >= record.modified - slack
    return is_copy or later.arrived >= trace.intact_at - slack


def kinship(record: FileRecord) -> set[tuple[bytes, bytes | int]]:
    """Return what a file that is renamed, rotated or compressed keeps at least one of."""
    name = name_of(record.path)
    marks = record.inode, name.family if name.is_log else name.plain
    return {(record.content.digest, it) for it in marks if it is not None}


def was_renamed(trace: Trace, later: FileRecord, policy: Policy) -> bool:
    """Both have left. Was `later` the same file, read at about the time when the other left?"""
    record, (one, other) = trace.record, (name_of(it.path) for it in (trace.record, later))
    is_later = later.renewed_at > max(record.renewed_at, trace.intact_at - policy.gone_seconds)
    are_namesakes = one.age == other.age and one.plain != other.plain  # as two machines' logs are
    is_kin = kinship(record) & kinship(later) and (record.inode == later.inode or not are_namesakes)
    return is_later and later.has_counts and bool(is_kin)


class Evidence:
    def __init__(self, case: Present) -> None:
        self._case = case

    def trace(self, record: FileRecord) -> Trace:
        return self._case.traces.get(record.id) or Trace(record, record.arrived, record.path)

    def begins_with(self, path: bytes, record: FileRecord) -> bool:
        """Does the file at `path` hold the record's bytes, and perhaps more after them?"""
        if path not in self._case.listing or not record.content.has_bytes:
            return False
        sighting = self._case.sightings.get(path)
        if (found := sighting.begins_with(record.content) if sighting else None) is None:
            raise UnreadError(Inspect(path, record.content.size))
        return found

    def is_same(self, record: FileRecord) -> bool:
        """Does the file in question have just the record's bytes?"""
        found = self._case.sightings[self._case.path].content.digest
        return found == record.content.digest != b""

    def is_away(self, record: FileRecord) -> bool:
        """Is it too late for the record's own name to speak for it?"""
        return not record.is_in_place or self.trace(record).away_since < math.inf

    def is_as_read(self, path: bytes) -> bool:
        record, listed = self._case.records.get(path), self._case.listing[path]
        return record is not None and record.signature == listed.signature

    def has_left(self, record: FileRecord) -> bool:
        if self.is_away(record) or record.path not in self._case.listing:
            return True
        if record.state == "counted" and record.path != self._case.path:
            return not (self.is_as_read(record.path) or self.begins_with(record.path, record))
        return not self.begins_with(record.path, record)

    def carries_on(self, path: bytes, record: FileRecord) -> bool:
        """Would the file at `path` be the record's under a new name, if that has left its place?"""
        trace, known = self.trace(record), record.content
        begins = self.begins_with(path, record)
        if not (known.has_bytes and (sighting := self._case.sightings.get(path))):
            return False
        if known.digest == sighting.content.digest:
            return True
        if begins and self._is_later_name(path, record):
            return True
        if record.state == "gone" or self._case.noticed > trace.away_since:
            return False
        if begins:
            is_inode = self._has_inode(path, record)
            return known.size >= SHORT_BYTES or is_inode or are_related(record.path, path)
        # A log can get a line, and have it counted, between being copied and being emptied.
        is_copy = rotates(record.path, path) or name_of(path).plain == record.path != path
        return is_copy and sighting.content.size < known.size and sighting.opens_like(known)

    def is_earlier_self(self, record: FileRecord) -> bool:
        """Has the record left, and is it of this very file, when that was shorter?"""
        path, is_telling = self._case.path, record.content.size >= SHORT_BYTES
        is_its_inode = not record.is_in_place and self._has_inode(path, record)
        return is_telling and is_its_inode and self.begins_with(path, record)

    def _is_later_name(self, path: bytes, record: FileRecord) -> bool:
        """A log can be renamed faster than it is read, so it may turn up at any later time."""
        if not name_of(path).is_log or not are_related(record.path, path):
            return False
        is_elsewhere = os.path.dirname(path) != os.path.dirname(record.path)
        is_telling = record.content.size >= SHORT_BYTES or self._has_inode(path, record)
        return rotates(record.path, path) or (is_elsewhere and is_telling)

    def _has_inode(self, path: bytes, record: FileRecord) -> bool:
        """An inode is used again as soon as its file is deleted."""
        is_same = record.inode == self._case.listing[path].inode
        return is_same and not self.trace(record).was_deleted

    def was_renamed_to(self, path: bytes, record: FileRecord) -> bool:
        """Do events alone say so? Then the file was edited too, unless its bytes say the same.

        They never do of a log, whose name may have passed to another since the last event.
        """
        trace = self.trace(record)
        if name_of(record.path).is_log and name_of(path).is_log:
            return False
        is_traced = trace.has_events and trace.place == path != record.path
        return is_traced and not trace.was_rotated and record.state != "gone"

    def was_rotated(self, record: FileRecord) -> bool:
        """Has rotation put other bytes under the record's name?"""
        trace, path = self.trace(record), record.path
        is_log = name_of(path).is_log
        if trace.was_rotated or (trace.was_moved_out and is_log):
            return True
        sighting = self._case.sightings.get(path)
        if is_log and name_of(path).is_rotated and sighting and sighting.error:
            return True  # it is being compressed
        younger = (it for it in self._case.records.values() if rotates(it.path, path))
        if any(it.state != "gone" and self.begins_with(path, it) for it in younger):
            return True
        return is_log and self.times_show_rotation(record)

    def times_show_rotation(self, record: FileRecord) -> bool:
        """Rotation leaves a log's files in order of age, even if none of them was counted."""
        listing, name = self._case.listing, name_of(record.path)
        here, live = listing[record.path], listing.get(self._case.live)

        def is_older_than_live(modified: float) -> bool:
            # A log that is emptied or made anew can get the same time as its copy.
            is_as_old = live and modified == live.modified and not live.size
            return live is None or modified < live.modified or bool(is_as_old)

        if not name.is_rotated:
            new = (it for it in listing if rotates(record.path, it) and not self.is_as_read(it))
            times = (listing[it].modified for it in new)
            return any(record.modified <= it and is_older_than_live(it) for it in times)
        is_in_order = record.modified < here.modified and is_older_than_live(here.modified)
        if not name.is_numbered or not is_in_order:
            return False
        # A file that was edited by hand is younger than the first line of the live one.
        counted = self._case.records.get(self._case.live)
        if counted is None or counted.state == "gone":
            return live is not None
        is_new = not counted.content.has_bytes or here.modified <= counted.arrived
        return is_new or self.has_left(counted)
