"""How is one file brought up to date? It is identified, staged and then published."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from wordstorm.formats.registry import reader_version
from wordstorm.model.errors import BadFileError, NotTextError, PassingError, SegmentError
from wordstorm.model.files import Content, FileRecord, Signature
from wordstorm.model.receipts import as_reason, remarks
from wordstorm.model.states import Event
from wordstorm.pipeline.commit.jobs import Released, Unlocked, Wait, Work
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.commit.publish import Version
from wordstorm.pipeline.finding.identify import Identifier, Identity, UnsettledError
from wordstorm.pipeline.finding.peers import Peers
from wordstorm.pipeline.reading.checkpoints import Checkpoint, Checkpoints
from wordstorm.pipeline.reading.pieces import Change
from wordstorm.pipeline.reading.versions import stage_version
from wordstorm.source.content import Sighting
from wordstorm.source.paths import display
from wordstorm.source.pending import PendingPath
from wordstorm.source.reading import Reading
from wordstorm.source.scan import signature
from wordstorm.source.traces import Traces

_TRIES_AT_ONCE = 3
_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.25, 300.0


class _Retry(NamedTuple):
    signature: Signature
    failures: int
    at: float


@dataclass(slots=True)
class _Attempt:
    item: PendingPath
    status: os.stat_result
    name: Callable[[], bytes]
    is_blind: bool = False  # it came so soon after a write that the next might not show
    record: FileRecord | None = None  # which it has locked
    version: Version = field(default_factory=Version)
    unsettled: UnsettledError | None = None
    superseded: list[FileRecord] = field(default_factory=list)  # in other partitions


@contextmanager
def _passing_errors() -> Iterator[None]:
    """Whatever a parser makes of one file, it must not stop the spout for all the others."""
    try:
        yield
    except (ArithmeticError, LookupError, MemoryError, RecursionError, ValueError) as error:
        raise PassingError(f"could not be read ({type(error).__name__})") from None


def _blind_seconds(status: os.stat_result) -> float:
    """For how much longer could the file change without its timestamps showing it?"""
    tick = 0.02 if status.st_ctime_ns % 10**9 else 2.0
    age = time.time() - status.st_ctime
    return tick - age if abs(age) < tick else 0.0


def _change(record: FileRecord, sighting: Sighting) -> Change:
    if sighting.content.digest == record.content.digest:
        return "same"
    return "grown" if sighting.begins_with(record.content) else "edited"


class Recounter:
    def __init__(
        self, root: bytes, owner: Owner, traces: Traces, peers: Peers, identifier: Identifier
    ) -> None:
        self._peers = peers
        self._root, self._owner, self._traces, self._identifier = root, owner, traces, identifier
        self._files, self._lifecycle = owner.ledger.files, owner.lifecycle
        self._clock = owner.writer.clock
        self.checkpoints = Checkpoints(self._clock, owner.tuning.check_seconds)
        self._retries: dict[bytes, _Retry] = {}
        self.to_recheck: set[bytes] = set()
        self.problems: dict[bytes, str] = {}  # of files that keep the counts that they had

    def is_current(self, path: bytes, found: Signature) -> bool:
        """Say whether there is nothing to do for the file, for now."""
        if (retry := self._retries.get(path)) and retry.signature == found:
            return self._clock() < retry.at
        record = self._files.get(path)
        if record is None or record.signature != found or path in self.to_recheck:
            return False
        if record.reader_version != reader_version():
            return False
        is_sure = record.is_checked or not self.checkpoints.is_check_due(record)
        return is_sure and record.is_in_place and record.state != "waiting"

    def retry_now(self) -> None:
        self._retries = {}

    def count(self, item: PendingPath, name: Callable[[], bytes] | None = None) -> Work:
        """Make the index agree with the file. `name` names a new document, if its path does not."""
        path, tuning, tries = item.path, self._owner.tuning, 0
        while tries < _TRIES_AT_ONCE:
            try:
                status = os.lstat(os.path.join(self._root, path))
            except OSError:
                return  # a scan finds out whether it has left or its folder cannot be read
            record = self._files.get(path)
            if self.is_current(path, signature(status)):
                if record and record.state != "waiting":
                    self._traces.drop(record)
                return
            is_marked = record and self.checkpoints.of(record)
            if (
                status.st_size - (record.content.size if record and is_marked else 0)
                > tuning.piece_bytes
            ):
                yield Wait.LARGE
            express = item.express and status.st_size <= tuning.express_bytes
            attempt = _Attempt(item._replace(express=express), status, name or (lambda: path))
            yield from self._try(attempt)
            wait = attempt.unsettled and attempt.unsettled.wait
            tries += not isinstance(wait, Unlocked)
            if wait:
                yield wait
            elif retry := self._retries.get(path):
                if max(tries, retry.failures) >= _TRIES_AT_ONCE:
                    return
                yield max(retry.at - self._clock(), 0.0)
            elif attempt.is_blind and tries == 1:
                while blind := _blind_seconds(attempt.status):
                    yield blind
            elif not attempt.unsettled:
                return

    def _try(self, attempt: _Attempt) -> Work:
        path = attempt.item.path
        self.problems.pop(path, None)
        earlier, is_recheck = self._retries.pop(path, None), path in self.to_recheck
        self.to_recheck.discard(path)
        try:
            try:
                yield from self._read(attempt)
            except (BadFileError, OSError) as error:
                yield from self._refuse(attempt, error)
        except UnsettledError as error:
            attempt.unsettled = error
            self.to_recheck.update([path] * is_recheck)
        except (PassingError, SegmentError) as error:
            failures = earlier.failures + 1 if earlier else 1
            pause = min(_RETRY_SECONDS * 2 ** min(failures, 20), _LONGEST_RETRY_SECONDS)
            self._retries[path] = _Retry(signature(attempt.status), failures, self._clock() + pause)
            held = attempt.record or self._identifier.record_at(attempt.item, attempt.name)
            self._lifecycle.doubt(held)
            why = error if isinstance(error, PassingError) else f"is held up: {error}"
            self.problems[path] = f"'{display(held.name)}' {why}; it will be tried again"
        if record := attempt.record:
            if attempt.version.staged:
                yield Released(record.id)
                self._owner.publisher.discard(attempt.version)
            self._traces.refresh(record)
            self._owner.jobs.unlock(record.id)

    def _read(self, attempt: _Attempt) -> Work:
        item, version, owner = attempt.item, attempt.version, self._owner
        with _passing_errors(), Reading(os.path.join(self._root, item.path), owner.settings) as it:
            attempt.status, attempt.is_blind = it.status, bool(_blind_seconds(it.status))
            trusted = self._trusted_checkpoint(item.path, it)
            found = yield from self._identifier.identify(
                item, it, trusted.position if trusted else None, attempt.name
            )
            record = attempt.record = found.record
            owner.jobs.lock(record.id)
            attempt.superseded = found.superseded
            if error := found.sighting.error:
                raise error
            change = _change(found.earlier or record, found.sighting)
            is_as_counted = record.state == "counted" and not found.was_moved
            if is_as_counted and change == "same" and record.reader_version == reader_version():
                self._confirm(attempt, found)
                return
            has_grown = is_as_counted and change == "grown" and not it.is_compressed
            start = self.checkpoints.of(record) if has_grown else None
            start_from = self._peers.pieces_of(found.earlier) if found.earlier else start
            # It may have been on its way when a bolt died.
            suspect = record.state == "waiting" and record.signature is not None
            self._lifecycle.begin(record, it.status, found.sighting.content)
            self._traces.refresh(record)
            express = item.express and not it.is_long()
            checkpoint = yield from stage_version(
                owner, record, it, version, change, start_from, express=express, suspect=suspect
            )
        if version.content.digest != found.sighting.content.digest:
            raise UnsettledError  # these are not the bytes that were identified
        yield from self._publish(attempt, record, checkpoint, express)
        self._confirm(attempt, found)

    def _trusted_checkpoint(self, path: bytes, reading: Reading) -> Checkpoint | None:
        record = self._files.get(path)
        if record is None or self.checkpoints.is_check_due(record):
            return None
        checkpoint = self.checkpoints.of(record)
        return checkpoint if checkpoint and reading.goes_on_from(checkpoint.position) else None

    def _publish(
        self, attempt: _Attempt, record: FileRecord, checkpoint: Checkpoint | None, express: bool
    ) -> Work:
        version = attempt.version
        if version.staged:
            yield Released(record.id)
        if errors := [piece.error for piece in version.staged if piece.error]:
            raise min(errors, key=lambda it: it.verdict == "pass").exception()
        version.remarks = as_reason(remarks(version.report()))
        self._lifecycle.publish(record, version, express=express)
        self._claim(attempt)
        self.checkpoints.put(record, checkpoint)
        self._traces.refresh(record)
        yield Released(record.id)  # so that `counted` holds for redis-cli too

    def _claim(self, attempt: _Attempt) -> None:
        self._peers.claim(attempt.superseded, attempt.item.since)
        attempt.superseded = []

    def _confirm(self, attempt: _Attempt, found: Identity) -> None:
        self._claim(attempt)
        is_checked = found.is_whole and not attempt.is_blind
        self._lifecycle.confirm(found.record, attempt.status, is_checked=is_checked)
        self.checkpoints.note_read(found.record, is_whole=found.is_whole)

    def _refuse(self, attempt: _Attempt, error: BadFileError | OSError) -> Work:
        if isinstance(error, FileNotFoundError):
            return
        path, status = attempt.item.path, attempt.status
        record = attempt.record or self._identifier.record_at(attempt.item, attempt.name)
        if isinstance(error, OSError):
            reason, attempt.is_blind = f"cannot be read ({error.strerror})", False
            if record.has_counts:
                self.problems[path] = f"'{display(record.name)}' {reason}; its counts are held"
            else:
                self._lifecycle.refuse(record, "fail", reason, None)
        elif record.has_counts and self._has_changed(path, signature(status)):
            self._lifecycle.begin(record, status, Content())  # it was caught half written
        else:
            event: Event = "skip" if isinstance(error, NotTextError) else "fail"
            self._lifecycle.refuse(record, event, str(error), None if attempt.is_blind else status)
            self._claim(attempt)
            yield Released(record.id)

    def _has_changed(self, path: bytes, seen: Signature) -> bool:
        try:
            return signature(os.lstat(os.path.join(self._root, path))) != seen
        except OSError:
            return False
