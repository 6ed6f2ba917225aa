"""What becomes of a file that is no longer where it was?

It is *missing* at first, and may yet come back or turn up under another name. Once it has stayed
away it is `gone`, or under --mirror removed. A missing or gone file gives way to one in the folder
that has the same bytes.
"""

import os
from collections import defaultdict
from dataclasses import dataclass

from wordstorm.model.files import FileRecord
from wordstorm.model.ids import FileId
from wordstorm.pipeline.spout.jobs import Work
from wordstorm.pipeline.spout.owner import Owner
from wordstorm.source.paths import with_free_suffix
from wordstorm.source.scan import Scan, signature

_LEFT_EARLY = "left the folder before it was counted; `wordstorm forget` clears this receipt"


@dataclass(eq=False, slots=True)
class _Missing:
    path: bytes
    since: float
    seen_leaving: bool  # an event told of this very file, not just of a folder above it


class MissingFiles:
    def __init__(self, root: bytes, owner: Owner) -> None:
        self._root, self._settings, self._ledger = root, owner.settings, owner.ledger
        self._jobs, self._publisher = owner.jobs, owner.publisher
        self._gone_seconds = owner.tuning.gone_seconds
        self._missing: dict[bytes, _Missing] = {}
        self._moved_to: dict[bytes, list[_Missing]] = {}
        # Missing and gone files by content. Entries can be out of date, so each use checks them.
        self._by_content: defaultdict[bytes, dict[FileId, FileRecord]] = defaultdict(dict)
        self._held = 0

    def oldest(self) -> float | None:
        return min((missing.since for missing in self._missing.values()), default=None)

    def problem(self) -> str | None:
        if not self._held:
            return None
        return (
            f"counts are held for {self._held:,} files whose subfolder is missing; "
            "bring it back, or remove them with `wordstorm forget SUBFOLDER`"
        )

    def left(self, path: bytes, at: float, moved_to: bytes | None) -> None:
        """Note an event that says that `path` was deleted, or else `moved_to` another."""
        earlier = self._moved_to.pop(path, [])
        record = self._ledger.files.get(path)
        if path in self._jobs or (record and record.tracked):
            earlier.append(self._note(path, at))
            earlier[-1].seen_leaving = True
        if moved_to and earlier:
            self._moved_to.setdefault(moved_to, []).extend(earlier)

    def returned(self, path: bytes, at: float) -> None:
        """Note an event that says that something is at `path`."""
        missing = self._missing.pop(path, None)
        late = missing and missing.seen_leaving and at - missing.since >= self._gone_seconds
        if missing and late and not self._settings.mirror:
            self._jobs.start(path, "depart", self._depart(path, remove=False), missing.since)

    def take_over(self, path: bytes, content: bytes) -> FileRecord | None:
        """Give a new file the record of an absent one with the same bytes, to save a recount."""
        copies = self._by_content.get(content, {})
        here = self._ledger.files.get(path)
        record = here if here and here.id in copies else None
        while copies and not (record and self._is_absent_copy(record, content)):
            record = copies.popitem()[1]
            if record.path in self._jobs and record is not here:
                copies[record.id] = record
                return None
        if record is None or not self._is_absent_copy(record, content):
            return None
        if record is not here:
            self.vacate(path)
        self._missing.pop(record.path, None)
        self._publisher.rename(record, path, path)
        record.tracked, record.state = True, "waiting"
        return record

    def vacate(self, path: bytes) -> None:
        """Make way for a new file under the name of one that has left."""
        if record := self._ledger.files.get(path):
            if record.id in self._ledger.pieces:
                free = with_free_suffix(path, self._is_taken)
                self._publisher.rename(record, free, free)
            else:
                self._ledger.remove(record)

    def counted(self, record: FileRecord, since: float) -> None:
        """Remove what `record` was moved from, and the absent files that have its bytes."""
        sources = self._moved_to.pop(record.path, [])
        copies = self._by_content.get(record.content)
        if not (sources or copies) or self._settings.done_dir or not self._is_as_read(record):
            return
        for missing in sources:
            self._jobs.start(missing.path, "moved", self._remove_moved(missing), since)
        for copy in self._by_content.pop(record.content, {}).values():
            if copy is not record:
                self._displace(copy, record.content, since)

    def review(self, scan: Scan, began: float, now: float) -> None:
        """Take in a whole scan. Only a scan can tell a deletion from a disk that is away."""
        for path, missing in list(self._missing.items()):
            if missing.since <= began and (path in scan.files or scan.hides(path)):
                del self._missing[path]
            elif missing.since <= began - self._gone_seconds and path not in self._jobs:
                del self._missing[path]
                deleted = missing.seen_leaving or os.path.dirname(path) in scan.directories
                work = self._depart(path, remove=self._settings.mirror and deleted)
                self._jobs.start(path, "depart", work, missing.since)
        gone = []
        for path, record in self._ledger.files.items():
            if record.state == "gone":
                gone.append(record)
            elif scan.lacks(path) and record.tracked:
                self._note(path, now)
        self._moved_to = {
            moved_to: sources
            for moved_to, sources in self._moved_to.items()
            if any(self._missing.get(source.path) is source for source in sources)
        }
        self._review_gone(gone, scan, began)

    def _review_gone(self, gone: list[FileRecord], scan: Scan, since: float) -> None:
        files = self._ledger.files.values() if gone else ()
        present = {
            it.content: it for it in files if it.state == "counted" and it.path in scan.files
        }
        self._held = 0
        for record in gone:
            self._by_content[record.content][record.id] = record
            copy = present.get(record.content)
            if copy and self._is_as_read(copy):
                self._displace(record, record.content, since)
            elif self._settings.mirror and record.path not in scan.files:
                if os.path.dirname(record.path) in scan.directories:
                    self._displace(record, record.content, since)
                else:
                    self._held += 1

    def _note(self, path: bytes, at: float) -> _Missing:
        record = self._ledger.files.get(path)
        if record and record.content and not self._settings.done_dir:
            self._by_content[record.content][record.id] = record
        return self._missing.setdefault(path, _Missing(path, at, seen_leaving=False))

    def _depart(self, path: bytes, *, remove: bool) -> Work:
        record = self._ledger.files.get(path)
        if record is None or not record.tracked:
            return
        # A file that left while a new version was on its way keeps the version that it had.
        unfinished = record.state == "waiting" and record.id not in self._ledger.pieces
        if (
            remove
            or record.state in {"skipped", "failed"}
            or (unfinished and self._settings.mirror)
        ):
            yield from self._publisher.remove(record)
            return
        if unfinished:
            record.state, record.reason = "failed", _LEFT_EARLY
        elif self._settings.done_dir:  # there, it has been moved on as it should be
            record.state = "counted"
        else:
            record.state = "gone"
            self._by_content[record.content][record.id] = record
        record.tracked, record.signature = False, None
        self._ledger.save(record)

    def _displace(self, record: FileRecord, content: bytes, since: float) -> None:
        path = record.path

        def work() -> Work:
            if record.path == path and self._is_absent_copy(record, content):
                self._missing.pop(path, None)
                yield from self._publisher.remove(record)

        self._jobs.start(path, "displace", work(), since)

    def _remove_moved(self, missing: _Missing) -> Work:
        record = self._ledger.files.get(missing.path)
        if record and self._missing.get(missing.path) is missing:
            del self._missing[missing.path]
            yield from self._publisher.remove(record)

    def _is_absent_copy(self, record: FileRecord, content: bytes) -> bool:
        if self._ledger.files.get(record.path) is not record:
            return False
        missing = record.path in self._missing and not self._is_as_read(record)
        return record.content == content and (record.state == "gone" or missing)

    def _is_as_read(self, record: FileRecord) -> bool:
        """Is the file in the folder at this moment, and as far as can be told, unchanged?"""
        try:
            found = signature(os.lstat(os.path.join(self._root, record.path)))
        except OSError:
            return False
        return record.signature == found

    def _is_taken(self, path: bytes) -> bool:
        return path in self._ledger.files or path in self._jobs
