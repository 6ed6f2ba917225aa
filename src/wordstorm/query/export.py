"""How is everything got out? As sorted streams of rows.

All that a stream gives is read before it is returned, and postings are sorted on disk.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, starmap
from pathlib import Path

import numpy as np

from wordstorm.query import tabular
from wordstorm.query.scope import Scope
from wordstorm.query.terms import all_totals
from wordstorm.store.sorting import sorted_rows

MATRIX_FILES = ("counts.mtx", "documents.txt", "words.txt")


@dataclass(frozen=True, slots=True)
class Total:
    word: str
    count: int


@dataclass(frozen=True, slots=True)
class Posting:
    document: str
    word: str
    count: int


@dataclass(frozen=True, slots=True)
class Inverted:
    word: str
    documents: dict[str, int]


def _postings(scope: Scope) -> Iterator[tuple[str, str, int]]:
    """Yield (word, document's name, count). A pair may come in several parts."""
    snapshot = scope.snapshot
    for place in snapshot.segments_with(scope.rows):
        segment, chosen = snapshot.segments[place], scope.rows[snapshot.rows_of(place)]
        found, terms = segment.postings(), segment.strings("terms")
        names = np.empty(segment.row_count, object)
        names[chosen] = snapshot.names(chosen.nonzero()[0] + snapshot.first_rows[place])
        is_shown = np.array([term not in scope.filters.hidden for term in terms], np.bool_)
        kept = chosen[found.rows] & is_shown[found.terms()]
        words = np.array([term.decode() for term in terms], object)[found.terms()[kept]]
        yield from zip(words, names[found.rows[kept]], found.counts[kept].tolist(), strict=True)


def totals(scope: Scope) -> Iterator[Total]:
    terms, (counts,) = all_totals(scope.snapshot, scope.rows)
    found = sorted(zip(terms, counts.tolist(), strict=True))
    return (
        Total(term.decode(), count) for term, count in found if term not in scope.filters.hidden
    )


def postings(scope: Scope) -> Iterator[Posting]:
    turned = ((name, word, count) for word, name, count in _postings(scope))
    return starmap(Posting, sorted_rows(turned, 3, summed=True))


def inverted(scope: Scope) -> Iterator[Inverted]:
    by_word = groupby(sorted_rows(_postings(scope), 3, summed=True), lambda row: row[0])
    return (Inverted(word, {name: count for _, name, count in group}) for word, group in by_word)


def write_matrix(scope: Scope, directory: Path) -> None:
    """Write Matrix Market counts, with a row for each document and a column for each word."""
    names = sorted(set(scope.snapshot.names(scope.rows.nonzero()[0])))
    rows = {name: number for number, name in enumerate(names, 1)}
    counts_path, names_path, words_path = (directory / name for name in MATRIX_FILES)
    with names_path.open("w", encoding="utf-8") as listed:
        listed.writelines(tabular.tsv_cell(name) + "\n" for name in names)
    with counts_path.open("w") as counts, words_path.open("w", encoding="utf-8") as words:
        counts.write("%%MatrixMarket matrix coordinate integer general\n")
        # The sizes are known only at the end, so room is left for them.
        sizes_at, column, entries = counts.tell(), 0, 0
        counts.write(" " * 60 + "\n")
        for column, row in enumerate(inverted(scope), 1):
            words.write(tabular.tsv_cell(row.word) + "\n")
            lines = [f"{rows[it]} {column} {n}\n" for it, n in row.documents.items()]
            counts.writelines(lines)
            entries += len(lines)
        counts.seek(sizes_at)
        counts.write(f"{len(names)} {column} {entries}")
