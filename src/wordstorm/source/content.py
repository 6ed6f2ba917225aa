"""Are these bytes, or do they begin with, those of a file that was counted? Told by digests."""

import copy
import hashlib
import zlib
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

from wordstorm.identity.successors import END_BYTES, sample_of
from wordstorm.model.errors import BadFileError
from wordstorm.model.versions import CHECKSUM_BYTES, SHORT_BYTES, Content

_LONGEST_OPENING_BYTES = 65_536


@dataclass(slots=True)
class Fingerprint:
    """What one pass over a file found."""

    content: Content = field(default_factory=Content)
    prefixes: dict[int, bytes] = field(default_factory=dict)  # digests of its start, by size
    error: BadFileError | None = None

    def begins_with(self, known: Content) -> bool | None:
        """Return None if that takes another pass. Nothing else begins with an empty file."""
        if known.digest == self.content.digest:
            return bool(known.digest)
        if not 0 < known.size < self.content.size:
            return False
        if not self.content.openings.startswith(known.openings):
            return False
        found = self.prefixes.get(known.size)
        return None if found is None else found == known.digest


class Hasher:
    def __init__(self, *, samples: bool) -> None:
        """With `samples`, it also keeps what it takes to recognise a rewrite."""
        self._hash, self.size, self._samples = hashlib.sha256(), 0, samples
        self._prefixes: dict[int, bytes] = {}
        self._openings, self._checksum = b"", 0
        self._head = self._tail = b""

    def update(self, chunk: bytes, sizes: Collection[int] = ()) -> None:
        """Also note the digest at each of `sizes`."""
        start, end, view = self.size, self.size + len(chunk), memoryview(chunk)
        if start < _LONGEST_OPENING_BYTES:
            self._note_openings(view)
        if self._samples:
            self._head += chunk[: END_BYTES - len(self._head)]
            self._tail = (self._tail + chunk[-END_BYTES:])[-END_BYTES:]
        for stop in sorted(it for it in sizes if start < it <= end) if sizes else ():
            self._hash.update(view[self.size - start : stop - start])
            self._prefixes[stop], self.size = self._digest(), stop
        self._hash.update(view[self.size - start :])
        self.size = end

    def continued(self) -> Self:
        """Return a copy, whose fingerprint can tell that it begins with the bytes so far."""
        other = copy.copy(self)
        other._hash, other._prefixes = self._hash.copy(), {self.size: self._digest()}
        return other

    def content(self) -> Content:
        sample = sample_of(self._head, self._tail) if self._samples else None
        return Content(self._digest(), self.size, self._openings, sample)

    def fingerprint(self) -> Fingerprint:
        return Fingerprint(self.content(), self._prefixes)

    def _note_openings(self, chunk: memoryview) -> None:
        """Their sizes are powers of two, so a file's can be set against those of any other."""
        done, size = 0, SHORT_BYTES << len(self._openings) // CHECKSUM_BYTES
        while size <= min(self.size + len(chunk), _LONGEST_OPENING_BYTES):
            self._checksum = zlib.crc32(chunk[done : size - self.size], self._checksum)
            self._openings += self._checksum.to_bytes(CHECKSUM_BYTES)
            done, size = size - self.size, 2 * size
        if size <= _LONGEST_OPENING_BYTES:
            self._checksum = zlib.crc32(chunk[done:], self._checksum)

    def _digest(self) -> bytes:
        return self._hash.digest()[:16]


def content_of(data: bytes, *, samples: bool) -> Content:
    hasher = Hasher(samples=samples)
    hasher.update(data)
    return hasher.content()
