"""An index that was stored in any released format opens whole, and goes on being counted.

Each .jsonl file in stored/ is the commands that rebuild an index that a release made, and each
.answers.json what that release answered about it. Format 1 is of 0.1.0, and format 2 of 0.2.0.
They are never regenerated.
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
    """Where an index has several partitions, each key starts with its partition's number."""
    for number in range(len(pipeline.partitions)):
        pipeline.go_back_to({}, number)
    for verb, key, *values in map(json.loads, (STORED / f"{name}.jsonl").read_text().splitlines()):
        number, _, key = key.rpartition("/")
        arguments = [value.encode("latin-1") for value in values]
        pipeline.client.execute_command(
            verb, pipeline.partitions[int(number or 0)].prefix + key, *arguments
        )
    for keys in {pipeline.keys, *pipeline.partitions}:
        format, settings = pipeline.client.hmget(pipeline.partitions[0].meta, "format", "settings")
        settings = settings.replace(b"DONE", bytes(pipeline.folder.with_name("done")))
        pipeline.client.hset(
            keys.meta,
            mapping={"folder": str(pipeline.folder), "settings": settings, "format": format},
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


def released_answers(name, format=1):
    return json.loads((STORED / f"format-{format}-{name}.answers.json").read_text(encoding="utf-8"))


def format_of(pipeline):
    return pipeline.client.hget(pipeline.keys.meta, "format").decode()


@pytest.mark.slow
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
    assert format_of(pipeline) == "3"
    assert not pipeline.client.exists(
        *(pipeline.keys.prefix + it for it in ("text", "files", "segments:0"))
    )


@pytest.mark.slow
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
        {"long.log": LOG + "newest\n", "back/gone.txt": "farewell café"}, forget=["gone.jsonl"]
    )
    assert [it.word for it in pipeline.index.top(since=since)] == ["newest"]
    left = {"gone.txt", "gone.jsonl:1", "r7", "notes.jsonl:1"}
    counted = {name: text for name, text in COUNTED["folder"].items() if name not in left}
    pipeline.check(
        counted
        | {
            "long.log": LOG + "newest",
            "back/gone.txt": "farewell café",
            "moved.jsonl:1": "low tide",
        }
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


@pytest.mark.slow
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


@pytest.mark.parametrize("name", ["folder", "done-dir"])
def test_an_index_of_format_2_answers_as_it_did_with_no_change_to_it(pipeline, name):
    load(pipeline, f"format-2-{name}")
    before = pipeline.snapshot()
    assert answers(pipeline.index) == released_answers(name, 2)
    assert pipeline.snapshot() == before


def test_an_index_of_format_2_goes_on_with_its_gone_files_and_nothing_is_new(pipeline):
    present = {
        "again.txt": "second gale",
        "app.log": "wednesday tide\n",
        "app.log.1": "tuesday tide\n",
    }
    gone = {
        "again.txt~1": "first gale",
        "gone.txt": "farewell café",
        "gone.jsonl:1": "gale warning",
    }
    gone |= {"twin1.txt": "twin", "twin2.txt": "twin", "app.log.1~1": "monday tide"}
    load(pipeline, "format-2-folder")
    pipeline.write(present)
    pipeline.check(present | gone)
    assert (pipeline.texts_sent, format_of(pipeline)) == ([], "3")
    assert answers(pipeline.index)["arrivals"] == released_answers("folder", 2)["arrivals"]
    (pipeline.folder / "app.log").rename(pipeline.folder / "app.log.1")
    pipeline.write({"back/gone.txt": gone.pop("gone.txt"), "app.log": "thursday"})
    present |= {
        "app.log": "thursday",
        "app.log.1": "wednesday tide",
        "back/gone.txt": "farewell café",
    }
    pipeline.check(present | gone | {"app.log.1~2": "tuesday tide"})
    assert verify(pipeline.store, pipeline.keys, repair=False).differences == []


def test_a_done_dir_of_format_2_goes_on_and_can_be_forgotten(pipeline):
    load(pipeline, "format-2-done-dir")
    assert pipeline.settle({"sub/batch.txt": "third"}, forget=["sub/batch.txt"]).error is None
    pipeline.check({"sub/batch.txt~1": "second tide", "sub/batch.txt~2": "third"})


@pytest.mark.parametrize("is_deleted", [False, True])
def test_an_index_of_format_2_that_was_stopped_in_a_move_between_partitions_ends_exact(
    start, is_deleted
):
    """f0.txt was renamed to f13.txt and grew. Both partitions still have it."""
    pipeline = start(partitions=3)
    load(pipeline, "format-2-moving")
    assert pipeline.totals() == {"rain": 2, "more": 1, "gale": 1}
    pipeline.write({} if is_deleted else {"f13.txt": "rain\nmore\n"})
    pipeline.check({"f13.txt": "rain more", "f1.txt": "gale"})
