"""How is everything got out? As sorted streams of rows, which never have to fit in memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from wordstorm.query import tabular
from wordstorm.query.matrix import matrices
from wordstorm.query.scope import Scope
from wordstorm.store.reads import batches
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


def _vocabulary(scope: Scope) -> Iterator[Total]:
    with sorted_rows(scope.reader.all_totals(), 2) as rows:
        for word, repeats in groupby(rows, lambda row: row[0]):
            if word not in scope.hidden:
                yield Total(word, next(repeats)[1])


def _postings(scope: Scope) -> Iterator[tuple[str, str, int]]:
    """Yield (word, document's name, count). A pair may come in several parts."""
    reader = scope.reader
    if not scope.is_whole:
        names = reader.names(scope.documents)
        for matrix in matrices(reader, scope.slots):
            for row, slot, count in zip(matrix.rows, matrix.slots, matrix.counts, strict=True):
                word, name = matrix.words[row], names.get(scope.slots[slot].document)
                if name is not None and word not in scope.hidden:
                    yield word, name, int(count)
        return
    for page in batches(reader.postings(row.word for row in _vocabulary(scope)), 2000):
        names = reader.names({document for _, found in page for document in found})
        for word, found in page:
            yield from ((word, names[it], count) for it, count in found.items() if it in names)


def totals(scope: Scope) -> Iterator[Total]:
    if scope.is_whole:
        return _vocabulary(scope)
    return (Total(row.word, sum(row.documents.values())) for row in inverted(scope))


def postings(scope: Scope) -> Iterator[Posting]:
    turned = ((name, word, count) for word, name, count in _postings(scope))
    with sorted_rows(turned, 3, summed=True) as rows:
        yield from (Posting(*row) for row in rows)


def inverted(scope: Scope) -> Iterator[Inverted]:
    with sorted_rows(_postings(scope), 3, summed=True) as rows:
        for word, group in groupby(rows, lambda row: row[0]):
            yield Inverted(word, {name: count for _, name, count in group})


def write_matrix(scope: Scope, directory: Path) -> None:
    """Write Matrix Market counts, with a row for each document and a column for each word."""
    names = sorted(set(scope.reader.names(None if scope.is_whole else scope.documents).values()))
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
            lines = [f"{rows[it]} {column} {n}\n" for it, n in row.documents.items() if it in rows]
            counts.writelines(lines)
            entries += len(lines)
        counts.seek(sizes_at)
        counts.write(f"{len(names)} {column} {entries}")
