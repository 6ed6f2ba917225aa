"""Which sequences of words are commonest? Counted exactly, by sorting numbers that spell them."""

import heapq
from collections.abc import Iterator
from itertools import chain, islice

import numpy as np

from wordstorm.model.arrays import Array, run_starts, starts_of
from wordstorm.model.errors import UsageError
from wordstorm.model.progress import Progress, half_of
from wordstorm.query.numbered import STRETCH, NumberedText, hashes, numbered_text
from wordstorm.query.rows import Ngram, SplitNgram, per_million
from wordstorm.query.scope import Scope
from wordstorm.store.sorting import sorted_rows

LONGEST_NGRAM = 50

_POSITIONS_AT_ONCE = 2_000_000
_MOST_ROUNDS = 240  # so that, with the short ones, a byte can number them
_BUCKET_BITS = 16
_BUCKETS = 1 << _BUCKET_BITS
_HELD_ROWS = 200_000  # more are sorted on disk

_Row = tuple[int, str, int]  # minus its count, the n-gram, and its documents


def require_size(size: int) -> None:
    if not 1 <= size <= LONGEST_NGRAM:
        raise UsageError(f"an n-gram's size must be from 1 to {LONGEST_NGRAM}")


def ngrams(scope: Scope, size: int, n: int, progress: Progress) -> Iterator[Ngram]:
    require_size(size)
    text, filters = numbered_text(scope, size, half_of(progress, second=False)), scope.filters
    (round_of, bounds), total = _rounds(text, size), 0
    floor, n = max(filters.min_count, filters.min_documents, 1), scope.reach(n)
    gap = b"\n" if scope.is_paged else b" "  # a word can hold a space, but never a line's end

    def of_round(round: int, least: int) -> Iterator[_Row]:
        nonlocal total
        places = (round_of == round).nonzero()[0]
        found, listed = _commonest(text, places, size, n, least, filters.min_documents)
        scope.total += listed
        scope.require_room(min(total := total + len(found), n or total), can_stream=True)
        progress(len(bounds) + round + 1, 2 * len(bounds))
        for place, times, documents in map(np.ndarray.tolist, found):
            words = map(text.words.__getitem__, text.ids[place : place + size].tolist())
            yield -times, gap.join(words).decode(), documents

    rounds = [round for round, bound in enumerate(bounds) if bound >= floor]
    if 0 < n <= _HELD_ROWS:
        rows: list[_Row] = []
        for round in rounds:
            # For a page's total, the n-grams that cannot be on it are counted too.
            least = -rows[-1][0] if len(rows) == n and not scope.is_paged else floor
            if bounds[round] < least:
                break
            rows = heapq.nsmallest(n, chain(rows, of_round(round, least)))
        ranked = iter(rows)
    else:
        ranked = sorted_rows(chain.from_iterable(of_round(it, floor) for it in rounds), 3)
    for minus, ngram, documents in islice(ranked, scope.offset, n or None):
        figures = -minus, documents, per_million(-minus, scope.words)
        if scope.is_paged:
            yield SplitNgram(ngram.replace("\n", " "), *figures, ngram.split("\n"))
        else:
            yield Ngram(ngram, *figures)


def _rounds(text: NumberedText, size: int) -> tuple[Array, list[int]]:
    """Return the round of the n-gram at each place, and the most that one in each round can have.

    N-grams are hashed into buckets, and the fullest buckets go first. Since none can have more
    than its bucket, the first few rounds are nearly always enough.
    """
    buckets, sizes = np.empty(len(text.ids) - size, np.uint16), np.zeros(_BUCKETS, np.int64)
    stretches = [slice(at, at + STRETCH) for at in range(0, len(buckets), STRETCH)]
    for some in stretches:
        buckets[some] = hashes(text.ids[some.start : some.stop + size], size, _BUCKET_BITS)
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


def _commonest(
    text: NumberedText, places: Array, size: int, n: int, least: int, least_documents: int
) -> tuple[Array, int]:
    """Return a place, the count and the documents of the first `n` n-grams at `places`.

    Also return how many there are that reach both minimums.
    """
    passed_over = 0
    codes, first_n = text.ids[places].astype(np.int64), n if least_documents <= 1 else 0
    for offset in range(1, size):
        if (int(codes.max(initial=0)) + 1) * len(text.words) >= 2**63:
            # No n-gram is commoner than its start, and those that occur once go by their starts.
            _, codes, counts = np.unique(codes, return_inverse=True, return_counts=True)
            may_win = counts >= least
            if first_n:
                late = (counts == 1).nonzero()[0][first_n:]
                may_win[late], passed_over = False, passed_over + len(late) * (least <= 1)
            kept = may_win[codes].nonzero()[0]
            codes, places = codes[kept], places[kept]
        codes *= len(text.words)
        codes += text.ids[offset:][places]
    in_order = np.sort(codes)
    firsts = run_starts(in_order)
    counts = np.diff(firsts, append=len(codes))
    enough = (counts >= least).nonzero()[0]
    chosen = np.sort(enough[(-counts[enough]).argsort(kind="stable")[: first_n or None]])
    if not len(chosen):
        return np.empty((0, 3), np.int64), 0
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
    found = np.stack([examples, counts[chosen], spreads], axis=1)[spreads >= least_documents]
    ranked: Array = found[(-found[:, 1]).argsort(kind="stable")[: n or None]]
    return ranked, len(enough) + passed_over if first_n else len(found)
