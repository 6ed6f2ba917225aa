"""Which lines of a concordance are drawn as a sample, and how are they sorted by their words?"""

import random
import re

import numpy as np

from wordstorm.model.arrays import Array, runs, starts_of
from wordstorm.model.errors import UsageError
from wordstorm.query.occurrences import Occurrences, Spans
from wordstorm.query.scope import Scope
from wordstorm.segment.vocabulary import Vocabulary

_SIDE_WORDS = 10  # by which `left` and `right` sort
_SIDES = {"left": "L", "right": "R"}
_POSITION = re.compile(r"([LR])([1-9]\d?)|M")
_FOUND_AT_ONCE = 1_000_000


def sample(scope: Scope, occurrences: Occurrences, size: int, seed: int) -> Spans:
    """Draw from all occurrences, numbered by their file's name and then as they stand in it."""
    rows, counts = occurrences.postings()
    order, total = scope.snapshot.stored_order(rows), int(counts.sum())
    rows, counts = rows[order], counts[order]
    scope.say(f"A sample of {min(size, total):,} of {total:,} lines, with seed {seed}")
    drawn = np.sort(random.Random(seed).sample(range(total), min(size, total))).astype(np.int64)
    owners = counts.cumsum().searchsorted(drawn, "right")
    order = rows[owners].argsort(kind="stable")
    owners, within = owners[order], (drawn - starts_of(counts)[owners])[order]
    is_new, parts = np.diff(owners, prepend=-1) != 0, []
    for _, some in runs((counts[owners] * is_new).cumsum() // _FOUND_AT_ONCE):
        found = occurrences.find(np.unique(wanted := rows[owners[some]]))
        parts.append(found.only(found.rows.searchsorted(wanted) + within[some]))
    return Spans.of(parts)


def positions_of(sort: str) -> list[int]:
    """Return the steps from the match to the words to sort by. 0 is the match itself."""
    keys = [it.strip() for it in sort.split(",")]
    if sort in _SIDES:
        keys = [f"{_SIDES[sort]}{step}" for step in range(1, _SIDE_WORDS + 1)]
    found = [] if sort == "document" else [_POSITION.fullmatch(it.upper()) for it in keys]
    if not all(found) or len(found) > _SIDE_WORDS:
        raise UsageError(
            f"--sort '{sort}' is not known; use document, left, right, or places such as R1,L1,M"
        )
    return [int(it[2] or 0) * (-1 if it[1] == "L" else 1) for it in found if it]


def order_by(scope: Scope, occurrences: Occurrences, found: Spans, positions: list[int]) -> Array:
    """A line with no word at a position comes first. Ties keep their order."""
    keys = [
        (position, inside)
        for position in positions
        for inside in range(1 if position else occurrences.longest)
    ]
    numbers, vocabulary = np.full((len(keys), len(found.rows)), -1, np.int32), Vocabulary()
    for _, which in scope.snapshot.by_segment(found.rows):
        places, some = np.arange(len(found.rows))[which], found.only(which)
        for column, (position, inside) in zip(numbers, keys, strict=True):
            long_enough = (some.sizes > inside).nonzero()[0]
            steps = position + (some.sizes - 1 if position > 0 else inside)
            whose, words = occurrences.tokens.moved(some.starts.only(long_enough), steps)
            for at, these, tokens in occurrences.tokens.at(words):
                ids, id_of = np.unique(tokens, return_inverse=True)
                own = vocabulary.add(scope.snapshot.segments[at].terms(ids.astype(np.int64)))
                column[places[long_enough[whose[these]]]] = own[id_of]
    terms, ranks = vocabulary.terms(), np.full(len(vocabulary) + 1, -1, np.int32)
    ranks[sorted(range(len(terms)), key=terms.__getitem__)] = np.arange(len(terms))
    return np.lexsort(ranks[numbers[::-1]])
