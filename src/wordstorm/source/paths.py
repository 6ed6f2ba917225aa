"""What are paths called?"""

import os
import re
from collections.abc import Callable

CLAIM_PREFIX = b".wordstorm-claim-"

_NAME_BYTES = 255
_BACKSLASH = ord("\\")  # a number is looked for far more quickly than bytes are
_LOOKS_ESCAPED = re.compile(rb"\\(?=x(?:[89a-f][0-9a-f]|5c))")


def display(path: bytes) -> str:
    r"""Spell a path as text, with `\xff` for a byte that is not UTF-8. No two paths share one."""
    if _BACKSLASH in path:
        path = _LOOKS_ESCAPED.sub(rb"\\x5c", path)
    return path.decode("utf-8", "backslashreplace")


def path_bytes(path: str) -> bytes:
    """Unlike `os.fsencode`, this gives the same bytes in every worker's locale."""
    return path.encode(errors="surrogateescape")


def with_free_suffix(path: bytes, is_taken: Callable[[bytes], bool]) -> bytes:
    """Return `path`, or else a free one of `path~1`, `path~2` and so on."""
    if not is_taken(path):
        return path
    # By doubling and halving, because one name can be dropped a million times.
    taken, free = 0, 1
    while is_taken(_numbered(path, free)):
        taken, free = free, 2 * free
    while free - taken > 1:
        middle = (taken + free) // 2
        taken, free = (middle, free) if is_taken(_numbered(path, middle)) else (taken, middle)
    return _numbered(path, free)


def _numbered(path: bytes, number: int) -> bytes:
    """A long name is cut, between characters, so that a file can still have it."""
    suffix = b"~%d" % number
    end = path.rfind(b"/") + 1 + _NAME_BYTES - len(suffix)
    for _ in range(3):
        end -= end < len(path) and 0x80 <= path[end] < 0xC0
    return path[:end] + suffix


def is_claim(path: bytes) -> bool:
    return CLAIM_PREFIX in path and os.path.basename(os.path.dirname(path)).startswith(CLAIM_PREFIX)
