"""Which spans of some texts are spelled alike? Found without a Python object for each span."""

from collections import defaultdict
from collections.abc import Callable
from itertools import compress, count

import numpy as np

from wordstorm.model.arrays import Array, run_starts, slices

_KEY_BYTES = 16
_PADDING, _END = b"\xff", b"\xfe"  # neither is ever part of UTF-8
# Row N pads a key after its first N bytes.
_PADS = (~np.tri(_KEY_BYTES, _KEY_BYTES, -1, np.bool_) * np.uint8(0xFF)).view(np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15), np.uint64(0xC2B2AE3D27D4EB4F)
_MOST_SLOT_BITS = 18  # a larger table falls out of the processor's cache


class Spellings:
    """Gives each spelling a number.

    A short spelling's *key* is its bytes, padded. The first key that hashes to a slot of the table
    keeps it, and has that slot's number. Any other spelling is numbered by a dict.
    """

    def __init__(self, most_spans: int = 1 << _MOST_SLOT_BITS) -> None:
        self._bits = min(most_spans.bit_length() + 1, _MOST_SLOT_BITS)
        self._table = np.zeros((1 << self._bits, 2), np.uint64)  # no key is zero
        self._others = defaultdict[bytes, int](count(len(self._table)).__next__)

    def add(self, text: bytes, starts: Array, ends: Array) -> Array:
        """Return the number of each span's spelling."""
        sizes, padded = ends - starts, text + bytes(_KEY_BYTES)
        windows = np.ndarray(len(text) + 1, f"V{_KEY_BYTES}", padded, strides=(1,))
        keys = windows[starts].view(np.uint64).reshape(-1, 2)
        keys |= _PADS.take(sizes, axis=0, mode="clip")
        hashes = keys[:, 0] * _ODD[0]
        hashes += keys[:, 1] * _ODD[1]
        hashes >>= np.uint64(64 - self._bits)
        slots, is_other = hashes.view(np.int64), sizes >= _KEY_BYTES
        new = (self._lacks(slots, keys) & ~is_other).nonzero()[0]
        free = new[self._table[slots[new], 1] == 0]
        self._table[slots[free]] = keys[free]
        is_other[new] = self._lacks(slots[new], keys[new])
        numbers, others = slots.astype(np.int32), is_other.nonzero()[0]
        spelled = slices(text, starts[others], ends[others])
        numbers[others] = np.fromiter(map(self._others.__getitem__, spelled), np.int32, len(others))
        return numbers

    def of(self, numbers: Array) -> tuple[list[bytes], Array]:
        """Return the distinct spellings of `numbers`, in no order, and each one's place in them."""
        slots = len(self._table)
        is_used = np.zeros(slots + len(self._others), np.bool_)
        is_used[numbers] = True
        used, places = is_used.nonzero()[0], np.empty(len(is_used), np.int32)
        places[used] = np.arange(len(used))
        keys = self._table[used[used < slots]].view(np.uint8)
        keys[:, -1] = _END[0]
        short = keys.tobytes().translate(None, _PADDING).split(_END)[:-1]
        return [*short, *compress(self._others, is_used[slots:].tolist())], places[numbers]

    def _lacks(self, slots: Array, keys: Array) -> Array:
        differs: Array = (self._table.take(slots, axis=0) != keys).view(np.uint16).ravel() > 0
        return differs


def ranked(terms: list[bytes], ids: Array, pause: Callable[[], None]) -> tuple[list[bytes], Array]:
    """Sort `terms` and drop their repeats. Return them, and `ids` as places among them."""
    # Putting them nearly in order by their first eight bytes leaves Python little to compare.
    order = np.array(terms, "S8").view(">u8").argsort().tolist()
    pause()
    order.sort(key=terms.__getitem__)
    pause()
    in_order = np.array(terms, object)[order]
    firsts, ranks = run_starts(in_order), np.empty(len(terms), np.int32)
    ranks[order] = np.arange(len(firsts)).repeat(np.diff(firsts, append=len(terms)))
    return in_order[firsts].tolist(), ranks[ids]
