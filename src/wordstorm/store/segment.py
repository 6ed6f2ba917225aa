"""What did one block add to one shard? The same bytes cross the wire and stay in Redis."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress
from typing import Self

import msgspec
import numpy as np
import zstandard
from numpy.typing import NDArray

Column = NDArray[np.int64]
_Packed = tuple[int, bytes]
_DECODER = msgspec.msgpack.Decoder(tuple[list[str], list[str], bytes, _Packed, _Packed, _Packed])


@dataclass(frozen=True, slots=True)
class Segment:
    """Postings in columns, grouped by word. A *slot* is one document's share of one piece."""

    pieces: list[str]  # by slot
    documents: list[str]  # by slot
    words: list[bytes]
    sizes: Column  # by word: how many postings it has
    slots: Column  # by posting
    counts: Column  # by posting

    def pack(self) -> bytes:
        columns = map(_pack, (self.sizes, self.slots, self.counts))
        fields = (self.pieces, self.documents, b"\n".join(self.words), *columns)
        return zstandard.compress(msgspec.msgpack.encode(fields), 1)

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        pieces, documents, words, *packed = _DECODER.decode(zstandard.decompress(data))
        sizes, slots, counts = (np.frombuffer(it, f"<u{n}").astype(np.int64) for n, it in packed)
        return cls(pieces, documents, words.split(b"\n") if words else [], sizes, slots, counts)

    def starts(self) -> Column:
        """Return where each word's postings begin."""
        return np.cumsum(self.sizes, dtype=np.int64) - self.sizes

    def totals(self) -> Column:
        return np.add.reduceat(self.counts, self.starts()) if self.words else self.counts

    def slots_of(self, pieces: Collection[str]) -> NDArray[np.bool_]:
        return np.fromiter((piece in pieces for piece in self.pieces), np.bool_, len(self.pieces))

    def only(self, chosen: NDArray[np.bool_]) -> "Segment":
        """Return the part that belongs to the `chosen` slots."""
        if chosen.all():
            return self
        kept = chosen[self.slots]
        owners = np.arange(len(self.words)).repeat(self.sizes)[kept]
        sizes = np.bincount(owners, minlength=len(self.words))
        flags = chosen.tolist()
        return Segment(
            list(compress(self.pieces, flags)),
            list(compress(self.documents, flags)),
            list(compress(self.words, sizes.tolist())),
            sizes[sizes > 0],
            (chosen.cumsum() - 1)[self.slots[kept]],
            self.counts[kept],
        )

    def postings(self) -> list[tuple[bytes, str, int]]:
        """Return each (word, document, count). A document comes once for each of its pieces."""
        owners = np.arange(len(self.words)).repeat(self.sizes).tolist()
        words = map(self.words.__getitem__, owners)
        documents = map(self.documents.__getitem__, self.slots.tolist())
        return list(zip(words, documents, self.counts.tolist(), strict=True))


def _pack(column: Column) -> _Packed:
    width = np.min_scalar_type(int(column.max(initial=0))).itemsize
    return width, column.astype(f"<u{width}").tobytes()
