"""Which files were noticed, and then moved with their directory before they could be read?

Each may hold the bytes of a counted file that has left, which must not be given up for gone until
it has been read. Nothing says where they went, so all that the next scan finds counts as noticed
when the first of them was.
"""

import math
import os

from wordstorm.source.pending import PendingPath, PendingPaths
from wordstorm.source.scan import Scan


class Displaced:
    def __init__(self, root: bytes) -> None:
        self._root = root
        self._unsought = self._sought = math.inf  # by the scan that is running

    def has_any_since(self, moment: float) -> bool:
        return min(self._unsought, self._sought) <= moment

    def note_if_so(self, item: PendingPath, *, is_suspect: bool) -> bool:
        """One that is suspected of holding such bytes is sought even if it has moved alone."""
        path = os.path.join(self._root, item.path)
        if os.path.lexists(path) if is_suspect else os.path.isdir(os.path.dirname(path)):
            return False
        self._unsought = min(self._unsought, item.since)
        return True

    def begin_scan(self) -> None:
        self._sought, self._unsought = min(self._sought, self._unsought), math.inf

    def noticed_at(self, scan: Scan, pending: PendingPaths, now: float) -> float:
        """Return when the files that `scan` has found count as noticed."""
        moved = (it.since for it in pending if os.path.dirname(it.path) not in scan.directories)
        self._sought = min(now, self._sought, self._unsought, min(moved, default=now))
        return self._sought

    def end_scan(self, scan: Scan) -> bool:
        """Say whether it takes another."""
        if scan.missed_a_directory:
            self._unsought = min(self._unsought, self._sought)
        self._sought = math.inf
        return self._unsought < math.inf
