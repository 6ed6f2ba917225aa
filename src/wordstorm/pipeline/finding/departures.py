"""Which of the other partitions' files may have left their place? Found out in another thread."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from wordstorm.model.files import FileRecord, PieceRecord
from wordstorm.model.ids import PARTITION_BITS, FileId
from wordstorm.source.scan import Scan, signature
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys
from wordstorm.store.labels import Label
from wordstorm.store.peers import Claim, PeerLedger


class Departure(NamedTuple):
    record: FileRecord  # as its partition has it, but with an id that no other partition's has
    pieces: list[PieceRecord]
    label: Label
    is_missing: bool  # nothing has its name, whatever its record says


class Look(NamedTuple):
    departures: dict[FileId, Departure]
    on_record: Callable[[FileId], bool]


def _base(partition: int) -> int:
    return partition + 1 << PARTITION_BITS


def _split(id: FileId) -> tuple[int, FileId]:
    number, own = divmod(id, 1 << PARTITION_BITS)
    return number - 1, FileId(own)


class Departures:
    """For one thread at a time. It needs the others' Redis, and not their spouts."""

    def __init__(self, root: bytes, client: RedisClient, others: Sequence[Keys]) -> None:
        self._root = root
        self._ledgers = {it.partition: PeerLedger(client, it) for it in others}
        self._known: dict[FileId, Departure] = {}

    def look(self, scan: Scan | None, paths: set[bytes], claimed: set[FileId]) -> Look:
        """Look at those that `scan` lacks, those at `paths`, and those that had left before."""
        found: dict[FileId, Departure] = {}
        for number, ledger in self._ledgers.items():
            ledger.read_labels()
            lacking = (
                (it for it in ledger.ids.keys() - scan.others if not scan.hides(it)) if scan else ()
            )
            ids = {ledger.ids[it] for it in (*lacking, *paths) if it in ledger.ids}
            ids |= {own for at, own in map(_split, {*self._known, *claimed}) if at == number}
            found |= self._of(ledger, _base(number), ids & ledger.labels.keys(), claimed)
        self._known = found
        present = {id for id in claimed if _split(id)[1] in self._ledgers[_split(id)[0]].labels}
        return Look(found, present.__contains__)

    def send(self, claims: dict[FileId, Claim]) -> None:
        for number, ledger in self._ledgers.items():
            ledger.send({_split(id)[1]: it for id, it in claims.items() if _split(id)[0] == number})

    def _of(
        self, ledger: PeerLedger, base: int, ids: set[FileId], claimed: set[FileId]
    ) -> dict[FileId, Departure]:
        found = {}
        for id in list(ids):
            known = self._known.get(shared := FileId(base + id))
            is_as_it_was = known and known.label == ledger.labels[id] and shared not in claimed
            if known and is_as_it_was and self._is_still_gone(known.record):
                found[shared] = known
                ids.remove(id)
        records = [it for it in ledger.records(ids) if it.has_counts and self._may_have_left(it)]
        pieces = ledger.pieces(it.id for it in records)
        for record in records:
            id, record.id = record.id, FileId(base + record.id)
            found[record.id] = Departure(
                record, pieces[id], ledger.labels[id], not self._status(record)
            )
        return found

    def _is_still_gone(self, record: FileRecord) -> bool:
        return record.state == "gone" and not self._status(record)

    def _may_have_left(self, record: FileRecord) -> bool:
        status = self._status(record)
        return not (record.is_in_place and status and signature(status) == record.signature)

    def _status(self, record: FileRecord) -> os.stat_result | None:
        try:
            return os.lstat(os.path.join(self._root, record.path))
        except OSError:
            return None
