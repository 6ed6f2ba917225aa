"""How do pieces get into blocks, and how is it known that a block has been applied?"""

import hashlib
import secrets
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import msgspec
import zstandard

from wordstorm.formats.pieces import Piece
from wordstorm.formats.registry import Layout
from wordstorm.model.files import FileRecord, PieceRecord, file_of, piece_id
from wordstorm.model.settings import Settings
from wordstorm.pipeline.tasks import Block, PieceText, pack
from wordstorm.pipeline.tuning import Tuning
from wordstorm.store.ledger import Ledger

_LONGEST_BACKOFF_SECONDS = 5.0
_ATTEMPTS_BEFORE_COMPLAINT = 3


class TaskTuple(NamedTuple):
    """The fields of the spout's tuple."""

    block: str
    attempt: int
    payload: str


@dataclass
class PendingBlock:
    """A block that is being filled, or is on its way."""

    parcels: list[PieceText] = field(default_factory=list)
    settled: list[PieceRecord | None] = field(default_factory=list)  # each record, once applied
    replaces: set[str] = field(default_factory=set)
    size: int = 0
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    payload: str = ""
    attempt: int = 0
    resend_at: float | None = None


class Dispatcher:
    """A piece may be in only one block at a time: wait for `is_settled` before sending it again."""

    def __init__(
        self, ledger: Ledger, settings: Settings, tuning: Tuning, clock: Callable[[], float]
    ) -> None:
        self._ledger, self._settings, self._tuning, self._clock = ledger, settings, tuning, clock
        self._compress = zstandard.ZstdCompressor(level=1).compress
        self._filling = PendingBlock()
        self._in_flight: dict[str, PendingBlock] = {}
        self._unsettled: Counter[str] = Counter()  # pieces, by file

    def has_room(self) -> bool:
        return len(self._in_flight) < self._tuning.blocks_in_flight and not self.is_full()

    def is_full(self) -> bool:
        load, most = self._filling, self._tuning
        return (
            load.size >= most.block_bytes
            or len(load.parcels) >= most.block_pieces
            or len(load.replaces) >= most.block_replaces
        )

    def is_idle(self) -> bool:
        return not self._in_flight

    def is_settled(self, file: str) -> bool:
        return file not in self._unsettled

    def problem(self) -> str | None:
        attempts = max((load.attempt for load in self._in_flight.values()), default=0)
        if attempts < _ATTEMPTS_BEFORE_COMPLAINT:
            return None
        return f"a block has been sent {attempts + 1} times; Storm's log says why"

    def send(self, file: FileRecord, number: int, piece: Piece, layout: Layout, name: str) -> bool:
        """Send a piece unless it is in force already, and say whether it was sent."""
        id = piece_id(file.id, number)
        first_line = 1 if layout.format == "text" else piece.first_line
        hashed = hashlib.sha256(msgspec.msgpack.encode((layout, first_line)))
        hashed.update(piece.text)
        digest, old = hashed.digest()[:16], self._ledger.pieces.get(id)
        if old and old.digest == digest and not old.report.error:
            return False
        parcel = PieceText(
            id, old.blocks if old else (), self._compress(piece.text), layout, first_line
        )
        parcel.name = name if layout.many_documents else ""
        parcel.sole = number == 0 and piece.last and file.pieces <= 1
        parcel.suspect = old is not None and not old.digest
        file.pieces = max(file.pieces, number + 1)
        self._load(file, parcel, PieceRecord((self._filling.id,), len(piece.text), digest), old)
        return True

    def retract(self, file: FileRecord, number: int) -> None:
        id = piece_id(file.id, number)
        if old := self._ledger.pieces.get(id):
            self._load(file, PieceText(id, old.blocks), None, old)

    def _load(
        self, file: FileRecord, parcel: PieceText, new: PieceRecord | None, old: PieceRecord | None
    ) -> None:
        load, size = self._filling, max(new.size if new else 0, old.size if old else 0)
        load.parcels.append(parcel)
        load.settled.append(new)
        load.replaces.update(parcel.replaces)
        load.size += size
        self._unsettled[file.id] += 1
        blocks = parcel.replaces + (new.blocks if new else ())
        self._ledger.save_piece(parcel.piece, PieceRecord(blocks, size))
        self._ledger.save(file)

    def seal(self) -> list[TaskTuple]:
        """Close the block that is being filled. Commit the ledger before emitting it."""
        load = self._filling
        if not load.parcels:
            return []
        load.payload = pack(Block(self._settings, time.time(), load.parcels))
        self._ledger.issue_tickets(load.id)
        self._in_flight[load.id], self._filling = load, PendingBlock()
        return [TaskTuple(load.id, 0, load.payload)]

    def replays(self) -> list[TaskTuple]:
        due, now = [], self._clock()
        for load in self._in_flight.values():
            if load.resend_at is not None and load.resend_at <= now:
                load.attempt, load.resend_at = load.attempt + 1, None
                due.append(TaskTuple(load.id, load.attempt, load.payload))
                self._ledger.count_replay()
        return due

    def on_ack_or_fail(self, block: str) -> list[str]:
        """Deal with an ack or a fail, and return the files that now have no piece on its way.

        The two are alike, because only the tickets say whether a block was applied.
        """
        load = self._in_flight.get(block)
        if load is None:
            return []
        reports = self._ledger.collect(block)
        if reports is None:
            backoff = min(0.1 * 2 ** min(load.attempt, 10), _LONGEST_BACKOFF_SECONDS)
            load.resend_at = self._clock() + backoff
            return []
        del self._in_flight[block]
        files = []
        for parcel, record in zip(load.parcels, load.settled, strict=True):
            if record:
                record.report = reports[parcel.piece]
            self._ledger.save_piece(parcel.piece, record)
            file = file_of(parcel.piece)
            self._unsettled[file] -= 1
            if not self._unsettled[file]:
                del self._unsettled[file]
                files.append(file)
        return files
