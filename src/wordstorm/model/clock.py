"""The spout's clock."""

import time

_ORIGIN = time.time() - time.monotonic()


def steady_time() -> float:
    """Return the time of day, by a clock that never jumps while this process runs.

    So one clock serves for timers, and for the moments that are stored and compared later.
    """
    return _ORIGIN + time.monotonic()
