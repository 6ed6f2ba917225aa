"""Which record does a file that has just been read carry on?

This is only a shortcut, so that a move or a rotation needs no recount and never shows twice. It
offers `find_heirs` the file's own path, its inode and its generations. Whatever it misses, the
file is counted as a new one, and the arbiter finds its ancestor later.
"""

import math
import os
from collections import Counter
from collections.abc import Generator
from itertools import islice
from typing import NamedTuple

from msgspec.structs import replace

from wordstorm.formats.registry import suffix_of
from wordstorm.identity import rules, successors
from wordstorm.identity.decision import may_be_kept
from wordstorm.identity.heirs import as_heir, find_heirs
from wordstorm.model.files import FileRecord, Replaced
from wordstorm.model.rotation import is_ordinary, name_of
from wordstorm.model.versions import Departure, Sample, Successor, Version
from wordstorm.pipeline.commit.jobs import Unlocked, Wait
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.finding.tracker import Tracker
from wordstorm.pipeline.finding.verdicts import history_of
from wordstorm.source.content import Fingerprint
from wordstorm.source.paths import display
from wordstorm.source.pending import PendingPath
from wordstorm.source.reading import Reading
from wordstorm.source.scan import signature, status_of

_LATEST_GENERATIONS = 64


class UnsettledError(Exception):
    """The attempt must start again: at once, after a `wait`, or after a scan."""

    def __init__(self, wait: Unlocked | None = None, *, needs_scan: bool = False) -> None:
        self.wait, self.needs_scan = wait, needs_scan


class Identity(NamedTuple):
    record: FileRecord  # which is at the file's path by now
    # For an edit: what the record's version becomes when the new text is published, and how the
    # old one departs then.
    edit: tuple[Version, Departure] | None = None


