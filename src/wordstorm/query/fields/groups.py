"""How do the rows in scope divide by a field?"""

import unicodedata
from collections import Counter
from itertools import count
from typing import NamedTuple

import numpy as np

from wordstorm.model.arrays import Array
from wordstorm.model.errors import UsageError
from wordstorm.query.answers import listed
from wordstorm.query.fields.conditions import number
from wordstorm.query.scope import Scope

MOST_GROUPS = 200_000


class Groups(NamedTuple):
    names: list[str | None]  # in order. None, for documents that lack the field, comes last
    of_row: Array  # -1 for a row that is not in scope

    def sums(self, rows: Array, values: Array | None = None) -> list[int]:
        """Add up, or else count, the `values` of `rows`, which are in scope."""
        found: list[int] = (
            np.bincount(self.of_row[rows], values, len(self.names)).astype(np.int64).tolist()
        )
        return found


def grouped(scope: Scope, field: str | None, *, paged_within: bool = False) -> Groups:
    """With no `field`, all are in one group. `paged_within` says that n is for each group."""
    if field is None:
        return Groups([None], scope.rows.astype(np.int32) - 1)
    if paged_within and scope.is_paged:
        raise UsageError("here n is for each group, so offset does not go with group")
    column = scope.column(field)
    used = column.used(scope.rows)
    values = list(map(column.values.__getitem__, used.tolist()))
    if len(distinct := set(values) - {b""}) > MOST_GROUPS:
        raise UsageError(
            f"--group {field} makes {len(distinct):,} groups; the most is {MOST_GROUPS:,}"
        )
    names = sorted(it.decode() for it in distinct)
    spellings = Counter(map(_plain, names))
    if alike := [it for it in names if spellings[_plain(it)] > 1]:
        scope.say(f"These values of {field} are alike, and are groups apart: {listed(alike, 4)}")
    if all(number(it) is not None for it in names):
        names.sort(key=lambda it: number(it) or 0)
    places = dict(zip([*map(str.encode, names), b""], count()))
    of_code = np.zeros(len(column.values), np.int32)
    of_code[used] = list(map(places.__getitem__, values))
    lacking = [None] * (b"" in values)
    return Groups([*names, *lacking], np.where(scope.rows, of_code[column.codes], np.int32(-1)))


def _plain(value: str) -> str:
    return unicodedata.normalize("NFKC", value).casefold().rstrip(".")


def words_by_group(scope: Scope, groups: Groups) -> list[int]:
    rows = scope.rows.nonzero()[0]
    return groups.sums(rows, scope.snapshot.lengths(scope.rows)[rows])


def documents_by_group(scope: Scope, groups: Groups) -> list[int]:
    return groups.sums(scope.snapshot.joins.first_rows(scope.rows).nonzero()[0])
