"""How is one file brought up to date? Its new pieces are staged, and then all are published."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from wordstorm.formats.pieces import Cutter
from wordstorm.model.errors import BadFileError, NotTextError, SegmentError
from wordstorm.model.files import FileRecord
from wordstorm.model.receipts import combined, remarks
from wordstorm.pipeline.spout import pieces
from wordstorm.pipeline.spout.jobs import Released, Wait, Work
from wordstorm.pipeline.spout.missing import MissingFiles
from wordstorm.pipeline.spout.owner import Owner
from wordstorm.pipeline.spout.publish import Version
from wordstorm.pipeline.tasks import PieceText
from wordstorm.source.paths import display
from wordstorm.source.pending import PendingPath
from wordstorm.source.reading import Reading
from wordstorm.source.scan import Signature, signature

_TRIES_AT_ONCE = 3
_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.25, 300.0

Namer = Callable[[], bytes]


class _PassingError(Exception):
    """The same bytes may be counted another time."""


class _Retry(NamedTuple):
    signature: Signature
    failures: int
    at: float


@dataclass(slots=True)
class _Attempt:
    item: PendingPath
    status: os.stat_result
    name: Namer | None
    record: FileRecord | None = None
    version: Version = field(default_factory=Version)


@contextmanager
def _passing_errors() -> Iterator[None]:
    """Whatever a parser makes of one file, it must not stop the spout for all the others."""
    try:
        yield
    except (ArithmeticError, LookupError, MemoryError, RecursionError, ValueError) as error:
        raise _PassingError(f"could not be read ({type(error).__name__})") from None


def _blind_seconds(status: os.stat_result) -> float:
    """For how much longer could the file change without its timestamps showing it?"""
    tick = 0.02 if status.st_ctime_ns % 10**9 else 2.0
    age = time.time() - status.st_ctime
    return tick - age if abs(age) < tick else 0.0


class Recounter:
    def __init__(self, root: bytes, owner: Owner, missing: MissingFiles) -> None:
        self._root, self._owner, self._missing = root, owner, missing
        self._ledger, self._publisher = owner.ledger, owner.publisher
        self._clock = owner.writer.clock
        self._retries: dict[bytes, _Retry] = {}
        self.problems: dict[bytes, str] = {}  # of files that keep the counts that they had

    def is_current(self, path: bytes, found: Signature) -> bool:
        """Say whether there is nothing to do for the file, for now."""
        if (retry := self._retries.get(path)) and retry.signature == found:
            return self._clock() < retry.at
        record = self._ledger.files.get(path)
        return record is not None and record.signature == found and record.state != "waiting"

    def retry_now(self) -> None:
        self._retries = {}

    def count(self, item: PendingPath, name: Namer | None = None) -> Work:
        """Make the index agree with the file. `name` names a new document, if its path does not."""
        path, tuning = item.path, self._owner.tuning
        for tries in range(1, _TRIES_AT_ONCE + 1):
            try:
                status = os.lstat(os.path.join(self._root, path))
            except OSError:
                return  # a scan finds out whether it has left or its folder cannot be read
            if self.is_current(path, signature(status)):
                return
            if status.st_size > tuning.piece_bytes:
                yield Wait.LARGE
            blind = _blind_seconds(status)
            express = item.express and status.st_size <= tuning.express_bytes
            yield from self._try(_Attempt(item._replace(express=express), status, name))
            if retry := self._retries.get(path):
                if max(tries, retry.failures) >= _TRIES_AT_ONCE:
                    return
                yield max(retry.at - self._clock(), 0.0)
            elif blind and (record := self._ledger.files.get(path)):
                # It was read too soon after a write for its signature to be proof against the next.
                record.signature = None
                self._ledger.save(record)
                if tries > 1:
                    return
                while blind := _blind_seconds(status):
                    yield blind
            else:
                return

    def _try(self, attempt: _Attempt) -> Work:
        path = attempt.item.path
        self.problems.pop(path, None)
        earlier = self._retries.pop(path, None)
        try:
            try:
                yield from self._publish(attempt)
            except (BadFileError, OSError) as error:
                yield from self._refuse(attempt, error)
        except (_PassingError, SegmentError) as error:
            failures = earlier.failures + 1 if earlier else 1
            pause = min(_RETRY_SECONDS * 2 ** min(failures, 20), _LONGEST_RETRY_SECONDS)
            self._retries[path] = _Retry(signature(attempt.status), failures, self._clock() + pause)
            record = attempt.record or self._live(path) or self._create(attempt)
            self._mark_waiting(record)
            why = error if isinstance(error, _PassingError) else f"is held up: {error}"
            self.problems[path] = f"'{display(record.name)}' {why}; it will be tried again"
        if attempt.record and attempt.version.staged:
            yield Released(attempt.record.id)
            self._publisher.discard(attempt.version)

    def _publish(self, attempt: _Attempt) -> Work:
        item, version = attempt.item, attempt.version
        path = os.path.join(self._root, item.path)
        with _passing_errors(), Reading(path, self._owner.settings) as reading:
            attempt.status, record = reading.status, self._live(item.path)
            if reading.is_long():
                attempt.item = item._replace(express=False)
                # A pass that sends nothing tells a move from a new file, and finds damage early.
                for _ in () if record else reading.chunks():
                    yield Wait.TURN
            cutter = reading.cutter(self._owner.tuning.piece_bytes)
            # It may have been on its way when a bolt died.
            suspect = record is not None and record.state == "waiting"
            record = record or self._missing.take_over(item.path, reading.content)
            record = attempt.record = record or self._create(attempt)
            yield from self._stage(attempt, record, cutter, suspect)
        if version.staged:
            yield Released(record.id)
        if errors := [piece.error for piece in version.staged if piece.error]:
            worst = min(errors, key=lambda error: error.may_pass)
            raise (_PassingError if worst.may_pass else BadFileError)(worst.reason)
        reason = remarks(combined([piece.report for piece in version.pieces]))
        self._publisher.publish(record, version, express=attempt.item.express)
        record.reason, record.content, record.encoding = reason, reading.content, reading.encoding
        record.modified = reading.status.st_mtime
        yield Released(record.id)  # so that `counted` holds for redis-cli too
        record.state, record.signature = "counted", signature(reading.status)
        self._ledger.save(record)
        self._missing.counted(record, item.since)

    def _stage(self, attempt: _Attempt, record: FileRecord, cutter: Cutter, suspect: bool) -> Work:
        version, layout = attempt.version, cutter.layout
        version.many_documents = layout.many_documents
        for piece in pieces.compare(cutter, self._ledger.pieces.get(record.id, []), time.time()):
            if version.pieces and not attempt.item.express:
                yield Wait.TURN
            version.pieces.append(piece.record)
            version.kept.update(piece.kept)
            if not piece.kept:
                self._mark_waiting(record)
                most_documents = piece.text.count(b"\n") + 1 if layout.many_documents else 0
                first = self._ledger.new_ids(most_documents) if most_documents else 0
                number, arrived = piece.record.number, piece.record.arrived
                text = PieceText(
                    record.id, number, first, arrived, layout, piece.first_line, suspect, piece.text
                )
                version.staged.append(
                    self._owner.stager.add(text, piece.record, express=attempt.item.express)
                )

    def _refuse(self, attempt: _Attempt, error: BadFileError | OSError) -> Work:
        path, seen = attempt.item.path, signature(attempt.status)
        if isinstance(error, FileNotFoundError):
            return
        record = attempt.record = attempt.record or self._live(path) or self._create(attempt)
        has_counts = record.id in self._ledger.pieces
        if isinstance(error, OSError):
            reason = f"cannot be read ({error.strerror})"
            if has_counts:
                self.problems[path] = f"'{display(record.name)}' {reason}; its counts are held"
            else:
                self._publisher.refuse(record, "failed", reason)
                record.signature = None
        elif has_counts and self._has_changed(path, seen):
            self._mark_waiting(record)  # caught half written: its counts stay until the next read
        else:
            self._publisher.refuse(
                record, "skipped" if isinstance(error, NotTextError) else "failed", str(error)
            )
            record.signature, record.modified = seen, attempt.status.st_mtime
            yield Released(record.id)

    def _mark_waiting(self, record: FileRecord) -> None:
        record.state, record.signature = "waiting", None
        if record.id not in self._ledger.pieces:
            record.reason = None
        self._ledger.save(record)

    def _live(self, path: bytes) -> FileRecord | None:
        """Return the record that a file at `path` carries on, if any."""
        record = self._ledger.files.get(path)
        if record and not record.tracked and self._owner.settings.mirror:
            record.tracked = True
            self._mark_waiting(record)
        return record if record and record.tracked else None

    def _create(self, attempt: _Attempt) -> FileRecord:
        path = attempt.item.path
        self._missing.vacate(path)
        self._ledger.set_queued(path, False)
        return self._ledger.new_file(path, attempt.name() if attempt.name else path)

    def _has_changed(self, path: bytes, seen: Signature) -> bool:
        try:
            return signature(os.lstat(os.path.join(self._root, path))) != seen
        except OSError:
            return False
