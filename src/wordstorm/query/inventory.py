"""What is there to choose from? Documents one by one, a field's values, folders and files."""

import heapq
from collections import Counter
from itertools import starmap

import numpy as np

from wordstorm.query.filters import Filters
from wordstorm.query.globs import paths_matching
from wordstorm.query.lookup import Lookup
from wordstorm.query.narrowing import Sought
from wordstorm.query.occurrences import Occurrences
from wordstorm.query.periods import spelled
from wordstorm.query.ranking import contenders
from wordstorm.query.rows import Document, Fact, Value, per_million
from wordstorm.query.scope import Scope

_MOST_FACTS = 60


def documents(scope: Scope, text: Sought | None, n: int) -> list[Document]:
    """Those that have a pattern, or else all, by their words. Ties go by file and place in it."""
    snapshot, joins, lookup = scope.snapshot, scope.snapshot.joins, Lookup(scope)
    if not (pattern := lookup.pattern(text or ())):
        return []
    rows = scope.rows.nonzero()[0]
    every, sizes = joins.by_document(rows, snapshot.lengths(scope.rows)[rows])
    having, times = joins.by_document(*Occurrences(lookup, pattern).postings())
    counts = np.full(len(every), 0.0 if text is None else -np.inf)
    counts[every.searchsorted(having)] = times
    scope.missed += [pattern.label] * bool(text and not len(having))
    chosen = contenders(counts, scope.reach(n))
    chosen = chosen[snapshot.stored_order(every[chosen])]
    chosen = chosen[(-counts[chosen]).argsort(kind="stable")][: scope.reach(n) or None]
    shown = scope.page(chosen.tolist(), n, len(every if text is None else having))
    found, own = counts[shown].astype(np.int64).tolist(), every[shown]
    rates = map(per_million, found, sizes[shown].tolist())
    return list(map(Document, snapshot.names(own), found, rates, snapshot.ids(own).tolist()))


def values(scope: Scope, field: str, containing: str, n: int) -> list[Value]:
    column, counts = scope.column(field), Counter[str]()
    by_code = np.bincount(column.codes[scope.snapshot.joins.first_rows(scope.rows)])
    for code, count in zip(
        by_code.nonzero()[0].tolist(), by_code[by_code > 0].tolist(), strict=True
    ):
        counts[column.values[code].decode()] += count
    return _commonest(scope, counts, containing, n)


def facts(scope: Scope) -> list[Fact]:
    """Return the date and the fields in which all the documents that were named agree."""
    rows, found = scope.snapshot.joins.first_rows(scope.document), []
    dates = np.unique(scope.fields.dates[rows])
    if len(dates) == 1 and not np.isnan(dates[0]) and "date" not in scope.fields.names:
        found.append(Fact("date", spelled(dates[0])))
    for name in scope.fields.names[:_MOST_FACTS]:
        column = scope.fields.column(name)
        if len(values := column.distinct(rows)) == 1 and column.codes[rows].all():
            found.append(Fact(name, values.pop().decode()))
    return found


def folders(scope: Scope, containing: str, n: int) -> list[Value]:
    """Every subfolder, at any depth, that has files in scope."""
    paths = paths_in(scope)
    counts = Counter(path[: at + 1] for path in paths for at, it in enumerate(path) if it == "/")
    return _commonest(scope, counts, containing, n)


def _commonest(scope: Scope, counts: Counter[str], containing: str, n: int) -> list[Value]:
    sought = containing.casefold()
    found = [it for it in counts.items() if it[0] and sought in it[0].casefold()]
    ranked = heapq.nsmallest(scope.reach(n) or len(found), found, lambda it: (-it[1], it[0]))
    return list(starmap(Value, scope.page(ranked, n, len(found))))


def paths_in(scope: Scope) -> set[str]:
    """Return the paths of the files that have any text in scope."""
    labels, places = scope.snapshot.files
    used = np.unique(places[scope.snapshot.pieces_of(scope.rows.nonzero()[0])])
    return {labels[at].name for at in used.tolist()}


def paths_passing(paths: set[str], filters: Filters) -> set[str]:
    """A file with no text has no fields and no time, but its path can pass."""
    if filters.goes_by_text:
        return set()
    found = {it for glob in filters.globs for it in paths_matching(paths, glob)}
    found = found if filters.globs else set(paths)
    found.intersection_update(*(paths_matching(paths, it) for it in filters.required))
    return found.difference(*(paths_matching(paths, it) for it in filters.excluded))
