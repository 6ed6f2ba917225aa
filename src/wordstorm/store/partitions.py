"""How are an index's partitions read as one? Ids that are a partition's own get its number."""

import time
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from wordstorm.model.errors import NoIndexError, StoreError
from wordstorm.model.files import FileRecord
from wordstorm.model.ids import PARTITION_BITS, SegmentId, in_partition, partition_and_id
from wordstorm.segment.columns import Extent
from wordstorm.store import indexes
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import pairs
from wordstorm.store.keys import INDEXES, Keys
from wordstorm.store.labels import PAGE_FILES, Labels
from wordstorm.store.reads import Reader, Stats, Summary, View, has_sound_totals
from wordstorm.store.segments import SegmentSource

# The share of a core that keeping up with the number of distinct words may take.
_SHARE, _SHARE_IN_BACKLOG = 0.1, 0.01


class IndexView(NamedTuple):
    """One moment of each partition."""

    parts: list[View]
    manifest: dict[SegmentId, bytes]
    labels: Labels
    stats: Stats

    def ceilings(self) -> tuple[dict[bytes, int], int, set[SegmentId]] | None:
        """Return the most that `counts` can add up to for the commonest words, and for any other.

        To that comes what is in the segments that it is owed, which are returned too.
        """
        if not all(map(has_sound_totals, self.parts)) or not any(it.commonest for it in self.parts):
            return None
        excess, floors, owed = Counter[bytes](), 0, set()
        for number, part in enumerate(self.parts):
            floors += (floor := min(part.commonest.values(), default=0))
            excess.update({word: total - floor for word, total in part.commonest.items()})
            added = (id for update in part.owed if update.totals for id in update.added)
            owed |= {in_partition(number, id) for id in added}
        return {word: floors + more for word, more in excess.items()}, floors, owed


class _Vocabulary(NamedTuple):
    state: object
    size: int
    counted_at: float
    seconds: float


_vocabularies: dict[tuple[str, str], _Vocabulary] = {}


class IndexReader:
    """`client` and `keys` are those of the index as a whole. Any partition's error is raised."""

    def __init__(self, client: RedisClient, keys: Keys, partitions: Sequence[Keys]) -> None:
        self.client, self.keys = client.at(keys), keys
        self.parts = [Reader(client.at(it), it) for it in partitions]

    def view(self, *, commonest: int = 0) -> IndexView:
        views = [self._view_of(it, commonest) for it in self.parts]
        numbered = list(enumerate(views))
        manifest = {
            in_partition(n, id): bits for n, it in numbered for id, bits in it.manifest.items()
        }
        first_page = (1 << PARTITION_BITS) // PAGE_FILES
        pages = {
            n * first_page + page: data for n, it in numbered for page, data in it.labels.items()
        }
        return IndexView(views, manifest, Labels(pages), summed(it.stats for it in views))

    def _view_of(self, part: Reader, commonest: int) -> View:
        try:
            return part.view(commonest=commonest)
        except NoIndexError:
            raise self._lack_of(part) from None

    def _lack_of(self, part: Reader) -> StoreError | NoIndexError:
        if not indexes.find(self.client, self.keys):
            return NoIndexError(f"index '{self.keys.index}' has been dropped")
        return StoreError(
            f"{part.client} does not hold it; restore it, or have `run` or `submit` count it anew"
        )

    def summaries(self) -> list[Summary]:
        found = [it.summary() for it in self.parts]
        for part, summary in zip(self.parts, found, strict=True):
            if not summary.exists:
                raise self._lack_of(part)
        return found

    def stamp(self) -> str:
        """Return a text that differs after any change to what a question or a receipt would say.

        That is the sum of the counters `version`. The rest tells apart two states that share a sum,
        as they can once Redis has gone back in time, or the index has been dropped and made again.
        """
        places = {self.keys.stats: self.client} | {it.keys.stats: it.client for it in self.parts}
        each = [dict(sorted(pairs(it.execute("HGETALL", key)))) for key, it in places.items()]
        started = self.client.at(INDEXES).execute("ZSCORE", INDEXES, self.keys.index)
        rest = zlib.crc32(repr((each, started)).encode())
        return f"{sum(int(it.get(b'version', 0)) for it in each)}-{rest:08x}"

    def totals(self, view: IndexView, terms: Sequence[bytes]) -> list[int] | None:
        """Read totals from `counts`. Return None unless they are surely those of `view`."""
        each = [it.totals(own, terms) for it, own in zip(self.parts, view.parts, strict=True)]
        known = [it for it in each if it is not None]
        return list(map(sum, zip(*known, strict=True))) if len(known) == len(each) else None

    def commonest(self, n: int) -> list[tuple[str, int]]:
        """Return about the top of `counts` as it stands, to show progress by. It is no answer."""
        if not (words := list({word for it in self.parts for word in it.commonest(n)})):
            return []
        each = zip(*(it.scores(words) for it in self.parts), strict=True)
        found = sorted(zip(map(sum, each), words, strict=True), reverse=True)
        return [(word.decode(), total) for total, word in found[:n]]

    def distinct_words(self, summaries: list[Summary], *, may_lag: bool) -> int:
        """Several partitions' words must all be read. With `may_lag` that is done less often."""
        if len(self.parts) == 1:
            return summaries[0].distinct_words
        name, began = (self.client.url_without_password, self.keys.index), time.monotonic()
        state = [(it.stats, it.owed_updates, it.distinct_words) for it in summaries]
        is_busy = any(it.lease and it.lease.backlog for it in summaries)
        if known := _vocabularies.get(name):
            due = known.counted_at + known.seconds / (_SHARE_IN_BACKLOG if is_busy else _SHARE)
            if known.state == state or (may_lag and began < due):
                return max(known.size, *(it.distinct_words for it in summaries))
        size = len({word for it in self.parts for page in it.words() for word in page})
        _vocabularies[name] = _Vocabulary(state, size, time.monotonic(), time.monotonic() - began)
        return size

    def files(self) -> list[FileRecord]:
        self.summaries()  # which sees that each partition is there
        return [record for it in self.parts for record in it.files()]

    def queued(self) -> set[str]:
        return {name for it in self.parts for name in it.queued()}


class IndexSource:
    """Gives the bytes of any partition's segments."""

    def __init__(self, reader: IndexReader) -> None:
        self._sources = [SegmentSource(it.client, it.keys) for it in reader.parts]

    def __call__(self, extents: Iterable[Extent]) -> list[bytes]:
        own = [(*partition_and_id(id), start, end) for id, start, end in extents]
        found = [b""] * len(own)
        order = sorted(range(len(own)), key=lambda at: own[at][0])
        for number, group in groupby(order, lambda at: own[at][0]):
            places = list(group)
            read = self._sources[number](own[at][1:] for at in places)
            for at, data in zip(places, read, strict=True):
                found[at] = data
        return found

    def whole(self, id: SegmentId) -> bytes:
        number, own = partition_and_id(id)
        return self._sources[number].whole(own)

    def sizes(self, ids: Iterable[SegmentId]) -> list[int]:
        groups = groupby(map(partition_and_id, ids), lambda it: it[0])
        return [size for n, some in groups for size in self._sources[n].sizes(id for _, id in some)]


def summed(each: Iterable[Stats]) -> Stats:
    """Which keys are public is for each partition to say."""
    numbers = Counter[str]()
    for stats in each:
        numbers.update(stats.numbers)
    return Stats(numbers, "")
