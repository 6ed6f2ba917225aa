"""How are many small files read? Each whole, and with the disk asked for several at once."""

import os
import stat
from collections.abc import Iterator, Sequence

from wordstorm.formats import compression
from wordstorm.source.reading import OPEN_FLAGS
from wordstorm.source.scan import blind_seconds, signature

_OPEN_AT_ONCE = 50


def read_all(files: Sequence[tuple[bytes, os.stat_result]]) -> Iterator[bytes | None]:
    """Yield each file's bytes, if they are surely those of its status and are not compressed."""
    for first in range(0, len(files), _OPEN_AT_ONCE):
        some, descriptors = files[first : first + _OPEN_AT_ONCE], []
        try:
            for path, status in some:
                descriptors.append(_open(path, status))
            found = [_read(it, status) for it, (_, status) in zip(descriptors, some, strict=True)]
        finally:
            for descriptor in descriptors:
                if descriptor is not None:
                    os.close(descriptor)
        yield from found


def _open(path: bytes, status: os.stat_result) -> int | None:
    descriptor = None
    if stat.S_ISREG(status.st_mode) and not blind_seconds(status):
        try:
            descriptor = os.open(path, OPEN_FLAGS)
            if hasattr(os, "posix_fadvise"):  # macOS has none
                os.posix_fadvise(descriptor, 0, status.st_size, os.POSIX_FADV_WILLNEED)
        except OSError:
            pass
    return descriptor


def _read(descriptor: int | None, status: os.stat_result) -> bytes | None:
    if descriptor is None:
        return None
    try:
        data, after = os.read(descriptor, status.st_size), os.fstat(descriptor)
    except OSError:
        return None
    is_unchanged = len(data) == status.st_size and signature(after) == signature(status)
    return data if is_unchanged and not compression.method_for(data) else None
