"""A plain recount, and a plain read of the public keys. Neither uses any of wordstorm's code."""

import functools
import gzip
import os
import unicodedata
from collections import Counter

import redis
from icu4py.breakers import WordBreaker


@functools.lru_cache(100_000)
def key(word):
    seen = "".join(char for char in word if unicodedata.category(char) != "Cf")
    folded = unicodedata.normalize("NFKC", seen).replace("’", "'").replace("İ", "i").casefold()
    return unicodedata.normalize("NFKC", folded).strip()


def words(text):
    return [key(it) for it in WordBreaker(text, "") if any(char.isalnum() for char in it)]


def postings_of(texts):
    return Counter((word, name) for name, text in texts.items() for word in words(text))


def totals_of(postings):
    totals = Counter()
    for (word, _), count in postings.items():
        totals[word] += count
    return totals


def partitions(client, index):
    """Yield each partition's client and prefix, found as the docs tell a plain client to."""
    tags = (client.hget(f"wordstorm:{{{index}}}:meta", "tags") or index.encode()).decode().split()
    ports = client.hgetall(f"wordstorm:servers:{{{index}}}")
    for number, tag in enumerate(tags):
        if port := ports.get(b"%d" % number):
            password = client.connection_pool.connection_kwargs["password"]
            with redis.Redis("127.0.0.1", int(port), password=password) as own:
                yield own, f"wordstorm:{{{tag}}}:"
        else:
            yield client, f"wordstorm:{{{tag}}}:"


def _scores(client, prefix):
    return {
        word.decode(): score
        for word, score in client.zrange(prefix + "counts", 0, -1, withscores=True)
    }


def stored_totals(client, index):
    totals = Counter()
    for partition in partitions(client, index):
        totals.update(_scores(*partition))
    return dict(totals)


def text_of(path):
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix == ".gz" else data).decode()


def texts_in(folder):
    files = (it for it in folder.rglob("*") if it.is_file() and not it.name.startswith("."))
    return {os.path.relpath(path, folder): text_of(path) for path in files}


def stored_postings(client, index):
    return sum((_postings(*it) for it in partitions(client, index)), Counter())


def _postings(client, prefix):
    """Read every posting, and check on the way that each total is their sum and none is zero."""
    names = client.hgetall(prefix + "names")
    keys = list(set(client.scan_iter(prefix + "word:*", count=10_000)))
    reads = client.pipeline(transaction=False)
    for name in keys:
        reads.hgetall(name)
    postings, sums = Counter(), Counter()
    for name, found in zip(keys, reads.execute(), strict=True):
        word = name.decode().removeprefix(prefix + "word:")
        for document, count in found.items():
            assert int(count) > 0, f"'{word}' has a posting of {count}"
            postings[word, names.get(document, b"(unnamed)").decode()] += int(count)
            sums[word] += int(count)
    totals = _scores(client, prefix)
    wrong = {it: (totals.get(it), sums.get(it)) for it, _ in totals.items() ^ sums.items()}
    assert not wrong, (
        f"{len(wrong)} totals are not the sum of their postings: {[*wrong.items()][:5]}"
    )
    return postings
