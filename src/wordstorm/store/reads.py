"""How is a partition read, apart from its segments? This needs no transaction and no lease."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wordstorm.model.errors import NoIndexError
from wordstorm.model.files import FileRecord
from wordstorm.model.ids import SegmentId
from wordstorm.store import lease, updates
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Command, batches, pairs
from wordstorm.store.keys import Keys
from wordstorm.store.lease import Lease
from wordstorm.store.records import stored_records

_PAGE = 5000


class Stats(NamedTuple):
    numbers: dict[str, int]
    public: str

    def __call__(self, field: str) -> int:
        return self.numbers.get(field, 0)


class Summary(NamedTuple):
    stats: Stats
    distinct_words: int
    queued: int
    owed_updates: int
    damaged: list[SegmentId]
    lease: Lease | None
    problem: str | None
    exists: bool


class View(NamedTuple):
    """One moment of a partition."""

    manifest: dict[SegmentId, bytes]
    labels: dict[int, bytes]  # by page
    stats: Stats
    owed: list[updates.Update]
    commonest: dict[bytes, int]  # in `counts`, which may not have had what it is owed


class Reader:
    def __init__(self, client: RedisClient, keys: Keys) -> None:
        self.client, self.keys = client, keys

    def summary(self) -> Summary:
        keys = self.keys
        stats, distinct, queued, owed, damaged, held, problem, exists = self.client.execute_all(
            [
                ("HGETALL", keys.stats),
                ("ZCARD", keys.counts),
                ("SCARD", keys.queue),
                ("HLEN", keys.updates),
                ("SMEMBERS", keys.damaged),
                ("GET", keys.lease),
                ("GET", keys.problem),
                ("EXISTS", keys.meta),
            ]
        )
        ids, said = sorted(SegmentId(id.decode()) for id in damaged), problem and problem.decode()
        return Summary(
            _stats(stats), distinct, queued, owed, ids, lease.decode(held), said, bool(exists)
        )

    def view(self, *, commonest: int = 0) -> View:
        """A full Redis refuses even a transaction that only reads. So this compares versions."""
        keys = self.keys
        reads: list[Command] = [("HGETALL", it) for it in (keys.stats, keys.manifest, keys.labels)]
        reads += [("HVALS", keys.updates), self._top_of_counts(commonest)] if commonest else []
        reads += [("EXISTS", keys.meta), ("HGET", keys.stats, "version")]
        while True:
            stats, manifest, pages, *bounds, exists, version = self.client.execute_all(reads)
            if not exists:
                raise NoIndexError(f"index '{keys.index}' has been dropped")
            if _stats(stats)("version") == int(version or 0):
                break
        owed, top = bounds or ([], [])
        return View(
            {SegmentId(id.decode()): bits for id, bits in sorted(pairs(manifest))},
            {int(page): data for page, data in pairs(pages)},
            _stats(stats),
            list(map(updates.decode, owed)),
            _totals(top),
        )

    def totals(self, view: View, terms: Sequence[bytes]) -> list[int] | None:
        """Read totals from `counts`. Return None unless they are surely those of `view`."""
        keys = self.keys
        reads: list[Command] = [("ZMSCORE", keys.counts, *some) for some in batches(terms, _PAGE)]
        owed, *pages, version = self.client.execute_all(
            [("HLEN", keys.updates), *reads, ("HGET", keys.stats, "version")]
        )
        if owed or not has_sound_totals(view) or int(version or 0) != view.stats("version"):
            return None
        return [int(float(score or 0)) for page in pages for score in page]

    def commonest(self, n: int) -> list[bytes]:
        return list(_totals(self.client.execute(*self._top_of_counts(n))))

    def scores(self, words: Sequence[bytes]) -> list[int]:
        return [
            int(float(it or 0)) for it in self.client.execute("ZMSCORE", self.keys.counts, *words)
        ]

    def words(self) -> Iterator[list[bytes]]:
        return (page[0::2] for page in self.client.scan("ZSCAN", self.keys.counts, _PAGE))

    def files(self) -> list[FileRecord]:
        return [
            *{it.id: it for page in stored_records(self.client, self.keys) for it in page}.values()
        ]

    def queued(self) -> set[str]:
        pages = self.client.scan("SSCAN", self.keys.queue)
        return {name.decode() for page in pages for name in page}

    def _top_of_counts(self, n: int) -> Command:
        return "ZRANGE", self.keys.counts, 0, n - 1, "REV", "WITHSCORES"


def has_sound_totals(view: View) -> bool:
    """Will `counts` be right once it has had what it is owed?"""
    return view.stats.public != "none" and not view.stats("torn")


def _totals(reply: list[bytes]) -> dict[bytes, int]:
    return {word: int(float(score)) for word, score in pairs(reply)}


def _stats(reply: list[bytes]) -> Stats:
    fields = {field.decode(): value for field, value in pairs(reply)}
    public = fields.pop("public", b"none").decode()
    return Stats({field: int(value) for field, value in fields.items()}, public)
