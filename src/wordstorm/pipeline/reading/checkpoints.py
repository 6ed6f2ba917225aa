"""How does a file that has grown cost only what was added? It is read on from a checkpoint.

That trusts the rest to be unchanged, so the rest is hashed again now and then. Checkpoints are only
in memory: after a restart, a file that grows is read from its start once.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

from wordstorm.formats.interface import Layout
from wordstorm.model import limits
from wordstorm.model.files import FileRecord
from wordstorm.model.ids import FileId
from wordstorm.source.reading import Position

_MOST_BYTES = 128 * limits.MIB
_OVERHEAD_BYTES = 32_768
_CHECK_SHARE = 0.01  # of a core, for all files together
_HASHED_BYTES_PER_SECOND = 700e6


@dataclass(slots=True)
class Checkpoint:
    position: Position
    layout: Layout
    settled: int  # how many of the file's pieces stay as they are, whatever is added
    first_line: int  # of the next, which is where `text` starts
    text: bytes
    check_at: float | None = None  # None while nothing has been taken on trust


class Checkpoints:
    def __init__(self, clock: Callable[[], float], least_check_seconds: float) -> None:
        self._clock, self._least_check_seconds = clock, least_check_seconds
        self._by_file: dict[FileId, Checkpoint] = {}  # the one that was used last is last
        self._bytes, self._last_check_at = 0, -math.inf

    def of(self, record: FileRecord) -> Checkpoint | None:
        return self._by_file.get(record.id) if record.state == "counted" else None

    def is_check_due(self, record: FileRecord) -> bool:
        checkpoint = self.of(record)
        if checkpoint is None:
            return not record.is_checked
        return checkpoint.check_at is not None and checkpoint.check_at <= self._clock()

    def check_all_now(self) -> None:
        for checkpoint in self._by_file.values():
            checkpoint.check_at = None if checkpoint.check_at is None else -math.inf

    def put(self, record: FileRecord, checkpoint: Checkpoint | None) -> None:
        earlier = self._drop(record.id)
        if checkpoint:
            checkpoint.check_at = earlier.check_at if earlier else None
            self._by_file[record.id] = checkpoint
            self._bytes += len(checkpoint.text) + _OVERHEAD_BYTES
        while self._bytes > _MOST_BYTES:
            self._drop(next(iter(self._by_file)))

    def note_read(self, record: FileRecord, *, is_whole: bool) -> None:
        """Give the file a turn to be checked, if it needs one and has none."""
        checkpoint = self._by_file.get(record.id)
        if checkpoint and is_whole:
            checkpoint.check_at = None
        if checkpoint and checkpoint.check_at is None and not record.is_checked:
            now, pause = (
                self._clock(),
                record.content.size / _HASHED_BYTES_PER_SECOND / _CHECK_SHARE,
            )
            self._last_check_at = max(self._last_check_at, now) + pause
            checkpoint.check_at = max(self._last_check_at, now + self._least_check_seconds)

    def _drop(self, file: FileId) -> Checkpoint | None:
        if checkpoint := self._by_file.pop(file, None):
            self._bytes -= len(checkpoint.text) + _OVERHEAD_BYTES
        return checkpoint
