"""What is shown of a hit? The first stretch with the most of what was sought, or else its start."""

from collections import defaultdict
from itertools import repeat

import numpy as np

from wordstorm.model.arrays import Array, run_starts, runs
from wordstorm.query.occurrences import Occurrences
from wordstorm.query.passages import Passages, passages
from wordstorm.query.scope import Scope
from wordstorm.query.tokens import Places

_WORDS_BEFORE, _WORDS_AFTER = 8, 18
_EDGE_CHARACTERS = 100
_MARKS_WEIGHED = 50

_Mark = tuple[int, int, int]  # first word, last word, and which of the sought it is
Snippet = tuple[str, tuple[tuple[int, int], ...]]


def snippets(
    scope: Scope, documents: Array, sought: list[Occurrences]
) -> tuple[list[Snippet], Places]:
    """Return each document's snippet, and the word that it is built around."""
    chosen = _marks(scope, documents, sought)
    rows, marks = (
        zip(*(chosen.get(it, (it, [])) for it in documents.tolist()), strict=True)
        if len(documents)
        else ((), ())
    )
    best = [max(some, key=lambda at: _kinds_shown(at, some), default=(0, 0, 0)) for some in marks]
    words = Places(np.array(rows, np.int64), np.array([mark[0] for mark in best], np.int64))
    reach = max((it.longest for it in sought), default=0) + _WORDS_AFTER + 1
    found: list[Snippet] = [("", ())] * len(documents)
    for which, some in passages(scope, words, reach):
        for number, at in enumerate(which.tolist()):
            shift = int(some.words[number]) - best[at][0]
            moved = [(first + shift, last + shift) for first, last, _ in marks[at]]
            around = best[at][0] + shift - _WORDS_BEFORE, best[at][1] + shift + _WORDS_AFTER
            found[at] = _highlighted(some, number, *around, moved)
    return found, words


def _marks(
    scope: Scope, documents: Array, sought: list[Occurrences]
) -> dict[int, tuple[int, list[_Mark]]]:
    """Return each document's first row that has anything sought, and the first of that."""
    joins, by_row = scope.snapshot.joins, defaultdict[int, list[_Mark]](list)
    for kind, occurrences in enumerate(sought):
        rows = occurrences.rows_in(documents)
        if occurrences.longest == 1:
            rows = rows[joins.text_order(rows).argsort()]
            rows = np.sort(rows[run_starts(joins.documents(rows))])
        found = occurrences.find(rows)
        for row, some in runs(found.rows):
            _, starts, sizes, _ = found.only(some).only(slice(_MARKS_WEIGHED))
            by_row[row] += zip(starts.tolist(), (starts + sizes - 1).tolist(), repeat(kind))
    rows = np.array(list(by_row), np.int64)
    rows = rows[joins.text_order(rows).argsort()[::-1]]  # so that a document's first comes last
    owners = zip(joins.documents(rows).tolist(), rows.tolist(), strict=True)
    return {document: (row, sorted(by_row[row])) for document, row in owners}


def _kinds_shown(mark: _Mark, marks: list[_Mark]) -> int:
    return len({it[2] for it in marks if mark[0] <= it[0] and it[1] <= mark[1] + _WORDS_AFTER})


def _highlighted(
    some: Passages, number: int, first_word: int, last_word: int, marks: list[tuple[int, int]]
) -> Snippet:
    text, starts, ends = some.text, some.starts, some.ends
    opening, closing = int(some.first_words[number]), int(some.end_words[number])
    if opening == closing:
        return "", ()
    snippet, done = (
        ("…", starts[first_word]) if first_word > opening else ("", some.first_bytes[number])
    )
    highlights = []
    for start_word, end_word in marks:
        if max(first_word, opening) <= start_word and end_word <= min(last_word, closing - 1):
            start, end = max(starts[start_word], done), ends[end_word]
            if end > start:
                match = _one_line(text[start:end])
                snippet = (snippet + _brief(text[done:start])).lstrip() + match
                highlights.append((len(snippet) - len(match), len(snippet)))
                done = end
    if last_word + 1 < closing:
        return snippet + _brief(text[done : ends[last_word]]) + "…", tuple(highlights)
    return (snippet + _brief(text[done : some.end_bytes[number]])).rstrip(), tuple(highlights)


def _one_line(text: bytes) -> str:
    return " ".join(f"|{text.decode()}|".split())[1:-1]


def _brief(text: bytes) -> str:
    line = _one_line(text)
    if len(line) <= 2 * _EDGE_CHARACTERS:
        return line
    return f"{line[:_EDGE_CHARACTERS]}…{line[-_EDGE_CHARACTERS:]}"
