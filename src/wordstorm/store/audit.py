"""How are an index's keys compared with what they should hold, and mended?"""

import threading
from collections.abc import Iterable, Iterator, Mapping
from typing import Self

from wordstorm.model.errors import WordstormError
from wordstorm.store import lease
from wordstorm.store.client import Argument, Command, RedisClient, flat, pairs
from wordstorm.store.keys import Keys
from wordstorm.store.ledger import Ledger
from wordstorm.store.reads import batches

_PROCESS = "verify"


class Audit:
    """Holds the lease while entered, so that nothing changes. A running spout waits it out."""

    def __init__(self, client: RedisClient, keys: Keys, owner: str, *, repair: bool) -> None:
        self._client, self._keys, self._repair = client, keys, repair
        held = lease.read(client, keys)
        self._owner = held.owner if held else owner
        taken = lease.acquire(client, keys, self._owner, f"{_PROCESS}-{owner}", succeed=True)
        self.ledger = Ledger(client, keys, taken)
        self._lock, self._done = threading.Lock(), threading.Event()
        self._keeper = threading.Thread(target=self._keep_lease, daemon=True)

    def __enter__(self) -> Self:
        self.ledger.load()
        self.ledger.lease.problems = ["counting is paused while `wordstorm verify` runs"]
        self._keeper.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        self._keeper.join()
        # Had the lease been lost meanwhile, nothing that was found could be trusted.
        self.ledger.add_command(("PING",))
        self.ledger.commit()
        lease.release(self._client, self._keys, self._owner)

    def _keep_lease(self) -> None:
        while not self._done.wait(lease.RENEW_SECONDS / 4):
            try:
                with self._lock:
                    self.ledger.commit()
            except WordstormError:
                return

    def mend(self, *commands: Command) -> None:
        if self._repair:
            with self._lock:
                for command in commands:
                    self.ledger.add_command(command)

    def read_again(self, path: bytes) -> None:
        """Have the next spout read this file, whatever its timestamps say."""
        if self._repair and (record := self.ledger.files.get(path)):
            with self._lock:
                record.signature = None
                self.ledger.save(record)

    def get(self, key: str, field: str) -> bytes | None:
        return self._client.execute("HGET", key, field)  # type: ignore[no-any-return]

    def put(self, key: str, field: Argument, value: Argument | None) -> None:
        self.mend(("HDEL", key, field) if value is None else ("HSET", key, field, value))

    def fields(self, key: str) -> set[str]:
        return {field.decode(errors="replace") for field in self._client.execute("HKEYS", key)}

    def check_hash(
        self, key: str, expected: Mapping[str, str]
    ) -> Iterator[tuple[str, str | None, str | None]]:
        """Yield (field, expected, found) wherever they differ."""
        found = _decoded(self._client.hash(key).items())
        for field in sorted(expected.keys() | found.keys()):
            if expected.get(field) != found.get(field):
                self.put(key, field.encode(errors="surrogateescape"), expected.get(field))
                yield field, expected.get(field), found.get(field)

    def check_words(
        self, expected: Iterable[tuple[bytes, dict[str, int]]]
    ) -> Iterator[tuple[bytes, str | None, int, str]]:
        """Yield (word, document or None for the total, expected, found) wherever they differ."""
        keys = self._keys
        scans = self._client.scan("ZSCAN", keys.counts, 5000)
        totals = {word: score.decode() for page in scans for word, score in pairs(page)}
        stored, hashes = self._word_keys(), self._word_keys("TYPE", "hash")
        seen: set[bytes] = set()
        for page in batches(expected, 200):
            seen.update(word for word, _ in page)
            yield from self._check_page(page, totals, stored, hashes)
        for strays in batches(sorted((totals.keys() | stored) - seen), 200):
            yield from self._check_page([(word, {}) for word in strays], totals, stored, hashes)

    def _check_page(
        self,
        page: list[tuple[bytes, dict[str, int]]],
        totals: dict[bytes, str],
        stored: set[bytes],
        hashes: set[bytes],
    ) -> Iterator[tuple[bytes, str | None, int, str]]:
        counts, prefix = self._keys.counts, self._keys.word_prefix
        readable = [word for word, _ in page if word in hashes]
        replies = self._client.execute_all(("HGETALL", prefix + word) for word in readable)
        held = dict(zip(readable, replies, strict=True))
        for word, postings in page:
            total, wanted = sum(postings.values()), {it: str(n) for it, n in postings.items()}
            if totals.get(word) != (str(total) if total else None):
                self.mend(("ZADD", counts, total, word) if total else ("ZREM", counts, word))
                yield word, None, total, totals.get(word, "0")
            found = _decoded(pairs(held.get(word, ())))
            if word in stored and word not in hashes:
                found = {"(any)": "a key of another type"}
            if found != wanted:
                rewrite = [("HSET", prefix + word, *flat(postings.items()))] if postings else []
                self.mend(("DEL", prefix + word), *rewrite)
                for document in sorted({it for it, _ in found.items() ^ wanted.items()}):
                    yield word, document, postings.get(document, 0), found.get(document, "0")

    def _word_keys(self, *only: str) -> set[bytes]:
        prefix = self._keys.word_prefix
        pages = self._client.scan("SCAN", None, 5000, prefix + b"*", *only)
        return {key.removeprefix(prefix) for page in pages for key in page}


def _decoded(items: Iterable[tuple[bytes, bytes]]) -> dict[str, str]:
    return {a.decode(errors="surrogateescape"): b.decode(errors="replace") for a, b in items}
