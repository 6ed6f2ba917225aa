"""Which words keep company? N-grams and collocates, counted exactly from the stored text."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count

import numpy as np
from numpy.typing import NDArray

from wordstorm.model.errors import UsageError
from wordstorm.query.counts import postings, totals
from wordstorm.query.passages import Passages, in_stored_order, needle
from wordstorm.query.rows import Collocate, Ngram, per_million
from wordstorm.query.scope import Progress, Scope, first

LONGEST_NGRAM = 10
WIDEST_WINDOW = 50

_POSITIONS_AT_ONCE = 3_000_000
_BREAK = -1  # in place of a stop word, and between texts that do not follow each other


def log_dice(together: int, one: int, other: int) -> float:
    return 14 + math.log2(2 * together / (one + other))


def collocates(scope: Scope, word: str, n: int, window: int, progress: Progress) -> list[Collocate]:
    """Count, for each occurrence of `word`, every word within `window` of it."""
    if not 1 <= window <= WIDEST_WINDOW:
        raise UsageError(f"--window must be from 1 to {WIDEST_WINDOW}")
    node = scope.rule.key(word)
    documents = dict(postings(scope, [node]))[node]
    near: Counter[bytes] = Counter()
    seen: set[str] = set()
    for passage in Passages(scope).of(in_stored_order(documents), window):
        keys, own = passage.keys(), passage.lead_words
        # A pair belongs to the piece that holds its later word.
        for place in passage.find(needle([node]), window + 1):
            if place >= own:
                near.update(keys[max(0, place - window) : place])
            near.update(keys[max(place + 1, own) : place + window + 1])
        seen.add(passage.document)
        progress(len(seen), len(documents))
    together = {key.decode(): times for key, times in near.items()}
    words, of_node = list(together.keys() - scope.hidden), sum(documents.values())
    rows = [
        Collocate(word, together[word], log_dice(together[word], of_node, total))
        for word, (total, _) in zip(words, totals(scope, words), strict=True)
    ]
    return first(sorted(rows, key=lambda row: (-row.score, row.word)), n)


def ngrams(scope: Scope, size: int, n: int, progress: Progress) -> list[Ngram]:
    if not 1 <= size <= LONGEST_NGRAM:
        raise UsageError(f"an n-gram's size must be from 1 to {LONGEST_NGRAM}")
    words, text, starts = _numbered_text(scope, size, progress)
    whole = np.ones(len(text) - size, np.bool_)
    for offset in range(size):
        whole &= text[offset : offset + len(whole)] != _BREAK
    rows: list[Ngram] = []
    # N-grams with different first words never meet, so they can be counted in separate rounds.
    rounds = len(text) // _POSITIONS_AT_ONCE + 1
    for round in range(rounds):
        places = (whole & (text[: len(whole)] % rounds == round)).nonzero()[0]
        for place, times, documents in _commonest(text, places, starts, size, len(words), n):
            ngram = " ".join(words[id] for id in text[place : place + size])
            rows.append(Ngram(ngram, times, documents, per_million(times, scope.words)))
        progress(rounds + round + 1, 2 * rounds)
    return heapq.nsmallest(n or len(rows), rows, lambda row: (-row.count, row.ngram))


def _numbered_text(
    scope: Scope, size: int, progress: Progress
) -> tuple[list[str], NDArray[np.int32], list[int]]:
    """Return the words in order, the text as places in that order, and where documents start."""
    documents = in_stored_order(scope.reader.lengths() if scope.is_whole else scope.documents)
    passages, gap = Passages(scope), np.full(size + 1, _BREAK, np.int32)
    ids: defaultdict[bytes, int] = defaultdict(count().__next__)
    parts, starts, length, expected = [], [], 0, ("", 0)
    for document, number, text in passages.texts(passages.pieces(documents)):
        if document != expected[0]:
            starts.append(length)
            progress(len(starts), 2 * len(documents))
        if (document, number) != expected:
            parts.append(gap[:1])
            length += 1
        keys = passages.tokenizer.stream(text).split(b"\n")[:-1]
        parts.append(np.fromiter(map(ids.__getitem__, keys), np.int32, len(keys)))
        length, expected = length + len(keys), (document, number + 1)
    in_order = sorted(ids)
    words, ranks = [key.decode() for key in in_order], np.full(len(ids) + 1, _BREAK, np.int32)
    ranks[[ids[key] for key in in_order]] = [
        _BREAK if word in scope.hidden else rank for rank, word in enumerate(words)
    ]
    return words, ranks[np.concatenate([*parts, gap])], starts


def _commonest(
    text: NDArray[np.int32],
    places: NDArray[np.intp],
    starts: list[int],
    size: int,
    vocabulary: int,
    n: int,
) -> Iterator[tuple[int, int, int]]:
    """Yield (a place, count, documents) for the `n` commonest n-grams that start at `places`."""
    codes = text[places].astype(np.int64)
    for offset in range(1, size):
        if (int(codes.max(initial=0)) + 1) * vocabulary >= 2**63:
            codes = np.unique(codes, return_inverse=True)[1]
        codes = codes * vocabulary + text[places + offset]
    order = codes.argsort(kind="stable")
    places, is_new = places[order], np.diff(codes[order], prepend=-1) != 0
    firsts = is_new.nonzero()[0]
    counts = np.diff(firsts, append=len(places))
    in_new_document = is_new | (np.diff(np.searchsorted(starts, places, "right"), prepend=-1) != 0)
    documents = np.bincount(is_new.cumsum() - 1, in_new_document)
    for best in (-counts).argsort(kind="stable")[: n or None]:
        yield int(places[firsts[best]]), int(counts[best]), int(documents[best])
