"""How is an index read? Always in pages, so that no question holds Redis up.

Counting goes on between the pages, so anything that one read names may be gone by the next.
"""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import msgspec

from wordstorm.model.files import Entry, FileRecord, Lease, PieceRecord
from wordstorm.store import lease
from wordstorm.store.client import Argument, RedisClient, pairs
from wordstorm.store.keys import SHARDS, Keys

T = TypeVar("T")

_PAGE = 2000


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def shard_of(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace")) % SHARDS


class Summary(NamedTuple):
    tally: dict[str, int]
    distinct_words: int
    documents: int
    queued: int
    lease: Lease | None
    problem: str | None


class Reader:
    def __init__(self, client: RedisClient, keys: Keys) -> None:
        self.client, self.keys = client, keys

    def summary(self) -> Summary:
        keys = self.keys
        tally, distinct, documents, queued, held, problem = self.client.execute_all(
            [
                ("HGETALL", keys.tally),
                ("ZCARD", keys.counts),
                ("HLEN", keys.names),
                ("SCARD", keys.queue),
                ("GET", keys.lease),
                ("GET", keys.problem),
            ]
        )
        numbers = {field.decode(): int(value) for field, value in pairs(tally)}
        said = problem.decode() if problem else None
        return Summary(numbers, distinct, documents, queued, lease.decode(held), said)

    def size(self) -> tuple[int, int]:
        """Return how many words there are, and how many documents have any."""
        reads = [("HGET", self.keys.tally, "words"), ("HLEN", self.keys.lengths)]
        words, documents = self.client.execute_all(reads)
        return int(words or 0), documents

    def commonest(self, n: int) -> dict[str, int]:
        """Return totals among which are the first `n` by count and then by word."""
        if n > _PAGE:
            return dict(self.all_totals())
        counts = self.keys.counts
        found = _scored(self.client.execute("ZRANGE", counts, 0, n - 1, "REV", "WITHSCORES"))
        if len(found) == n:  # Redis cut the last tie from the wrong end
            least = min(found.values())
            ties = ("ZRANGE", counts, least, least, "BYSCORE", "LIMIT", 0, n, "WITHSCORES")
            found |= _scored(self.client.execute(*ties))
        return found

    def all_totals(self, prefix: str = "") -> Iterator[tuple[str, int]]:
        """Yield the words that start with `prefix`, in no order, and some perhaps twice."""
        pattern = "".join(f"\\{char}" if char in "*?[]\\" else char for char in prefix) + "*"
        for page in self.client.scan("ZSCAN", self.keys.counts, 5000, pattern):
            yield from _scored(page).items()

    def totals(self, words: Sequence[str]) -> list[int]:
        found = self._each("ZMSCORE", self.keys.counts, [w.encode(errors="replace") for w in words])
        return [int(float(score or 0)) for score in found]

    def document_counts(self, words: Sequence[str]) -> list[int]:
        pages = batches((("HLEN", self.keys.word(word)) for word in words), _PAGE)
        return [size for page in pages for size in self.client.execute_all(page)]

    def postings(self, words: Iterable[str]) -> Iterator[tuple[str, dict[str, int]]]:
        """Yield each word with its count in each document."""
        for page in batches(words, 200):
            firsts = (("HSCAN", self.keys.word(word), 0, "COUNT", 5000) for word in page)
            for word, (cursor, found) in zip(page, self.client.execute_all(firsts), strict=True):
                while cursor != b"0":
                    cursor, more = self.client.execute(
                        "HSCAN", self.keys.word(word), cursor, "COUNT", 5000
                    )
                    found += more
                documents, counts = map(bytes.decode, found[0::2]), map(int, found[1::2])
                yield word, dict(zip(documents, counts, strict=True))

    def names(self, documents: Iterable[str] | None = None) -> dict[str, str]:
        return {id: name.decode() for id, name in self._fields(self.keys.names, documents)}

    def lengths(self, documents: Iterable[str] | None = None) -> dict[str, int]:
        return {id: int(length) for id, length in self._fields(self.keys.lengths, documents)}

    def files(self, ids: Iterable[str] | None = None) -> dict[str, FileRecord]:
        return self._decoded(self.keys.files, ids, FileRecord)

    def pieces(self, ids: Iterable[str] | None = None) -> dict[str, PieceRecord]:
        return self._decoded(self.keys.pieces, ids, PieceRecord)

    def catalog(self) -> dict[str, Entry]:
        return self._decoded(self.keys.catalog, None, Entry)

    def queued(self) -> set[str]:
        return {
            name.decode() for page in self.client.scan("SSCAN", self.keys.queue) for name in page
        }

    def records(self) -> Iterator[tuple[str, list[tuple[int, str, str]]]]:
        """Yield each piece that has records, once, with (document's position, key, value)."""
        decode, seen = msgspec.msgpack.Decoder(list[tuple[int, str, str]]).decode, set()
        for page in self.client.scan("HSCAN", self.keys.records, 50):
            for piece, data in pairs(page):
                if piece not in seen:
                    seen.add(piece)
                    yield piece.decode(), decode(data)

    def packed_segments(self, shard: int, blocks: Iterable[str] | None) -> Iterator[bytes]:
        key = self.keys.segments(shard)
        if blocks is None:
            return iter(self.client.hash(key, 20).values())
        return filter(None, self._each("HMGET", key, list(blocks), 50))

    def packed_texts(self, pieces: Sequence[str]) -> list[bytes | None]:
        return list(self._each("HMGET", self.keys.text, pieces, 32))

    def _each(
        self, verb: str, key: str, fields: Sequence[Argument], page: int = _PAGE
    ) -> Iterator[Any]:
        for some in batches(fields, page):
            yield from self.client.execute(verb, key, *some)

    def _fields(self, key: str, fields: Iterable[str] | None) -> Iterator[tuple[str, bytes]]:
        if fields is None:
            return ((field.decode(), value) for field, value in self.client.hash(key).items())
        wanted = list(fields)
        found = zip(wanted, self._each("HMGET", key, wanted), strict=True)
        return ((field, value) for field, value in found if value is not None)

    def _decoded(self, key: str, fields: Iterable[str] | None, kind: type[T]) -> dict[str, T]:
        decode = msgspec.msgpack.Decoder(kind).decode
        return {field: decode(data) for field, data in self._fields(key, fields)}


def _scored(reply: list[bytes]) -> dict[str, int]:
    return {word.decode(): int(float(score)) for word, score in pairs(reply)}
