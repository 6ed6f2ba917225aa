"""How does long work say how far it has got?"""

from collections.abc import Callable

Progress = Callable[[int, int], None]  # called with how much is done, and of how much


def quietly(done: int, total: int) -> None:
    pass


def half_of(progress: Progress, *, second: bool) -> Progress:
    """Report one of two stages as half of the whole."""
    return lambda done, total: progress(done + total * second, 2 * total)
