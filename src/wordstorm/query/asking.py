"""How does a question get one moment of an index, while that goes on changing?

It reads the manifest once, and then only segments, which never change. If one has been merged away
meanwhile, the question starts again, on copies of the segments that are likeliest to go next.
"""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterable
from typing import IO, Generic, NamedTuple, TypeVar

from wordstorm.model.arrays import keep_large_blocks
from wordstorm.model.errors import SegmentError
from wordstorm.model.ids import SegmentId
from wordstorm.query.filters import Filters
from wordstorm.query.scope import Scope
from wordstorm.query.snapshot import Snapshot
from wordstorm.segment.columns import Extent
from wordstorm.store.partitions import IndexReader, IndexSource

T = TypeVar("T")

_SPARE_WORDS = 50
_COPIED_BYTES = 1 << 18  # the largest segment copied at the first restart; then four times that


class Asked(NamedTuple, Generic[T]):
    answer: T
    said: list[str]
    missed: list[str]
    reader: IndexReader
    filters: Filters
    total: int

    def notes(self, *, is_empty: bool) -> Callable[[], list[str]]:
        """Return what gives the notes. Looking into an empty answer is a question of its own."""
        _, said, missed, reader, filters, _ = self

        def notes() -> list[str]:
            from wordstorm.query.hints import reasons

            return list(
                dict.fromkeys(said + ask(reader, filters, lambda it: reasons(it, missed))[0])
            )

        return notes if is_empty or missed else said.copy


def ask(
    reader: IndexReader, filters: Filters, question: Callable[[Scope], T], commonest: int = 0
) -> Asked[T]:
    """With `commonest`, the moment includes enough of `counts` to find that many words in."""
    keep_large_blocks()
    wanted = commonest + len(filters.hidden) + _SPARE_WORDS if commonest and filters.is_whole else 0
    view, failed = reader.view(commonest=wanted), set[SegmentId]()
    with contextlib.ExitStack() as cleanup:
        source = _Copies(IndexSource(reader), cleanup)
        while True:
            try:
                if failed:
                    source.copy(view.manifest, _COPIED_BYTES * 4 ** (len(failed) - 1))
                answer = question(scope := Scope(Snapshot(reader, view, source), filters))
                return Asked(answer, scope.notes, scope.missed, reader, filters, scope.total)
            except SegmentError as error:
                view = reader.view(commonest=wanted)
                # One that was only merged away is in no later view, so it cannot fail twice.
                if error.segment in failed:
                    raise
                failed.add(error.segment)


class _Copies:
    """Reads from Redis, except for the segments that it has copied to a temporary file."""

    def __init__(self, source: IndexSource, cleanup: contextlib.ExitStack) -> None:
        self._source, self._cleanup = source, cleanup
        self._file: IO[bytes] | None = None
        self._copies: dict[SegmentId, tuple[int, int]] = {}  # start and end

    def copy(self, ids: Iterable[SegmentId], largest_bytes: int) -> None:
        self._file = file = self._file or self._cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        new = [id for id in ids if id not in self._copies]
        for size, id in sorted(zip(self._source.sizes(new), new, strict=True)):
            if size <= largest_bytes:
                if not (data := self._source.whole(id)):
                    raise SegmentError(id)
                self._copies[id] = file.tell(), file.tell() + file.write(data)
        file.flush()

    def __call__(self, extents: list[Extent]) -> list[bytes]:
        if not self._copies:
            return self._source(extents)
        others = iter(self._source(it for it in extents if it[0] not in self._copies))
        return [self._read(*it) if it[0] in self._copies else next(others) for it in extents]

    def _read(self, id: SegmentId, start: int, end: int) -> bytes:
        assert self._file
        first, last = self._copies[id]
        return os.pread(self._file.fileno(), max(min(end, last - first) - start, 0), first + start)
