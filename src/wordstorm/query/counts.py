"""How often does a word occur, and where?"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

from wordstorm.query.rows import DocumentCount, WordCount, per_million
from wordstorm.query.scope import Scope, first


def postings(scope: Scope, words: Collection[str]) -> Iterator[tuple[str, dict[str, int]]]:
    """Yield each of `words`, which are distinct keys, with its count in each document in scope."""
    if scope.splits_documents:
        yield from _postings_by_slot(scope, words)
        return
    for word, found in scope.reader.postings(words):
        if scope.is_whole:
            yield word, found
        else:
            yield word, {it: count for it, count in found.items() if it in scope.documents}


def _postings_by_slot(scope: Scope, words: Collection[str]) -> Iterator[tuple[str, dict[str, int]]]:
    from wordstorm.query.matrix import (
        matrices,
    )  # numpy is slow to import, and `top` seldom needs it

    found: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for matrix in matrices(scope.reader, scope.slots, words):
        columns = (matrix.rows.tolist(), matrix.slots.tolist(), matrix.counts.tolist())
        for row, slot, count in zip(*columns, strict=True):
            found[matrix.words[row]][scope.slots[slot].document] += count
    return ((word, found[word]) for word in words)


def totals(scope: Scope, words: list[str]) -> list[tuple[int, int]]:
    """Return each word's count in scope, and its number of documents."""
    if scope.is_whole:
        reader = scope.reader
        return list(zip(reader.totals(words), reader.document_counts(words), strict=True))
    found = {word: (sum(it.values()), len(it)) for word, it in postings(scope, set(words))}
    return [found[word] for word in words]


def top(scope: Scope, n: int) -> list[WordCount]:
    reader = scope.reader
    if scope.is_whole:
        counts = reader.commonest(n + len(scope.hidden)) if n else dict(reader.all_totals())
        words = _ranked(counts, scope, n)
        documents = reader.document_counts(words)
    else:
        from wordstorm.query.matrix import totals_and_documents

        found = totals_and_documents(reader, scope.slots)
        counts = {word: count for word, (count, _) in found.items()}
        words = _ranked(counts, scope, n)
        documents = [found[word][1] for word in words]
    return [
        WordCount(word, counts[word], spread, per_million(counts[word], scope.words))
        for word, spread in zip(words, documents, strict=True)
    ]


def _ranked(counts: dict[str, int], scope: Scope, n: int) -> list[str]:
    return first(sorted(sorted(counts.keys() - scope.hidden), key=lambda word: -counts[word]), n)


def count(scope: Scope, words: Collection[str]) -> list[WordCount]:
    keys = [key for key in map(scope.rule.key, words) if key not in scope.hidden]
    return [
        WordCount(key, total, documents, per_million(total, scope.words))
        for key, (total, documents) in zip(keys, totals(scope, keys), strict=True)
    ]


def docs(scope: Scope, word: str, n: int) -> list[DocumentCount]:
    """Documents that share a name, as the pages of a URL that repeats do, are summed."""
    key = scope.rule.key(word)
    found = {} if key in scope.hidden else dict(postings(scope, [key]))[key]
    names, lengths = scope.reader.names(found), Counter(scope.reader.lengths(found))
    if scope.splits_documents:
        lengths.clear()
        for slot in scope.slots:
            lengths[slot.document] += slot.words
    counts: Counter[str] = Counter()
    sizes: Counter[str] = Counter()
    for document, name in names.items():
        counts[name] += found[document]
        sizes[name] += lengths[document]
    ranked = first(sorted(counts, key=lambda name: (-counts[name], name)), n)
    return [DocumentCount(it, counts[it], per_million(counts[it], sizes[it])) for it in ranked]
