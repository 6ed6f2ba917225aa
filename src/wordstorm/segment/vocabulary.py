"""How do the terms of many segments get one numbering? Mostly without a Python object for each."""

from collections import defaultdict
from itertools import count

import numpy as np
from numpy.lib.stride_tricks import as_strided

from wordstorm.model.arrays import Array
from wordstorm.segment.strings import Strings

_KEY_BYTES = 32
# Row N keeps the first N bytes of a key.
_KEEP = (np.tri(_KEY_BYTES + 1, _KEY_BYTES, -1, np.uint8) * 0xFF).view(np.uint64)
_ODD = np.array(
    [0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9, 0xD6E8FEB86659FD93], np.uint64
)
_SLOTS_PER_TERM = 8


class Vocabulary:
    """Numbers terms in the order in which they are first met.

    A dict is the authority. In front of it is a table of the terms' *keys*: their bytes up to and
    with the BOUNDARY, padded with zeros. A hash says where to look, and keys are compared whole.
    """

    def __init__(self) -> None:
        self._ids = defaultdict[bytes, int](count().__next__)
        self._keys = np.zeros((1, len(_ODD)), np.uint64)  # by number, from 1. No term's key is 0
        self._table = np.zeros(2, np.int32)

    def __len__(self) -> int:
        return len(self._ids)

    def terms(self) -> list[bytes]:
        return list(self._ids)

    def add(self, terms: Strings) -> Array:
        """Return the numbers of `terms`, which are distinct."""
        sizes = terms.ends - terms.starts + 1
        padded = np.frombuffer(terms.data + bytes(_KEY_BYTES), np.uint8)
        windows = as_strided(padded, (len(terms.data), _KEY_BYTES), (1, 1)).view(f"V{_KEY_BYTES}")
        keys = windows[terms.starts].view(np.uint64)
        keys &= _KEEP.take(sizes, axis=0, mode="clip")
        ids = self._table.take(self._slots(keys))
        differences = (self._keys.take(ids, axis=0) != keys).view(np.uint32).ravel()
        unknown = ((differences > 0) | (sizes > _KEY_BYTES)).nonzero()[0]
        known, spelled = len(self), terms.only(unknown).values()
        found = np.fromiter(map(self._ids.__getitem__, spelled), np.int64, len(spelled))
        numbers: Array = ids.astype(np.int64) - 1
        numbers[unknown] = found
        self._remember(known, keys[unknown[found >= known]])
        return numbers

    def _remember(self, known: int, keys: Array) -> None:
        first = known + 1
        if len(self) >= len(self._keys):
            self._keys = np.pad(self._keys, ((0, len(self)), (0, 0)))
        self._keys[first : first + len(keys)] = keys
        if len(self._table) < _SLOTS_PER_TERM * len(self):
            self._table, first = (
                np.zeros(2 << (_SLOTS_PER_TERM * len(self)).bit_length(), np.int32),
                1,
            )
        # Of two terms with one slot the earlier keeps it, being likelier to be common.
        slots, ids = self._slots(self._keys[first : len(self) + 1]), np.arange(first, len(self) + 1)
        is_free = self._table.take(slots) == 0
        self._table[slots[is_free]] = ids[is_free]

    def _slots(self, keys: Array) -> Array:
        hashes: Array = keys @ _ODD
        hashes >>= np.uint64(65 - len(self._table).bit_length())
        return hashes.view(np.int64)


class TermSums(Vocabulary):
    """Adds up one or more numbers for each term."""

    def __init__(self, columns: int = 1) -> None:
        super().__init__()
        self._sums = np.zeros((columns, 0), np.int64)

    def count(self, terms: Strings, *columns: Array) -> Array:
        """Add to `terms`, which are distinct, and return their numbers."""
        ids = self.add(terms)
        if len(self) > self._sums.shape[1]:
            self._sums = np.pad(self._sums, ((0, 0), (0, len(self))))
        for sums, values in zip(self._sums, columns, strict=True):
            sums[ids] += values
        return ids

    def sums(self) -> Array:
        return self._sums[:, : len(self)]
