"""How are many new small files counted? In one job, and each as one piece.

The spout only reads and hashes them. A split bolt recognises and decodes them. Any file with a
history, or with more to it than one piece of one document, is left to recount.py.
"""

import os
import time
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from wordstorm.formats.interface import Layout, RawPiece
from wordstorm.formats.registry import suffix_of, suggests_one_text
from wordstorm.model.errors import BadFileError
from wordstorm.model.files import FileRecord, PieceRecord
from wordstorm.model.versions import Content
from wordstorm.pipeline.commit.jobs import Released, Work
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.commit.publish import Draft
from wordstorm.pipeline.commit.stage import StagedPiece
from wordstorm.pipeline.finding.identify import Identifier
from wordstorm.pipeline.finding.tracker import Tracker
from wordstorm.pipeline.reading import drafts
from wordstorm.pipeline.tasks import PieceText
from wordstorm.source.content import content_of
from wordstorm.source.paths import display
from wordstorm.source.pending import PendingPath
from wordstorm.source.small_files import read_all

Batch = list[tuple[PendingPath, os.stat_result]]  # each path with its status just now

_UNKNOWN_LAYOUT = Layout()


class _NewFile(msgspec.Struct):
    item: PendingPath
    status: os.stat_result
    record: FileRecord
    piece: StagedPiece


class BatchReader:
    def __init__(self, root: bytes, owner: Owner, tracker: Tracker, identifier: Identifier) -> None:
        self._prefix, self._tracker, self._identifier = os.path.join(root, b""), tracker, identifier
        self._owner, self._lifecycle, self._jobs = owner, owner.lifecycle, owner.jobs

    def begin(self, batch: Batch) -> Batch:
        """Start one job for the files that can go together, and return the others."""
        likely, suffixes, others = Batch(), list[str](), Batch()
        for item, status in batch:
            if item.path not in self._jobs:
                self._identifier.follow_move(item, status)
            suffix = suffix_of(display(item.path))
            if self._seems_new_and_small(item, status) and suggests_one_text(suffix):
                likely.append((item, status))
                suffixes.append(suffix)
            else:
                others.append((item, status))
        files = list[_NewFile]()
        texts = read_all([(self._prefix + item.path, status) for item, status in likely])
        for (item, status), suffix, data in zip(likely, suffixes, texts, strict=True):
            if data is not None and (file := self._stage(item, status, suffix, data)):
                files.append(file)
            else:
                others.append((item, status))
        if files:
            paths, since = [it.item.path for it in files], min(it.item.since for it in files)
            self._jobs.start_together(paths, self._finish(files), since)
        return others

    def _seems_new_and_small(self, item: PendingPath, status: os.stat_result) -> bool:
        path, tuning = item.path, self._owner.tuning
        if item.express or path in self._owner.ledger.files or path in self._jobs:
            return False
        if status.st_size > tuning.checkpoint_bytes and self._tracker.may_be_log(path):
            return False  # it is likely to grow
        return status.st_size <= tuning.piece_bytes

    def _stage(
        self, item: PendingPath, status: os.stat_result, suffix: str, data: bytes
    ) -> _NewFile | None:
        path = item.path
        content = content_of(data, samples=self._tracker.may_be_log(path))
        version = self._tracker.new_version(self._tracker.as_read(item, status), status, content)
        if self._identifier.may_have_ancestor(version):
            return None
        record = self._lifecycle.create(path, version)
        self._jobs.lock(record.id)
        self._lifecycle.begin(record, status)
        raw = RawPiece(_UNKNOWN_LAYOUT, 1, data)
        text = PieceText(record.id, 0, 0, time.time(), False, raw, suffix=suffix)
        piece = self._owner.stager.add(text, PieceRecord(0, 1, 0, b"", text.arrived), express=False)
        return _NewFile(item, status, record, piece)

    def _finish(self, files: list[_NewFile]) -> Work:
        yield from _released(files)
        published = [it for it in files if self._publish(it)]
        yield from _released(published)  # so that `counted` holds for redis-cli too
        for file in published:
            self._lifecycle.confirm(file.record, file.status, is_checked=True)
        for file in files:
            self._jobs.unlock(file.record.id)

    def _publish(self, file: _NewFile) -> bool:
        item, record, piece = file.item, file.record, file.piece
        if piece.error and piece.error.may_pass:
            self._tracker.read_again(item.path, item.since)
            return False
        draft = Draft([piece.record], [piece])
        if opened := piece.opened:
            draft.format, draft.encoding = opened.format, opened.encoding
            draft.decoding = opened.decoding
            piece.record.size, piece.record.digest = opened.size, opened.digest
        try:
            drafts.complete(draft)
        except BadFileError as error:
            self._owner.publisher.discard(draft)
            self._lifecycle.refuse(record, error, file.status)
            self._lifecycle.set_version(record, replace(record.version, content=Content()))
            return False
        self._lifecycle.publish(record, draft)
        return True


def _released(files: list[_NewFile]) -> Iterator[Released]:
    """The last goes first, since by then the others are nearly always released too."""
    return (Released(it.record.id) for it in reversed(files))
