"""How does a file's new text take the place of the old?

In one commit, which changes the ledger and the manifest and records what the public keys are owed.
Nothing else changes what counts.
"""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from msgspec.structs import replace

from wordstorm.model.arrays import Array
from wordstorm.model.errors import SegmentError
from wordstorm.model.files import FileRecord, PieceRecord
from wordstorm.model.ids import FileId
from wordstorm.model.receipts import PieceReport, combined
from wordstorm.model.versions import Content
from wordstorm.pipeline.commit.project import Change, Projector
from wordstorm.pipeline.commit.stage import StagedPiece
from wordstorm.store.ledger import Ledger
from wordstorm.store.manifest import Location, Manifest

_NO_CONTENT, _NO_REPORT = Content(), PieceReport()


@dataclass(slots=True)
class Draft:
    """A file's text. Each of its pieces is either staged, or kept from the text before."""

    pieces: list[PieceRecord] = field(default_factory=list)
    staged: list[StagedPiece] = field(default_factory=list)
    kept: set[int] = field(default_factory=set)  # the numbers of the earlier text's records
    many_documents: bool = False
    content: Content = _NO_CONTENT
    format: str = ""
    encoding: str | None = None
    decoding: PieceReport = _NO_REPORT
    remarks: str | None = None

    def report(self) -> PieceReport:
        reports = [piece.report for piece in self.pieces]
        return combined([*reports, self.decoding] if self.decoding.bad_lines else reports)


class Publisher:
    def __init__(self, ledger: Ledger, manifest: Manifest, projector: Projector) -> None:
        self._ledger, self._manifest, self._projector = ledger, manifest, projector

    def publish(self, record: FileRecord, draft: Draft, *, express: bool = False) -> None:
        """Raise SegmentError, and change nothing, if a piece of the old text cannot be found."""
        old = self._ledger.pieces_of(record)
        changes: list[Change] = []
        if old:
            removed = self._locate(record.id, [it for it in old if it.number not in draft.kept])
            self._manifest.delete(removed.values())
            changes = [("removed", it) for it in removed.values()]
        added = [it.location for it in draft.staged if it.location]
        assert len(added) == len(draft.staged)
        draft.staged = []
        self._manifest.publish(added)
        self._describe(record, draft)
        changes += [("added", it) for it in added]
        if old:  # so that what an edit keeps is removed and added in one update
            changes.sort(key=lambda it: it[1].piece["number"])
        self._projector.owe(record, changes, is_new=not old, express=express)

    def expire(self, record: FileRecord, rests: Mapping[int, Location | None]) -> None:
        """Take out the live pieces of these numbers, each for any staged one with what is left.

        Raise SegmentError, and change nothing, if one cannot be read.
        """
        if not rests:
            return
        live, pieces = self._manifest.locate(record.id), [*self._ledger.pieces_of(record)]
        changes: list[Change] = []
        for number, rest in sorted(rests.items()):
            at = bisect_right(pieces, number, key=lambda it: it.number) - 1
            report = self._less(pieces[at].report, live[number], rest, record.many_documents)
            pieces[at] = replace(pieces[at], report=report)
            changes.append(("removed", live[number]))
            changes += [("added", rest)] if rest else []
        self._manifest.delete(live[number] for number in rests)
        self._manifest.publish(filter(None, rests.values()))
        bad_lines, record.expired_at = record.bad_lines, time.time()
        self._describe(record, Draft(pieces, many_documents=record.many_documents))
        record.bad_lines, record.reason = (
            (bad_lines, record.reason) if record.documents else (0, None)
        )
        self._projector.owe(record, changes)

    def _less(
        self, report: PieceReport, old: Location, rest: Location | None, has_records: bool
    ) -> PieceReport:
        def sizes(it: Location | None) -> Array:
            if it is None:
                return np.zeros(3, np.int64)
            empty = self._manifest.empty_rows(it) if has_records and report.empty_documents else 0
            return np.array([it.piece["words"], it.piece["rows"], empty])

        if report.documents == old.piece["rows"] and not rest:
            return PieceReport(has_expired=True)
        before = np.array([report.words, report.documents, report.empty_documents])
        words, documents, empty = (before - sizes(old) + sizes(rest)).tolist()
        return replace(
            report, words=words, documents=documents, empty_documents=empty, has_expired=True
        )

    def discard(self, draft: Draft) -> None:
        """Give up a draft, none of whose pieces may still be in a block."""
        self._manifest.discard(it.location for it in draft.staged if it.location)
        draft.staged = []

    def rename(self, record: FileRecord) -> None:
        """Have the key `names` follow the record's new name."""
        if self._projector.public != "all" or not record.has_counts:
            return
        if record.many_documents:
            pieces = self._manifest.locate(record.id).values()
            self._projector.owe(record, [("renamed", it) for it in pieces])
        else:
            self._projector.owe_name(record)

    def _describe(self, record: FileRecord, draft: Draft) -> None:
        self._ledger.save_pieces(record, draft.pieces)
        report = draft.report()
        record.arrived = draft.pieces[0].arrived if draft.pieces else record.arrived
        record.bad_lines = report.bad_lines
        record.many_documents, record.words = draft.many_documents, report.words
        if draft.many_documents or not draft.pieces:
            record.documents, record.empty_documents = report.documents, report.empty_documents
        else:
            record.documents = int(not report.is_all_expired)
            record.empty_documents = record.documents * (not report.words)
        record.expired_at = (record.expired_at or time.time()) * report.has_expired
        self._ledger.save(record)

    def _locate(self, file: FileId, pieces: list[PieceRecord]) -> dict[int, Location]:
        if not pieces:
            return {}
        live = self._manifest.locate(file, pieces[0].number)
        if self._manifest.unreadable and any(
            it.number not in live and not it.report.is_all_expired for it in pieces
        ):
            raise SegmentError(min(self._manifest.unreadable))
        numbers = sorted(live)
        spans = ((bisect_left(numbers, it.number), bisect_left(numbers, it.end)) for it in pieces)
        return {number: live[number] for first, end in spans for number in numbers[first:end]}
