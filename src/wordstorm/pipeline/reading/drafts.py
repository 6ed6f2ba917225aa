"""How is a file's text made into a draft? Its new pieces are staged, and the others kept."""

import time
from collections import deque
from collections.abc import Generator
from itertools import chain
from typing import NamedTuple

from wordstorm.formats.interface import LOOKAHEAD_BYTES
from wordstorm.formats.pieces import Cutter
from wordstorm.model.files import FileRecord
from wordstorm.model.receipts import PieceReport, as_reason, remarks
from wordstorm.model.settings import Settings
from wordstorm.pipeline.commit.jobs import Wait
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.commit.publish import Draft
from wordstorm.pipeline.reading import pieces
from wordstorm.pipeline.reading.checkpoints import Checkpoint
from wordstorm.pipeline.reading.pieces import Change, Piece
from wordstorm.pipeline.tasks import PieceText
from wordstorm.source.reading import Reading

_LAST_PIECES = 4
_JOINED_BYTES = 65_536  # a checkpoint holds a piece for later lines to be joined to, up to this

Staging = Generator[Wait | float, None, Checkpoint | None]


class Plan(NamedTuple):
    change: Change
    start: Checkpoint | None  # to read on from
    express: bool


def complete(draft: Draft) -> None:
    """Take in what the bolts have found, and raise the gravest of their errors."""
    if errors := [piece.error for piece in draft.staged if piece.error]:
        raise min(errors, key=lambda it: it.may_pass).exception()
    draft.remarks = as_reason(remarks(draft.report()))


def stage(owner: Owner, record: FileRecord, file: Reading, draft: Draft, plan: Plan) -> Staging:
    """Fill `draft` in, and return the next checkpoint. Once released, call `complete`."""
    # It may have been on its way when a bolt died.
    suspect = record.state == "waiting" and record.signature is not None
    owner.lifecycle.begin(record, file.status)
    old, first_number = owner.ledger.pieces_of(record), 0
    piece_bytes = owner.tuning.piece_bytes
    compare, now = pieces.compare, time.time()
    if record.inherited and plan.change != "edited":
        old, compare = record.inherited, pieces.adopt
        now = record.arrived if plan.change == "same" else now
        plan = plan._replace(change="grown")
    if start := plan.start:
        draft.pieces, old = old[: start.settled], old[start.settled :]
        draft.kept, first_number = {it.number for it in draft.pieces}, old[0].number
        texts = chain([start.text], file.bytes_after(start.position))
        cutter = Cutter(texts, start.layout, owner.settings, piece_bytes)
        cutter.line = start.first_line
    else:
        for seconds in file.prepare():
            yield seconds or Wait.TURN
        cutter = file.cutter(piece_bytes)
    format, last = cutter.format, deque[Piece](maxlen=_LAST_PIECES)
    draft.format, draft.many_documents = format.name, cutter.has_records
    may_grow = format.can_grow and file.status.st_size >= owner.tuning.checkpoint_bytes
    may_grow = may_grow and not file.is_compressed
    # A bolt splits an express block in the middle of another, and cannot answer Storm meanwhile.
    may_pass = plan.express and not format.is_sandboxed
    for piece in compare(cutter, pieces.Earlier(old, plan.change, first_number, may_grow), now):
        if last and not plan.express and (not piece.kept or piece.record.size > piece_bytes // 2):
            yield Wait.TURN
        last.append(piece)
        draft.pieces.append(piece.record)
        draft.kept.update(piece.kept)
        if not piece.kept and _has_expired(piece, owner.settings):
            piece.record.report = PieceReport(has_expired=True)
        elif not piece.kept:
            most_records = format.most_records(piece.raw.data) if cutter.has_records else 0
            first = owner.ledger.new_ids(most_records) if most_records else 0
            number, arrived = piece.record.number, piece.record.arrived
            text = PieceText(record.id, number, first, arrived, suspect, piece.raw)
            draft.staged.append(owner.stager.add(text, piece.record, express=may_pass))
    draft.content = file.content
    draft.encoding, draft.decoding = file.decoding.encoding, file.decoding.report()
    return _checkpoint(file, draft, cutter, last) if may_grow else None


def _has_expired(piece: Piece, settings: Settings) -> bool:
    """Is it old text that is only being split again?"""
    if not piece.was:
        return False
    seconds = settings.keep_seconds if settings.keep_by == "arrival" else None
    return piece.was.report.is_all_expired or bool(
        seconds and piece.was.arrived < time.time() - seconds
    )


def _checkpoint(
    file: Reading, draft: Draft, cutter: Cutter, last: deque[Piece]
) -> Checkpoint | None:
    """It holds the text of the last piece, which may grow, and of small ones to be joined to it."""
    provisional = file.decoding.provisional_size
    needed = max(provisional, LOOKAHEAD_BYTES if cutter.format.looks_ahead else 1)
    while sum(it.record.size for it in last) - last[0].record.size >= needed:
        if len(last) < _LAST_PIECES and last[0].record.size <= _JOINED_BYTES:
            break
        last.popleft()
    text = b"".join(it.raw.data for it in last)
    if len(text) < provisional:
        return None
    settled, text = len(draft.pieces) - len(last), text[: len(text) - provisional]
    return Checkpoint(file.position(), cutter.layout, settled, last[0].raw.first_line, text)
