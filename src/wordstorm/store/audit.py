"""How do the public keys differ from what they should hold? This only reads."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from wordstorm.store.client import RedisClient
from wordstorm.store.connection import batches, pairs
from wordstorm.store.keys import Keys

_WORDS_AT_ONCE = 200


class WordDifference(NamedTuple):
    word: bytes
    document: str | None  # None for the total
    expected: int
    found: str


def check_names(
    client: RedisClient, keys: Keys, expected: Mapping[str, str]
) -> Iterator[tuple[str, str | None, str | None]]:
    """Yield (document, expected, found) wherever they differ."""
    found = _decoded(client.hash(keys.names).items())
    for document in sorted({it for it, _ in found.items() ^ expected.items()}):
        yield document, expected.get(document), found.get(document)


def check_words(
    client: RedisClient,
    keys: Keys,
    expected: Iterable[tuple[bytes, dict[str, int]]],
    *,
    compact: bool,
) -> Iterator[WordDifference]:
    """Compare `counts` and `word:WORD` with each word's count in each document."""
    scans = client.scan("ZSCAN", keys.counts, 5000)
    totals = {word: score.decode() for page in scans for word, score in pairs(page)}
    stored, hashes = _word_keys(client, keys), _word_keys(client, keys, "TYPE", "hash")
    unseen = totals.keys() | stored

    def every_word() -> Iterator[tuple[bytes, dict[str, int]]]:
        for word, postings in expected:
            unseen.discard(word)
            yield word, postings
        yield from ((word, {}) for word in sorted(unseen))

    for page in batches(every_word(), _WORDS_AT_ONCE):
        readable = [word for word, _ in page if word in hashes]
        replies = client.execute_all(("HGETALL", keys.word_prefix + word) for word in readable)
        held = dict(zip(readable, replies, strict=True))
        for word, postings in page:
            total = sum(postings.values())
            if totals.get(word) != (str(total) if total else None):
                yield WordDifference(word, None, total, totals.get(word, "0"))
            wanted = {} if compact else {it: str(count) for it, count in postings.items()}
            found = _decoded(pairs(held.get(word, ())))
            if word in stored and word not in hashes:
                found = {"(any)": "a key of another type"}
            for document in sorted({it for it, _ in found.items() ^ wanted.items()}):
                yield WordDifference(
                    word, document, int(wanted.get(document, 0)), found.get(document, "0")
                )


def _word_keys(client: RedisClient, keys: Keys, *only: str) -> set[bytes]:
    pages = client.scan("SCAN", None, 5000, keys.word_prefix + b"*", *only)
    return {key.removeprefix(keys.word_prefix) for page in pages for key in page}


def _decoded(items: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    return {a.decode(errors="replace"): b.decode(errors="replace") for a, b in items}
