"""How do the words of a block become one segment for each shard?"""

import zlib
from collections import defaultdict
from itertools import count, pairwise

import numpy as np

from wordstorm.store.keys import SHARDS
from wordstorm.store.segment import Segment
from wordstorm.text.stream import BOUNDARY


class Tally:
    """Counts (word, slot) pairs with one sort, so that no Python runs for each word of the text."""

    def __init__(self) -> None:
        self._ids: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._ids[BOUNDARY]  # takes id 0
        self._columns: list[np.ndarray] = [np.empty(0, np.int64)]
        self._keys: list[bytes] = []
        self._pieces: list[str] = []
        self._documents: list[str] = []

    def add(self, piece: str, documents: list[str], stream: bytes) -> None:
        """Take a piece's stream, which has a BOUNDARY between each two of its `documents`."""
        if not documents:
            return
        self._pieces += [piece] * len(documents)
        self._documents += documents
        self._keys += stream.split(b"\n")
        self._keys[-1] = BOUNDARY
        if len(self._keys) > 10_000:  # while they are still in the processor's cache
            self._number_keys()

    def _number_keys(self) -> None:
        keys, self._keys = self._keys, []
        self._columns.append(np.fromiter(map(self._ids.__getitem__, keys), np.int64, len(keys)))

    def finish(self) -> tuple[list[Segment], list[int]]:
        """Return each shard's segment, and how many words each slot has."""
        self._number_keys()
        ids, words, slots = np.concatenate(self._columns), list(self._ids), len(self._pieces)
        lengths = np.diff((ids == 0).nonzero()[0], prepend=-1) - 1
        # A word's shard is part of the storage format: it must be the same in every process.
        shards = np.fromiter(map(zlib.crc32, words), np.int64, len(words)) % SHARDS
        order = shards[1:].argsort(kind="stable") + 1
        ranks = np.zeros(len(words), np.int64)
        ranks[order] = np.arange(len(order))
        pairs = ranks[ids[ids > 0]] * slots + np.arange(slots).repeat(lengths)
        distinct, counts = np.unique(pairs, return_counts=True)
        owners, in_slots = np.divmod(distinct, max(slots, 1))
        sizes = np.bincount(owners, minlength=len(order))
        ranked = list(map(words.__getitem__, order.tolist()))
        cuts = shards[order].searchsorted(np.arange(SHARDS + 1))
        segments = [
            Segment(
                self._pieces, self._documents, ranked[a:b], sizes[a:b], in_slots[c:d], counts[c:d]
            )
            for (a, b), (c, d) in zip(
                pairwise(cuts), pairwise(owners.searchsorted(cuts)), strict=True
            )
        ]
        return segments, lengths.tolist()
