"""What does a document say around one of its words, and where in that does a pattern occur?"""

import numpy as np

from wordstorm.model.arrays import Array, starts_of
from wordstorm.query.lookup import Lookup
from wordstorm.query.occurrences import Occurrences
from wordstorm.query.passages import in_code_points, word_spans
from wordstorm.query.patterns import Pattern
from wordstorm.query.rows import Excerpt
from wordstorm.query.scope import Scope

PAGE_WORDS = 5000


def excerpt(lookup: Lookup, pattern: Pattern | None, at: int, page: int | None) -> Excerpt:
    """Give `page`, or else the page of the first occurrence from position `at` on.

    The text is whole. Only the occurrences are narrowed.
    """
    text = _Text(scope := lookup.scope)
    found = _Positions(text, Occurrences(lookup, pattern or Pattern("", ())))
    pages, current = max(-(-text.words // PAGE_WORDS), 1), None
    if page is None and found.total:
        current = min(found.before(at), found.total - 1)
        at = found.position(current) or 0
    page = min(page or at // PAGE_WORDS + 1, pages)
    first, end = (page - 1) * PAGE_WORDS, min(page * PAGE_WORDS, text.words)
    shown, starts, ends = text.between(first, end)
    marks = [
        (int(starts[max(start - first, 0)]), int(ends[min(stop, end) - first - 1]), start)
        for start, stop in found.touching(first, end)
    ]
    place: tuple[int | None, int | None, int | None, int | None]
    if current is None:
        following = found.before(first)
        place = None, None, found.position(following - 1), found.position(following)
    else:
        place = current + 1, at, found.position(current - 1), found.position(current + 1)
    sizes = text.words, page, pages
    return Excerpt(scope.filters.named or "", *sizes, shown, _apart(marks), found.total, *place)


def _apart(marks: list[tuple[int, int, int]]) -> list[tuple[int, int, int]]:
    """Where occurrences overlap, each is marked up to the start of the next."""
    ends = np.maximum.accumulate([end for _, end, _ in marks] or [0]).tolist()
    limits = [*(start for start, _, _ in marks[1:]), ends[-1]]
    return [
        (start, min(end, limit), position)
        for (start, _, position), end, limit in zip(marks, ends, limits, strict=False)
    ]


class _Text:
    """The rows of a name, end to end. A position is how many of their words come before."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._snapshot, rows = scope, scope.snapshot, scope.document.nonzero()[0]
        self.rows = rows[self._snapshot.stored_order(rows)]
        self._lengths = self._snapshot.lengths(scope.document)[self.rows]
        self.starts, self._ends = starts_of(self._lengths), self._lengths.cumsum(dtype=np.int64)
        self.words = int(self._ends[-1])
        self.place_of = np.zeros(self._snapshot.row_count, np.int64)  # by row of the snapshot
        self.place_of[self.rows] = np.arange(len(rows))

    def holding(self, first: int, last: int) -> slice:
        """Return the places of the rows that have the words from `first` to `last`."""
        start, end = self._ends.searchsorted([first, last], "right").tolist()
        return slice(start, end + 1)

    def between(self, first: int, end: int) -> tuple[str, Array, Array]:
        """Return some words with all that stands between them, and each one's start and end."""
        some = self.holding(first - 1, end)
        rows = self.rows[some]
        gaps = [b"" if it else b"\n" for it in self._snapshot.joins.follows(rows)[1:].tolist()]
        texts = list(map(bytes.__add__, self._snapshot.texts(rows), [*gaps, b""]))
        text, (starts, ends) = b"".join(texts), word_spans(self._scope, texts, self._lengths[some])
        own = slice(first - self.starts[some.start], end - self.starts[some.start])

        def cut_before(word: int) -> int:
            """An opening quote or bracket stays with its word."""
            blank = max(text.rfind(it, ends[word - 1], starts[word]) for it in (b" ", b"\n"))
            return blank + 1 if blank >= 0 else int(starts[word])

        start = cut_before(own.start) if first else 0
        shown = text[start : cut_before(own.stop) if end < self.words else None]
        spans = in_code_points(shown, np.stack([starts[own], ends[own]]) - start)
        return shown.decode(), spans[0], spans[1]


class _Positions:
    """Counts by row say where to look, so only a few rows of a long document are read."""

    def __init__(self, text: _Text, occurrences: Occurrences) -> None:
        self._text, self._occurrences, (rows, counts) = text, occurrences, occurrences.postings()
        self._counts = np.zeros(len(text.rows), np.int64)
        self._counts[text.place_of[rows]] = counts
        self.total = int(counts.sum())

    def before(self, position: int) -> int:
        """Return how many start before `position`."""
        some = self._text.holding(position, position)
        return int(self._counts[: some.start].sum() + (self._in(some)[0] < position).sum())

    def position(self, number: int) -> int | None:
        if not 0 <= number < self.total:
            return None
        place = int(self._counts.cumsum().searchsorted(number, "right"))
        return int(self._in(slice(place, place + 1))[0][number - self._counts[:place].sum()])

    def touching(self, first: int, end: int) -> list[tuple[int, int]]:
        """Return the start and the end of each that has any word from `first` up to `end`."""
        starts, ends = self._in(self._text.holding(first - self._occurrences.longest, end))
        is_shown = (ends > first) & (starts < end)
        return list(zip(starts[is_shown].tolist(), ends[is_shown].tolist(), strict=True))

    def _in(self, some: slice) -> tuple[Array, Array]:
        text = self._text
        found = self._occurrences.find(np.sort(text.rows[some][self._counts[some] > 0]))
        starts = text.starts[text.place_of[found.rows]] + found.places
        order = starts.argsort()
        return starts[order], (starts + found.sizes)[order]
