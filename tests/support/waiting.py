"""Waiting on a condition, with a deadline."""

import time


def until(condition, seconds=60, what=None):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"after {seconds} s, still not: {what or condition}"
        time.sleep(0.02)
    return found
