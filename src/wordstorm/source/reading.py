"""How does a file on disk become pieces, in bounded memory?"""

import contextlib
import os
import stat
import tempfile
import time
from collections.abc import Callable, Collection, Generator, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO, Self, TypeVar

from wordstorm.formats import compression, registry
from wordstorm.formats.decoder import Decoder
from wordstorm.formats.interface import HEAD_BYTES, Format, Head
from wordstorm.formats.opening import Decoding
from wordstorm.formats.pieces import Cutter
from wordstorm.model import limits
from wordstorm.model.errors import BadFileError, NotTextError
from wordstorm.model.settings import Settings
from wordstorm.model.versions import Content
from wordstorm.source.content import Fingerprint, Hasher
from wordstorm.source.paths import display

T = TypeVar("T")

CHUNK_BYTES = limits.MIB
_END_BYTES = 2048
_POLL_SECONDS = 0.02
# These keep a link or a FIFO that has just taken a file's place from being followed.
OPEN_FLAGS = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK


@dataclass(frozen=True, slots=True)
class Position:
    """The end of a file as it was read, and all that it takes to go on from there."""

    hasher: Hasher
    decoder: Decoder | None  # if the file is text
    inode: int
    ends: bytes  # its first and last bytes


class Reading:
    """An open file, read as far as it reached on opening, even if it is deleted meanwhile.

    OSError means that the file cannot be read now, and BadFileError that these bytes never can.
    """

    def __init__(
        self,
        path: bytes,
        settings: Settings,
        status: os.stat_result | None = None,
        *,
        samples: bool = False,
    ) -> None:
        """`status` is that of the path just now. For `samples`, see source/content.py."""
        self.suffix = registry.suffix_of(display(path[path.rfind(b"/") + 1 :]))
        self.status, self._settings, self._samples = status or os.lstat(path), settings, samples
        self._descriptor: int | None = None
        if stat.S_ISREG(self.status.st_mode):
            self._descriptor = os.open(path, OPEN_FLAGS)
            self.status = os.fstat(self._descriptor)
        self._unpacked: IO[bytes] | None = None
        self._start: tuple[Format, Head, Iterator[bytes]] | None = None
        self._first: bytes | None = None
        self._hasher = Hasher(samples=samples)  # of the latest pass
        self.decoding = Decoding()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._unpacked:
            self._unpacked.close()
        if self._descriptor is not None:
            os.close(self._descriptor)

    @property
    def content(self) -> Content:
        return self._hasher.content()

    @property
    def is_compressed(self) -> bool:
        return self._method is not None

    def is_deleted(self) -> bool:
        return self._descriptor is not None and not os.fstat(self._descriptor).st_nlink

    def goes_on_from(self, position: Position) -> bool:
        """Does it look like the same file with more at its end? Its middle is not read."""
        size, status = position.hasher.size, self.status
        is_longer = status.st_ino == position.inode and status.st_size > size
        return is_longer and stat.S_ISREG(status.st_mode) and self._ends(size) == position.ends

    def position(self) -> Position:
        """Call this once all the text has been read, and not for a compressed file."""
        ends = self._ends(self._hasher.size)
        return Position(self._hasher, self.decoding.unfinished, self.status.st_ino, ends)

    def fingerprint(
        self, sizes: Collection[int] = (), after: Position | None = None, *, wait: T
    ) -> Generator[T, None, Fingerprint]:
        """Hash the bytes, and the first so many for each of `sizes`. Between chunks, `wait`."""
        try:
            for number, chunk in enumerate(self.chunks(after, sizes)):
                if number:
                    yield wait
                elif not after and self.status.st_size > CHUNK_BYTES:
                    registry.recognise(self._head(chunk))  # so that no film is hashed to its end
        except BadFileError as error:
            return Fingerprint(error=error)
        return self._hasher.fingerprint()

    def prefixes(self, sizes: Collection[int]) -> dict[int, bytes]:
        """Return the digest of the first so many bytes, for each of `sizes` that it has."""
        with contextlib.suppress(BadFileError):
            for _ in self.chunks(sizes=sizes):
                if self._hasher.size >= max(sizes):
                    break
        return self._hasher.fingerprint().prefixes

    def prepare(self) -> Iterator[float]:
        """Recognise the file, and unpack it if need be. Yield the seconds to wait meanwhile."""
        chunks = self.chunks()
        first = next(chunks, b"")
        format = registry.recognise(head := self._head(first))
        if format.needs_unpacking:
            unpacked = yield from self._unpack(format)
            yield from (0 for _ in chunks)  # hashed only now, so that a change meanwhile shows
            self._start = format, head, unpacked
        else:
            self._start = format, head, chain([first], chunks)

    def cutter(self, piece_bytes: int = limits.PIECE_BYTES) -> Cutter:
        """Start on the pieces."""
        for seconds in () if self._start else self.prepare():
            time.sleep(seconds)
        assert self._start
        start, self._start = self._start, None
        return self.decoding.cutter(*start, piece_bytes)

    def bytes_after(self, position: Position) -> Iterator[bytes]:
        """Yield what follows. Text goes on from where what was provisional began."""
        chunks = self.chunks(position)
        return self.decoding.texts(position.decoder.copy(), chunks) if position.decoder else chunks

    def chunks(self, after: Position | None = None, sizes: Collection[int] = ()) -> Iterator[bytes]:
        """Yield the bytes, decompressed if their first few say so."""
        hasher = after.hasher.continued() if after else Hasher(samples=self._samples)
        self._hasher = hasher
        if after:
            chunks = self._plain(hasher.size)
        elif method := self._method:
            chunks = compression.decompressed(_reader(self._file), method, CHUNK_BYTES)
        elif self.status.st_size <= CHUNK_BYTES:
            chunks = iter([self._first_bytes()])
        else:
            chunks = self._plain(0)
        for chunk in chunks:
            hasher.update(chunk, sizes)
            yield chunk

    def _head(self, chunk: bytes) -> Head:
        return Head(chunk[:HEAD_BYTES], self.suffix, self._settings)

    def _unpack(self, format: Format) -> Generator[float, None, Iterator[bytes]]:
        from wordstorm.formats import sandbox

        if self.is_compressed:
            raise NotTextError(f"compressed {format.name}; decompress it")
        self._unpacked = tempfile.TemporaryFile()  # noqa: SIM115
        target = self._unpacked.fileno()
        done = sandbox.unpack(format.name, os.dup(self._file), os.dup(target))
        while not done.done():
            yield _POLL_SECONDS
        done.result()
        return compression.decompressed(_reader(target), compression.zstd_method, CHUNK_BYTES)

    @property
    def _file(self) -> int:
        if self._descriptor is None or not stat.S_ISREG(self.status.st_mode):
            is_link = stat.S_ISLNK(self.status.st_mode)
            raise NotTextError(
                "a symbolic link; links are not followed" if is_link else "not a regular file"
            )
        return self._descriptor

    @property
    def _method(self) -> Callable[[], compression.Decompressor] | None:
        return compression.method_for(self._first_bytes())

    def _first_bytes(self) -> bytes:
        """Return all of a short file, and enough of any other to tell whether it is compressed."""
        if self._first is None:
            size = self.status.st_size
            wanted = size if size <= CHUNK_BYTES else compression.SIGNATURE_BYTES
            self._first = os.pread(self._file, wanted, 0)
        return self._first

    def _ends(self, size: int) -> bytes:
        length = min(size, _END_BYTES)
        return os.pread(self._file, length, 0) + os.pread(self._file, length, size - length)

    def _plain(self, start: int) -> Iterator[bytes]:
        descriptor, end = self._file, self.status.st_size
        while start < end and (chunk := os.pread(descriptor, min(CHUNK_BYTES, end - start), start)):
            start += len(chunk)
            yield chunk


def _reader(descriptor: int) -> Callable[[int], bytes]:
    os.lseek(descriptor, 0, os.SEEK_SET)
    return lambda size: os.read(descriptor, size)
