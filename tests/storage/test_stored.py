"""An index that was stored in any released format opens whole, and goes on being counted.

Each .jsonl file in stored/ is the commands that rebuild an index that release 0.1.0 made, and each
.answers.json what that release answered about it. They are never regenerated.
"""

import dataclasses
import gzip
import itertools
import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

from support import oracle
from support.interruptions import before_any_next
from support.waiting import until
from wordstorm.admin.verify.run import verify
from wordstorm.pipeline.tuning import Tuning
from wordstorm.store.connection import Connection

STORED = Path(__file__).parents[1] / "stored"
LOG = "the tide comes in, and the tide goes out\n" * 70_000 + "a late gale\n"  # three pieces
FOLDER = {
    "long.log": LOG,
    "again.txt": "second gale",
    "empty.txt": "",
    "a.pdf": "%PDF-1.4",
    "cut.gz": gzip.compress(b"cut short")[:-9],
    "notes.jsonl": '{"text": "low tide", "date": "2015-03-01"}\n{"id": "n2", "text": "gale"}\n',
    "dump.txt": "http://example.org/a\t<li><b>ada</b> <i>gale</i>\nhttp://example.org/b.pdf\t<p>dropped\n",
    "page.html": "<li><b>ada</b> <i>wrote</i>",
}
COUNTED = {
    "folder": {
        "long.log": LOG,
        "again.txt": "second gale",
        "again.txt~1": "first gale",
        "gone.txt": "farewell café",
        "gone.jsonl:1": "gale warning",
        "r7": "high tide",
        "notes.jsonl:1": "low tide",
        "n2": "gale",
        "http://example.org/a": "ada gale",
        "page.html": "ada wrote",
    },
    "done-dir": {
        "sub/batch.txt": "first gale",
        "sub/batch.txt~1": "second tide",
        "rows.jsonl:1": "first gale",
        "rows.jsonl~1:1": "second tide",
    },
}


def load(pipeline, name):
    pipeline.go_back_to({})
    for verb, key, *values in map(json.loads, (STORED / f"{name}.jsonl").read_text().splitlines()):
        arguments = [value.encode("latin-1") for value in values]
        pipeline.client.execute_command(verb, pipeline.keys.prefix + key, *arguments)
    settings = pipeline.client.hget(pipeline.keys.meta, "settings")
    settings = settings.replace(b"DONE", bytes(pipeline.folder.with_name("done")))
    pipeline.client.hset(
        pipeline.keys.meta, mapping={"folder": str(pipeline.folder), "settings": settings}
    )
    pipeline.client.zadd("wordstorm:indexes", {pipeline.name: 0})


def as_released(row):
    """Release 0.1.0 gave no places of lines, and a rate of 0 to a period with no text."""
    fields = {
        it: value for it, value in dataclasses.asdict(row).items() if it not in {"position", "line"}
    }
    return fields | {"per_million": 0} if fields.get("per_million", 0) is None else fields


def answers(index):
    found = {
        "files": index.files(),
        "top": index.top(0),
        "records": index.records(),
        "arrivals": index.trend("tide", "gale", every="1s"),
        "dates": index.trend("tide", "gale", by="date", every="year"),
        "kwic": index.kwic("gale"),
    }
    rows = {name: list(map(as_released, it)) for name, it in found.items()}
    return rows | {"search": [it.document for it in index.search("gale OR café", 0, match="exact")]}


def released_answers(name):
    return json.loads((STORED / f"format-1-{name}.answers.json").read_text(encoding="utf-8"))


def format_of(pipeline):
    return pipeline.client.hget(pipeline.keys.meta, "format").decode()


@pytest.mark.parametrize("name", COUNTED)
def test_a_migration_may_be_cut_short_before_any_of_its_writes(pipeline, name, monkeypatch):
    def die():
        # Nothing after this reaches Redis, not even the release of the lease.
        monkeypatch.setattr(Connection, "exchange", lambda *_: sys.exit())
        sys.exit()

    monkeypatch.setattr("wordstorm.pipeline.inline.Tuning", lambda: Tuning(block_bytes=2**20))
    expected, exchange = oracle.postings_of(COUNTED[name]), Connection.exchange
    for writes in itertools.count():
        load(pipeline, f"format-1-{name}")
        try:
            with before_any_next(Connection, "commit", die, skip=writes):
                assert pipeline.index
            break
        except SystemExit:
            monkeypatch.setattr(Connection, "exchange", exchange)
            pipeline.skip(10)
        assert answers(pipeline.index) == released_answers(name)
        assert pipeline.postings() == expected
    assert writes > 15
    assert answers(pipeline.index) == released_answers(name)
    assert verify(pipeline.store, pipeline.keys, repair=False).differences == []
    assert format_of(pipeline) == "2"
    assert not pipeline.client.exists(
        *(pipeline.keys.prefix + it for it in ("text", "files", "segments:0"))
    )


