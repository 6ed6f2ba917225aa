"""What if a file crashes or hangs the spout itself? It gets a strike each time, and then fails.

Before it works on any files, the spout notes which. Its successor gives each of those a strike,
and reads them one at a time. A strike is for one step of a file, so a long file that is only
unlucky enough to be open at several crashes does not fail.
"""

import contextlib
from collections import defaultdict
from collections.abc import Container, Iterator

from wordstorm.model.errors import BadFileError
from wordstorm.store import signals
from wordstorm.store.writer import Writer

_MOST_STRIKES = 3


class Strikes:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._by_path = defaultdict[bytes, dict[int, int]](dict)
        for (path, step), strikes in signals.take_file_strikes(writer).items():
            self._by_path[path][step] = strikes

    def is_suspect(self, path: bytes) -> bool:
        return path in self._by_path

    def require_harmless(self, path: bytes) -> None:
        if path in self._by_path and max(self._by_path[path].values()) >= _MOST_STRIKES:
            raise BadFileError(f"crashed or hung the spout {_MOST_STRIKES} times")

    @contextlib.contextmanager
    def working_on(self, paths: list[bytes], step: int = 0) -> Iterator[None]:
        """The note stands until the first commit after the work."""
        signals.note_reading(self._writer, paths, step)
        yield
        signals.clear_reading(self._writer)

    def clear(self, path: bytes) -> None:
        for step in self._by_path.pop(path, ()):
            signals.clear_file_strikes(self._writer, path, step)

    def clear_all_but(self, paths: Container[bytes]) -> None:
        for path in [it for it in self._by_path if it not in paths]:
            self.clear(path)
