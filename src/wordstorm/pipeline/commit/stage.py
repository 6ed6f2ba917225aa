"""How do new pieces get stored? In blocks, each of which a split bolt makes into a segment."""

from dataclasses import dataclass, field

from wordstorm.model.files import PieceRecord
from wordstorm.model.ids import FileId, TaskId, new_task_id
from wordstorm.model.receipts import Opened, PieceError
from wordstorm.model.settings import Settings
from wordstorm.pipeline.commit.dispatch import Dispatcher
from wordstorm.pipeline.commit.jobs import Jobs
from wordstorm.pipeline.tasks import Block, PieceText, encode_block, pack
from wordstorm.pipeline.tuning import Tuning
from wordstorm.store import segments
from wordstorm.store.manifest import Location, Manifest
from wordstorm.store.writer import Writer

_SCRAPS_TO_A_BLOCK = 32
_PART_BYTES = 512 * 1024


@dataclass(eq=False, slots=True)
class StagedPiece:
    """Once its file is released, this has a location and a report, or else an error."""

    file: FileId
    record: PieceRecord
    location: Location | None = None
    error: PieceError | None = None
    opened: Opened | None = None  # if it was a whole file


@dataclass
class PendingBlock:
    pieces: list[StagedPiece] = field(default_factory=list)
    parts: list[bytes] = field(default_factory=list)
    unpacked: list[PieceText] = field(default_factory=list)
    unpacked_bytes: int = 0
    size: int = 0
    begun_at: float = 0.0

    def pack_part(self) -> None:
        self.parts.append(pack(self.unpacked))
        self.unpacked, self.unpacked_bytes = [], 0


class Stager:
    def __init__(
        self,
        writer: Writer,
        manifest: Manifest,
        dispatcher: Dispatcher,
        jobs: Jobs,
        tuning: Tuning,
        rules: tuple[Settings, str],
    ) -> None:
        self._writer, self._manifest, self._dispatcher = writer, manifest, dispatcher
        self._jobs, self._tuning, self._rules = jobs, tuning, rules
        self._bulk, self._express = PendingBlock(), PendingBlock()

    def has_room(self) -> bool:
        in_flight = self._dispatcher.in_flight("block")
        return in_flight < self._tuning.blocks_in_flight and not self.is_full()

    def room_for_pieces(self) -> int:
        return self._tuning.block_pieces - len(self._bulk.pieces)

    def has_express(self) -> bool:
        return bool(self._express.pieces)

    def is_full(self) -> bool:
        block, most = self._bulk, self._tuning
        return block.size >= most.block_bytes or len(block.pieces) >= most.block_pieces

    def has_half(self, pieces_to_come: float) -> bool:
        """A backlog's last blocks each take half of what is left, so the bolts finish together."""
        block = self._bulk
        return len(block.pieces) >= pieces_to_come and block.size >= self._tuning.segment_bytes

    def add(self, text: PieceText, record: PieceRecord, *, express: bool) -> StagedPiece:
        block, piece = self._express if express else self._bulk, StagedPiece(text.file, record)
        block.begun_at = block.begun_at if block.pieces else self._writer.clock()
        block.pieces.append(piece)
        block.unpacked.append(text)
        block.unpacked_bytes += len(text.raw.data)
        block.size += len(text.raw.data)
        if block.unpacked_bytes >= _PART_BYTES:
            block.pack_part()
        self._jobs.hold(text.file)
        return piece

    def seal(self, pieces_to_come: float) -> None:
        """Under load a block is filled before it goes, unless the bolts would stand idle.

        Each block has a dictionary, so fewer blocks are less work. A scrap of one waits a little
        even for idle bolts, because it costs a merge too.
        """
        if self._express.pieces:
            self._submit(self._express, express=True)
            self._express = PendingBlock()
        block, tuning = self._bulk, self._tuning
        is_young = self._writer.clock() - block.begun_at < tuning.scrap_seconds
        is_scrap = is_young and block.size < tuning.block_bytes // _SCRAPS_TO_A_BLOCK
        in_flight = self._dispatcher.in_flight
        all_have_blocks = in_flight("block") >= tuning.split_bolts
        bolts_have_work = tuning.shares_bolts or all_have_blocks or in_flight("update") > 1
        may_grow = pieces_to_come and not (self.is_full() or self.has_half(pieces_to_come))
        may_wait = may_grow and (is_scrap or bolts_have_work)
        if self._bulk.pieces and not may_wait:
            self._submit(self._bulk, express=False)
            self._bulk = PendingBlock()
            self._jobs.rotate()

    def finish(self, id: TaskId, pieces: list[StagedPiece]) -> bool:
        """Give `pieces` their outcomes, if the task has been done, and say whether it has."""
        report = segments.close_task(self._writer, id)
        if report is None:
            return False
        for place, error in report.errors.items():
            pieces[place].error = error
        for place, opened in report.opened.items():
            pieces[place].opened = opened
        if report.segment:
            segment, stored = self._manifest.stage(report), (it for it in pieces if not it.error)
            for place, (piece, found) in enumerate(zip(stored, report.reports, strict=True)):
                piece.location, piece.record.report = Location(segment, place), found
        return True

    def _submit(self, block: PendingBlock, *, express: bool) -> None:
        id, pieces = new_task_id(), block.pieces

        def finish() -> bool:
            if not self.finish(id, pieces):
                return False
            for piece in pieces:
                self._jobs.release(piece.file)
            return True

        block.pack_part()
        segments.open_task(self._writer, id, encode_block(Block(*self._rules, block.parts)))
        self._dispatcher.submit(id, "block", finish, express=express)
