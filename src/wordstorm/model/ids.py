"""What identifies a file, a segment and a task?"""

import os
from typing import NewType

# Files and records are numbered by one counter. A file that is one document lends it its id.
FileId = NewType("FileId", int)
# These are random, so that none is used twice even if Redis goes back in time.
SegmentId = NewType("SegmentId", str)
TaskId = NewType("TaskId", str)


def new_segment_id() -> SegmentId:
    return SegmentId(os.urandom(8).hex())


def new_task_id() -> TaskId:
    return TaskId(os.urandom(8).hex())
