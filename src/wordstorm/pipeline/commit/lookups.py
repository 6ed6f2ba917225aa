"""Which records could a file be carrying on? The ledger finds them by path, and this otherwise."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

from wordstorm.model.files import FileRecord
from wordstorm.model.ids import FileId
from wordstorm.model.rotation import is_ordinary, name_of
from wordstorm.model.versions import Version

K = TypeVar("K")


class Lookups:
    """Call `discard` before a record's version changes, and `add` afterwards."""

    def __init__(self, records: Iterable[FileRecord]) -> None:
        self.by_inode: dict[int | None, FileRecord] = {}
        self.by_series: dict[bytes, dict[FileId, FileRecord]] = {}  # the last to change is last
        self.undecided: dict[FileId, FileRecord] = {}  # that have departed, or seem to have
        self.by_new_path: dict[bytes | None, FileRecord] = {}  # those that were seen to be renamed
        # Of the logs that have departed: their digests, and their sizes by series and openings.
        self.departed_digests = Counter[bytes]()
        self._departed_sizes: dict[tuple[bytes, bytes], Counter[int]] = {}
        for record in records:
            if record.state not in {"done", "lost"}:
                self.add(record)

    def departed_sizes(self, version: Version) -> set[int]:
        """Return the sizes of all departed logs of its series that it may begin with."""
        if not version.content.sample:
            return set()
        series, sizes = name_of(version.path).series, set[int]()
        for openings in version.content.all_openings():
            sizes.update(self._departed_sizes.get((series, openings), ()))
        return {it for it in sizes if 0 < it < version.content.size}

    def add(self, record: FileRecord) -> None:
        version, departure = record.version, record.version.departure
        if version.inode is not None:
            self.by_inode[version.inode] = record
        if not is_ordinary(version.path):
            self.by_series.setdefault(name_of(version.path).series, {})[record.id] = record
        if not departure:
            return
        self._count_departed(version, 1)
        if not departure.outcome:
            self.undecided[record.id] = record
            if departure.renamed_to:
                self.by_new_path[departure.renamed_to] = record

    def discard(self, record: FileRecord) -> None:
        version = record.version
        _discard(self.by_inode, version.inode, record)
        if not is_ordinary(version.path):
            series = name_of(version.path).series
            _discard(self.by_series.get(series, {}), record.id, record)
            if not self.by_series.get(series):
                self.by_series.pop(series, None)
        if version.departure:
            self._count_departed(version, -1)
            _discard(self.undecided, record.id, record)
            _discard(self.by_new_path, version.departure.renamed_to, record)

    def _count_departed(self, version: Version, change: int) -> None:
        if version.content.sample:
            content, key = version.content, (name_of(version.path).series, version.content.openings)
            sizes = self._departed_sizes.setdefault(key, Counter())
            _count(sizes, content.size, change)
            _count(self.departed_digests, content.digest, change)
            if not sizes:
                del self._departed_sizes[key]


def _count(counts: Counter[K], key: K, change: int) -> None:
    counts[key] += change
    if counts[key] <= 0:
        del counts[key]


def _discard(records: dict[K, FileRecord], key: K, record: FileRecord) -> None:
    if records.get(key) is record:
        del records[key]
