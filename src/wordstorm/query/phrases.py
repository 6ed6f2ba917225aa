"""Which documents hold a word, a prefix or a phrase, and how often?"""

from collections import Counter

from wordstorm.query.counts import postings
from wordstorm.query.passages import Passages, in_stored_order, needle
from wordstorm.query.scope import Scope
from wordstorm.query.syntax import Words


def frequencies(scope: Scope, word: Words) -> dict[str, int]:
    """Count one word, or all the words that start with a prefix, in each document in scope."""
    (key,) = word.keys
    if not word.prefix:
        return dict(postings(scope, [key]))[key]
    found: Counter[str] = Counter()
    for _, counts in postings(scope, dict(scope.reader.all_totals(key)).keys() - scope.hidden):
        found.update(counts)
    return found


def upper_bounds(found: list[dict[str, int]]) -> dict[str, int]:
    """Return the documents that have all of a phrase's words, with the count of the rarest."""
    rarest, *others = sorted(found, key=len)
    for other in others:
        rarest = {it: min(count, other[it]) for it, count in rarest.items() if it in other}
    return rarest


def phrase_frequencies(passages: Passages, words: Words, documents: list[str]) -> dict[str, int]:
    """Count a phrase in the stored text of `documents`. Occurrences may overlap."""
    sought, size = needle(words.keys, prefix=words.prefix), len(words.keys)
    found: Counter[str] = Counter()
    for passage in passages.of(in_stored_order(documents), size - 1):
        found[passage.document] += sum(1 for _ in passage.find(sought, size))
    return +found
