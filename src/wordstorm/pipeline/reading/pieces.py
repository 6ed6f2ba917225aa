"""Which pieces of a file are stored already, and which are new?"""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate
from typing import Literal, NamedTuple

from msgspec.structs import replace

from wordstorm.formats.interface import RawPiece
from wordstorm.formats.opening import digest_of
from wordstorm.formats.pieces import Cut, Cutter
from wordstorm.model.files import PieceRecord
from wordstorm.model.receipts import PieceReport, combined

# How a file's bytes stand to those that were counted.
Change = Literal["same", "grown", "edited"]

_END_BYTES = 4096


class Piece(NamedTuple):
    record: PieceRecord
    raw: RawPiece
    kept: tuple[int, ...]  # the numbers of the old records that it stands for; none if it is new
    was: PieceRecord | None = None  # which had the text of a new one, if that is not new itself


class Earlier(NamedTuple):
    """What the text that is being cut is set against."""

    pieces: list[PieceRecord]
    change: Change
    first_number: int
    may_grow: bool  # so its last piece is cut short, and a checkpoint need hold little text


def compare(cutter: Cutter, earlier: Earlier, now: float) -> Iterator[Piece]:
    """Yield the file's pieces, with as many of the earlier ones as can be kept.

    Small kept pieces are joined into one record, so that a log's list of them stays short.
    """
    held, old = None, earlier.pieces
    for piece in _pieces(cutter, earlier, now):
        is_small = held and held.record.size + piece.record.size <= cutter.piece_bytes
        # The last is left alone: it may be an unfinished line, which will be replaced.
        if held and is_small and piece.kept and piece.kept[0] != old[-1].number:
            held = _joined(cutter, held, piece)
            continue
        if held:
            yield held
        may_join = piece.kept and cutter.format.can_grow
        held = piece if may_join and 2 * piece.record.size <= cutter.piece_bytes else None
        if not held:
            yield piece
    if held:
        yield held


def adopt(cutter: Cutter, earlier: Earlier, now: float) -> Iterator[Piece]:
    """Like `compare`, with an ancestor's pieces, which are no longer stored. Their times stay."""
    for piece in _pieces(cutter, earlier, now):
        fresh = replace(piece.record, report=PieceReport())
        yield Piece(fresh, piece.raw, (), piece.record if piece.kept else piece.was)


def _pieces(cutter: Cutter, earlier: Earlier, now: float) -> Iterator[Piece]:
    old, change, first, may_grow = earlier
    numbers, by_digest = [it.number for it in old], defaultdict(list)
    for record in old:
        by_digest[record.digest].append(record)
    ends, number, offset = list(accumulate(it.size for it in old)), first, 0
    while number == first or cutter.has_more_than(0):
        expected = bisect_left(numbers, number)
        found = _continued(cutter, old, expected, number) if expected < len(old) else None
        if found is None:
            size, was, place = cutter.next_size(), None, bisect_right(ends, offset)
            if may_grow and size > 4 * _END_BYTES and not cutter.has_more_than(size):
                size = cutter.finished_size(size - _END_BYTES) or size
            if old and change == "same":  # another reader or another name makes no text new
                place = min(place, len(old) - 1)
            if change != "edited" and place < len(old):
                if 0 < ends[place] - offset < size:
                    size = cutter.finished_size(ends[place] - offset) or size
                is_old = change == "same" or offset + size <= ends[-1] + 1
                was = old[place] if is_old else None
            piece, cut = found = _new(cutter, size, number, was or now)
            # After an edit, a fresh cut often falls where an old one did.
            alike = (it for it in by_digest.get(piece.record.digest, ()) if it.number >= number)
            if known := next(alike, None):
                found = piece._replace(record=known, kept=(known.number,)), cut
        piece, cut = found
        yield piece
        cutter.advance(cut)
        number, offset = piece.record.end, offset + cut.size


def _continued(
    cutter: Cutter, old: list[PieceRecord], place: int, number: int
) -> tuple[Piece, Cut] | None:
    """Return the next piece if the file goes on as the old one at `place` did."""
    known = old[place]
    cut = cutter.peek(known.size)
    if cut.size < known.size or digest_of(cut.raw, cutter.format) != known.digest:
        return None
    is_in_doubt = known is old[-1] or cutter.format.looks_ahead
    size = cutter.finished_size(known.size) if is_in_doubt else known.size
    if not size and cutter.has_more_than(0):
        return None
    if size == known.size:
        return Piece(known, cut.raw, (known.number,)), cut
    # Its unfinished end has grown. The lines before that are split again, but are not new.
    return _new(cutter, size, number, known)


def _new(cutter: Cutter, size: int, number: int, age: PieceRecord | float) -> tuple[Piece, Cut]:
    """`age` is the record that had its text, or else when that arrived."""
    cut, (was, arrived) = (
        cutter.peek(size),
        (age, age.arrived) if isinstance(age, PieceRecord) else (None, age),
    )
    record = PieceRecord(number, number + 1, size, digest_of(cut.raw, cutter.format), arrived)
    return Piece(record, cut.raw, (), was), cut


def _joined(cutter: Cutter, first: Piece, second: Piece) -> Piece:
    one, other = first.record, second.record
    raw = RawPiece(cutter.layout, first.raw.first_line, first.raw.data + second.raw.data)
    digest, report = digest_of(raw, cutter.format), combined([one.report, other.report])
    record = PieceRecord(one.number, other.end, len(raw.data), digest, one.arrived, report)
    return Piece(record, raw, first.kept + second.kept)
