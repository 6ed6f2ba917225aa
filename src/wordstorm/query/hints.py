"""Why is an answer empty, as far as that can be told?"""

import copy
from collections.abc import Iterator

import numpy as np

from wordstorm.analysis.forms import Forms, Match
from wordstorm.query import periods
from wordstorm.query.answers import listed
from wordstorm.query.lookup import Lookup
from wordstorm.query.occurrences import Occurrences
from wordstorm.query.scope import Scope

_MOST_PATTERNS = 3
_WIDER: dict[Match, list[Match]] = {"exact": ["loose", "stem"], "loose": ["stem"]}


def reasons(scope: Scope, missed: list[str]) -> list[str]:
    """`missed` are the patterns that were not found."""
    found = list(_of_scope(scope))
    if scope.words:
        for text in list(dict.fromkeys(missed))[:_MOST_PATTERNS]:
            found += [*_of_pattern(scope, text)][:2]
        if not missed and max(scope.filters.min_count, scope.filters.min_documents) > 1:
            found.append("Nothing reaches --min-count and --min-documents")
    return found + list(_of_files(scope))


def _of_scope(scope: Scope) -> Iterator[str]:
    filters = scope.filters
    if not scope.snapshot.view.stats("words"):
        keep = filters.settings.keep_seconds
        yield f"The index has no words {'now; --keep takes old text out' if keep else 'yet'}"
    elif not scope.rows_of_any_time.any():
        if scope.notes == filters.notes:
            yield "No document passes all of --in, --not-in and --where together; a|b is either"
    elif not scope.rows.any():
        times = scope.times[scope.rows_of_any_time]
        first, last = periods.spelled(times.min()), periods.spelled(times.max())
        by = filters.by or "arrival"
        yield f"No text is from that time; by {by}, it runs from {first} to {last}"


def _of_pattern(scope: Scope, text: str) -> Iterator[str]:
    filters = scope.filters
    if not filters.is_whole:
        everywhere = Scope(scope.snapshot, filters)
        everywhere.rows = scope.snapshot.live
        if times := _occurrences(everywhere, text).postings()[1].sum():
            yield f"'{text}' occurs only outside the narrowing ({times:,} in all)"
    if filters.rule.keep_case:
        others = sorted({text.lower(), text.capitalize(), text.title(), text.upper()} - {text})
        if cases := [it for it in others if _spellings(scope, it)]:
            yield f"This index keeps letter case, and has {listed(cases)}"
    if text.endswith("?") and _spellings(scope, text.rstrip("?")):
        yield f"? stands for one more character; '{text.rstrip('?')}' does occur"
    for match in [] if filters.hidden else _WIDER.get(filters.forms.match, []):
        wider = copy.copy(filters)
        wider.forms = Forms(filters.rule, match)
        other = Scope(scope.snapshot, wider)
        other.rows = scope.rows
        if found := _spellings(other, text):
            yield f"'{text}' occurs in another form; --match {match} finds {listed(found, 5)}"
            return


def _occurrences(scope: Scope, text: str) -> Occurrences:
    lookup = Lookup(scope)
    return Occurrences(lookup, lookup.parser.parse(text))


def _spellings(scope: Scope, text: str) -> list[str]:
    """Return how some of a pattern's occurrences are spelled."""
    occurrences, segments = _occurrences(scope, text), scope.snapshot.segments
    found = occurrences.find(occurrences.postings()[0][:20]).only(slice(50))
    words: list[list[str]] = [[] for _ in found.rows]
    for step in range(occurrences.longest):
        long_enough = (found.sizes > step).nonzero()[0]
        whose, places = occurrences.tokens.moved(found.starts.only(long_enough), step)
        for at, which, ids in occurrences.tokens.at(places):
            for owner, id in zip(long_enough[whose[which]], ids, strict=True):
                words[owner].append(segments[at].terms(np.array([int(id)])).values()[0].decode())
    return sorted({" ".join(it) for it in words})


def _of_files(scope: Scope) -> Iterator[str]:
    stats = scope.snapshot.view.stats
    for state in ("skipped", "failed"):
        if files := stats(state):
            some = f"{files:,} file{'s' * (files > 1)}"
            yield f"Not counted: {some} {state}; `wordstorm files --state {state}` says why"
    if stats("waiting"):
        yield "Some files are still being counted; `wordstorm wait` returns when they are"
