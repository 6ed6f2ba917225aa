"""What does Prometheus see?"""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from wordstorm.model.errors import NoIndexError, StoreError
from wordstorm.query.index import Index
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
    def __init__(self, client: RedisClient, index: str | None) -> None:
        self._client, self._index = client, index

    def _is_current(self, name: str) -> bool:
        """A scrape must not be what migrates an index."""
        return indexes.require(self._client, Keys(name)).is_current

    def collect(self) -> Iterator[Metric]:
        try:
            names = [it for it in indexes.names(self._client) if self._index in {None, it}]
            statuses = [
                Index(self._client, name).status() for name in names if self._is_current(name)
            ]
            memory = int(self._client.info()["used_memory"])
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


def exposition(client: RedisClient, index: str | None) -> bytes:
    registry = CollectorRegistry()
    registry.register(_Indexes(client, index))
    return generate_latest(registry)
