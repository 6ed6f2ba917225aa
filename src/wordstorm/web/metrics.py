"""What does Prometheus see?"""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from wordstorm.analysis.words import WordRule
from wordstorm.model.errors import NoIndexError, StoreError, UsageError
from wordstorm.model.settings import Settings
from wordstorm.query.index import Index
from wordstorm.query.patterns import Parser
from wordstorm.query.state import status as status_of
from wordstorm.store import indexes
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys

# Each is the field of that name in `status`.
_GAUGES = {
    "running": "1 if a topology owns the index",
    "words": "Words counted",
    "distinct_words": "Distinct words",
    "documents": "Documents",
    "gone_words": "Words from files that are gone",
    "backlog": "Files that were noticed and are not dealt with yet",
    "oldest_waiting_seconds": "How long the oldest of the backlog has waited",
}


class _Indexes(Collector):
    def __init__(self, client: RedisClient, index: str | None, words: tuple[str, ...]) -> None:
        self._client, self._index, self._words = client, index, words

    def _is_current(self, name: str) -> bool:
        """A scrape must not be what migrates an index."""
        return indexes.require(self._client, Keys(name)).is_current

    def collect(self) -> Iterator[Metric]:
        try:
            names = [it for it in indexes.names(self._client) if self._index in {None, it}]
            opened = [Index(self._client, name) for name in names if self._is_current(name)]
            statuses = [status_of(it.reader, may_lag=True) for it in opened]
            counts = [(it.name, word, it.count(word)) for it in opened for word in self._words]
            by_node = {it.node: it.redis_memory_bytes for one in statuses for it in one.partitions}
            memory = sum(by_node.values()) or int(self._client.info()["used_memory"])
        except (StoreError, NoIndexError):
            yield GaugeMetricFamily("wordstorm_redis_up", "1 if Redis answers", 0)
            return
        yield GaugeMetricFamily("wordstorm_redis_up", "1 if Redis answers", 1)
        yield GaugeMetricFamily("wordstorm_redis_memory_bytes", "Memory that Redis uses", memory)
        files = GaugeMetricFamily("wordstorm_files", "Files by state", labels=["index", "state"])
        problems = GaugeMetricFamily("wordstorm_problems", "Problems in status", labels=["index"])
        replays = CounterMetricFamily("wordstorm_replays", "Tasks sent again", labels=["index"])
        gauges = {
            field: GaugeMetricFamily(f"wordstorm_{field}", meaning, labels=["index"])
            for field, meaning in _GAUGES.items()
        }
        for status in statuses:
            for state, count in status.files.items():
                files.add_metric([status.index, state], count)
            for field, gauge in gauges.items():
                gauge.add_metric([status.index], getattr(status, field))
            problems.add_metric([status.index], len(status.problems))
            replays.add_metric([status.index], status.replays)
        yield from (files, problems, replays, *gauges.values())
        if counts:
            followed = GaugeMetricFamily(
                "wordstorm_word_count", "The count of a --metric-word", labels=["index", "word"]
            )
            for index, word, (row,) in counts:
                followed.add_metric([index, word], row.count)
            yield followed


def require_pattern(text: str) -> None:
    """Refuse at the start what would fail every scrape."""
    from wordstorm.query import expressions

    pattern = Parser(WordRule(Settings(words="whitespace")), lambda _: False, lambda _: None).parse(
        text
    )
    if not pattern.phrases:
        raise UsageError(f"--metric-word '{text}' holds no word")
    for word in (it for phrase in pattern.phrases for slot in phrase for it in slot):
        if word.kind == "regex":
            expressions.matcher(word.text, keep_case=True)


def exposition(client: RedisClient, index: str | None, words: tuple[str, ...]) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Indexes(client, index, words))
    return generate_latest(registry)
