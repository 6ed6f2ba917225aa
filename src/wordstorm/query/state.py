"""How is the counting going?"""

import time

from wordstorm.model.errors import UsageError, WordstormError
from wordstorm.model.files import STATES, Answer, Request, State
from wordstorm.query.rows import IndexInfo, Receipt, Status
from wordstorm.source.paths import display
from wordstorm.store import indexes, lease, torn
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys
from wordstorm.store.reads import Reader
from wordstorm.store.signals import Question

_UNATTENDED_SECONDS = 60
_POLL_SECONDS = 0.02


def list_indexes(client: RedisClient) -> list[IndexInfo]:
    found = {name: indexes.folder_of(client, Keys(name)) for name in sorted(indexes.names(client))}
    return [IndexInfo(name, display(folder)) for name, folder in found.items()]


def status(reader: Reader) -> Status:
    meta = indexes.require(reader.client, reader.keys)
    tally, distinct_words, documents, queued, held, problem = reader.summary()
    info, files = reader.client.info(), {state: tally.get(state, 0) for state in STATES}
    files["waiting"] += queued
    oldest = held.oldest_waiting if held else None
    problems = [*indexes.problems(info), *(held.problems if held else ()), *filter(None, [problem])]
    if tally.get(torn.FIELD):
        problems.insert(0, torn.PROBLEM)
    return Status(
        index=reader.keys.index,
        folder=display(meta.folder),
        running=bool(held and held.process),
        words=tally.get("words", 0),
        distinct_words=distinct_words,
        documents=documents,
        gone_words=tally.get("gone_words", 0),
        files=files,
        backlog=max(held.backlog if held else 0, files["waiting"]),
        oldest_waiting_seconds=max(time.time() - oldest, 0.0) if oldest else 0.0,
        replays=tally.get("replays", 0),
        redis_memory_bytes=int(info["used_memory"]),
        problems=problems,
    )


def files(reader: Reader, state: State | None) -> list[Receipt]:
    if state is not None and state not in STATES:
        raise UsageError(f"--state '{state}' is not known; use one of {', '.join(STATES)}")
    queued = reader.queued()
    receipts = [
        Receipt(display(it.name), it.state, it.reason, it.words, it.encoding)
        for it in reader.files().values()
    ]
    queued -= {receipt.path for receipt in receipts}
    receipts += [Receipt(path, "waiting", None, 0, None) for path in queued]
    return sorted((it for it in receipts if state in {None, it.state}), key=lambda it: it.path)


def ask_spout(reader: Reader, request: Request, timeout: float | None) -> Answer:
    """Wait for the spout's answer, through restarts of Storm and of Redis."""
    client, keys = reader.client, reader.keys
    question, began = Question(client, keys, request), time.monotonic()
    attended_at, why = began, "files are still being counted"
    with question:
        while True:
            try:
                if answer := question.poll():
                    return answer
                if lease.read(client, keys):
                    attended_at, why = time.monotonic(), "files are still being counted"
                else:
                    why = f"nothing is counting index '{keys.index}'; start `wordstorm run`"
            except WordstormError as error:
                why = str(error)
            now = time.monotonic()
            if (
                now - attended_at > _UNATTENDED_SECONDS
                if timeout is None
                else now - began > timeout
            ):
                raise WordstormError(f"gave up after {now - began:.0f} s: {why}")
            time.sleep(_POLL_SECONDS)
