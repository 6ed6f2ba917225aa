"""Which sequences of words are commonest? Counted exactly, by sorting numbers that spell them."""

import heapq
from typing import NamedTuple

import numpy as np

from wordstorm.model.arrays import Array, ranges, run_starts, starts_of
from wordstorm.model.errors import UsageError
from wordstorm.model.progress import Progress, half_of
from wordstorm.query.rows import Ngram, per_million
from wordstorm.query.scope import Scope
from wordstorm.segment.vocabulary import Vocabulary

LONGEST_NGRAM = 10

_POSITIONS_AT_ONCE = 2_000_000
_CACHED_POSITIONS = 1 << 17
_MOST_ROUNDS = 240  # so that, with the short ones, a byte can number them
_BUCKETS, _ODD = 1 << 16, np.uint32(0x9E3779B1)
_BREAK = -1  # in place of a stop word, and between texts that do not follow each other


class _Text(NamedTuple):
    """All the text in scope, as one array."""

    words: list[str]  # in order
    ids: Array  # places in `words`
    row_starts: Array
    documents: Array  # by row


def ngrams(scope: Scope, size: int, n: int, progress: Progress) -> list[Ngram]:
    if not 1 <= size <= LONGEST_NGRAM:
        raise UsageError(f"an n-gram's size must be from 1 to {LONGEST_NGRAM}")
    text = _numbered_text(scope, size, half_of(progress, second=False))
    round_of, bounds = _rounds(text, size)
    rows: list[Ngram] = []
    for round, bound in enumerate(bounds):
        least = rows[-1].count if 0 < n == len(rows) else 1
        if bound < least:
            break
        for place, times, documents in _commonest(
            text, (round_of == round).nonzero()[0], size, n, least
        ):
            ngram = " ".join(text.words[id] for id in text.ids[place : place + size])
            rows.append(Ngram(ngram, times, documents, per_million(times, scope.words)))
        rows = heapq.nsmallest(n, rows, _rank) if n else rows
        progress(len(bounds) + round + 1, 2 * len(bounds))
    return sorted(rows, key=_rank)


def _rank(row: Ngram) -> tuple[int, str]:
    return -row.count, row.ngram


def _numbered_text(scope: Scope, size: int, progress: Progress) -> _Text:
    snapshot, joins = scope.snapshot, scope.snapshot.joins
    rows, lengths = scope.rows.nonzero()[0], snapshot.lengths(scope.rows)
    rows = rows[joins.text_order(rows).argsort(kind="stable")]
    sizes = lengths[rows] + ~joins.follows(rows)
    row_starts, start_of = sizes.cumsum() - lengths[rows], np.zeros(snapshot.row_count, np.int64)
    start_of[rows] = row_starts
    ids = np.full(int(sizes.sum()) + size, _BREAK, np.int32)
    places, vocabulary = snapshot.segments_with(scope.rows), Vocabulary()
    numbers = [vocabulary.add(snapshot.segments[at].terms()) for at in places]
    terms = vocabulary.terms()
    order, ranks = sorted(range(len(terms)), key=terms.__getitem__), np.empty(len(terms), np.int32)
    ranks[order] = np.arange(len(terms))
    ranks[[term in scope.filters.hidden for term in terms]] = _BREAK
    for done, (at, own) in enumerate(zip(places, numbers, strict=True), 1):
        segment, chosen = snapshot.segments[at], scope.rows[snapshot.rows_of(at)]
        tokens, counts = segment.numbers("tokens"), segment.lengths[chosen]
        if not chosen.all():
            tokens = tokens[ranges(starts_of(segment.lengths)[chosen], counts)]
        ids[ranges(start_of[snapshot.rows_of(at)][chosen], counts)] = ranks[own].take(tokens)
        progress(done, len(places))
    return _Text([terms[at].decode() for at in order], ids, row_starts, joins.documents(rows))


def _rounds(text: _Text, size: int) -> tuple[Array, list[int]]:
    """Return the round of the n-gram at each place, and the most that one in each round can have.

    N-grams are hashed into buckets, and the fullest buckets go first. Since none can have more
    than its bucket, the first few rounds are nearly always enough.
    """
    buckets, sizes = np.empty(len(text.ids) - size, np.uint16), np.zeros(_BUCKETS, np.int64)
    stretches = [
        slice(at, at + _CACHED_POSITIONS) for at in range(0, len(buckets), _CACHED_POSITIONS)
    ]
    for some in stretches:
        buckets[some] = _buckets(text.ids[some.start : some.stop + size], size)
        sizes += np.bincount(buckets[some], minlength=_BUCKETS)
    sizes[0] = 0
    order = (-sizes).argsort(kind="stable")[: np.count_nonzero(sizes)]
    before = starts_of(sizes[order])
    at_once = max(_POSITIONS_AT_ONCE, len(buckets) // _MOST_ROUNDS)
    # The first rounds are short, in case they are the last.
    rounds = np.minimum(8 * before // at_once, 7 + before // at_once)
    firsts = run_starts(rounds)
    of_bucket = np.full(_BUCKETS, 255, np.uint8)
    of_bucket[order] = firsts.searchsorted(np.arange(len(order)), "right") - 1
    round_of = np.empty(len(buckets), np.uint8)
    for some in stretches:
        round_of[some] = of_bucket.take(buckets[some])
    return round_of, sizes[order[firsts]].tolist()


def _buckets(ids: Array, size: int) -> Array:
    """Hash the n-gram at each place but the last `size`. Bucket 0 is for places with none."""
    count = len(ids) - size
    hashes, lowest = np.zeros(count, np.uint32), ids[:count].copy()
    for offset in range(size):
        hashes += ids[offset : offset + count].view(np.uint32)
        hashes *= _ODD
        hashes ^= hashes >> 15
        np.minimum(lowest, ids[offset : offset + count], out=lowest)
    hashes >>= 16
    hashes += hashes == 0
    hashes *= lowest != _BREAK
    return hashes


def _commonest(
    text: _Text, places: Array, size: int, n: int, least: int
) -> list[tuple[int, int, int]]:
    """Return (a place, count, documents) for the first `n` n-grams that start at `places`."""
    codes = text.ids[places].astype(np.int64)
    for offset in range(1, size):
        if (int(codes.max(initial=0)) + 1) * len(text.words) >= 2**63:
            codes = np.unique(codes, return_inverse=True)[1]
        codes *= len(text.words)
        codes += text.ids[offset:][places]
    in_order = np.sort(codes)
    firsts = run_starts(in_order)
    counts = np.diff(firsts, append=len(codes))
    enough = (counts >= least).nonzero()[0]
    chosen = np.sort(enough[(-counts[enough]).argsort(kind="stable")[: n or None]])
    if not len(chosen):
        return []
    # Only the winners' places are looked at again, to tell their documents.
    winners = in_order[firsts[chosen]]
    may_win = np.zeros(1 << 16, np.bool_)
    may_win[winners.astype(np.uint16)] = True
    likely = may_win.take(codes.astype(np.uint16)).nonzero()[0]
    which = winners.searchsorted(codes[likely]).clip(max=len(winners) - 1)
    is_winner = winners[which] == codes[likely]
    which, places = which[is_winner], places[likely[is_winner]]
    documents = text.documents[text.row_starts.searchsorted(places, "right") - 1]
    pairs = np.sort(which << 32 | documents)
    examples = np.empty(len(winners), np.int64)
    examples[which] = places
    spreads = np.bincount(pairs[run_starts(pairs)] >> 32)
    return list(zip(examples.tolist(), counts[chosen].tolist(), spreads.tolist(), strict=True))
