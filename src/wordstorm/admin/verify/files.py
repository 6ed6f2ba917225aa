"""Is what is stored of each file that of the file in the folder?"""

import hashlib
import os
import time
from collections.abc import Iterable, Iterator
from functools import lru_cache

import msgspec

from wordstorm.admin.verify.findings import Findings
from wordstorm.analysis.undecodable import leave_out_damaged_words
from wordstorm.analysis.words import WordRule
from wordstorm.formats.registry import reader_version
from wordstorm.formats.sandbox import parse_each
from wordstorm.model.documents import Document
from wordstorm.model.errors import BadFileError, PassingError, SegmentError
from wordstorm.model.files import FileRecord
from wordstorm.model.ids import SegmentId
from wordstorm.model.progress import Progress
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.source.paths import display
from wordstorm.source.reading import Reading
from wordstorm.source.scan import Scan
from wordstorm.source.selection import Selection
from wordstorm.store.segments import SegmentSource

_REMEMBERED_SEGMENTS = 8
_READ_OTHERWISE = "was counted by an installation that read it differently; `run` reads it again"


class FileCheck:
    """Files that change during the check, or that this machine cannot see, are passed over."""

    def __init__(self, owner: Owner, folder: bytes, findings: Findings) -> None:
        self._owner, self._root, self._findings = owner, os.path.realpath(folder), findings
        self._live, self._began_ns = owner.manifest.live_by_file(), time.time_ns()
        self._rule = WordRule(owner.settings)
        self._documents = lru_cache(_REMEMBERED_SEGMENTS)(self._read_documents)

    def run(self, progress: Progress) -> None:
        ledger, settings = self._owner.ledger, self._owner.settings
        scan = Scan(
            self._root,
            Selection(self._root, settings, self._owner.writer.keys.partition),
            ledger.mount_ids,
        )
        for _ in scan.slices():
            pass
        still = {
            path for path, it in scan.files.items() if not self._began_ns <= it[2] <= time.time_ns()
        }
        for path in sorted(still - ledger.files.keys()):
            self._findings.behind(f"'{display(path)}' is not counted yet")
        # By id, which is about the order in which their text was stored.
        for done, record in enumerate(sorted(ledger.files.values(), key=lambda it: it.id)):
            progress(done, len(ledger.files))
            removable = settings.mirror or record.state == "waiting"
            if record.path in still and record.state in {"waiting", "left", "gone"}:
                self._behind(record, "is not counted yet")
            elif record.path in still and record.state == "counted":
                self._check(record)
            elif record.is_in_place and scan.leaves_out(record.path):
                self._behind(record, "is ignored now, and still counts")
            elif removable and record.is_in_place and scan.lacks(record.path):
                self._behind(record, "has left the folder, and that is not on record yet")

    def _behind(self, record: FileRecord, what: str) -> None:
        self._findings.behind(f"'{display(record.path)}' {what}")
        self._findings.to_read.append(record)

    def _check(self, record: FileRecord) -> None:
        settings = self._owner.settings
        try:
            with Reading(os.path.join(self._root, record.path), settings) as reading:
                parses = parse_each(reading.cutter().pieces(), settings)
                sound = (leave_out_damaged_words(parse(), self._rule) for parse in parses)
                found = _digest(record, (it for piece in sound for it in piece.documents))
        except (OSError, PassingError):
            return
        except BadFileError:
            found = None
        if found is None and record.reader_version != reader_version():
            self._behind(record, _READ_OTHERWISE)
            return
        if found is None or reading.content.digest != record.content.digest:
            self._behind(record, "has changed since it was counted")
            return
        if record.expired_at:  # what is left of it goes by its stored text
            return
        self._findings.verdict.files_checked += 1
        try:
            is_same = found == _digest(record, self._stored(record))
        except SegmentError:
            is_same = False
        if not is_same and record.reader_version != reader_version():
            self._behind(record, _READ_OTHERWISE)
        elif not is_same:
            self._findings.behind(
                f"the stored text of '{display(record.name)}' is not that of the file"
            )
            self._findings.to_split.append(record)

    def _stored(self, record: FileRecord) -> Iterator[Document]:
        for segment, place in self._live.get(record.id, ()):
            first, rows = int(segment.pieces["rows"][:place].sum()), segment.pieces["rows"][place]
            yield from self._documents(segment.id)[first : first + rows]

    def _read_documents(self, id: SegmentId) -> list[Document]:
        writer = self._owner.writer
        return SegmentSource(writer.client, writer.keys).open(id).documents()


def _digest(record: FileRecord, documents: Iterable[Document]) -> bytes:
    """Hash a file's documents in a way that does not depend on where its pieces were cut."""
    hashed, name = hashlib.sha256(), display(record.name)
    for it in documents:
        # A migrated file has no fields yet.
        fields = sorted((it.fields or {}).items()) if record.format else []
        if record.many_documents or it.records or fields:
            hashed.update(msgspec.msgpack.encode((it.name_in(name), it.date, it.records, fields)))
        hashed.update(it.text)
    return hashed.digest()
