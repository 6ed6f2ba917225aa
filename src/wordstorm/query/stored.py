"""What else was kept of the documents? Their text, and the records pulled out of pages."""

import tempfile
from collections.abc import Iterator
from itertools import groupby, islice

import numpy as np

from wordstorm.model import limits
from wordstorm.model.arrays import Array, runs, starts_of
from wordstorm.model.errors import UsageError
from wordstorm.query.globs import named
from wordstorm.query.rows import Record, Text
from wordstorm.query.scope import Scope
from wordstorm.query.snapshot import Snapshot
from wordstorm.store.sorting import sorted_rows


def records(scope: Scope, key: str | None = None) -> Iterator[Record]:
    """Give the records by key. A key's values go by document name, and then by position."""
    by_key = groupby(sorted_rows(_record_rows(scope, key), 7), lambda row: row[0])
    return (Record(found, [row[-1] for row in group if row[-1]]) for found, group in by_key)


def paged_records(scope: Scope, key: str | None, n: int) -> list[Record]:
    rest = records(scope, key)
    found = list(islice(rest, scope.reach(n) or None))
    return scope.page(found, n, len(found) + sum(1 for _ in rest) if scope.is_paged else 0)


def _record_rows(scope: Scope, wanted: str | None) -> Iterator[tuple[str | int, ...]]:
    snapshot = scope.snapshot
    for at in snapshot.segments_with(scope.rows):
        if snapshot.segments[at].has("records"):
            own = scope.rows[snapshot.rows_of(at)].nonzero()[0]
            rows, found = own + snapshot.first_rows[at], snapshot.segments[at].records(own)
            labels, places = snapshot.labels(pieces := snapshot.pieces_of(rows))
            numbers = snapshot.pieces["number"][pieces].tolist()
            files = [labels[at].name for at in places]
            for row, name, *piece, pairs in zip(
                rows.tolist(), snapshot.names(rows), files, numbers, found, strict=True
            ):
                for order, (key, value) in enumerate(pairs or ()):
                    if wanted in {None, key}:
                        yield key, name, *piece, row, order, value


def text(scope: Scope, name: str, part: int) -> Text:
    parts, snapshot = _parts(scope.snapshot, name), scope.snapshot
    if not 1 <= part <= len(parts):
        raise UsageError(f"'{name}' has parts 1 to {len(parts)}")
    lengths = snapshot.lengths_in(at for rows in parts for at, _ in snapshot.by_segment(rows))
    words = sum(int(lengths[rows].sum()) for rows in parts)
    return Text(name, words, part, len(parts), _joined(snapshot, parts, part - 1))


def whole_text(scope: Scope, name: str) -> Iterator[str]:
    """Read all the parts now, into a temporary file, and give them one by one."""

    def stream() -> Iterator[str]:
        with tempfile.SpooledTemporaryFile(limits.PIECE_BYTES) as file:
            parts = _parts(scope.snapshot, name)
            sizes = [
                file.write(_joined(scope.snapshot, parts, at).encode()) for at in range(len(parts))
            ]
            file.seek(0)
            yield ""
            yield from (file.read(size).decode() for size in sizes)

    filled = stream()
    next(filled)
    return filled


def _parts(snapshot: Snapshot, name: str) -> list[Array]:
    rows = named(snapshot, name).nonzero()[0]
    rows = rows[snapshot.stored_order(rows)]
    pieces = snapshot.pieces[snapshot.pieces_of(rows)]
    # A part is the rows whose middles fall in one stretch of the size of a piece.
    sizes = pieces["size"] // pieces["rows"]
    return [rows[some] for _, some in runs((starts_of(sizes) + sizes // 2) // limits.PIECE_BYTES)]


def _joined(snapshot: Snapshot, parts: list[Array], part: int) -> str:
    """Where there are several documents, a line's end stands between them."""
    rows = np.concatenate(
        [parts[part], *(following[:1] for following in parts[part + 1 : part + 2])]
    )
    gaps = [b"" if follows else b"\n" for follows in snapshot.joins.follows(rows)[1:].tolist()]
    return b"".join(map(bytes.__add__, snapshot.texts(parts[part]), [*gaps, b""])).decode()
