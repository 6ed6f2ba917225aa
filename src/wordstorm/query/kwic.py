"""What stands around each occurrence of a word or phrase?"""

import heapq
from collections.abc import Iterator
from itertools import islice
from typing import Literal

from wordstorm.model.errors import UsageError
from wordstorm.query.passages import Passages, in_stored_order, needle, one_line
from wordstorm.query.phrases import frequencies, upper_bounds
from wordstorm.query.rows import Line
from wordstorm.query.scope import Scope
from wordstorm.query.syntax import sequence

Order = Literal["document", "left", "right"]

WIDEST = 400


def kwic(scope: Scope, query: str, n: int, sort: Order, width: int) -> list[Line]:
    if not 1 <= width <= WIDEST:
        raise UsageError(f"--width must be from 1 to {WIDEST}")
    if sort not in {"document", "left", "right"}:
        raise UsageError(f"--sort '{sort}' is not known; use document, left or right")
    lines = _lines(scope, query, width)
    if sort == "document":
        return list(islice(lines, n or None))

    def neighbours(line: Line) -> list[str]:
        """The words on that side, nearest first."""
        words = scope.rule.words(line.left if sort == "left" else line.right)
        return words[::-1] if sort == "left" else words

    return heapq.nsmallest(n, lines, neighbours) if n else sorted(lines, key=neighbours)


def _lines(scope: Scope, query: str, width: int) -> Iterator[Line]:
    words = sequence(query.strip(), scope.rule)
    if words is None:
        raise UsageError(f"'{query}' holds no word to look for")
    sought, size = needle(words.keys, prefix=words.prefix), len(words.keys)
    if size == 1 and not words.prefix and words.keys[0] in scope.hidden:
        return
    names = scope.reader.names(upper_bounds([frequencies(scope, it) for it in words.each()]))
    for passage in Passages(scope).of(sorted(in_stored_order(names), key=names.__getitem__), size):
        for number in passage.find(sought, size):
            start, end = passage.span(number)[0], passage.span(number + size - 1)[1]
            match = one_line(passage.text[start:end])
            if size > 1 or scope.rule.key(match) not in scope.hidden:
                left, right = passage.before(start, width), passage.after(end, width)
                yield Line(names[passage.document], left, match, right)
