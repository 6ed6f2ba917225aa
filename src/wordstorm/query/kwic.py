"""What stands around each occurrence of a word or phrase?"""

import heapq
from collections.abc import Iterator
from typing import Literal

import numpy as np

from wordstorm.model.arrays import Array
from wordstorm.model.errors import UsageError
from wordstorm.query.passages import Passages, passages, single_spaced
from wordstorm.query.phrases import Phrase, Places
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
    rule = scope.filters.rule
    words = sequence(query.strip(), rule)
    if words is None:
        raise UsageError(f"'{query}' holds no word to look for")
    if len(words.terms) == 1 and not words.prefix and words.terms[0] in scope.filters.hidden:
        return []
    phrase = Phrase(scope, words)
    found, names = _occurrences(scope, phrase, n if sort == "document" else 0)
    lines = (
        (at, Line(names[at], *parts))
        for which, some in passages(scope, found, width + phrase.size)
        for at, parts in zip(which.tolist(), _parts(some, phrase.size, width), strict=True)
    )

    def place(numbered: tuple[int, Line]) -> tuple[list[str], int] | int:
        """The words on that side, nearest first, and then the line's place in the documents."""
        at, line = numbered
        if sort == "document":
            return at
        return rule.words(line.left)[::-1] if sort == "left" else rule.words(line.right), at

    return [
        line for _, line in (heapq.nsmallest(n, lines, place) if n else sorted(lines, key=place))
    ]


def _occurrences(scope: Scope, phrase: Phrase, n: int) -> tuple[Places, list[str]]:
    """Return the first `n` by name and position, and the name for each."""
    snapshot, joins = scope.snapshot, scope.snapshot.joins
    rows = phrase.rows[snapshot.stored_order(phrase.rows)]
    names = snapshot.names(rows)
    order = np.array(sorted(range(len(names)), key=names.__getitem__), np.int64)
    rows, read = rows[order], n or len(rows)
    # Most candidates have an occurrence, so there is seldom need to read all of them.
    while len((found := phrase.find(np.sort(rows[:read]))).rows) < n and read < len(rows):
        read *= 8
    documents, firsts = np.unique(joins.documents(rows), return_index=True)
    ranks: Array = firsts[documents.searchsorted(joins.documents(found.rows))]
    chosen = np.lexsort((found.places, joins.text_order(found.rows), ranks))[: n or None]
    return found.only(chosen), [names[at] for at in order[ranks[chosen]].tolist()]


def _parts(some: Passages, size: int, width: int) -> Iterator[tuple[str, str, str]]:
    spans = some.starts[some.words], some.ends[some.words + size - 1]
    text, places = single_spaced(some.text, np.stack([some.first_bytes, *spans, some.end_bytes]))
    first, start, end, last = places
    edges = np.stack([np.maximum(first, start - width), start, end, np.minimum(last, end + width)])
    for left, start, end, right in zip(*edges.tolist(), strict=True):
        yield text[left:start].lstrip(), text[start:end], text[end:right].rstrip()