class Identifier:
    def __init__(self, root: bytes, owner: Owner, tracker: Tracker) -> None:
        self._root, self._owner, self._tracker = root, owner, tracker
        self._files, self._lifecycle = owner.ledger.files, owner.lifecycle

    def identify(
        self, item: PendingPath, reading: Reading, found: Fingerprint
    ) -> Generator[Wait, None, Identity]:
        own = self._files.get(item.path)
        if own and self._only_grew(own, reading.status, found):
            self._require_unlocked(own)
            if own.version.departure:  # by a late event, which was about the file before it
                self._lifecycle.set_departure(own, None)
            return Identity(own)
        arrival = self._tracker.new_version(item, reading.status, found.content)
        relatives = self._relatives(arrival)
        # A generation can be deleted before any verdict, so what it begins with is noted now.
        sizes = self._lifecycle.lookups.departed_sizes(arrival)
        if not (relatives or sizes):
            return Identity(self._lifecycle.create(item.path, arrival))
        found, kept_lines = yield from self._read_again(arrival, relatives, sizes, reading, found)
        held = [it for it in relatives if found.begins_with(it.content)]
        departed = self._lifecycle.lookups.departed_digests
        prefixes = {it for it in found.prefixes.values() if it in departed}
        arrival = replace(arrival, prefixes=tuple(prefixes | {it.content.digest for it in held}))
        successor = None
        if own:
            signs = successors.Signs(kept_lines, item.signature is None, item.came_from_folder)
            versions = [self._as_modified_now(it) for it in held]
            successor = successors.successor_of(own.version, arrival, versions, signs)
        return self._choose_record(item, arrival, relatives, successor)

    def may_have_ancestor(self, arrival: Version) -> bool:
        return bool(self._relatives(arrival) or self._lifecycle.lookups.departed_sizes(arrival))

    def follow_move(self, item: PendingPath, status: os.stat_result) -> None:
        """A file whose folder has moved has all its signature, and so need not be read again."""
        record = self._lifecycle.lookups.by_inode.get(status.st_ino)
        if not (record and record.is_checked and record.signature == signature(status)):
            return
        is_free = item.path not in self._files and not self._owner.jobs.is_locked(record.id)
        if is_free and record.has_counts:
            arrival = self._tracker.new_version(item, status, record.content)
            old = self._as_departed(record, arrival, None)
            if old.departure and rules.is_very_file(old, arrival):
                self._carry_on(record, old, arrival)

    def record_at(self, item: PendingPath, status: os.stat_result) -> FileRecord:
        """Return the record for a file of which nothing could be read."""
        record = self._files.get(item.path)
        if record and record.is_in_place:
            return record
        if record:
            self._lifecycle.set_aside(record)
        return self._lifecycle.create(item.path, self._tracker.new_version(item, status))

    def _only_grew(self, own: FileRecord, status: os.stat_result, found: Fingerprint) -> bool:
        """Is it the same file in the same place, with the bytes that it had and perhaps more?"""
        if not (own.is_in_place and own.signature and found.begins_with(own.content)):
            return False
        if own.signature[3] != status.st_ino:
            return False
        return found.content.digest == own.content.digest or not any(
            successors.could_pass_for_growth(it.version, own.version)
            and found.begins_with(it.content) is not False
            for it in self._of_its_log(own.path)
        )

    def _relatives(self, arrival: Version) -> list[FileRecord]:
        found = {self._files.get(arrival.path), *self._of_its_log(arrival.path)}
        # An inode is used again at once, so it tells only of a file that is untouched or has grown.
        other, size = self._lifecycle.lookups.by_inode.get(arrival.inode), arrival.content.size
        if other and (other.version.modified == arrival.modified or other.content.size < size):
            found.add(other)
        return sorted(filter(None, found), key=lambda it: it.id)

    def _of_its_log(self, path: bytes) -> list[FileRecord]:
        """Return the records from which rotation or compression may have made this file."""
        if is_ordinary(path):
            return []
        name = name_of(path)
        found = [self._files.get(name.live_path), self._files.get(name.folder + name.plain)]
        if name.age:
            generations = self._lifecycle.lookups.by_series.get(name.series, {}).values()
            found += islice(reversed(generations), _LATEST_GENERATIONS)
        return [it for it in found if it]

    def _read_again(
        self,
        arrival: Version,
        relatives: list[FileRecord],
        sizes: set[int],
        reading: Reading,
        found: Fingerprint,
    ) -> Generator[Wait, None, tuple[Fingerprint, Counter[int]]]:
        """Find what the file begins with, and which sampled lines of its path's log it keeps."""
        own, ids = self._files.get(arrival.path), [it.version.id for it in relatives]
        sizes |= {it.content.size for it in relatives if found.begins_with(it.content) is None}
        if not sizes <= found.prefixes.keys():
            found = yield from reading.fingerprint({*sizes, *found.prefixes}, wait=Wait.TURN)
        kept_lines = Counter[int]()
        if own and own.is_in_place and own.content.sample and not found.error:
            kept_lines = yield from _kept_lines(own.content.sample, reading)
        # Other files have had their turns meanwhile.
        are_the_same = ids == [it.version.id for it in self._relatives(arrival)]
        now = status_of(self._root, arrival.path)
        has_moved = (now and now.st_ino) != reading.status.st_ino and not reading.is_deleted()
        if has_moved or not are_the_same or found.content != arrival.content:
            raise UnsettledError
        return found, kept_lines

    def _choose_record(
        self,
        item: PendingPath,
        arrival: Version,
        relatives: list[FileRecord],
        successor: Successor | None,
    ) -> Identity:
        """Take its ancestor's record, or for an edit that of its path, or else a new one."""
        own = self._files.get(item.path)
        departed = {
            it.id: self._as_departed(it, arrival, successor if it is own else None)
            for it in relatives
        }
        heirs = find_heirs([arrival, *departed.values()])
        ancestor = next((it for it in relatives if _is(heirs.get(it.version.id), arrival)), None)
        self._require_unlocked(*filter(None, [own, ancestor]))
        if own and own is not ancestor:
            edit = self._make_way(own, departed[own.id], item, has_ancestor=bool(ancestor))
            if edit:
                self._lifecycle.set_departure(own, None)
                return Identity(own, (arrival, edit))
        if ancestor is None:
            return Identity(self._lifecycle.create(item.path, arrival))
        self._carry_on(ancestor, departed[ancestor.id], arrival)
        return Identity(ancestor)

    def _as_modified_now(self, record: FileRecord) -> Version:
        status = status_of(self._root, record.path)
        return replace(record.version, modified=status.st_mtime if status else math.inf)

    def _as_departed(
        self, record: FileRecord, arrival: Version, successor: Successor | None
    ) -> Version:
        """Events and scans lag, so this looks whether a record that seems to be in place is."""
        version, came = record.candidate, arrival.origin
        if not record.is_in_place:
            return version
        departure = version.departure or Departure(came.absent_at, came.noticed_at)
        if record.path != arrival.path:
            if (status := status_of(self._root, record.path)) is None:
                return replace(version, departure=departure)
            size, *_, inode = record.signature or (0, status.st_ino)
            if status.st_ino == inode and status.st_size >= size:
                return replace(version, departure=None)
        return replace(version, departure=replace(departure, successor=successor or "other bytes"))

    def _make_way(
        self, own: FileRecord, version: Version, item: PendingPath, *, has_ancestor: bool
    ) -> Departure | None:
        """Free a record's path for the arrival. If that is an edit of it, return its departure."""
        owner, tracker, departure = self._owner, self._tracker, version.departure
        if departure is None:  # it left with nothing that counts
            self._lifecycle.remove(own)
            return None
        can_be_kept = own.has_counts and not owner.settings.mirror
        if can_be_kept and may_be_kept(version, tracker.rotated):
            if own.is_in_place:
                self._lifecycle.set_departure(own, replace(departure, due_at=tracker.due_now()))
            self._lifecycle.set_aside(own)
            return None
        may_have_rotated = name_of(own.path).is_log and departure.successor in (
            "other bytes",
            "another day",
        )
        if can_be_kept and may_have_rotated and own.content.has_bytes and not item.is_as_scanned:
            raise UnsettledError(needs_scan=True)  # which may find generations of it
        departure = replace(departure, due_at=item.noticed_at, outcome=None)
        if own.is_in_place and not has_ancestor:
            return departure
        self._lifecycle.retire(own, departure)
        return None

    def _carry_on(self, record: FileRecord, old: Version, arrival: Version) -> None:
        """Give the arrival its ancestor's record, and with that the pieces that are stored."""
        version, departure = replace(arrival, content=old.content), rules.departure_of(old)
        if rules.is_very_file(old, arrival) or not record.has_counts:
            version = as_heir(version, old)
        else:  # the arbiter may know of a nearer ancestor, so it has the last word on this one
            taken = replace(
                departure, taken_over_by=arrival.id, due_at=arrival.inode_since, outcome=None
            )
            self._lifecycle.remember(Replaced(replace(old, departure=taken), []))
        if not record.is_in_place:
            self._lifecycle.change(record, "count" if record.has_counts else "read")
        if suffix_of(display(old.path)) != suffix_of(display(arrival.path)):
            self._lifecycle.doubt(record)  # it may be in another format under this name
        record.history = history_of(old, arrival) or record.history
        self._lifecycle.set_version(record, version)
        self._lifecycle.move(record, arrival.path, arrival.path)

    def _require_unlocked(self, *records: FileRecord) -> None:
        for record in records:
            if self._owner.jobs.is_locked(record.id):
                raise UnsettledError(Unlocked(record.id))


def _is(version: Version | None, arrival: Version) -> bool:
    return version is not None and version.id == arrival.id


def _kept_lines(sample: Sample, reading: Reading) -> Generator[Wait, None, Counter[int]]:
    kept_lines = Counter[int]()
    for number, chunk in enumerate(reading.chunks()):
        if number:
            yield Wait.TURN
        kept_lines += successors.sampled_lines_in(chunk, sample)
    return kept_lines
