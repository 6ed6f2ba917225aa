"""How do the words of a block become one segment for each shard?"""

import zlib
from collections import Counter, defaultdict
from itertools import count, pairwise

import numpy as np

from wordstorm.analysis.tokenizer import BOUNDARY
from wordstorm.store.keys import SHARDS
from wordstorm.store.segment import Segment


class SegmentBuilder:
    """Counts each slot's words by itself, and then sorts all the postings of the block at once."""

    def __init__(self) -> None:
        self._pieces: list[str] = []  # by slot, like the next two
        self._documents: list[str] = []
        self._sizes: list[int] = []
        self._ids: defaultdict[bytes, int] = defaultdict(count().__next__)
        self._words: list[int] = []  # by posting, like the next
        self._counts: list[int] = []

    def add(self, piece: str, documents: list[str], stream: bytes) -> list[int]:
        """Take a piece's stream, with a BOUNDARY between its `documents`. Return their lengths."""
        lengths = []
        for document, part in zip(documents, stream.split(BOUNDARY + b"\n"), strict=False):
            keys = part.split(b"\n")
            keys.pop()
            counts = Counter(keys)
            self._pieces.append(piece)
            self._documents.append(document)
            self._sizes.append(len(counts))
            self._words += map(self._ids.__getitem__, counts)
            self._counts += counts.values()
            lengths.append(len(keys))
        return lengths

    def segments(self) -> list[Segment]:
        """Return each shard's segment."""
        words, slots = list(self._ids), np.arange(len(self._pieces)).repeat(self._sizes)
        # A word's shard is part of the storage format: it must be the same in every process.
        shards = np.fromiter(map(zlib.crc32, words), np.int64, len(words)) % SHARDS
        order = shards.argsort(kind="stable")
        ranks = np.empty(len(words), np.int64)
        ranks[order] = np.arange(len(words))
        # Rank and place go into one number, because numpy sorts values much faster than indices.
        packed = ranks[np.array(self._words, np.int64)] << 32 | np.arange(len(slots))
        owners, places = np.divmod(np.sort(packed), 1 << 32)
        in_slots, counts = slots[places], np.array(self._counts, np.int64)[places]
        sizes = np.bincount(owners, minlength=len(words))
        ranked = list(map(words.__getitem__, order.tolist()))
        cuts = shards[order].searchsorted(np.arange(SHARDS + 1))
        return [
            Segment(
                self._pieces, self._documents, ranked[a:b], sizes[a:b], in_slots[c:d], counts[c:d]
            )
            for (a, b), (c, d) in zip(
                pairwise(cuts), pairwise(owners.searchsorted(cuts)), strict=True
            )
        ]
