"""What is each file's name, time and format? Segments know only its id.

A rename then changes no segment. Labels are in pages, so that a question can read all of them in
the same moment as the manifest, and a change rewrites only a few.
"""

from collections.abc import Iterable, Mapping

import msgspec
import zstandard

from wordstorm.model.errors import StoreError
from wordstorm.model.ids import PARTITION_BITS, FileId

PAGE_FILES = 256
_DAMAGED = "the stored names of files are damaged; run `wordstorm verify --repair`"


class Label(msgspec.Struct, array_like=True, frozen=True, gc=False):
    name: str
    modified: float
    format: str


_DECODER = msgspec.msgpack.Decoder(dict[FileId, Label])


def pack(page: Mapping[FileId, Label]) -> bytes:
    return zstandard.ZstdCompressor(1, write_checksum=True).compress(msgspec.msgpack.encode(page))


class Labels:
    """Unpacks each page when it is first needed."""

    def __init__(self, pages: dict[int, bytes]) -> None:
        self._packed = pages
        self._known: dict[FileId, Label] = {}
        self._decompress = zstandard.ZstdDecompressor().decompress

    def of(self, files: Iterable[FileId]) -> list[Label]:
        wanted = list(files)
        self._unpack({file // PAGE_FILES for file in wanted})
        try:
            return list(map(self._known.__getitem__, wanted))
        except KeyError:
            raise StoreError(_DAMAGED) from None

    def all(self) -> dict[FileId, Label]:
        self._unpack(set(self._packed))
        return self._known

    def _unpack(self, pages: set[int]) -> None:
        try:
            for page in pages & self._packed.keys():
                own = _DECODER.decode(self._decompress(self._packed.pop(page)))
                base = page * PAGE_FILES >> PARTITION_BITS << PARTITION_BITS
                self._known |= {FileId(base + id): it for id, it in own.items()} if base else own
        except zstandard.ZstdError:
            raise StoreError(_DAMAGED) from None
