"""What identifies a file, a segment and a task?"""

import os
from typing import NewType

# Files and records are numbered by one counter. A file that is one document lends it its id.
FileId = NewType("FileId", int)
# Each partition has a counter of its own. Where several meet, its number goes above these bits.
PARTITION_BITS = 40
ID_LIMIT = 1 << PARTITION_BITS
# These are random, so that none is used twice even if Redis goes back in time.
SegmentId = NewType("SegmentId", str)
TaskId = NewType("TaskId", str)


def in_partition(number: int, id: SegmentId) -> SegmentId:
    """Name a partition's segment among those of the whole index."""
    return SegmentId(f"{number}/{id}") if number else id


def partition_and_id(id: SegmentId) -> tuple[int, SegmentId]:
    number, _, own = id.rpartition("/")
    return int(number or 0), SegmentId(own)


def new_segment_id() -> SegmentId:
    return SegmentId(os.urandom(8).hex())


def new_task_id() -> TaskId:
    return TaskId(os.urandom(8).hex())
