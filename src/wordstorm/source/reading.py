"""How does a file on disk become pieces of UTF-8 text, in bounded memory?"""

import hashlib
import math
import os
import stat
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import IO, Self

from xopen import xopen

from wordstorm.formats import registry
from wordstorm.formats.encoding import Decoder, declared_encoding
from wordstorm.formats.pieces import Cutter
from wordstorm.model import limits
from wordstorm.model.errors import BadFileError, NotTextError
from wordstorm.model.settings import Settings
from wordstorm.source.paths import display

CHUNK_BYTES = limits.MIB


class Reading:
    """An open file, read as far as it reached on opening, even if it is deleted meanwhile.

    OSError means that the file cannot be read now, and BadFileError that these bytes never can.
    """

    def __init__(self, path: bytes, settings: Settings) -> None:
        self._name, self._settings = display(os.path.basename(path)), settings
        _require_regular(os.lstat(path))
        # The flags keep a link or a FIFO that has just taken the file's place from being followed.
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        self.status = os.fstat(descriptor)
        if not stat.S_ISREG(self.status.st_mode):
            os.close(descriptor)
            _require_regular(self.status)
        self._file = os.fdopen(descriptor, "rb")
        self.content = b""  # a hash of the bytes after decompression, once all have been read

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def is_long(self) -> bool:
        """Might there be more than one chunk?"""
        return self.status.st_size > CHUNK_BYTES or self._compressed

    def _decompressing(self) -> IO[bytes]:
        # The file object has no name, so xopen goes by content and not by a suffix that may lie.
        return xopen(self._file, "rb", threads=0)

    @cached_property
    def _compressed(self) -> bool:
        return self._decompressing() is not self._file

    def chunks(self) -> Iterator[bytes]:
        """Yield the bytes from the start, decompressed if their first few say so."""
        compressed, digest, done = self._compressed, hashlib.sha256(), 0
        self._file.seek(0)
        source = self._decompressing() if compressed else self._file
        while compressed or done < self.status.st_size:
            wanted = CHUNK_BYTES if compressed else min(CHUNK_BYTES, self.status.st_size - done)
            try:
                chunk = source.read(wanted)
            except Exception as error:  # each decompressor has errors of its own
                if getattr(error, "errno", None):
                    raise
                raise BadFileError(f"compressed data is cut short or damaged ({error})") from None
            if not chunk:
                break
            done += len(chunk)
            if done > limits.EXPANDED_BYTES and done > limits.EXPANSION_RATIO * self._file.tell():
                raise BadFileError(
                    f"expands to over {limits.EXPANDED_BYTES // limits.MIB} MiB and over "
                    f"{limits.EXPANSION_RATIO} times its size; decompress it first if that is right"
                )
            digest.update(chunk)
            yield chunk
        self.content = digest.digest()[:16]

    def cutter(self, piece_bytes: int = limits.PIECE_BYTES) -> Cutter:
        """Start on the text. `content` is known from here on, unless the file is long."""
        chunks = self.chunks()
        head = next(chunks, b"")
        registry.refuse_packaged(self._name, head)
        stated = self._settings.encoding
        if stated is None and registry.markup_format(self._name, head, self._settings):
            stated = declared_encoding(head)
        self._decoder = Decoder(stated)
        texts = self._decoder.decode(chain([head], chunks))
        start = next(texts)
        layout = registry.recognise(self._name, start, self._settings)
        cutter = Cutter(chain([start], texts), layout, self._settings.words, piece_bytes)
        if not self.is_long():
            cutter.has_more_than(math.inf)
        return cutter

    @property
    def encoding(self) -> str:
        """The encoding, once all the text has been read."""
        return self._decoder.encoding


def _require_regular(status: os.stat_result) -> None:
    if stat.S_ISLNK(status.st_mode):
        raise NotTextError("a symbolic link; links are not followed")
    if not stat.S_ISREG(status.st_mode):
        raise NotTextError("not a regular file")
