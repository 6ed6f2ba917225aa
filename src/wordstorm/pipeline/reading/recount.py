"""How is one file brought up to date? It is identified, staged and then published."""

import os
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from wordstorm.formats.registry import reader_version
from wordstorm.model.errors import (
    BadFileError,
    PassingError,
    SegmentError,
)
from wordstorm.model.files import FileRecord, Signature
from wordstorm.model.states import IN_PLACE
from wordstorm.model.versions import Content, Departure, Version
from wordstorm.pipeline.commit.jobs import Released, Wait, Work
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.commit.publish import Draft
from wordstorm.pipeline.finding.claimed import ClaimIdentifier
from wordstorm.pipeline.finding.identify import Identifier, UnsettledError
from wordstorm.pipeline.finding.tracker import Tracker
from wordstorm.pipeline.reading import drafts
from wordstorm.pipeline.reading.checkpoints import Checkpoint, Checkpoints
from wordstorm.pipeline.reading.pieces import Change
from wordstorm.pipeline.reading.strikes import Strikes
from wordstorm.source.content import Fingerprint
from wordstorm.source.paths import display
from wordstorm.source.pending import PendingPath
from wordstorm.source.reading import Reading
from wordstorm.source.scan import blind_seconds, lone_inode, signature, status_of

_SETTLED = IN_PLACE - {"waiting"}
_TRIES_AT_ONCE = 3
_RETRY_SECONDS, _LONGEST_RETRY_SECONDS = 0.25, 300.0
_SCAN_POLL_SECONDS = 0.05
# Whatever a parser makes of one file, it must not stop the spout for all the others.
_PASSING_ERRORS = ArithmeticError, LookupError, MemoryError, RecursionError, ValueError


class _Retry(NamedTuple):
    signature: Signature
    failures: int
    at: float


@dataclass(slots=True)
class _Attempt:
    item: PendingPath
    status: os.stat_result
    is_blind: bool = False  # it came so soon after a write that the next might not show
    is_whole: bool = True  # all of the file was read, and not just what had been added
    record: FileRecord | None = None  # which it has locked
    edit: tuple[Version, Departure] | None = None
    draft: Draft = field(default_factory=Draft)
    unsettled: UnsettledError | None = None


