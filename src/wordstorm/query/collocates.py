"""Which words keep a word company?"""

from collections.abc import Iterator

import numpy as np

from wordstorm.model.arrays import Array, joined
from wordstorm.model.errors import UsageError
from wordstorm.model.progress import Progress
from wordstorm.query.association import MEASURES, Counts
from wordstorm.query.lookup import Lookup
from wordstorm.query.narrowing import Sought
from wordstorm.query.occurrences import Occurrences, Spans
from wordstorm.query.ranking import paged
from wordstorm.query.rows import Collocate
from wordstorm.query.scope import Scope
from wordstorm.query.terms import totals_and_documents
from wordstorm.query.windows import Window
from wordstorm.segment.vocabulary import TermSums


def collocates(
    scope: Scope, text: Sought, n: int, window: Window, measure: str, progress: Progress
) -> list[Collocate]:
    """Count, for each occurrence of a pattern, every word within `window` of it."""
    if measure not in MEASURES:
        raise UsageError(f"--measure '{measure}' is not known; use one of {', '.join(MEASURES)}")
    lookup, filters, near = Lookup(scope), scope.filters, TermSums()
    node = Occurrences(lookup, pattern := lookup.parser.parse(text))
    of_node, pairs, expected = 0, [], int(node.estimates.sum())
    for found in node.by_segment(node.rows):
        for at, owners, tokens in _neighbours(node, found, window):
            counts = np.bincount(tokens)
            ids = (counts > 0).nonzero()[0]
            numbers = near.count(scope.snapshot.segments[at].terms(ids), counts[ids])
            if filters.min_documents > 1:
                terms = numbers[ids.searchsorted(tokens)]
                pairs.append(np.unique(terms << 32 | scope.snapshot.joins.documents(owners)))
        progress(min(of_node := of_node + len(found.rows), expected), expected)
    if not of_node:
        scope.missed.append(pattern.label)
        return []
    words, form_of, totals = _forms(scope, near.terms())
    together = np.bincount(form_of, near.sums()[0], len(words))
    is_listed = together >= max(filters.min_count, 1)
    if filters.min_documents > 1:
        each = joined(pairs)
        forms = np.unique(form_of[each >> 32] << 32 | each & 0xFFFF_FFFF) >> 32
        is_listed &= np.bincount(forms, minlength=len(words)) >= filters.min_documents
    if not filters.forms.is_exact:
        is_listed &= scope.lexicon.shown(filters.hidden)
    scores = np.full(len(words), -np.inf)
    counts_of = Counts(together[is_listed], of_node, totals[is_listed], sum(window), scope.words)
    scores[is_listed] = MEASURES[measure](counts_of)
    return [
        Collocate(words[at].decode(), int(together[at]), float(scores[at]))
        for at in paged(scope, words, scores, n, filters.hidden if filters.forms.is_exact else ())
    ]


def _neighbours(
    node: Occurrences, found: Spans, window: Window
) -> Iterator[tuple[int, Array, Array]]:
    """Yield a segment, and the rows and the terms' ids of some words in it."""
    for _, _, words in window.around(node.tokens, found):
        for at, which, tokens in node.tokens.at(words):
            yield at, words.rows[which], tokens


def _forms(scope: Scope, terms: list[bytes]) -> tuple[list[bytes], Array, Array]:
    """Return the words to list, each term's place among them, and their counts in scope."""
    snapshot, forms = scope.snapshot, scope.filters.forms
    if not forms.is_exact:
        lexicon = scope.lexicon
        form_of = np.array([lexicon.places[it] for it in forms.of(terms)], np.int64)
        totals = np.bincount(lexicon.form_of, lexicon.totals(scope.rows))
        return lexicon.words(scope.rows), form_of, totals
    known = snapshot.reader.totals(snapshot.view, terms) if scope.filters.is_whole else None
    totals = (
        totals_and_documents(snapshot, scope.rows, terms)[0] if known is None else np.array(known)
    )
    return terms, np.arange(len(terms)), totals
