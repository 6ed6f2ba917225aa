"""Which record is a file's under `--done-dir`? Every drop is a new file, whatever its bytes.

A claim is one file, wherever its folder is moved to. This takes the place of identify.py.
"""

import os
from collections.abc import Generator

from msgspec.structs import replace

from wordstorm.model.files import FileRecord
from wordstorm.pipeline.commit.jobs import Unlocked, Wait
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.finding.identify import Identity, UnsettledError
from wordstorm.pipeline.finding.tracker import Tracker
from wordstorm.source.claims import dropped_as, token_of
from wordstorm.source.content import Fingerprint
from wordstorm.source.paths import display, is_claim, path_bytes, with_free_suffix
from wordstorm.source.pending import PendingPath
from wordstorm.source.reading import Reading


class ClaimIdentifier:
    def __init__(self, owner: Owner, tracker: Tracker) -> None:
        self._owner, self._tracker = owner, tracker
        self._ledger, self._lifecycle = owner.ledger, owner.lifecycle
        self.done_dir = path_bytes(owner.settings.done_dir or "")
        self.refresh()

    def refresh(self) -> None:
        """Go by the records that the ledger holds now, and forget all others."""
        claims = [it for it in self._ledger.files.values() if is_claim(it.path)]
        self._by_token = {token_of(it.path): it for it in claims}
        self._names = {it.name for it in claims}

    def identify(
        self, item: PendingPath, reading: Reading, found: Fingerprint
    ) -> Generator[Wait, None, Identity]:
        token = token_of(item.path)
        if token and not self._known(item.path) and self._ledger.may_be_done(item.path):
            # It was given up for moved on, while its folder was away.
            for _ in self._ledger.recall(lambda it: token_of(it.path) == token):
                yield Wait.TURN
            self.refresh()
        return Identity(self.record_at(item, reading.status))

    def record_at(self, item: PendingPath, status: os.stat_result) -> FileRecord:
        path, record = item.path, self._known(item.path)
        if record is None:
            name = self.new_name(path) if is_claim(path) else path
            record = self._lifecycle.create(name, self._tracker.new_version(item, status))
            self._by_token[token_of(path)] = record
            return record
        if self._owner.jobs.is_locked(record.id):
            raise UnsettledError(Unlocked(record.id))
        if not record.is_in_place:
            self._lifecycle.change(record, "count" if record.has_counts else "read")
        if record.path != path:
            self._lifecycle.move(
                record, path, record.name if record.has_counts else self.new_name(path)
            )
        self._lifecycle.set_version(record, replace(record.version, path=path, departure=None))
        return record

    def new_name(self, claim: bytes) -> bytes:
        name = with_free_suffix(dropped_as(claim), self._is_taken)
        self._names.add(name)
        return name

    def free_name(self, name: bytes) -> None:
        self._names.discard(name)

    def _known(self, path: bytes) -> FileRecord | None:
        record = self._ledger.files.get(path)
        if record is None and is_claim(path):
            record = self._by_token.get(token_of(path))
        return record if record and self._ledger.files.get(record.path) is record else None

    def _is_taken(self, name: bytes) -> bool:
        is_on_record = name in self._names or display(name) in self._ledger.done_names
        return is_on_record or os.path.lexists(os.path.join(self.done_dir, name))
