"""What stands around each occurrence of a pattern?"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wordstorm.model.arrays import Array
from wordstorm.model.errors import UsageError
from wordstorm.query.answers import MOST_ROWS
from wordstorm.query.line_order import order_by, positions_of, sample
from wordstorm.query.lookup import Lookup
from wordstorm.query.narrowing import Sought
from wordstorm.query.occurrences import Occurrences, Spans
from wordstorm.query.passages import Passages, passages, single_spaced
from wordstorm.query.patterns import Pattern
from wordstorm.query.periods import interval
from wordstorm.query.rows import Line, PlacedLine, of_columns
from wordstorm.query.scope import Scope
from wordstorm.query.spellings import Spelled
from wordstorm.query.windows import WIDEST_WINDOW, Pairs, Window

WIDEST = 400

_LINES_AT_ONCE = 100_000
_MOST_SORTED_WORDS = 40_000_000  # lines, times the words by which each is sorted


class Options(NamedTuple):
    sort: str
    width: int
    sample: int | None
    seed: int | None
    near: str | None  # a collocate
    window: Window
    spelled: tuple[str, ...]
    period: str | None  # in which a line starts, as `trend` counts it


def kwic(scope: Scope, text: Sought, n: int, options: Options) -> Iterator[Line]:
    if not 1 <= options.width <= WIDEST:
        raise UsageError(f"--width must be from 1 to {WIDEST}")
    if options.sample is not None and not 1 <= options.sample <= MOST_ROWS:
        raise UsageError(f"--sample must be from 1 to {MOST_ROWS:,}")
    if options.seed is not None and options.sample is None:
        raise UsageError("--seed goes with --sample")
    positions, lookup = positions_of(options.sort), Lookup(scope)
    # A word that collocates are asked of may be a stop word.
    if not (pattern := lookup.parser.parse(text) if options.near else lookup.pattern(text)):
        return
    if not pattern.phrases:
        raise UsageError(f"'{text}' holds no word to look for")
    hits = _Hits(scope, occurrences := _occurrences(lookup, pattern, options), options)
    if positions or not 0 < n <= MOST_ROWS:
        hits.require_room(n, len(positions))
    if positions:
        every = Spans.of(list(hits.in_order(0, 0)))
        order = order_by(scope, occurrences, every, positions)
        batches = iter([every.only(order[scope.offset :])])
    else:
        batches = hits.in_order(n, scope.offset or 0)
    done = 0
    for found in batches:
        found = found.only(slice(n - done if n else None))
        for start in range(0, len(found.rows), _LINES_AT_ONCE):
            yield from hits.lines(found.only(slice(start, start + _LINES_AT_ONCE)), options.width)
        if (done := done + len(found.rows)) == n > 0:
            break
    if not (done or scope.total or options.near or options.spelled or options.period):
        scope.missed.append(pattern.label)


def _occurrences(lookup: Lookup, pattern: Pattern, options: Options) -> Occurrences:
    if options.near:
        found: Occurrences = Pairs(lookup, pattern, options.near, options.window)
    elif options.spelled:
        found = Spelled(lookup, pattern, options.spelled)
    else:
        found = Occurrences(lookup, pattern)
    if options.period:
        (start, end), times = interval(options.period), lookup.scope.times[found.rows]
        found.keep((start <= times) & (times < end))
    return found


class _Hits:
    """A pattern's occurrences, or a sample of them, by their documents' names and by position."""

    def __init__(self, scope: Scope, occurrences: Occurrences, options: Options) -> None:
        self._scope, self._occurrences, snapshot = scope, occurrences, scope.snapshot
        rows, estimates, self._drawn = occurrences.rows, occurrences.estimates, None
        if options.sample:
            self._drawn = sample(scope, occurrences, options.sample, options.seed or 0)
            rows, estimates = np.unique(self._drawn.rows, return_counts=True)
        elif scope.is_paged or options.near or options.spelled:
            rows, estimates = occurrences.postings()
        scope.total = int(estimates.sum()) if scope.is_paged else 0
        stored, self._names = snapshot.stored_order(rows), np.empty(snapshot.row_count, object)
        self._names[rows[stored]] = names = snapshot.names(rows[stored])
        order = stored[sorted(range(len(names)), key=names.__getitem__)]
        self._rows, self._estimates = rows[order], estimates[order]
        self._ranks = np.zeros(snapshot.row_count, np.int64)
        self._ranks[self._rows] = np.arange(len(rows))

    def require_room(self, n: int, positions: int) -> None:
        most_sorted = _MOST_SORTED_WORDS // (positions + 6)
        if self._estimates.sum() > min(MOST_ROWS, most_sorted):
            lines = int(self._occurrences.postings()[1].sum())
            self._scope.require_room(min(n or lines, lines), can_stream=True)
            if positions and lines > most_sorted:
                raise UsageError(
                    f"{lines:,} lines are too many to sort; narrow them, or use --sample"
                )

    def in_order(self, n: int, offset: int) -> Iterator[Spans]:
        """With `n`, start with few rows: most of them have an occurrence.

        An `offset` needs the estimates to be exact, as they are for a page.
        """
        if self._drawn is not None:
            yield self._ranked(self._drawn).only(slice(offset, None))
            return
        ends, size = self._estimates.cumsum(), min(n or _LINES_AT_ONCE, _LINES_AT_ONCE)
        start = int(ends.searchsorted(offset, "right"))
        offset -= ends[start - 1] if start else 0
        while start < len(self._rows):
            end = int(ends.searchsorted(ends[start] + size)) + 1
            found = self._ranked(self._occurrences.find(np.sort(self._rows[start:end])))
            yield found.only(slice(offset, None))
            start, size, offset = end, min(8 * size, 2 * _LINES_AT_ONCE), 0

    def lines(self, found: Spans, width: int) -> list[Line]:
        snapshot, size = self._scope.snapshot, len(found.rows)
        texts, numbers = np.empty((3, size), object), np.empty((3, size), np.int64)
        reach = width + self._occurrences.longest + WIDEST_WINDOW * (found.steps is not None)
        for which, some in passages(self._scope, found.starts, reach):
            parts, near = _parts(some, found.only(which), width)
            for column, values in zip(
                [*texts, *numbers], [*parts, some.lines_before(), *near], strict=True
            ):
                column[which] = values
        words, lines = snapshot.joins.before(found.rows)
        places = (words + found.places).tolist(), (lines + numbers[0] + 1).tolist()
        columns = self._names[found.rows].tolist(), *texts.tolist(), *places
        if not self._scope.is_paged:
            return of_columns(Line, *columns)
        pairs = [None] * size if found.steps is None else numbers[1:].T.tolist()
        return [*of_columns(PlacedLine, *columns, snapshot.ids(found.rows).tolist(), pairs)]

    def _ranked(self, found: Spans) -> Spans:
        return found.only(self._ranks[found.rows].argsort(kind="stable"))


def _parts(some: Passages, found: Spans, width: int) -> tuple[list[list[str]], Array]:
    """Return left, match and right, and the ends of any collocate, counted from the match."""
    spans = [some.starts[some.words], some.ends[some.words + found.sizes - 1]]
    if found.steps is not None:
        spans += [some.starts[some.words + found.steps], some.ends[some.words + found.steps]]
    text, places = single_spaced(some.text, np.stack([some.first_bytes, some.end_bytes, *spans]))
    (first, last, start, end), near = places[:4], places[-2:]
    first, last = np.maximum(first, start - width), np.minimum(last, end + width)
    edges = np.minimum(first, near[0]), start, end, np.maximum(last, near[1])
    left, match, right = (
        list(map(text.__getitem__, map(slice, edges[at].tolist(), edges[at + 1].tolist())))
        for at in range(3)
    )
    return [list(map(str.lstrip, left)), match, list(map(str.rstrip, right))], near - start