class Recounter:
    def __init__(
        self, root: bytes, owner: Owner, tracker: Tracker, identifier: Identifier | ClaimIdentifier
    ) -> None:
        self._root, self._prefix = root, os.path.join(root, b"")
        self._owner, self._tracker, self._identifier = owner, tracker, identifier
        self._files, self._lifecycle = owner.ledger.files, owner.lifecycle
        self._clock = owner.writer.clock
        self.checkpoints = Checkpoints(self._clock, owner.tuning.check_seconds)
        self.strikes = Strikes(owner.writer)
        self._retries: dict[bytes, _Retry] = {}
        self.problems: dict[bytes, str] = {}  # of files that keep the counts that they had

    def is_current(self, path: bytes, found: Signature) -> bool:
        """Say whether there is nothing to do for the file, for now."""
        if (retry := self._retries.get(path)) and retry.signature == found:
            return self._clock() < retry.at
        record = self._files.get(path)
        if record is None or record.signature != found or record.version.departure:
            return False
        if record.inherited or record.reader_version != reader_version():
            return False
        is_sure = record.is_checked or not self.checkpoints.is_check_due(record)
        return is_sure and record.state in _SETTLED

    def retry_now(self) -> None:
        self._retries = {}

    def count(self, item: PendingPath, status: os.stat_result | None = None) -> Work:
        """Make the index agree with the file. `status` is that of its path just now, if known."""
        path, tries = item.path, 0
        while tries < _TRIES_AT_ONCE:
            status = status or status_of(self._root, path)
            if (
                status
                and not self.is_current(path, signature(status))
                and self._is_large(path, status)
            ):
                yield Wait.LARGE
                status = status_of(self._root, path)
            # If there is none, a scan finds out whether it has left or its folder cannot be read.
            if status is None or self.is_current(path, signature(status)):
                return
            attempt, status = _Attempt(item, status), None
            yield from self._try(attempt)
            tries, unsettled = tries + 1, attempt.unsettled
            if unsettled and unsettled.wait:
                tries -= 1
                yield unsettled.wait
            elif unsettled and unsettled.needs_scan:
                yield from self._await_scan()
                item = replace(item, is_as_scanned=True)
            elif retry := self._retries.get(path):
                if max(tries, retry.failures) >= _TRIES_AT_ONCE:
                    return
                yield max(retry.at - self._clock(), 0.0)
            elif attempt.is_blind and tries == 1:
                while blind := blind_seconds(attempt.status):
                    yield blind
            elif not unsettled:
                return

    def _try(self, attempt: _Attempt) -> Work:
        path = attempt.item.path
        self.problems.pop(path, None)
        earlier = self._retries.pop(path, None)
        try:
            try:
                yield from self._read(attempt)
            except (BadFileError, OSError) as error:
                yield from self._refuse(attempt, error)
            except _PASSING_ERRORS as error:
                raise PassingError(f"could not be read ({type(error).__name__})") from None
        except UnsettledError as error:
            attempt.unsettled = error
        except (PassingError, SegmentError) as error:
            self._put_off(attempt, error, earlier.failures + 1 if earlier else 1)
        if record := attempt.record:
            if attempt.draft.staged:
                yield Released(record.id)
                self._owner.publisher.discard(attempt.draft)
            self._owner.jobs.unlock(record.id)

    def _read(self, attempt: _Attempt) -> Work:
        path, owner, draft = attempt.item.path, self._owner, attempt.draft
        self.strikes.require_harmless(path)
        samples = self._tracker.may_be_log(path)
        with Reading(self._prefix + path, owner.settings, attempt.status, samples=samples) as file:
            attempt.status, attempt.is_blind = file.status, bool(blind_seconds(file.status))
            attempt.item = item = self._tracker.as_read(attempt.item, file.status)
            own, trusted = self._files.get(path), self._trusted_checkpoint(path, file)
            attempt.is_whole, sizes = trusted is None, [own.content.size] if own else []
            after = trusted.position if trusted else None
            found = yield from file.fingerprint(sizes, after, wait=Wait.TURN)
            record, attempt.edit = yield from self._identifier.identify(item, file, found)
            owner.jobs.lock(record.id)
            attempt.record, inherited = record, record.inherited
            if found.error:
                raise found.error
            change = "edited" if attempt.edit else _change(record, found)
            is_as_counted = record.state == "counted" and not inherited
            if is_as_counted and change == "same" and record.reader_version == reader_version():
                self._describe(attempt, record, found.content)
            else:
                start = self.checkpoints.of(record) if is_as_counted and change == "grown" else None
                express = item.express and file.status.st_size <= owner.tuning.express_bytes
                plan = drafts.Plan(change, start, express and not file.is_compressed)
                checkpoint = yield from drafts.stage(owner, record, file, draft, plan)
        if draft.pieces:
            if draft.content.digest != found.content.digest:
                raise UnsettledError  # these are not the bytes that were identified
            yield from self._publish(attempt, record, express=plan.express)
            self.checkpoints.put(record, checkpoint)
            if record.inherited is inherited:
                record.inherited = None
        yield Released(record.id)  # so that `counted` holds for redis-cli too
        is_checked = attempt.is_whole and not attempt.is_blind
        self._lifecycle.confirm(record, attempt.status, is_checked=is_checked)
        self.checkpoints.note_read(record, is_whole=attempt.is_whole)

    def _publish(self, attempt: _Attempt, record: FileRecord, *, express: bool) -> Work:
        draft = attempt.draft
        if draft.staged:
            yield Released(record.id)
        drafts.complete(draft)
        replaced = attempt.edit and self._lifecycle.as_replaced(record, attempt.edit[1])
        self._lifecycle.publish(record, draft, express=express)
        self._lifecycle.remember(replaced)
        self._describe(attempt, record, draft.content)

    def _describe(self, attempt: _Attempt, record: FileRecord, content: Content) -> None:
        """Have the record's version be of the bytes that now count."""
        version, status = record.version, attempt.status
        if attempt.edit:
            arrival, departure = attempt.edit
            version = replace(arrival, departure=version.departure)
            record.history = "rewritten" if departure.successor == "a rewrite" else None
            record.inherited = None
        elif content.size > version.content.size:
            version = replace(version, growth=self._tracker.arrival_of(attempt.item))
        version = replace(
            version, content=content, modified=status.st_mtime, inode=lone_inode(status)
        )
        if version != record.version:
            self._lifecycle.set_version(record, version)

    def _refuse(self, attempt: _Attempt, error: BadFileError | OSError) -> Work:
        if isinstance(error, FileNotFoundError):
            return
        path, status = attempt.item.path, attempt.status
        record = attempt.record or self._identifier.record_at(attempt.item, status)
        if isinstance(error, OSError):
            reason, attempt.is_blind = f"cannot be read ({error.strerror})", False
            if record.has_counts:
                self.problems[path] = f"'{display(record.name)}' {reason}; its counts are held"
            else:
                self._lifecycle.refuse(record, BadFileError(reason), None)
        elif (
            record.has_counts
            and (now := status_of(self._root, path))
            and signature(now) != signature(status)
        ):
            self._lifecycle.begin(record, status)  # it was caught half written
        else:
            replaced = attempt.edit and self._lifecycle.as_replaced(record, attempt.edit[1])
            self._lifecycle.refuse(record, error, None if attempt.is_blind else status)
            self._lifecycle.remember(replaced)
            self._describe(attempt, record, Content())
            record.history = None
            yield Released(record.id)

    def _put_off(
        self, attempt: _Attempt, error: PassingError | SegmentError, failures: int
    ) -> None:
        path, pause = attempt.item.path, _RETRY_SECONDS * 2 ** min(failures, 20)
        retry_at = self._clock() + min(pause, _LONGEST_RETRY_SECONDS)
        self._retries[path] = _Retry(signature(attempt.status), failures, retry_at)
        record = attempt.record or self._identifier.record_at(attempt.item, attempt.status)
        self._lifecycle.doubt(record)
        why = error if isinstance(error, PassingError) else f"is held up: {error}"
        self.problems[path] = f"'{display(record.name)}' {why}; it will be tried again"

    def _await_scan(self) -> Work:
        scans, now = self._tracker.scans, self._clock()
        scans.ask_for(now)
        while not scans.last or scans.last[0] < now:
            yield _SCAN_POLL_SECONDS

    def _is_large(self, path: bytes, status: os.stat_result) -> bool:
        unread, record = status.st_size, self._files.get(path)
        if record and self.checkpoints.of(record):
            unread -= record.content.size
        return unread > self._owner.tuning.piece_bytes

    def _trusted_checkpoint(self, path: bytes, reading: Reading) -> Checkpoint | None:
        record = self._files.get(path)
        if record is None or record.inherited or self.checkpoints.is_check_due(record):
            return None
        checkpoint = self.checkpoints.of(record)
        return checkpoint if checkpoint and reading.goes_on_from(checkpoint.position) else None


def _change(record: FileRecord, found: Fingerprint) -> Change:
    if found.content.digest == record.content.digest:
        return "same"
    return "grown" if found.begins_with(record.content) else "edited"