def test_after_a_migration_only_what_has_a_new_reader_is_split_again_and_nothing_is_new(pipeline):
    load(pipeline, "format-1-folder")
    pipeline.write(FOLDER)
    for name in FOLDER:
        os.utime(pipeline.folder / name, (1262400000, 1262400000))
    pipeline.settle()  # the spout migrates by itself, as after `sparse submit`
    again = ["a.pdf", "notes.jsonl", "dump.txt", "page.html"]
    assert sorted(pipeline.texts_sent) == sorted(FOLDER[it].encode() for it in again)
    found, released = answers(pipeline.index), released_answers("folder")
    changed = [it["path"] for it in found["files"] if it not in released["files"]]
    assert (changed, pipeline.states()["a.pdf"]) == (["a.pdf", "cut.gz"], "failed")
    assert found | {"files": None} == released | {"files": None}
    since = datetime.now(UTC)
    (pipeline.folder / "notes.jsonl").rename(pipeline.folder / "moved.jsonl")
    pipeline.settle(
        {"long.log": LOG + "newest\n", "restored.txt": "farewell café"}, forget=["gone.jsonl"]
    )
    assert [it.word for it in pipeline.index.top(since=since)] == ["newest"]
    left = {"gone.txt", "gone.jsonl:1", "r7", "notes.jsonl:1"}
    counted = {name: text for name, text in COUNTED["folder"].items() if name not in left}
    pipeline.check(
        counted
        | {"long.log": LOG + "newest", "restored.txt": "farewell café", "moved.jsonl:1": "low tide"}
    )


def test_a_done_dir_goes_on_with_names_that_are_free(pipeline):
    load(pipeline, "format-1-done-dir")
    pipeline.write({"sub/batch.txt": "third"})
    pipeline.check(COUNTED["done-dir"] | {"sub/batch.txt~2": "third"})


@pytest.mark.parametrize("deleted", [False, True])
def test_an_index_that_was_stopped_with_blocks_half_applied_migrates(pipeline, deleted):
    log = "".join(f"line {n} of the old log\n" for n in range(6))
    files = {"old.log": log + "one more line\n", "edited.txt": "after the edit", "new.txt": log * 9}
    load(pipeline, "format-1-in-flight")
    assert pipeline.index.count("removed")[0].count == 1
    assert pipeline.client.keys(pipeline.keys.prefix + "ticket:*") == []
    pipeline.settle({"edited.txt": files["edited.txt"]} if deleted else files)
    if deleted:
        assert pipeline.index.text("old.log").text.startswith(log)
        assert "before it was counted" in pipeline.reason("new.txt")
    else:
        pipeline.check(files | {"removed.txt": "removed words"})


def test_the_smallest_stored_index_opens_whole(pipeline):
    load(pipeline, "format-1")
    index = pipeline.index
    assert [(it.document, it.left) for it in index.kwic("café")] == [("gone.txt", "farewell ")]
    assert [(it.key, it.values) for it in index.records()] == [("ada", ["wrote"])]
    assert index.trend("jerry", by="date", every="year")[0].start == "2020-01-01T00:00:00Z"
    assert pipeline.reason("b.jsonl").startswith("line 2")


def test_two_commands_at_once_migrate_once(pipeline):
    load(pipeline, "format-1-folder")
    with ThreadPoolExecutor() as threads:
        found = list(threads.map(lambda _: answers(pipeline.index), range(3)))
    assert found == [released_answers("folder")] * 3


def test_commands_refuse_while_an_older_topology_runs_and_some_never_migrate(pipeline, asking):
    def renew():
        while not done.wait(0.2):
            pipeline.client.set(pipeline.keys.lease, '{"owner": "old", "process": "p"}', ex=6)

    load(pipeline, "format-1-folder")
    wordstorm, done = asking(pipeline), threading.Event()
    older = threading.Thread(target=renew)
    older.start()
    try:
        until(lambda: pipeline.client.exists(pipeline.keys.lease))
        for call in (["top"], ["status"], ["wait"], ["run", pipeline.folder]):
            assert "an older wordstorm is counting" in wordstorm.refusal(*call)
    finally:
        done.set()
        older.join()
    pipeline.skip(10)
    wordstorm("indexes")
    assert format_of(pipeline) == "1"
    said = wordstorm("count", "tide")
    assert ("Migrating" in said.stderr, "140,002" in said.stdout) == (True, True)
    load(pipeline, "format-1-folder")
    assert "Migrating" not in wordstorm("drop", "--yes").stderr
    assert pipeline.snapshot() == {}
