"""How does a file's record change? Only here, and from state to state as model/states.py allows."""

import math
import os
import time

from wordstorm.formats.registry import reader_version
from wordstorm.model.files import Content, FileRecord
from wordstorm.model.states import TRANSITIONS, Event
from wordstorm.pipeline.commit.jobs import Jobs
from wordstorm.pipeline.commit.publish import Publisher, Version
from wordstorm.source.paths import with_free_suffix
from wordstorm.source.scan import signature
from wordstorm.store.ledger import Ledger

_LEFT_EARLY = "left the folder before it was counted; `wordstorm forget` clears this receipt"
_DAMAGED = "stored text was damaged beyond repair, and no longer counts"


class Lifecycle:
    """A method that takes counts away raises SegmentError, and changes nothing, if it cannot."""

    def __init__(self, ledger: Ledger, publisher: Publisher, jobs: Jobs) -> None:
        self._ledger, self._publisher, self._jobs = ledger, publisher, jobs

    def create(self, path: bytes, name: bytes) -> FileRecord:
        self._ledger.set_queued(path, False)
        return self._ledger.new_file(path, name)

    def change(self, record: FileRecord, event: Event) -> None:
        record.state = TRANSITIONS[record.state][event]
        if event == "lose":
            record.reason = _LEFT_EARLY
        self._ledger.save(record)

    def renew(self, record: FileRecord) -> None:
        """It may stand for other records from now on, so no earlier claim on it holds."""
        record.renewed_at = max(time.time(), math.nextafter(record.renewed_at, math.inf))
        self._ledger.save(record)

    def begin(self, record: FileRecord, status: os.stat_result, content: Content) -> None:
        """A version with this content is on its way."""
        self.change(record, "read")
        record.signature, record.is_checked = signature(status), False
        if not record.has_counts:
            record.reason, record.content = None, content
            record.arrived, record.modified = time.time(), status.st_mtime

    def publish(self, record: FileRecord, version: Version, *, express: bool = False) -> None:
        self._publisher.publish(record, version, express=express)
        record.content, record.modified = version.content, version.modified
        record.encoding, record.reason = version.encoding, version.remarks
        record.format, record.reader_version = version.format, reader_version()

    def confirm(self, record: FileRecord, status: os.stat_result, *, is_checked: bool) -> None:
        """Its published version is that of the file as `status` found it."""
        if record.state != "counted":
            self.change(record, "count")
        record.signature, record.is_checked = signature(status), is_checked
        record.modified = status.st_mtime
        self._ledger.save(record)

    def refuse(
        self, record: FileRecord, event: Event, reason: str, status: os.stat_result | None
    ) -> None:
        """Leave it with no counts. With a `status`, it is not read again until that changes."""
        self.publish(record, Version(modified=status.st_mtime if status else 0, remarks=reason))
        self.change(record, "read")
        self.change(record, event)
        self.restamp(record, status)

    def restamp(self, record: FileRecord, status: os.stat_result | None) -> None:
        record.signature, record.is_checked = status and signature(status), status is not None
        self._ledger.save(record)

    def doubt(self, record: FileRecord) -> None:
        """Have the file read again, and its pieces compared, although it may not have changed."""
        if record.is_in_place:
            self.change(record, "read")

    def leave(self, record: FileRecord, at: float) -> None:
        record.left_at, record.missed_at = at, time.time()
        self.change(record, "leave")

    def set_aside(self, record: FileRecord, left_at: float) -> None:
        """Free its name for another file."""
        if record.state in {"skipped", "failed", "lost"}:
            self.remove(record)
            return
        if record.is_in_place:
            self.leave(record, left_at)
        free = with_free_suffix(record.path, self._is_taken)
        self.move(record, free, free)

    def move(self, record: FileRecord, path: bytes, name: bytes) -> None:
        is_renamed = name != record.name
        self._ledger.set_queued(path, False)
        self._ledger.move(record, path, name)
        if is_renamed:
            self._publisher.rename(record)

    def remove(self, record: FileRecord) -> None:
        self._publisher.publish(record, Version())
        self._ledger.remove(record)

    def keep_only(self, record: FileRecord, version: Version) -> None:
        """A repair has found that `version` is all that is stored of the file."""
        words = record.words
        self._publisher.publish(record, version)
        if record.is_in_place:
            self.doubt(record)
        elif not version.pieces and record.state != "lost":
            self.change(record, "lose")
            record.reason = f"its {_DAMAGED}"
        elif record.words < words:
            record.reason = f"some of its {_DAMAGED}"

    def _is_taken(self, path: bytes) -> bool:
        return path in self._ledger.files or path in self._jobs
