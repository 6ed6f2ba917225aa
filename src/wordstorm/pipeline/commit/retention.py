"""How does `--keep` take old text out? Its pieces are deleted, and their records stay behind.

So a file that is read again finds those pieces unchanged, and they do not come back. By date, a
piece of records may be only partly old. It is then stored anew without those, as after an edit.
"""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import msgspec
import numpy as np

from wordstorm.formats.interface import Layout, RawPiece
from wordstorm.model.arrays import Mask
from wordstorm.model.documents import Parsed
from wordstorm.model.errors import SegmentError
from wordstorm.model.files import FileRecord, PieceRecord
from wordstorm.model.ids import FileId
from wordstorm.pipeline.commit.jobs import Released, Unlocked, Wait, Work
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.commit.stage import StagedPiece
from wordstorm.pipeline.tasks import PieceText
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import batches
from wordstorm.store.keys import Keys
from wordstorm.store.manifest import Location
from wordstorm.store.segments import SegmentSource

_SWEEP_SECONDS = {"arrival": 5.0, "date": 15.0}
_FILES_AT_ONCE = 500
_RECEIPT_SWEEPS = 12  # sweeps from one look for old receipts to the next


class OldPiece(NamedTuple):
    file: FileId
    number: int
    first_document: int  # with the next, this tells it from a later piece of that number
    arrived: float
    kept: Mask | None = None  # by row, if any is not old


# Gives the pieces of one partition that have rows from before a time, as `--by date` has them.
FindByDate = Callable[[RedisClient, Keys, float], list[OldPiece]]


class Retention:
    def __init__(self, owner: Owner, find_by_date: FindByDate) -> None:
        self._owner, self._find_by_date = owner, find_by_date
        self._clock, self._seconds = owner.writer.clock, owner.settings.keep_seconds
        self._sweeping: Iterator[None] | None = None
        self._due_at, self._sweeps = -math.inf, 0
        self._swept_since = -math.inf  # when the last whole sweep began
        self._since = math.inf  # as of when the next sweep's work counts as noticed

    def sweep_now(self, since: float) -> None:
        self._due_at, self._since = -math.inf, min(self._since, since)

    def has_swept_since(self, moment: float) -> bool:
        return self._seconds is None or self._swept_since >= moment

    def step(self) -> None:
        if self._seconds and not self._sweeping and self._clock() >= self._due_at:
            self._sweeping = self._sweep(self._seconds)
        if self._sweeping and next(self._sweeping, StopIteration):
            self._sweeping = None

    def _sweep(self, seconds: float) -> Iterator[None]:
        owner, began, cutoff = self._owner, self._clock(), time.time() - seconds
        since, self._since = min(self._since, began), math.inf
        self._due_at = began + min(_SWEEP_SECONDS[owner.settings.keep_by], seconds / 4)
        if owner.settings.keep_by == "date":
            place = owner.writer.client, owner.writer.keys
            finding = ThreadPoolExecutor(1).submit(self._find_by_date, *place, cutoff)
            while not finding.done():
                yield
            old = [] if isinstance(finding.exception(), SegmentError) else finding.result()
        else:
            old = self._find_by_arrival(cutoff)
        by_file = defaultdict[FileId, list[OldPiece]](list)
        for piece in old:
            by_file[piece.file].append(piece)
        records = [it for it in owner.ledger.files.values() if it.id in by_file] if old else []
        for some in batches(records, _FILES_AT_ONCE):
            for record in some:
                # No path has a zero byte, so this job waits for none of the file's.
                owner.jobs.start(
                    b"\0%d" % record.id, self._expire(record, by_file[record.id]), since
                )
            yield
        if (sweeps := self._sweeps + 1) % _RECEIPT_SWEEPS == 0 or since < began:
            yield from self._remove_receipts(cutoff)
        self._swept_since, self._sweeps = began, sweeps

    def _find_by_arrival(self, cutoff: float) -> list[OldPiece]:
        segments, columns = self._owner.manifest.segments.values(), list(OldPiece._fields[:4])
        each = (it.pieces[it.live & (it.pieces["arrived"] < cutoff)] for it in segments)
        return [OldPiece(*row) for some in each if len(some) for row in some[columns].tolist()]

    def _remove_receipts(self, cutoff: float) -> Iterator[None]:
        """That of a file that has left goes once its text has been out as long as it was kept."""
        owner = self._owner

        def is_old(it: FileRecord) -> bool:
            return it.state in {"gone", "done"} and not it.documents and 0 < it.expired_at < cutoff

        for some in batches(list(filter(is_old, owner.ledger.files.values())), _FILES_AT_ONCE):
            for record in filter(is_old, some):
                if self._is_on_record(record) and not owner.jobs.is_locked(record.id):
                    with suppress(SegmentError):
                        owner.lifecycle.remove(record)
            yield

    def _expire(self, record: FileRecord, old: list[OldPiece]) -> Work:
        owner = self._owner
        while owner.jobs.is_locked(record.id):
            yield Unlocked(record.id)
        if not self._is_on_record(record):
            return
        owner.jobs.lock(record.id)
        staged: list[StagedPiece] = []
        with suppress(SegmentError):  # `status` names the damage, and the next sweep tries again
            owner.publisher.expire(
                record, {it.number: None for it in old if it.kept is None and self._locate(it)}
            )
            for piece in (it for it in old if it.kept is not None):
                yield Wait.TURN
                staged += self._stage_rest(piece)
        if staged:
            yield Released(record.id)
            stored = {it.record.number: it.location for it in staged if it.location}
            try:
                owner.publisher.expire(record, stored)
            except SegmentError:
                owner.manifest.discard(stored.values())
        owner.jobs.unlock(record.id)

    def _stage_rest(self, old: OldPiece) -> list[StagedPiece]:
        owner, location = self._owner, self._locate(old)
        if location is None or old.kept is None:
            return []
        source = SegmentSource(owner.writer.client, owner.writer.keys)
        segment = source.open(location.segment.id, whole=False)
        documents = segment.documents(segment.rows_of(np.array([location.place]))[old.kept])
        raw = RawPiece(Layout(), 1, msgspec.msgpack.encode(Parsed(documents)))
        first = owner.ledger.new_ids(len(documents))
        text = PieceText(old.file, old.number, first, old.arrived, False, raw, is_parsed=True)
        record = PieceRecord(old.number, old.number + 1, 0, b"", old.arrived)
        return [owner.stager.add(text, record, express=False)]

    def _locate(self, old: OldPiece) -> Location | None:
        found = self._owner.manifest.locate(old.file, old.number, old.number + 1).get(old.number)
        is_it = found and (found.piece["first_document"], found.piece["arrived"]) == old[2:4]
        return found if is_it else None

    def _is_on_record(self, record: FileRecord) -> bool:
        return self._owner.ledger.files.get(record.path) is record
