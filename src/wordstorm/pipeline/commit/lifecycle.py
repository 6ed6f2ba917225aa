"""How does a file's record change? Only here, and from state to state as model/states.py allows."""

import os
import time

from msgspec.structs import replace

from wordstorm.formats.registry import reader_version
from wordstorm.model.errors import BadFileError, NotTextError
from wordstorm.model.files import FileRecord, Replaced
from wordstorm.model.states import TRANSITIONS, Event
from wordstorm.model.versions import Departure, Version
from wordstorm.pipeline.commit.jobs import Jobs
from wordstorm.pipeline.commit.lookups import Lookups
from wordstorm.pipeline.commit.publish import Draft, Publisher
from wordstorm.source.paths import with_free_suffix
from wordstorm.source.scan import signature
from wordstorm.store.ledger import Ledger

_LEFT_EARLY = "left the folder before it was counted; `wordstorm forget` clears this receipt"
_DAMAGED = "stored text was damaged beyond repair, and no longer counts"


class Lifecycle:
    """A method that takes counts away raises SegmentError, and changes nothing, if it cannot."""

    def __init__(self, ledger: Ledger, publisher: Publisher, jobs: Jobs) -> None:
        self._ledger, self._publisher, self._jobs = ledger, publisher, jobs
        self.lookups = Lookups(ledger.files.values())

    def create(self, name: bytes, version: Version) -> FileRecord:
        self._ledger.set_queued(version.path, False)
        record = self._ledger.new_file(version.path, name, version)
        self.lookups.add(record)
        return record

    def change(self, record: FileRecord, event: Event) -> None:
        record.state = TRANSITIONS[record.state][event]
        if event == "lose":
            record.reason = _LEFT_EARLY
        if event in ("lose", "move on"):
            self.lookups.discard(record)
            record.version = replace(record.version, departure=None)
        self._ledger.save(record)

    def set_version(self, record: FileRecord, version: Version) -> None:
        self.lookups.discard(record)
        record.version = version
        self.lookups.add(record)
        self._ledger.save(record)

    def set_departure(self, record: FileRecord, departure: Departure | None) -> None:
        """With one that is due, the file has left. Until then it may yet be back."""
        self.set_version(record, replace(record.version, departure=departure))
        if departure and departure.due_at is not None and record.is_in_place:
            self.change(record, "leave")

    def begin(self, record: FileRecord, status: os.stat_result) -> None:
        """New text is on its way."""
        self.change(record, "read")
        record.signature, record.is_checked = signature(status), False
        if not record.has_counts:
            record.reason, record.arrived = None, time.time()

    def publish(self, record: FileRecord, draft: Draft, *, express: bool = False) -> None:
        self._publisher.publish(record, draft, express=express)
        record.encoding, record.reason = draft.encoding, draft.remarks
        record.format, record.reader_version = draft.format, reader_version()

    def confirm(self, record: FileRecord, status: os.stat_result, *, is_checked: bool) -> None:
        """Its published text is that of the file as `status` found it."""
        if record.state != "counted":
            self.change(record, "count")
        record.signature, record.is_checked = signature(status), is_checked
        self._ledger.save(record)

    def refuse(
        self, record: FileRecord, error: BadFileError, status: os.stat_result | None
    ) -> None:
        """Leave it with no counts. With a `status`, it is not read again until that changes."""
        self.publish(record, Draft(remarks=str(error)))
        record.history = record.inherited = None
        self.change(record, "read")
        self.change(record, "skip" if isinstance(error, NotTextError) else "fail")
        self.restamp(record, status)

    def restamp(self, record: FileRecord, status: os.stat_result | None) -> None:
        record.signature, record.is_checked = status and signature(status), status is not None
        self._ledger.save(record)

    def doubt(self, record: FileRecord) -> None:
        """Have the file read again, and its pieces compared, although it may not have changed."""
        if record.is_in_place:
            self.change(record, "read")

    def set_aside(self, record: FileRecord) -> None:
        """Free its name for another file. If it had counts, it must have left."""
        if record.state in {"skipped", "failed", "lost"}:
            self.remove(record)
        else:
            free = with_free_suffix(record.path, self._is_taken)
            self.move(record, free, free)

    def move(self, record: FileRecord, path: bytes, name: bytes) -> None:
        is_renamed = name != record.name
        self._ledger.set_queued(path, False)
        self._ledger.move(record, path, name)
        if is_renamed:
            self._publisher.rename(record)

    def remove(self, record: FileRecord) -> None:
        self._publisher.publish(record, Draft())
        self.lookups.discard(record)
        self._ledger.remove(record)

    def as_replaced(self, record: FileRecord, departure: Departure) -> Replaced | None:
        """Return what to `remember` of its version, once the counts of that have been taken out."""
        if not (record.has_counts and record.content.has_bytes):
            return None
        pieces = record.inherited or self._ledger.pieces_of(record)
        return Replaced(replace(record.version, departure=departure), pieces)

    def remember(self, replaced: Replaced | None) -> None:
        if replaced:
            self._ledger.save_replaced(replaced.version.id, replaced)

    def retire(self, record: FileRecord, departure: Departure) -> None:
        """Remove a record whose counts go whatever the verdict. It may still have an heir."""
        replaced = self.as_replaced(record, departure)
        self.remove(record)
        self.remember(replaced)

    def keep_only(self, record: FileRecord, draft: Draft) -> None:
        """A repair has found that `draft` is all that is stored of the file."""
        words = record.words
        self._publisher.publish(record, draft)
        if record.is_in_place:
            self.doubt(record)
        elif not draft.pieces and record.state != "lost":
            self.change(record, "lose")
            record.reason = f"its {_DAMAGED}"
        elif record.words < words:
            record.reason = f"some of its {_DAMAGED}"

    def _is_taken(self, path: bytes) -> bool:
        return path in self._ledger.files or path in self._jobs
