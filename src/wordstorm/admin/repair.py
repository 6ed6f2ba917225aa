"""How is what `verify` has found mended? By the same steps that count, and no others.

Segments are made anew from their stored text, the ledger from the segments, and the public keys
from both. A file whose text is lost is left for the topology to read again.
"""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from wordstorm.admin.verify.findings import Findings
from wordstorm.admin.verify.ledger import agrees, matched
from wordstorm.model.documents import Parsed
from wordstorm.model.errors import SegmentError
from wordstorm.model.files import FileRecord, PieceRecord
from wordstorm.model.receipts import PieceReport
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.commit.publish import Draft
from wordstorm.pipeline.inline import InlineRun
from wordstorm.segment.builder import ParsedPiece
from wordstorm.store.manifest import Location, StoredSegment
from wordstorm.store.segments import SegmentSource


def mend(run: InlineRun, findings: Findings) -> None:
    owner = run.owner
    if findings.is_damaged:
        owner.projector.start_afresh()
        for id in findings.unsound - owner.manifest.unreadable:
            _rewrite(run, owner.manifest.segments[id])
        owner.manifest.drop_unreadable()
        findings.verdict.files_behind += _mend_ledger(owner)
        owner.ledger.save_derived()
    for record in findings.to_split:
        if record.state != "waiting":  # or else it has lost some pieces, and the rest are sound
            pieces = owner.ledger.pieces_of(record)
            owner.ledger.save_pieces(record, [replace(it, digest=b"") for it in pieces])
    for record in findings.to_read + findings.to_split:
        owner.lifecycle.doubt(record)
    run.drain()


def _rewrite(run: InlineRun, stored: StoredSegment) -> None:
    """Split again those of a segment's live pieces whose text can be read, and drop the rest."""
    manifest, places = run.owner.manifest, stored.live.nonzero()[0].tolist()
    staged = list(run.stage(_readable(run.owner, stored, places)))
    manifest.delete(Location(stored, place) for place in places)
    manifest.publish(piece.location for piece in staged if piece.location)


def _readable(
    owner: Owner, stored: StoredSegment, places: list[int]
) -> Iterator[tuple[PieceRecord, ParsedPiece]]:
    source = SegmentSource(owner.writer.client, owner.writer.keys)
    for place in places:
        file, number, first_document, *_, arrived = stored.pieces[place].tolist()
        try:
            segment = source.open(stored.id, whole=False)
            documents = segment.documents(segment.rows_of(np.array([place])))
        except SegmentError:
            continue
        piece = ParsedPiece(file, number, first_document, arrived, Parsed(documents))
        yield PieceRecord(number, number + 1, 0, b"", arrived), piece


def _mend_ledger(owner: Owner) -> int:
    """Make the records tell of the live pieces. Return how many files must now be read again."""
    ledger, live, behind = owner.ledger, owner.manifest.live_by_file(), 0
    for record in list(ledger.files.values()):
        known, found = ledger.pieces_of(record), live.pop(record.id, [])
        if not agrees(record, known, found):
            _mend_record(owner, record, known, found)
            behind += record.is_in_place
    owner.manifest.delete(location for strays in live.values() for location in strays)
    return behind


def _mend_record(
    owner: Owner, record: FileRecord, known: list[PieceRecord], found: list[Location]
) -> None:
    by_number = {int(it.piece["number"]): it for it in found}
    owner.manifest.delete(set(found) - set(by_number.values()))
    pieces = []
    for piece, some in matched(known, list(by_number.values())):
        pieces += [piece] if piece else [_described(owner, it) for it in some]
    owner.ledger.save_pieces(record, pieces)
    kept = {piece.number for piece in pieces}
    owner.lifecycle.keep_only(record, Draft(pieces, [], kept, record.many_documents))


def _described(owner: Owner, location: Location) -> PieceRecord:
    piece, writer = location.piece, owner.writer
    segment = SegmentSource(writer.client, writer.keys).open(location.segment.id, whole=False)
    lengths = segment.lengths[segment.rows_of([location.place])].tolist()
    report, number = PieceReport(sum(lengths), len(lengths), lengths.count(0)), int(piece["number"])
    return PieceRecord(number, number + 1, 0, b"", float(piece["arrived"]), report)
