"""Which file should be looked at next?"""

import heapq
import math
from collections import OrderedDict
from collections.abc import Iterator
from itertools import chain

import msgspec
from msgspec.structs import replace

from wordstorm.model.files import Signature


class PendingPath(msgspec.Struct, frozen=True, gc=False):
    path: bytes
    since: float  # when it was first noticed
    absent_at: float  # its latest change came after this,
    noticed_at: float  # and by this
    ready: bool  # known to be whole, so there is no need to wait until it is steady
    time_of_day: float = math.inf  # time.time() of its event, to compare with the file's ctime
    renamed: bool = False  # into place, so that it is under its final name
    came_from_folder: bool = False  # by that rename, from a name that counts
    express: bool = False  # it came alone, so it may pass a backlog
    signature: Signature | None = None  # as a scan found it. None if an event told of it
    is_as_scanned: bool = False  # so that scan has seen all that happened along with it


class PendingPaths:
    """Paths that may have changed, each at most once."""

    def __init__(self, express_per_second: float) -> None:
        self._express: list[bytes] = []
        self._express_per_second, self._express_from = express_per_second, -math.inf
        self._due: OrderedDict[bytes, PendingPath] = OrderedDict()
        self._later: dict[bytes, PendingPath] = {}
        self._alarms: list[tuple[float, bytes]] = []
        self._newest_next = True

    def __len__(self) -> int:
        return len(self._due) + len(self._later)

    def __contains__(self, path: bytes) -> bool:
        return path in self._due or path in self._later

    def __iter__(self) -> Iterator[PendingPath]:
        return chain(self._due.values(), self._later.values())

    def get(self, path: bytes) -> PendingPath | None:
        return self._due.get(path) or self._later.get(path)

    def has_due(self) -> bool:
        return bool(self._due)

    def backdate(self, path: bytes, since: float) -> None:
        for held in (self._due, self._later):
            if path in held and since < held[path].since:
                held[path] = replace(held[path], since=since)

    def add(self, item: PendingPath, *, may_pass: bool = True) -> None:
        if item.path in self._later and not item.ready:
            self._later[item.path] = replace(item, since=self._later[item.path].since)
            return
        earlier = self._due.get(item.path) or self._later.pop(item.path, None)
        self._due[item.path] = (
            replace(item, since=min(earlier.since, item.since)) if earlier else item
        )
        # Each express file uses up a share of a second. A flood soon has none left.
        express_from = max(self._express_from, item.noticed_at - 1) + 1 / self._express_per_second
        if may_pass and item.ready and express_from <= item.noticed_at:
            self._express.append(item.path)
            self._express_from = express_from

    def take_express(self) -> list[PendingPath]:
        paths, self._express = dict.fromkeys(self._express), []
        return [replace(self._due.pop(it), express=True) for it in paths if it in self._due]

    def put_off(self, item: PendingPath, until: float) -> None:
        self._later[item.path] = item
        heapq.heappush(self._alarms, (until, item.path))

    def take(self, now: float) -> PendingPath | None:
        """Take from each end in turn: a new file jumps a backlog, and an old one never starves."""
        while self._alarms and self._alarms[0][0] <= now:
            if item := self._later.pop(heapq.heappop(self._alarms)[1], None):
                self._due[item.path] = item
        if not self._due:
            return None
        self._newest_next = not self._newest_next
        return self._due.popitem(last=not self._newest_next)[1]

    def holds_any_since(self, moment: float) -> bool:
        """Is anything here that was noticed at or before `moment`?"""
        return any(item.since <= moment for item in self)

    def oldest(self) -> float | None:
        front = [next(iter(self._due.values()))] if self._due else []
        return min((item.since for item in [*front, *self._later.values()]), default=None)
