"""No input stalls the spout or a bolt: not a slow file, a deadly one, or a very long ledger."""

import os
import sys
import time

import pytest

from support import oracle
from support.interruptions import before_next
from support.waiting import until
from wordstorm.formats import registry
from wordstorm.formats.pieces import Cutter
from wordstorm.pipeline import split
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.tuning import Tuning
from wordstorm.source.content import Hasher
from wordstorm.store import lease

LINES = "".join(f"line number {n} of many\n" for n in range(40))


@pytest.mark.slow
@pytest.mark.parametrize(("owner", "method"), [(Cutter, "next_size"), (Owner, "__init__")])
def test_work_that_outlasts_the_lease_does_not_lose_it(pipeline, owner, method, monkeypatch):
    monkeypatch.setattr(lease, "LEASE_SECONDS", 2)
    pipeline.write({"a.jsonl": '{"text": "slow"}', "ok.txt": "ok"})
    tokens = set()
    with before_next(owner, method, lambda: time.sleep(3)):
        while pipeline.client.zcard(pipeline.keys.counts) < 2:
            pipeline.deliver(*pipeline.step())
            tokens.add(lease.read(pipeline.store, pipeline.keys).token)
    assert len(tokens) == 1


def crash_and_restart(pipeline, times):
    for _ in range(times):
        with pytest.raises(SystemExit):
            pipeline.settle()
        pipeline.restart()


def test_a_file_that_keeps_crashing_the_spout_fails_alone(pipeline, monkeypatch):
    def hash_or_crash(hasher, chunk, sizes=()):
        return sys.exit() if b"poison" in chunk else update(hasher, chunk, sizes)

    update, texts = Hasher.update, {f"{n}.txt": "fine" for n in range(9)}
    monkeypatch.setattr(Hasher, "update", hash_or_crash)
    pipeline.write(texts | {"4a.txt": "poison"})
    time.sleep(0.25)  # so that all are steady, and read as one batch
    crash_and_restart(pipeline, 3)
    pipeline.check(texts)
    assert pipeline.reason("4a.txt") == "crashed or hung the spout 3 times"
    pipeline.write({"4a.txt": "cured"})
    pipeline.check(texts | {"4a.txt": "cured"})


def test_a_long_file_that_is_open_at_many_crashes_still_counts(start):
    pipeline = start(tuning=Tuning(piece_bytes=50))
    pipeline.write({"a.txt": LINES})
    for pieces in range(2, 8):
        with pytest.raises(SystemExit), before_next(Cutter, "advance", sys.exit, skip=pieces):
            pipeline.settle()
        pipeline.restart()
    pipeline.check({"a.txt": LINES})


@pytest.mark.parametrize("is_counted", [False, True])
def test_a_file_that_is_read_just_before_each_of_many_crashes_still_counts(pipeline, is_counted):
    pipeline.settle({"a.txt": "first"} if is_counted else {})
    for number in range(5):
        pipeline.run_for(0.2)
        pipeline.write({".new": f"save{number}"})
        (pipeline.folder / ".new").rename(pipeline.folder / "a.txt")
        pipeline.await_events()
        pipeline.next_tasks("block")
        pipeline.restart()
        assert not pipeline.client.hlen(pipeline.keys.strikes)
        assert pipeline.client.get(pipeline.keys.reading) == b""
    pipeline.check({"a.txt": "save4"})


def test_a_file_that_kills_the_split_bolt_at_its_last_stage_fails_alone(pipeline, monkeypatch):
    def write_or_die(contents, pause):
        return sys.exit() if b"poison" in contents.terms else write(contents, pause)

    write = split.write
    monkeypatch.setattr(split, "write", write_or_die)
    pipeline.write({"bad.txt": "poison", "good.txt": "fine"})
    crash_and_restart(pipeline, 4)
    pipeline.check({"good.txt": "fine"})
    assert pipeline.reason("bad.txt") == "crashed or hung the split bolt 3 times"


def test_a_file_that_kills_whatever_recognises_it_fails_alone(pipeline, monkeypatch):
    """That is a split bolt while the file is new, and then the spout."""

    def recognise_or_die(head):
        return sys.exit() if b"poison" in head.data else recognise(head)

    recognise = registry.recognise
    monkeypatch.setattr(registry, "recognise", recognise_or_die)
    pipeline.write({"bad.txt": "poison", "good.txt": "fine"})
    crash_and_restart(pipeline, 4)
    pipeline.check({"good.txt": "fine"})
    assert pipeline.reason("bad.txt") == "crashed or hung the spout 3 times"


def test_files_that_have_moved_on_stay_out_of_the_spouts_memory_and_in_the_index(start, tmp_path):
    pipeline, texts = (
        start(done_dir=str(tmp_path / "done")),
        {f"{n}.txt": f"w{n}" for n in range(9)},
    )
    pipeline.settle(texts)
    for _ in range(2):
        ledger = pipeline.spout._active.owner.ledger
        assert (ledger.files, ledger._pieces) == ({}, {})
        pipeline.check(texts)
    (tmp_path / "done/0.txt").unlink()
    assert pipeline.settle({"0.txt": "again"}, forget=["8.txt"]).forgotten == ["8.txt"]
    del texts["8.txt"]
    for compact in (True, False):
        pipeline.restart(compact=compact)
        pipeline.settle()
    pipeline.check(texts | {"0.txt~1": "again"})


@pytest.mark.parametrize("logs", [4, pytest.param(200, marks=pytest.mark.slow)])
def test_many_growing_logs_each_cost_what_was_added(start, monkeypatch, logs):
    monkeypatch.setattr("wordstorm.pipeline.reading.checkpoints._MOST_BYTES", logs * 100_000)
    unchecked = Tuning(check_seconds=3600)  # or their middles would be hashed again, now and then
    pipeline, read, pread = start(compact=True, tuning=unchecked), [], os.pread
    pipeline.settle({f"worker.{n}.log": f"log{n} {'padding' * 140}\n" * 2000 for n in range(logs)})
    monkeypatch.setattr(os, "pread", lambda *given: read.append(pread(*given)) or read[-1])
    for ticks in range(1, 4):
        for path in pipeline.folder.iterdir():
            with path.open("a") as file:
                file.write("tick\n")
        wanted = ticks * logs
        until(
            lambda n=wanted: (
                pipeline.run_for(0.1)
                or oracle.stored_totals(pipeline.client, pipeline.name).get("tick") == n
            )
        )
    assert sum(map(len, read)) < 3 * logs * 30_000


def test_logs_of_one_series_do_not_wait_for_each_other(start):
    pipeline = start(events=False, tuning=Tuning(step_seconds=60))
    pipeline.write({f"host{n}/syslog.1": f"host{n}" for n in range(50)})
    time.sleep(0.25)  # so that all are steady
    pipeline.settle()
    assert [it.kind for it in pipeline.sent] == ["block", "update"]
