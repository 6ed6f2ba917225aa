"""How are some counts followed? They are asked for again whenever the change counter has moved."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

from wordstorm.model.errors import StoreError, UsageError
from wordstorm.query.narrowing import Matching, Sought
from wordstorm.query.periods import is_relative
from wordstorm.query.rows import Change

if TYPE_CHECKING:
    from wordstorm.query.index import Index

_POLL_SECONDS = 0.1
_MOVING_WINDOW_SECONDS = 1.0  # text leaves `--since 10m` while the index stays as it is
_SHARE = 0.2  # of a core, at most


class Changes:
    """Tells which of some counts differ from those that it was given last."""

    def __init__(self) -> None:
        self._known: dict[str, int] = {}

    def among(self, counts: Iterable[tuple[str, int]]) -> Iterator[Change]:
        for word, count in counts:
            if count != (known := self._known.get(word)):
                self._known[word] = count
                yield Change(word, count, count - (count if known is None else known))


def follow(
    index: "Index",
    words: tuple[Sought, ...],
    options: Matching,
    say: Callable[[str], None] = lambda _: None,
) -> Iterator[Change]:
    """`say` is told of the first answer's notes, and of each outage. The first answer must come."""
    changes, stamp, found = Changes(), index.reader.stamp(), index.count(*words, **options)
    if not found:
        raise UsageError(". ".join(["there is nothing to follow", *found.notes]))
    for note in found.notes:
        say(note)
    has_window = any(is_relative(options.get(it)) for it in ("since", "until"))
    pause, problem = 0.0, None
    while True:
        yield from changes.among((it.word, it.count) for it in found)
        time.sleep(max(pause, _MOVING_WINDOW_SECONDS if has_window else _POLL_SECONDS))
        began = time.thread_time()
        try:
            if (now := index.reader.stamp()) != stamp or has_window:
                found, stamp = index.count(*words, **options), now
            pause, problem = (time.thread_time() - began) / _SHARE, None
        except StoreError as error:
            if str(error) != problem:
                say(problem := str(error))
