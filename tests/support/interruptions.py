"""Making things happen at exactly the wrong moment."""

import contextlib
from unittest import mock

from wordstorm.formats.documents import parse


@contextlib.contextmanager
def before_next(owner, method, action, skip=0):
    """Run `action` just before the next call of a method, or the one after `skip` more.

    The test fails if that call never comes.
    """
    with before_any_next(owner, method, action, skip) as has_fired:
        yield
    assert has_fired(), f"{method} was not called, so {action} never ran"


@contextlib.contextmanager
def before_any_next(owner, method, action, skip=0):
    """Like `before_next`, for a random or exhaustive test, in which the call may not come."""
    real, left = getattr(owner, method), [skip]

    def interrupted(*arguments, **options):
        left[0] -= 1
        if left[0] == -1:
            action()
        return real(*arguments, **options)

    with mock.patch.object(owner, method, interrupted):
        yield lambda: left[0] < 0


def failing_splits(text, error=MemoryError):
    """Have the split bolt fail on each piece that holds `text`."""

    def parse_or_fail(piece, *more):
        if text in piece.data:
            raise error
        return parse(piece, *more)

    return mock.patch("wordstorm.formats.sandbox.parse", parse_or_fail)
