"""Which words mark one part of the corpus against another?"""

import heapq

import numpy as np
from numpy.typing import NDArray

from wordstorm.model.errors import UsageError
from wordstorm.query.matrix import matrices
from wordstorm.query.rows import KeyWord, per_million
from wordstorm.query.scope import Scope, Slot
from wordstorm.store.segment import Column

_LATEST_SHARE = 0.1


def log_likelihood(one: Column, other: Column, size: int, other_size: int) -> NDArray[np.float64]:
    """Rayson's two-term G². A count of zero adds nothing."""
    rate = (one + other) / (size + other_size)
    terms = [
        n * np.log(np.maximum(n, 1) / (rate * of)) for n, of in ((one, size), (other, other_size))
    ]
    return np.asarray(np.maximum(2 * (terms[0] + terms[1]), 0))


def log_ratio(one: Column, other: Column, size: int, other_size: int) -> NDArray[np.float64]:
    """The ratio of the two rates, in doublings. A count of zero is taken as 0.5."""
    return np.asarray(np.log2(np.maximum(one, 0.5) / size / (np.maximum(other, 0.5) / other_size)))


def compare(scope: Scope, glob: str, other_glob: str | None, n: int) -> list[KeyWord]:
    part = scope.matching(scope.slots, [glob])
    taken = set(part)
    others = scope.matching(scope.slots, [other_glob]) if other_glob else scope.slots
    others = [slot for slot in others if slot not in taken]
    if not _size(part):
        raise UsageError(f"no document with any words matches '{glob}'")
    if not _size(others):
        rest = f"matches '{other_glob}'" if other_glob else "is left to compare with"
        raise UsageError(f"apart from '{glob}', no document with any words {rest}")
    return _key_words(scope, part, others, n, only_marked=False)


def rising(scope: Scope, n: int) -> list[KeyWord]:
    """The window is `since`, or else the last tenth of the time that the text spans."""
    slots = [slot for slot in scope.slots_of_any_time if slot.words]
    times, start = [slot.time for slot in slots], scope.since
    if start is None and times:
        start = max(times) - _LATEST_SHARE * (max(times) - min(times))
    latest = [slot for slot in slots if slot.time >= (start or 0)]
    earlier = [slot for slot in slots if slot.time < (start or 0)]
    return _key_words(scope, latest, earlier, n, only_marked=True) if latest and earlier else []


def _size(slots: list[Slot]) -> int:
    return sum(slot.words for slot in slots)


def _key_words(
    scope: Scope, part: list[Slot], others: list[Slot], n: int, *, only_marked: bool
) -> list[KeyWord]:
    """Rank from the word that most marks `part` down to the one that most marks `others`."""
    sizes, in_part = (_size(part), _size(others)), np.repeat([1, 0], [len(part), len(others)])
    ranked: list[tuple[float, str, KeyWord]] = []
    for matrix in matrices(scope.reader, part + others):
        ones, rest = matrix.totals(in_part), matrix.totals(1 - in_part)
        keyness, ratio = log_likelihood(ones, rest, *sizes), log_ratio(ones, rest, *sizes)
        marked = ones / sizes[0] > rest / sizes[1]
        order = np.where(marked, -keyness, keyness)
        room = n + len(scope.hidden)
        worst = np.partition(order, room)[room] if n and room < len(order) else np.inf
        for row in ((order <= worst) & (marked | (not only_marked))).nonzero()[0].tolist():
            word, one, other = matrix.words[row], int(ones[row]), int(rest[row])
            if word not in scope.hidden:
                rates = per_million(one, sizes[0]), per_million(other, sizes[1])
                found = KeyWord(word, one, other, float(keyness[row]), float(ratio[row]), *rates)
                ranked.append((float(order[row]), word, found))
    return [row for *_, row in heapq.nsmallest(n or len(ranked), ranked)]
