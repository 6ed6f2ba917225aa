"""How is a file's text made into a version? Its new pieces are staged, and the others kept."""

import time
from collections import deque
from collections.abc import Generator
from itertools import chain

from wordstorm.formats.pieces import Cutter
from wordstorm.model.files import FileRecord, PieceRecord
from wordstorm.model.receipts import PieceReport
from wordstorm.model.settings import Settings
from wordstorm.pipeline.commit.jobs import Wait
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.commit.publish import Version
from wordstorm.pipeline.reading import pieces
from wordstorm.pipeline.reading.checkpoints import Checkpoint
from wordstorm.pipeline.reading.pieces import Change, Piece
from wordstorm.pipeline.tasks import PieceText
from wordstorm.source.reading import Reading

_LAST_PIECES = 4


def stage_version(
    owner: Owner,
    record: FileRecord,
    reading: Reading,
    version: Version,
    change: Change,
    start: Checkpoint | list[PieceRecord] | None,
    *,
    express: bool,
    suspect: bool,
) -> Generator[Wait | float, None, Checkpoint | None]:
    """Fill `version` in, and return the next checkpoint.

    `start` is a checkpoint to read on from, or the file's pieces as another partition had them.
    """
    checkpoint, is_adopted = (
        start if isinstance(start, Checkpoint) else None,
        isinstance(start, list),
    )
    old = start if isinstance(start, list) else owner.ledger.pieces.get(record.id, [])
    piece_bytes = owner.tuning.piece_bytes
    if checkpoint:
        version.pieces, old = old[: checkpoint.settled], old[checkpoint.settled :]
        version.kept = {it.number for it in version.pieces}
        texts = chain([checkpoint.text], reading.bytes_after(checkpoint.position))
        cutter = Cutter(texts, checkpoint.layout, owner.settings, piece_bytes)
        cutter.line = checkpoint.first_line
    else:
        for seconds in reading.prepare():
            yield seconds or Wait.TURN
        cutter = reading.cutter(piece_bytes)
    format, last = cutter.format, deque[Piece](maxlen=_LAST_PIECES)
    version.format, version.many_documents = format.name, cutter.has_records
    # A bolt splits an express block in the middle of another, and cannot answer Storm meanwhile.
    may_pass = express and not format.is_sandboxed
    first_number = old[0].number if checkpoint else 0
    compare = pieces.adopt if is_adopted else pieces.compare
    for piece in compare(cutter, old, change, time.time(), first_number):
        if last and not express and (not piece.kept or piece.record.size > piece_bytes // 2):
            yield Wait.TURN
        last.append(piece)
        version.pieces.append(piece.record)
        version.kept.update(piece.kept)
        if not piece.kept and _has_expired(piece, owner.settings):
            piece.record.report = PieceReport(has_expired=True)
        elif not piece.kept:
            most_records = format.most_records(piece.raw.data) if cutter.has_records else 0
            first = owner.ledger.new_ids(most_records) if most_records else 0
            number, arrived = piece.record.number, piece.record.arrived
            text = PieceText(record.id, number, first, arrived, suspect, piece.raw)
            version.staged.append(owner.stager.add(text, piece.record, express=may_pass))
    version.content, version.modified = reading.content, reading.status.st_mtime
    version.encoding, version.decoding = reading.encoding, reading.decoding_report()
    is_worth_it = version.content.size >= owner.tuning.checkpoint_bytes and format.can_grow
    return _checkpoint(reading, version, cutter, last) if is_worth_it else None


def _has_expired(piece: Piece, settings: Settings) -> bool:
    """Is it old text that is only being split again?"""
    if not piece.was:
        return False
    seconds = settings.keep_seconds if settings.keep_by == "arrival" else None
    return piece.was.report.is_all_expired or bool(
        seconds and piece.was.arrived < time.time() - seconds
    )


def _checkpoint(
    reading: Reading, version: Version, cutter: Cutter, last: deque[Piece]
) -> Checkpoint | None:
    """It holds the text of the last piece, which may grow, and of one that it may be joined to."""
    provisional = reading.provisional_size
    while len(last) > 2 and sum(it.record.size for it in last) - last[0].record.size >= provisional:
        last.popleft()
    text, position = b"".join(it.raw.data for it in last), reading.position()
    if position is None or len(text) < provisional:
        return None
    settled, text = len(version.pieces) - len(last), text[: len(text) - provisional]
    return Checkpoint(position, cutter.layout, settled, last[0].raw.first_line, text)
