"""Which partition does a path belong to? This is part of the storage format.

A file's rotated, compressed and backup names all go where it does. A log goes by its name without
its folder, since rotation and `mv` take logs elsewhere while they grow.
"""

import re
import zlib

from wordstorm.model.rotation import Name, name_of, original_of
from wordstorm.source.claims import partition_of_claim
from wordstorm.source.paths import is_claim

_TELLING_EXTENSIONS = frozenset(b"gz bz2 xz zst bak backup orig out err old".split())
# This takes in more names than those that count as logs, such as `travel-log.md`.
_ROUTED_AS_LOG = re.compile(rb"(?:^|[._-]|sys|mail)log(?:\.|$)|\.(?:out|err)$|^messages$", re.I)


def partition_of(path: bytes, partitions: int) -> int:
    if is_claim(path):
        return partition_of_claim(path) % partitions
    # Every spout routes every path, so the usual name is spared the patterns.
    last = path.rpartition(b"/")[2].lower()
    _, dot, extension = last.rpartition(b".")
    if dot and extension.isalpha() and extension not in _TELLING_EXTENSIONS and b"log" not in last:
        return zlib.crc32(path) % partitions
    name = name_of(path)
    if (original := original_of(name.live_path)) and not _is_log(name_of(original)):
        name = name_of(original)
    return zlib.crc32(name.family if _is_log(name) else name.live_path) % partitions


def _is_log(name: Name) -> bool:
    return _ROUTED_AS_LOG.search(name.family) is not None
