"""How does a segment get into Redis, and out of it again?

A block or a merge is a task with one ticket. The attempt that spends it stores its segment and its
report in the same step, so whatever other attempts made of the task is never seen.
"""

from collections.abc import Iterable

import msgspec

from wordstorm.model.errors import LeaseError
from wordstorm.model.ids import SegmentId, TaskId
from wordstorm.model.receipts import Opened, PieceError, PieceReport
from wordstorm.segment.reader import Segment, open_segments
from wordstorm.store import erasure, torn, updates
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Batch, batches
from wordstorm.store.keys import Keys
from wordstorm.store.writer import Writer

_RANGES_AT_ONCE = 1000


class Report(msgspec.Struct, array_like=True):
    """What came of a task."""

    segment: SegmentId | None = None
    pieces: bytes = b""  # the segment's column of that name
    reports: list[PieceReport] = []  # on each piece of the segment, if it was made by splitting
    errors: dict[int, PieceError] = {}  # for the pieces that were left out, by place in the block
    unreadable: SegmentId | None = None  # the segment that kept a merge from being made
    opened: dict[int, Opened] = {}  # for the pieces that were whole files, by place in the block


class SegmentSource:
    """Gives ranges of the bytes of stored segments."""

    def __init__(self, client: RedisClient, keys: Keys) -> None:
        self._client, self._keys = client, keys

    def __call__(self, extents: Iterable[tuple[SegmentId, int, int]]) -> list[bytes]:
        key = self._keys.segment
        reads = (("GETRANGE", key(id), start, end - 1) for id, start, end in extents)
        pages = batches(reads, _RANGES_AT_ONCE)
        return [data for page in pages for data in self._client.execute_all(page)]

    def open(self, id: SegmentId, *, whole: bool = True) -> Segment:
        return Segment(id, self.whole(id), self) if whole else open_segments([id], self)[0]

    def whole(self, id: SegmentId) -> bytes:
        return self._client.execute("GET", self._keys.segment(id)) or b""

    def sizes(self, ids: Iterable[SegmentId]) -> list[int]:
        return self._client.execute_all(("STRLEN", self._keys.segment(id)) for id in ids)


def open_task(writer: Writer, task: TaskId, work: bytes) -> None:
    writer.add("SADD", writer.keys.tasks, task)
    writer.add("SET", writer.keys.ticket(task), work)


def read_task(client: RedisClient, keys: Keys, task: TaskId) -> bytes | None:
    """Return what is to be done, or None if it has been done or revoked."""
    work: bytes | None = client.execute("GET", keys.ticket(task))
    return work


def finish_task(
    client: RedisClient, keys: Keys, task: TaskId, report: Report, segment: bytes
) -> None:
    """Store a task's outcome. A second call, or one for a revoked task, changes nothing."""
    guards = [keys.ticket(task), keys.meta]
    batch = Batch([("DEL", guards[0]), ("SET", keys.report(task), msgspec.msgpack.encode(report))])
    if report.segment:
        batch.add("SADD", keys.staged, report.segment)
        batch.add("SET", keys.segment(report.segment), segment)
    whole = torn.with_torn_marker(keys, batch)
    client.transact(
        guards, [("EXISTS", *guards)], lambda it: whole if it == [len(guards)] else None
    )


def close_task(writer: Writer, task: TaskId) -> Report | None:
    """Return a task's report and close it, or None if no attempt has finished it."""
    keys = writer.keys
    reads = [("EXISTS", keys.ticket(task)), ("GET", keys.report(task))]
    is_open, data = writer.client.execute_all(reads)
    if is_open:
        return None
    if data is None:
        raise LeaseError("a task's ticket was revoked")
    report = msgspec.msgpack.decode(data, type=Report)
    if report.segment:
        writer.must_exist.append(keys.segment(report.segment))
    if report.errors or any(it.has_expired for it in report.reports):
        writer.add(*erasure.mark(keys))  # the task had text that no segment has
    writer.add("SREM", keys.tasks, task)
    writer.add("DEL", keys.report(task))
    return report


def delete_retired(client: RedisClient, keys: Keys) -> set[SegmentId]:
    """Delete the retired segments that no ticket needs, and return the others.

    A retired segment never comes back, so this needs no lease and no transaction, and works on a
    full Redis. It keeps to one connection, which a Redis that went back in time would have closed.
    """
    with client.connection() as connection:
        retired = {SegmentId(it.decode()) for it in connection.execute("SMEMBERS", keys.retired)}
        needed = retired & updates.needed_segments(connection, keys) if retired else set()
        if dead := retired - needed:
            connection.execute("UNLINK", *map(keys.segment, dead))
            connection.exchange(Batch(("SREM", it, *dead) for it in (keys.damaged, keys.retired)))
    return needed
