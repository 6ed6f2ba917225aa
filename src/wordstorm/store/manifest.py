"""Which pieces of which segments are live? The spout's copy, written through at each commit."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wordstorm.model.arrays import Array, Mask
from wordstorm.model.errors import SegmentError
from wordstorm.model.ids import FileId, SegmentId
from wordstorm.segment.layout import PIECE
from wordstorm.store import erasure, segments
from wordstorm.store.segments import Report, SegmentSource
from wordstorm.store.writer import Writer


def live_pieces(bits: bytes, pieces: int) -> Mask:
    return np.unpackbits(np.frombuffer(bits, np.uint8), count=pieces).view(np.bool_)


@dataclass(eq=False, slots=True)
class StoredSegment:
    id: SegmentId
    pieces: Array
    live: Mask
    staged: int = 0  # how many of its pieces may yet be published
    size: int = 0
    live_size: int = 0  # as of when changes were last gathered

    def has_dead_pieces(self) -> bool:
        return int(self.live.sum()) + self.staged < len(self.pieces)


class Location(NamedTuple):
    segment: StoredSegment
    place: int

    @property
    def piece(self) -> Any:
        return self.segment.pieces[self.place]

    @property
    def size(self) -> int:
        return int(self.segment.pieces["size"][self.place])


class Manifest:
    """A piece is staged, then live, then dead. A segment with only dead pieces is retired."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._keys = writer, writer.keys
        self.segments: dict[SegmentId, StoredSegment] = {}
        self.unreadable: set[SegmentId] = set()  # in the manifest, but not known to hold what
        self.damaged: set[SegmentId] = set()  # those, and all others that have failed a read
        self.changes = 0  # commits that have changed it
        self._segments_of: defaultdict[FileId, list[StoredSegment]] = defaultdict(list)
        self._changed: set[StoredSegment] = set()
        self._retired: set[SegmentId] = set()  # and not yet deleted
        self._load()
        writer.before_commit.append(self._add_changes)

    def _load(self) -> None:
        client, keys = self._writer.client, self._keys
        entries = {SegmentId(id.decode()): it for id, it in client.hash(keys.manifest).items()}
        staged, damaged, retired = client.execute_all(
            ("SMEMBERS", it) for it in (keys.staged, keys.damaged, keys.retired)
        )
        self._retired = {SegmentId(id.decode()) for id in retired}
        self.damaged = {SegmentId(id.decode()) for id in damaged}
        for id in {SegmentId(id.decode()) for id in staged} - entries.keys():
            self._retire(id)  # an earlier spout's, which will never publish it
            self._note_removal()
        for id, bits in entries.items():
            try:
                pieces = SegmentSource(client, keys).open(id, whole=False).pieces
            except SegmentError:
                self.unreadable.add(id)
                self.note_damage(id)
            else:
                self._add(StoredSegment(id, pieces, live_pieces(bits, len(pieces))))
            self._writer.commit()  # keeps the lease through a long load
        self._changed = {it for it in self.segments.values() if not it.live.any()}
        if any(it.has_dead_pieces() for it in self.segments.values()):
            self._note_removal()  # pieces that were staged have died with their spout

    def end_of_ids(self) -> int:
        """Return a number above every id of a file or a record in the segments."""
        tables = [it.pieces for it in self.segments.values()]
        ends = (np.maximum(it["file"], it["first_document"] + it["rows"]).max() for it in tables)
        return int(max(ends, default=0)) + 1

    def stage(self, report: Report) -> StoredSegment:
        """Take in a new segment. Each of its pieces must then be published or discarded."""
        assert report.segment
        pieces = np.frombuffer(report.pieces, PIECE)
        segment = StoredSegment(
            report.segment, pieces, np.zeros(len(pieces), np.bool_), len(pieces)
        )
        self._add(segment)
        return segment

    def publish(self, staged: Iterable[Location]) -> None:
        for segment, place in staged:
            segment.live[place] = True
            segment.staged -= 1
            self._changed.add(segment)

    def discard(self, staged: Iterable[Location]) -> None:
        for segment, _ in staged:
            segment.staged -= 1
            self._changed.add(segment)
            self._note_removal()

    def delete(self, live: Iterable[Location]) -> None:
        for segment, place in live:
            segment.live[place] = False
            self._changed.add(segment)
            self._note_removal()

    def locate(
        self, file: FileId, first_number: int = 0, end_number: float = math.inf
    ) -> dict[int, Location]:
        """Return a file's live pieces by number, from `first_number` up to `end_number`."""
        found = {}
        for segment in self._segments_of.get(file, ()):
            files, numbers = segment.pieces["file"], segment.pieces["number"]
            places = (
                (files == file) & (numbers >= first_number) & (numbers < end_number) & segment.live
            ).nonzero()[0]
            for number, place in zip(numbers[places].tolist(), places.tolist(), strict=True):
                found[number] = Location(segment, place)
        return found

    def empty_rows(self, location: Location) -> int:
        """Return how many of a piece's rows have no words."""
        source = SegmentSource(self._writer.client, self._keys)
        segment = source.open(location.segment.id, whole=False)
        return int((segment.lengths[segment.rows_of([location.place])] == 0).sum())

    def live_by_file(self) -> dict[FileId, list[Location]]:
        """Return each file's live pieces, in order."""
        found: defaultdict[FileId, list[Location]] = defaultdict(list)
        for segment in self.segments.values():
            places = segment.live.nonzero()[0]
            files = segment.pieces["file"][places].tolist()
            for file, place in zip(files, places.tolist(), strict=True):
                found[file].append(Location(segment, place))
        for some in found.values():
            if len(some) > 1:
                some.sort(key=lambda it: it.piece["number"])
        return dict(found)

    def replace(self, sources: list[tuple[StoredSegment, Array]], report: Report) -> None:
        """Put a merged segment in place of its sources. What died meanwhile is dead in it too."""
        merged = self.stage(report)
        merged.live = np.concatenate([source.live[places] for source, places in sources])
        merged.staged = 0
        self._changed.add(merged)
        for source, places in sources:
            source.live[places] = False
            if source.id in self.segments:
                self._changed.add(source)

    def note_damage(self, id: SegmentId) -> None:
        self.damaged.add(id)
        self._writer.add("SADD", self._keys.damaged, id)

    def drop_unreadable(self) -> None:
        """Give up the segments of which nothing can be read, and forget all damage."""
        for id in self.unreadable:
            self._retire(id)
            self._note_removal()
        self._writer.add("DEL", self._keys.damaged)
        self.unreadable, self.damaged = set(), set()

    def delete_retired(self, needed: Callable[[], set[SegmentId]]) -> None:
        """Call this after a commit. Redis is not asked while all are known to be `needed`."""
        if self._retired and not self._retired <= needed():
            self._retired = segments.delete_retired(self._writer.client, self._keys)

    def _add(self, segment: StoredSegment) -> None:
        self.segments[segment.id] = segment
        segment.size = int(segment.pieces["size"].sum())
        segment.live_size = int(segment.pieces["size"][segment.live].sum())
        for file in set(segment.pieces["file"].tolist()):
            self._segments_of[file].append(segment)

    def _add_changes(self) -> None:
        writer, keys = self._writer, self._keys
        for segment in self._changed:
            segment.live_size = int(segment.pieces["size"][segment.live].sum())
            if segment.live.any() or segment.staged:
                writer.add("HSET", keys.manifest, segment.id, np.packbits(segment.live).tobytes())
                writer.add("SREM", keys.staged, segment.id)
                continue
            self._retire(segment.id)
            del self.segments[segment.id]
            for file in set(segment.pieces["file"].tolist()):
                self._segments_of[file].remove(segment)
                if not self._segments_of[file]:
                    del self._segments_of[file]
        if self._changed:
            writer.add("HINCRBY", keys.stats, "version", 1)
            self._changed, self.changes = set(), self.changes + 1

    def _note_removal(self) -> None:
        self._writer.add(*erasure.mark(self._keys))

    def _retire(self, id: SegmentId) -> None:
        self._writer.add("HDEL", self._keys.manifest, id)
        self._writer.add("SREM", self._keys.staged, id)
        self._writer.add("SADD", self._keys.retired, id)
        self._retired.add(id)
