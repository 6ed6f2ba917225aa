"""What are the counts in any set of slots? The segments hold them, a shard at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import count
from typing import NamedTuple

import numpy as np

from wordstorm.query.scope import Slot, slot_key
from wordstorm.store.keys import SHARDS
from wordstorm.store.reads import Reader, shard_of
from wordstorm.store.segment import Column, Segment


class Matrix(NamedTuple):
    """Sparse counts. Each posting is a row in `words`, a place among the slots, and a count."""

    words: list[str]
    rows: Column
    slots: Column
    counts: Column

    def totals(self, chosen: Column | None = None) -> Column:
        """Return each word's total, over the slots where `chosen` is 1 or else over all."""
        counts = self.counts if chosen is None else self.counts * chosen[self.slots]
        return np.bincount(self.rows, counts, len(self.words)).astype(np.int64)


def matrices(
    reader: Reader, slots: list[Slot], words: Collection[str] | None = None
) -> Iterator[Matrix]:
    """Yield a matrix for each shard: of all its words, or only of `words`."""
    places = {slot.key: place for place, slot in enumerate(slots)}
    pieces = reader.pieces({slot.piece for slot in slots})
    blocks = {block for piece in pieces.values() for block in piece.blocks}
    wanted = None if words is None else {word.encode(errors="replace") for word in words}
    for shard in range(SHARDS) if words is None else set(map(shard_of, words)):
        rows: defaultdict[bytes, int] = defaultdict(count().__next__)
        columns = [np.empty((3, 0), np.int64)]
        for segment in map(Segment.unpack, reader.packed_segments(shard, blocks)):
            keys = map(slot_key, segment.pieces, segment.documents)
            where = np.array([places.get(key, -1) for key in keys], np.int64)
            segment, where = segment.only(where >= 0), where[where >= 0]
            found = [rows[it] if wanted is None or it in wanted else -1 for it in segment.words]
            owners = np.array(found, np.int64).repeat(segment.sizes)
            columns.append(np.stack([owners, where[segment.slots], segment.counts])[:, owners >= 0])
        yield Matrix([word.decode() for word in rows], *np.concatenate(columns, axis=1))


def totals_and_documents(reader: Reader, slots: list[Slot]) -> dict[str, tuple[int, int]]:
    """Return each word's total in `slots`, and how many of their documents have it."""
    ids: defaultdict[str, int] = defaultdict(count().__next__)
    documents = np.array([ids[slot.document] for slot in slots], np.int64)
    found: dict[str, tuple[int, int]] = {}
    for matrix in matrices(reader, slots):
        pairs = np.sort(matrix.rows * len(ids) + documents[matrix.slots])
        rows = pairs[np.diff(pairs, prepend=-1) > 0] // max(len(ids), 1)
        spread = np.bincount(rows, minlength=len(matrix.words)).tolist()
        found.update(
            zip(matrix.words, zip(matrix.totals().tolist(), spread, strict=True), strict=True)
        )
    return found
