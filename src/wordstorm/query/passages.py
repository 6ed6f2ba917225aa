"""What is the text around some words? Only the rows that will be shown are read and split."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wordstorm.analysis.tokenizer import Tokenizer
from wordstorm.model.arrays import Array, runs, starts_of
from wordstorm.model.documents import BOUNDARY
from wordstorm.model.errors import WordstormError
from wordstorm.query.scope import Scope
from wordstorm.query.tokens import Places

_WORDS_AT_ONCE = 100_000
_IS_SPACE = np.array([chr(code).isspace() for code in range(0x3002)])  # none after U+3000 is


class Passages(NamedTuple):
    """Text, and for each of some words, the unbroken stretch of its document that is in it."""

    text: bytes
    starts: Array  # by word of the text, like the next
    ends: Array
    words: Array  # by word that was asked about, like the rest: which word of the text it is
    first_words: Array
    end_words: Array
    first_bytes: Array
    end_bytes: Array
    row_bytes: Array  # where its own row starts

    def lines_before(self) -> Array:
        """Return how many lines of its row come before each word."""
        ends = (np.frombuffer(self.text, np.uint8) == ord("\n")).nonzero()[0]
        before: Array = ends.searchsorted(self.starts[self.words])
        before -= ends.searchsorted(self.row_bytes)
        return before


def passages(scope: Scope, words: Places, reach: int) -> Iterator[tuple[Array, Passages]]:
    """Yield some of `words` at a time, with `reach` words on each side where there are so many."""
    snapshot = scope.snapshot
    order = snapshot.joins.text_order(words.rows).argsort(kind="stable")
    rows = words.rows[order]
    lengths = snapshot.lengths_in(segment for segment, _ in snapshot.by_segment(rows))
    is_new = np.diff(rows, prepend=-1) != 0
    for _, some in runs((lengths[rows] * is_new).cumsum() // _WORDS_AT_ONCE):
        yield order[some], _read(scope, words.only(order[some]), reach, lengths)


def _read(scope: Scope, words: Places, reach: int, lengths: Array) -> Passages:
    snapshot, joins = scope.snapshot, scope.snapshot.joins
    rows = np.concatenate([words.rows, joins.near(*words, reach)])
    order, firsts = np.unique(joins.text_order(rows), return_index=True)
    rows = rows[firsts]
    texts, lengths = snapshot.texts(rows), lengths[rows]
    spans = word_spans(scope, texts, lengths)
    # Where each row starts, and the last one ends.
    at_words = starts_of(np.pad(lengths, (0, 1)))
    at_bytes = starts_of(np.array([*map(len, texts), 0]))
    is_first = ~joins.follows(rows)
    own = order.searchsorted(joins.text_order(words.rows))
    edges, stretches = np.append(is_first.nonzero()[0], len(rows)), is_first.cumsum()[own] - 1
    first, end = edges[stretches], edges[stretches + 1]
    bounds = at_words[first], at_words[end], at_bytes[first], at_bytes[end], at_bytes[own]
    return Passages(b"".join(texts), *spans, at_words[own] + words.places, *bounds)


def word_spans(scope: Scope, texts: list[bytes], lengths: Array) -> tuple[Array, Array]:
    """Return where each word starts and ends in some rows' `texts`, laid end to end."""
    starts, ends = Tokenizer(scope.filters.rule).spans(BOUNDARY.join(texts))
    if len(starts) != lengths.sum():
        raise WordstormError(
            "the stored text splits into other words here than it did when it was counted; "
            "install the icu4py that counted it"
        )
    boundaries = np.arange(len(texts)).repeat(lengths)
    return starts - boundaries, ends - boundaries


def in_code_points(text: bytes, places: Array) -> Array:
    trailing = (np.frombuffer(text, np.uint8) & 0xC0 == 0x80).nonzero()[0]
    found: Array = places - trailing.searchsorted(places)
    return found


def single_spaced(text: bytes, places: Array) -> tuple[str, Array]:
    """Return `text` with one space for each run of white space, and where its `places` are then."""
    places = in_code_points(text, places)
    characters = np.frombuffer(bytearray(text.decode(), "utf-32-le"), "<u4")
    doubtful = ((characters <= ord(" ")) | (characters > 0x7F)).nonzero()[0]
    spaces = doubtful[_IS_SPACE.take(characters.take(doubtful), mode="clip")]
    characters[spaces] = ord(" ")
    repeats = spaces[1:][spaces[1:] == spaces[:-1] + 1]
    return str(np.delete(characters, repeats).data, "utf-32-le"), places - repeats.searchsorted(
        places
    )
