"""Which counted files have left their place? Events hint at it, and only a scan can be sure.

Many programs save by deleting and writing anew, so a path must stay empty for a while. This only
records what was seen. What becomes of the text is for pipeline/finding/arbiter.py to find out.
"""

import contextlib
import os
from collections.abc import Container, Iterator

from msgspec.structs import replace

from wordstorm.identity.decision import may_be_kept
from wordstorm.model.errors import FullError, SegmentError
from wordstorm.model.files import FileRecord
from wordstorm.model.versions import Departure, How
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.source.scan import ENTRIES_PER_SLICE, Scan
from wordstorm.store.connection import batches


class Departures:
    def __init__(self, root: bytes, owner: Owner) -> None:
        self._root = root
        self._owner, self._files, self._lifecycle = owner, owner.ledger.files, owner.lifecycle
        self.empty_since: dict[bytes, float] = {}  # the paths of records that are still in place
        self._removed_folders: dict[bytes, float] = {}  # by an event, and when
        self._held = 0
        self.latest_due_at = 0.0

    def problem(self) -> str | None:
        if not self._held:
            return None
        return (
            f"counts are held for {self._held:,} files whose subfolder is missing; "
            "bring it back, or remove them with `wordstorm forget SUBFOLDER`"
        )

    def note_left(
        self, path: bytes, how: How, renamed_to: bytes | None, at: float, since: float
    ) -> None:
        """Take in an event. `since` is when the file is last known to have been there."""
        earlier = self._lifecycle.lookups.by_new_path.get(path)
        if earlier and (departure := earlier.version.departure):
            if renamed_to:
                departure = replace(departure, renamed_to=renamed_to)
            elif how == "deleted" and earlier.path in self.empty_since:
                departure = replace(departure, was_deleted=True)
            self._lifecycle.set_departure(earlier, departure)
        if (record := self._files.get(path)) and record.is_in_place:
            self.empty_since.setdefault(path, at)
            if not record.version.departure:
                departure = Departure(since, at, how, renamed_to, was_deleted=how == "deleted")
                self._lifecycle.set_departure(record, departure)

    def note_written(self, path: bytes, at: float) -> None:
        """Take in an event that says that something is at `path`, or was."""
        if path not in self.empty_since or not os.path.lexists(os.path.join(self._root, path)):
            return
        empty_since, record = self.empty_since.pop(path), self._files.get(path)
        if record and at - empty_since >= self._owner.tuning.gone_seconds:
            self._confirm(record, at)

    def note_folder_left(self, path: bytes, at: float) -> None:
        self._removed_folders[path] = at

    def note_missing(
        self, scan: Scan, previous: float, began: float, ended: float
    ) -> Iterator[None]:
        """Set the records against a scan. `previous` is when the scan before it began."""
        unseen = [it for path, it in self._files.items() if path not in scan.files]
        for some in batches(unseen, 10 * ENTRIES_PER_SLICE):
            for record in some:
                if record.is_in_place and scan.lacks(record.path) and self._is_on_record(record):
                    self.empty_since.setdefault(record.path, ended)
                    if not record.version.departure:
                        self._lifecycle.set_departure(record, Departure(previous, began))
            yield
        for paths in batches(list(self.empty_since), ENTRIES_PER_SLICE):
            for path in paths:
                self._review(path, scan, began)
            yield

    def remove_mirrored(
        self, scan: Scan, began: float, unread_inodes: Container[int | None]
    ) -> Iterator[None]:
        """Under --mirror no verdict keeps a file, so only one that is being moved waits for it."""
        owner, held = self._owner, 0
        departed = [
            it for it in self._files.values() if it.version.departure and not it.is_in_place
        ]
        for some in batches(departed, ENTRIES_PER_SLICE):
            for record in some:
                departure = record.version.departure
                if not departure or record.is_in_place or not self._is_on_record(record):
                    continue
                if departure.how == "folder missing" and not self._was_removed(record.path, scan):
                    held += record.has_counts
                elif (
                    owner.writer.is_full
                    or departure.outcome
                    or record.version.inode not in unread_inodes
                ):
                    self._retire(record, replace(departure, outcome=None))
            yield
        self._held = held

    def forget_folders(self, began: float) -> None:
        if not self.empty_since:
            self._removed_folders = {
                it: at for it, at in self._removed_folders.items() if at >= began
            }

    def _review(self, path: bytes, scan: Scan, began: float) -> None:
        record, empty_since = self._files.get(path), self.empty_since.get(path, began)
        departure = record.version.departure if record and record.is_in_place else None
        if not (record and departure) or (empty_since < began and not scan.lacks(path)):
            self.empty_since.pop(path, None)
        elif began - empty_since >= self._owner.tuning.gone_seconds and self._is_free(record):
            if scan.leaves_out(path):
                departure = replace(departure, how="ignored")
            elif departure.how == "missing" and not self._was_removed(path, scan):
                departure = replace(departure, how="folder missing")
            self._lifecycle.set_departure(record, departure)
            self._confirm(record, began)

    def _confirm(self, record: FileRecord, at: float) -> None:
        departure = record.version.departure
        if not (departure and record.is_in_place) or self._owner.jobs.is_locked(record.id):
            return
        self.empty_since.pop(record.path, None)
        if record.state in {"skipped", "failed"}:
            self._lifecycle.remove(record)
            return
        self._lifecycle.set_departure(record, departure := replace(departure, due_at=at))
        self.latest_due_at = max(self.latest_due_at, at)
        if not may_be_kept(record.version, ()):
            self._retire(record, departure)

    def _retire(self, record: FileRecord, departure: Departure) -> None:
        if self._is_free(record):
            with contextlib.suppress(SegmentError):  # a scan after the repair comes back
                self._lifecycle.retire(record, departure)

    def _is_free(self, record: FileRecord) -> bool:
        is_locked = self._owner.jobs.is_locked(record.id)
        if is_locked and self._owner.writer.is_full:
            # Its job cannot end, and what that has stored is freed by a new start.
            raise FullError("Redis is full, so the files that have left are let go of first")
        return not is_locked

    def _was_removed(self, path: bytes, scan: Scan) -> bool:
        """Is its folder there, or was that seen to leave? If not, its disk may only be away."""
        folder = os.path.dirname(path)
        if folder in scan.directories:
            return True
        while folder and folder not in self._removed_folders:
            folder = os.path.dirname(folder)
        return bool(folder)

    def _is_on_record(self, record: FileRecord) -> bool:
        return self._files.get(record.path) is record
