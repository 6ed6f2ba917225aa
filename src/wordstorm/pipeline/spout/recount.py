"""How is one file brought up to date?"""

import os
import time
from collections.abc import Callable, Generator

from wordstorm.model.errors import BadFileError, NotTextError
from wordstorm.model.files import FileRecord, State, piece_id
from wordstorm.model.receipts import remarks
from wordstorm.model.settings import Settings
from wordstorm.pipeline.spout.dispatch import Dispatcher
from wordstorm.pipeline.spout.jobs import Wait, Work
from wordstorm.pipeline.spout.missing import MissingFiles
from wordstorm.pipeline.spout.removal import Remover
from wordstorm.source.paths import display
from wordstorm.source.reading import Reading
from wordstorm.source.scan import Signature, signature
from wordstorm.store.ledger import Ledger


def _blind_seconds(status: os.stat_result) -> float:
    """For how much longer could the file change without its timestamps showing it?"""
    tick = 0.02 if status.st_ctime_ns % 10**9 else 2.0
    age = time.time() - status.st_ctime
    return tick - age if abs(age) < tick else 0.0


class Recounter:
    def __init__(
        self,
        root: bytes,
        settings: Settings,
        piece_bytes: int,
        ledger: Ledger,
        dispatcher: Dispatcher,
        remover: Remover,
        missing: MissingFiles,
    ) -> None:
        self._root, self._settings, self._piece_bytes = root, settings, piece_bytes
        self._ledger, self._dispatcher = ledger, dispatcher
        self._remover, self._missing_files = remover, missing
        self.unreadable: dict[bytes, str] = {}  # files that keep their counts, and why

    def is_current(self, path: bytes, found: Signature) -> bool:
        record = self._ledger.files.get(path)
        return record is not None and record.signature == found and record.state != "waiting"

    def count(self, path: bytes, since: float, name: Callable[[], bytes] | None = None) -> Work:
        """Make Redis agree with the file. `name` names a new document, if its path does not."""
        self.unreadable.pop(path, None)
        for _ in range(2):
            try:
                status = os.lstat(os.path.join(self._root, path))
            except OSError:
                return  # a scan finds out whether it has left or its folder cannot be read
            if self.is_current(path, signature(status)):
                return
            if status.st_size > self._piece_bytes:
                yield Wait.LARGE
            blind = _blind_seconds(status)
            yield from self._attempt(path, status, since, name)
            record = self._ledger.files.get(path)
            if not blind or record is None:
                return
            # It was read too soon after a write for its signature to be proof against the next.
            record.signature = None
            while blind := _blind_seconds(status):
                yield blind

    def _attempt(
        self, path: bytes, status: os.stat_result, since: float, name: Callable[[], bytes] | None
    ) -> Work:
        state: State
        try:
            with Reading(os.path.join(self._root, path), self._settings) as reading:
                status = reading.status
                record, pieces = yield from self._send(path, reading, name)
            yield from self._remover.truncate(record, pieces)
            self._mark_counted(record, reading)
            self._missing_files.counted(record, since)
            return
        except FileNotFoundError:
            return
        except OSError as error:
            state, reason, seen = "failed", f"cannot be read ({error.strerror})", None
            if (known := self._live(path)) and known.state == "counted":
                self.unreadable[path] = f"'{display(known.name)}' {reason}; its counts are held"
                return
        except BadFileError as error:
            state = "skipped" if isinstance(error, NotTextError) else "failed"
            reason, seen = str(error), signature(status)
        except (ArithmeticError, LookupError, MemoryError, RecursionError, ValueError) as error:
            # Whatever a parser makes of one file, it must not stop the spout for all the others.
            state, reason = "failed", f"could not be read ({type(error).__name__})"
            seen = signature(status)
        record = self._live(path) or self._create(path, name)
        yield record.id
        if seen and self._has_changed(path, seen) and record.pieces:
            record.signature = None  # caught half written: its counts stay until the next read
            return
        yield from self._remover.refuse(record, state, reason)
        record.signature, record.encoding, record.modified = seen, None, status.st_mtime

    def _send(
        self, path: bytes, reading: Reading, name: Callable[[], bytes] | None
    ) -> Generator[Wait, None, tuple[FileRecord, int]]:
        """Send the pieces that differ from what is in force, and return how many the file has."""
        record, pieces = self._live(path), 0
        if record is None and reading.is_long():
            # A pass that sends nothing tells a move from a new file, and finds damage early.
            for _ in reading.chunks():
                yield Wait.TURN
        for pieces, piece in enumerate(reading.pieces(self._piece_bytes), 1):
            record = record or self._missing_files.take_over(path, reading.content)
            record = record or self._create(path, name)
            changed = self._dispatcher.send(
                record, pieces - 1, piece, reading.layout, display(record.name)
            )
            if changed or (piece.last and pieces < record.pieces):
                record.state, record.reason, record.signature = "waiting", None, None
                record.content, record.many_documents = (
                    reading.content,
                    reading.layout.many_documents,
                )
                self._ledger.save(record)
            if not piece.last:
                yield Wait.TURN
        assert record
        return record, pieces

    def _mark_counted(self, record: FileRecord, reading: Reading) -> None:
        pieces = self._ledger.pieces
        reports = [pieces[piece_id(record.id, number)].report for number in range(record.pieces)]
        record.reason = remarks(reports)
        record.state, record.words = "counted", sum(report.words for report in reports)
        record.content, record.encoding = reading.content, reading.encoding
        record.signature, record.modified = signature(reading.status), reading.status.st_mtime
        self._ledger.save(record)

    def _live(self, path: bytes) -> FileRecord | None:
        """Return the record that a file at `path` carries on, if any."""
        record = self._ledger.files.get(path)
        if record and not record.tracked and self._settings.mirror:
            record.tracked, record.state = True, "waiting"
        return record if record and record.tracked else None

    def _create(self, path: bytes, name: Callable[[], bytes] | None) -> FileRecord:
        self._missing_files.vacate(path)
        self._ledger.set_queued(path, False)
        return self._ledger.new_file(path, name() if name else path)

    def _has_changed(self, path: bytes, seen: Signature) -> bool:
        try:
            return signature(os.lstat(os.path.join(self._root, path))) != seen
        except OSError:
            return False
