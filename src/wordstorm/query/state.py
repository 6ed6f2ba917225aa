"""How is the counting going?"""

import hashlib
import time
from collections.abc import Iterator
from functools import cache

import msgspec
from msgspec.structs import asdict

from wordstorm.model.errors import SegmentError, UsageError
from wordstorm.model.ids import ID_LIMIT
from wordstorm.model.settings import Settings
from wordstorm.model.states import RECEIPT_STATES, ReceiptState
from wordstorm.query.rows import IndexInfo, Partition, Receipt, Status
from wordstorm.source.paths import display
from wordstorm.store import indexes, server, torn
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys
from wordstorm.store.partitions import IndexReader, summed
from wordstorm.store.reads import Reader, Stats, Summary
from wordstorm.store.updates import public_for

NO_SPOUT = "no spout is counting partition"

_DECIDE_THE_WORDS = ("words", "keep_case", "read_as", "encoding", "text_field", "select")


def list_indexes(client: RedisClient) -> list[IndexInfo]:
    found = {name: indexes.folder_of(client, Keys(name)) for name in sorted(indexes.names(client))}
    return [IndexInfo(name, display(folder)) for name, folder in found.items()]


def status(reader: IndexReader, *, may_lag: bool = False) -> Status:
    """`may_lag` is for a display that is redrawn all the time. See `IndexReader.distinct_words`."""
    meta, summaries = indexes.require(reader.client, reader.keys), reader.summaries()
    infos = [it.client.info() for it in reader.parts]
    each = list(map(_partition, reader.parts, summaries, infos))
    stats, leases = summed(it.stats for it in summaries), [it.lease for it in summaries if it.lease]
    files = {state: stats(state) for state in RECEIPT_STATES}
    files["waiting"] += sum(it.queued for it in summaries)
    oldest = min(filter(None, (it.oldest_waiting for it in leases)), default=None)
    problems = [
        it for pair in zip(summaries, infos, strict=True) for it in _problems(*pair, meta.settings)
    ]
    is_running = any(it.running for it in each)
    if is_running and (idle := [str(it.partition) for it in each if not it.running]):
        problems.append(f"{NO_SPOUT} {', '.join(idle)}")
    problems += _file_problems(stats("failed"), stats("incomplete"))
    return Status(
        index=reader.keys.index,
        folder=display(meta.folder),
        running=is_running and all(it.running for it in each),
        words=stats("words"),
        distinct_words=reader.distinct_words(summaries, may_lag=may_lag),
        documents=stats("documents"),
        gone_words=stats("gone_words"),
        files=files,
        backlog=sum(it.backlog for it in each),
        oldest_waiting_seconds=max(time.time() - oldest, 0.0) if oldest else 0.0,
        replays=stats("replays"),
        redis_memory_bytes=sum({it.node: it.redis_memory_bytes for it in each}.values()),
        problems=list(dict.fromkeys(problems)),
        version=version(),
        settings=msgspec.json.decode(msgspec.json.encode(asdict(meta.settings))),
        fingerprint=_fingerprint(stats, meta.settings),
        partitions=each,
    )


def _partition(reader: Reader, summary: Summary, info: dict[str, str]) -> Partition:
    stats, held, node = summary.stats, summary.lease, reader.client.node
    waiting = stats("waiting") + summary.queued
    return Partition(
        partition=reader.keys.partition,
        prefix=reader.keys.prefix,
        node=node and f"{node[0]}:{node[1]}",
        running=bool(held and held.process),
        words=stats("words"),
        documents=stats("documents"),
        backlog=max(held.backlog if held else 0, waiting, min(summary.owed_updates, 1)),
        redis_memory_bytes=int(info["used_memory"]),
    )


def _problems(summary: Summary, info: dict[str, str], settings: Settings) -> list[str]:
    found = [*_index_problems(summary, settings), *server.problems(info)]
    return [
        *found,
        *(summary.lease.problems if summary.lease else ()),
        *filter(None, [summary.problem]),
    ]


@cache
def version() -> str:
    from importlib import metadata

    return metadata.version("wordstorm")


def _fingerprint(stats: Stats, settings: Settings) -> str:
    """It depends on what was counted and how, and never on names, times or the order of arrival."""
    how = {name: getattr(settings, name) for name in _DECIDE_THE_WORDS}
    sums = [str(stats(name)) for name in ("digests", "words", "documents")]
    return hashlib.sha256(msgspec.json.encode([sums, how])).hexdigest()[:16]


def _index_problems(summary: Summary, settings: Settings) -> Iterator[str]:
    if summary.stats("torn"):
        yield torn.PROBLEM
    if summary.stats("next_id") > 0.99 * ID_LIMIT:
        yield "the index has used up 99% of its document ids; count the folder into a new index"
    if summary.damaged:
        yield str(SegmentError(summary.damaged[0]))
    elif summary.stats.public != public_for(settings) or (
        summary.owed_updates and not summary.lease
    ):
        until = (
            "they are being made anew"
            if summary.lease
            else "`wordstorm run` brings them up to date"
        )
        yield f"the keys that redis-cli reads are behind the index; {until}"


def _file_problems(failed: int, incomplete: int) -> Iterator[str]:
    if failed:
        yield f"{_files(failed)} failed; `wordstorm files --state failed` says why"
    if incomplete:
        yield f"lines or words of {_files(incomplete)} were left out; `wordstorm files` says which"


def _files(count: int) -> str:
    return f"{count:,} file{'s' * (count != 1)}"


def files(reader: IndexReader, state: ReceiptState | None) -> list[Receipt]:
    if state is not None and state not in RECEIPT_STATES:
        raise UsageError(f"--state '{state}' is not known; use one of {', '.join(RECEIPT_STATES)}")
    queued = reader.queued()
    receipts = [
        Receipt(display(it.name), it.receipt_state, it.receipt_reason, it.words, it.encoding)
        for it in reader.files()
    ]
    queued -= {receipt.path for receipt in receipts}
    receipts += [Receipt(path, "waiting", None, 0, None) for path in queued]
    return sorted((it for it in receipts if state in {None, it.state}), key=lambda it: it.path)
