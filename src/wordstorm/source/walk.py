"""Gives Python 3.11 the `os.walk` of later versions, which goes to any depth.

watchdog calls `os.walk` in its own threads. In 3.11 that recurses, so a tree about 1,000 folders
deep would end all watching.
"""

import os
import sys
from collections.abc import Callable, Iterator
from typing import AnyStr

_recursive_walk = os.walk


def allow_deep_walks() -> None:
    """Replace `os.walk` in this process, if it recurses. A second call changes nothing."""
    if sys.version_info < (3, 12):
        os.walk = _walk  # type: ignore[assignment]


def _walk(
    top: AnyStr,
    topdown: bool = True,
    onerror: Callable[[OSError], object] | None = None,
    followlinks: bool = False,
) -> Iterator[tuple[AnyStr, list[AnyStr], list[AnyStr]]]:
    if not topdown:
        yield from _recursive_walk(top, topdown, onerror, followlinks)
        return
    waiting = [top]
    while waiting:
        listing = next(_recursive_walk(waiting.pop(), onerror=onerror), None)
        if listing is None:
            continue
        yield listing
        directory, subdirectories, _ = listing
        for name in reversed(subdirectories):
            path = os.path.join(directory, name)
            if followlinks or not os.path.islink(path):
                waiting.append(path)
