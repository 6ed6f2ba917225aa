"""Which words mark one part of the corpus against another, or against another index?"""

from collections.abc import Callable
from dataclasses import asdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wordstorm.model.arrays import Array, Mask
from wordstorm.model.errors import UsageError
from wordstorm.model.settings import Settings
from wordstorm.query import periods
from wordstorm.query.fields.conditions import Condition
from wordstorm.query.ranking import paged
from wordstorm.query.rows import KeyWord, RisingWord, per_million
from wordstorm.query.scope import Scope
from wordstorm.query.terms import all_totals, totals_and_documents
from wordstorm.query.word_table import WordTable

_LATEST_SHARE = 0.1


class Part(NamedTuple):
    """Some documents: those that a glob means, and that meet some conditions."""

    glob: str | None
    conditions: list[Condition]

    def __bool__(self) -> bool:
        return bool(self.glob or self.conditions)

    def __str__(self) -> str:
        return " ".join(
            [*[f"'{self.glob}'"] * bool(self.glob), *(it.said for it in self.conditions)]
        )

    def rows(self, scope: Scope) -> Mask:
        rows = scope.rows & scope.named([self.glob], "") if self.glob else scope.rows
        for condition in self.conditions:
            rows = rows & scope.meeting(condition)
        if not scope.snapshot.words_in(rows):
            what = f"matches {self}" if self else "is there to compare"
            why = scope.notes[len(scope.filters.notes) :]
            raise UsageError(". ".join([f"no document with any words {what}", *why]))
        return rows


class Frequencies(NamedTuple):
    """Of one side or two: each has a row in `counts`, and in what `documents` gives."""

    forms: list[bytes]
    words: list[bytes]
    counts: Array
    documents: Callable[[list[int]], Array]


def log_likelihood(one: Array, other: Array, size: int, other_size: int) -> NDArray[np.float64]:
    """Rayson's two-term G². A count of zero adds nothing."""
    rate = (one + other) / (size + other_size)
    terms = [
        n * np.log(np.maximum(n, 1) / (rate * of)) for n, of in ((one, size), (other, other_size))
    ]
    return np.asarray(np.maximum(2 * (terms[0] + terms[1]), 0))


def log_ratio(one: Array, other: Array, size: int, other_size: int) -> NDArray[np.float64]:
    """The ratio of the two rates, in doublings. A count of zero is taken as 0.5."""
    return np.asarray(np.log2(np.maximum(one, 0.5) / size / (np.maximum(other, 0.5) / other_size)))


def compare(scope: Scope, part: Part, against: Part, n: int) -> list[KeyWord]:
    if not part:
        raise UsageError("name what to compare: a glob, --part FIELD=VALUE or --against-index NAME")
    rows = part.rows(scope)
    others = against.rows(scope)
    if against and (others & rows).any():
        scope.say(f"Documents that are on both sides count only for {part}")
    if not scope.snapshot.words_in(others := others & ~rows):
        rest = f"matches {against}" if against else "is left to compare with"
        raise UsageError(f"apart from {part}, no document with any words {rest}")
    return _key_words(scope, _frequencies(scope, rows, others), n, only_marked=False)


def require_alike(settings: Settings, other: Settings, name: str) -> None:
    if (settings.words, settings.keep_case) != (other.words, other.keep_case):
        raise UsageError(f"index '{name}' has another --words or --keep-case, so its words differ")


def reference(scope: Scope, part: Part) -> Frequencies:
    """Return all that another index's question needs of this one."""
    return _from_table(scope, part.rows(scope))


def compare_with(scope: Scope, part: Part, other: Frequencies, n: int) -> list[KeyWord]:
    own = reference(scope, part)
    words = dict(zip(other.forms, other.words, strict=True))
    words |= zip(own.forms, own.words, strict=True)
    places = {form: at for at, form in enumerate(words)}
    counts, documents = np.zeros((2, 2, len(words)), np.int64)
    for side, it in enumerate((own, other)):
        where = [places[form] for form in it.forms]
        counts[side, where] = it.counts[0]
        documents[side, where] = it.documents(list(range(len(where))))[0]
    both = Frequencies(list(words), list(words.values()), counts, lambda at: documents[:, at])
    return _key_words(scope, both, n, only_marked=False)


def rising(scope: Scope, n: int) -> list[KeyWord]:
    """The window is `since`, or else the last tenth of the time that the text spans."""
    snapshot, rows, start = scope.snapshot, scope.rows_since_ever, scope.filters.since
    times = scope.times[rows & (snapshot.lengths(rows) > 0)]
    if not len(times):
        return []
    if start is None:
        start = periods.moment(periods.precisely(times.max() - _LATEST_SHARE * np.ptp(times)), "")
    if not times.min() < start <= times.max():
        if start <= times.min():
            scope.say(f"No text is from before {periods.spelled(start)}, to compare with")
        return []
    latest, earlier = rows & (scope.times >= start), rows & (scope.times < start)
    found = _key_words(scope, _frequencies(scope, latest, earlier), n, only_marked=True)
    if scope.is_paged:
        return [RisingWord(**asdict(it), start=periods.precisely(start)) for it in found]
    return found


def _frequencies(scope: Scope, *sides: Mask) -> Frequencies:
    """Documents are counted only for the words that are listed, unless they decide which are."""
    if not scope.filters.forms.is_exact or scope.filters.min_documents > 1:
        return _from_table(scope, *sides)
    terms, counts = all_totals(scope.snapshot, *sides)

    def documents(places: list[int]) -> Array:
        chosen = [terms[at] for at in places]
        return np.array([totals_and_documents(scope.snapshot, it, chosen)[1] for it in sides])

    return Frequencies(terms, terms, counts, documents)


def _from_table(scope: Scope, *sides: Mask) -> Frequencies:
    table = WordTable(scope, np.select(sides, range(len(sides)), -1), len(sides))
    forms, places = np.unique(table.forms, return_inverse=True)
    counts, documents = np.zeros((2, len(sides), len(forms)), np.int64)
    counts[table.groups, places], documents[table.groups, places] = table.counts, table.documents
    keys = [table.lexicon.forms[at] for at in forms.tolist()]
    return Frequencies(keys, table.words()[forms].tolist(), counts, lambda at: documents[:, at])


def _key_words(scope: Scope, found: Frequencies, n: int, *, only_marked: bool) -> list[KeyWord]:
    """Rank from the word that most marks the first side to the one that most marks the other."""
    filters, (ones, rest) = scope.filters, found.counts
    sizes = int(ones.sum()), int(rest.sum())
    keyness, ratio = log_likelihood(ones, rest, *sizes), log_ratio(ones, rest, *sizes)
    marked = ones / sizes[0] > rest / sizes[1]
    scores = np.where(marked, keyness, -np.inf if only_marked else -keyness)
    scores[ones < max(filters.min_count, filters.min_documents)] = -np.inf
    if filters.min_documents > 1:
        scores[found.documents(list(range(len(ones))))[0] < filters.min_documents] = -np.inf
    if filters.hidden:
        scores[[it in filters.hidden for it in found.forms]] = -np.inf
    rows, chosen = [], paged(scope, found.words, scores, n, ())
    for at, documents in zip(chosen, found.documents(chosen).T.tolist(), strict=True):
        one, other = int(ones[at]), int(rest[at])
        rates = per_million(one, sizes[0]), per_million(other, sizes[1])
        figures = float(keyness[at]), float(ratio[at]), *rates
        rows.append(KeyWord(found.words[at].decode(), one, other, *figures, *documents))
    return rows
