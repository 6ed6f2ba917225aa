"""Which words keep a word company?"""

import numpy as np

from wordstorm.model.arrays import Array
from wordstorm.model.errors import UsageError
from wordstorm.model.progress import Progress
from wordstorm.query.phrases import Phrase, Places
from wordstorm.query.ranking import best
from wordstorm.query.rows import Collocate
from wordstorm.query.scope import Scope
from wordstorm.query.syntax import Words
from wordstorm.query.terms import totals_and_documents
from wordstorm.segment.vocabulary import TermSums

WIDEST_WINDOW = 50
_PAIRS_AT_ONCE = 1_000_000


def log_dice(together: Array, one: int, other: Array) -> Array:
    scores: Array = 14 + np.log2(2 * together / (one + other))
    return scores


def collocates(scope: Scope, word: str, n: int, window: int, progress: Progress) -> list[Collocate]:
    """Count, for each occurrence of `word`, every word within `window` of it."""
    if not 1 <= window <= WIDEST_WINDOW:
        raise UsageError(f"--window must be from 1 to {WIDEST_WINDOW}")
    snapshot, node = scope.snapshot, Phrase(scope, Words((scope.filters.term(word),)))
    steps = np.array([step for step in range(-window, window + 1) if step])
    of_node, done, near = int(node.frequencies()[1].sum()), 0, TermSums()
    for found in node.find_by_segment(node.rows):
        for start in range(0, len(found.rows), _PAIRS_AT_ONCE // len(steps)):
            rows, places = found.only(slice(start, start + _PAIRS_AT_ONCE // len(steps)))
            pairs = Places(rows.repeat(len(steps)), places.repeat(len(steps)))
            for at, _, tokens in node.tokens.at(node.moved(pairs, np.tile(steps, len(rows)))[1]):
                counts = np.bincount(tokens)
                ids = (counts > 0).nonzero()[0]
                near.count(snapshot.segments[at].terms(ids), counts[ids])
        progress(done := done + len(found.rows), of_node)
    terms, (together,) = near.terms(), near.sums()
    scores = log_dice(together, of_node, _totals(scope, terms))
    return [
        Collocate(terms[at].decode(), int(together[at]), float(scores[at]))
        for at in best(terms, scores, n, scope.filters.hidden)
    ]


def _totals(scope: Scope, terms: list[bytes]) -> Array:
    snapshot = scope.snapshot
    known = snapshot.reader.totals(snapshot.view, terms) if scope.filters.is_whole else None
    return (
        totals_and_documents(snapshot, scope.rows, terms)[0] if known is None else np.array(known)
    )
