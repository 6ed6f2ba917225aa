"""--mirror, --done-dir and forget."""

import errno
import os
import shutil
import sys
import time

import pytest

from support import oracle
from support.redis_server import RedisServer
from support.waiting import until
from wordstorm.admin.forget import forget_while_stopped
from wordstorm.model.errors import WordstormError


@pytest.fixture
def done(tmp_path):
    return tmp_path / "done"


@pytest.fixture
def collecting(start, done):
    return start(done_dir=str(done))


def test_mirror_removes_what_is_deleted(start):
    pipeline = start(mirror=True)
    pipeline.settle({"a.txt": "one two", "b.txt": "two", "sub/c.txt": "three"})
    (pipeline.folder / "a.txt").unlink()
    shutil.rmtree(pipeline.folder / "sub")
    pipeline.run_for(1)
    pipeline.check({"b.txt": "two"})
    assert pipeline.states() == {"b.txt": "counted"}


def test_mirror_holds_counts_while_the_disk_is_unmounted(start, tmp_path):
    pipeline = start(mirror=True)
    pipeline.settle({"a.txt": "held"})
    pipeline.folder.rename(tmp_path / "disk")
    pipeline.folder.mkdir()
    pipeline.check({"a.txt": "held"})
    assert "unmounted" in pipeline.index.status().problems[0]
    (tmp_path / "disk").rename(pipeline.folder)
    pipeline.check({"a.txt": "held"})
    assert (pipeline.states(), pipeline.index.status().problems) == ({"a.txt": "counted"}, [])


def test_mirror_holds_a_missing_subfolder_until_it_is_back(start, tmp_path):
    pipeline = start(mirror=True, events=False)
    texts = {"sub/a.txt": "one", "sub/b.txt": "two", "c.txt": "three"}
    pipeline.settle(texts)
    (pipeline.folder / "sub").rename(tmp_path / "away")
    pipeline.check(texts)
    assert "subfolder is missing" in pipeline.index.status().problems[0]
    pipeline.write({"sub/a.txt": "uno"})
    pipeline.check({"sub/a.txt": "uno", "c.txt": "three"})


def test_every_drop_is_a_document_and_ends_up_in_the_done_dir(collecting, done):
    for text in ("first", "second", "second"):
        collecting.settle({"sub/batch.txt": text})
    texts = {"sub/batch.txt": "first", "sub/batch.txt~1": "second", "sub/batch.txt~2": "second"}
    collecting.check(texts)
    assert oracle.texts_in(done) == texts
    assert [it.name for it in collecting.folder.rglob("*")] == ["sub"]
    assert collecting.states() == dict.fromkeys(texts, "counted")


@pytest.mark.slow
@pytest.mark.parametrize("steps", range(1, 32, 3))
def test_a_claim_survives_a_crash_at_any_point(collecting, done, steps):
    collecting.write({"a.txt": "once"})
    for _ in range(steps):
        collecting.skip(0.25)
        collecting.deliver(*collecting.step())
    collecting.restart()
    collecting.check({"a.txt": "once"})
    assert (oracle.texts_in(done), os.listdir(collecting.folder)) == ({"a.txt": "once"}, [])


def test_a_file_is_not_moved_until_redis_has_its_counts_on_disk(start, tmp_path, done):
    with RedisServer(tmp_path / "redis", "--appendonly", "yes") as server:
        pipeline = start(server, done_dir=str(done))
        pipeline.settle({"a.txt": "saved"})
        for setting, (bad, good) in {
            "appendfsync": ("no", "everysec"),
            "appendonly": ("no", "yes"),
        }.items():
            server.client.config_set(setting, bad)
            answer = pipeline.settle({f"{setting}.txt": "unsaved"})
            assert f"set {setting} {good}" in answer.blocking_problems[0]
            assert f"{setting}.txt" not in os.listdir(done)
            server.client.config_set(setting, good)
            assert pipeline.settle().blocking_problems == []
        server.kill()
        server.start()
        pipeline.check(oracle.texts_in(done))
        assert len(os.listdir(done)) == 3


def test_an_empty_folder_that_should_be_empty_is_no_outage(collecting, tmp_path):
    collecting.settle({"a.txt": "moved on"})
    collecting.folder.rename(tmp_path / "as another machine mounted it")
    collecting.folder.mkdir()
    collecting.check({"a.txt": "moved on"})
    assert collecting.index.status().problems == []


def test_a_done_dir_inside_the_folder_is_not_counted_or_overwritten(start, tmp_path):
    pipeline = start(done_dir=str(tmp_path / "texts/done"))
    pipeline.write({"done/a.txt": "earlier", "a.txt": "new"})
    pipeline.check({"a.txt~1": "new"})
    assert oracle.texts_in(pipeline.folder) == {"done/a.txt": "earlier", "done/a.txt~1": "new"}


def test_a_done_dir_on_another_disk_gets_a_copy(collecting, done, monkeypatch):
    rename = os.rename

    def within_one_disk(source, target):
        if (bytes(done) in source) != (bytes(done) in target):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        rename(source, target)

    monkeypatch.setattr(os, "rename", within_one_disk)
    collecting.settle({"a.txt": "far"})
    assert (oracle.texts_in(done), os.listdir(collecting.folder)) == ({"a.txt": "far"}, [])


@pytest.mark.parametrize("events", [True, False])
def test_a_claim_that_was_given_up_for_moved_on_counts_once_when_it_turns_up(
    start, done, events, tmp_path
):
    pipeline = start(done_dir=str(done), events=events)
    pipeline.write({"in/a.txt": "alpha"})
    (update,) = pipeline.next_tasks("update")
    (pipeline.folder / "in").rename(tmp_path / "away")
    pipeline.deliver(update)
    pipeline.settle()
    (tmp_path / "away").rename(pipeline.folder / "back")
    pipeline.check({"in/a.txt": "alpha"})
    assert oracle.texts_in(done) == {"in/a.txt": "alpha"}


def test_a_file_that_cannot_be_counted_stays_in_the_folder(collecting, done):
    collecting.write({"a.pdf": b"\x7fELF"})
    collecting.check({})
    assert (os.listdir(collecting.folder), collecting.states()) == (["a.pdf"], {"a.pdf": "skipped"})
    collecting.write({"a.pdf": "text after all"})
    collecting.check({"a.pdf": "text after all"})


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who is writing")
def test_a_file_is_not_moved_from_under_its_writer(collecting, done):
    with (collecting.folder / "a.txt").open("w") as file:
        print("early", file=file, flush=True)
        assert collecting.settle().blocking_problems == ["'a.txt' is still being written"]
        assert (done.exists(), collecting.states()) == (False, {"a.txt": "waiting"})
        print("late", file=file)
    collecting.check({"a.txt": "early late"})
    assert oracle.texts_in(done) == {"a.txt": "early\nlate\n"}


def test_a_done_dir_that_cannot_be_written_is_a_problem_and_loses_nothing(collecting, done):
    done.write_text("a file is in the way")
    collecting.settle({"a.txt": "kept"})
    assert "cannot be moved" in collecting.index.status().problems[0]
    done.unlink()
    collecting.check({"a.txt": "kept"})
    assert oracle.texts_in(done) == {"a.txt": "kept"}


def test_a_file_that_cannot_be_claimed_stays_waiting(collecting, monkeypatch):
    def read_only(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    collecting.write({"a.txt": "word"})
    monkeypatch.setattr(os, "mkdir", read_only)
    assert "Read-only file system" in collecting.settle().blocking_problems[0]
    assert collecting.states() == {"a.txt": "waiting"}
    monkeypatch.undo()
    collecting.check({"a.txt": "word"})


def test_forget_removes_only_what_is_gone(pipeline):
    pipeline.settle({"old/a.txt": "one", "old/b.txt": "two", "c.txt": "three"})
    assert "is not gone" in pipeline.settle(forget=["c.txt"]).error
    assert "no file 'd.txt'" in pipeline.settle(forget=["d.txt"]).error
    shutil.rmtree(pipeline.folder / "old")
    assert pipeline.settle(forget=["old"]).forgotten == ["old/a.txt", "old/b.txt"]
    pipeline.check({"c.txt": "three"})


def test_forget_works_with_no_topology(pipeline):
    pipeline.settle({"a.txt": "one two", "b.txt": "two"})
    pipeline.spout.pause()
    (pipeline.folder / "a.txt").unlink()
    with pytest.raises(WordstormError, match="is not gone"):
        forget_while_stopped(pipeline.store, pipeline.keys, ["b.txt"])
    assert forget_while_stopped(pipeline.store, pipeline.keys, ["*.txt"]) == ["a.txt"]
    assert pipeline.totals() == {"two": 1}
    pipeline.check({"b.txt": "two"})


@pytest.mark.parametrize("renamed_first", [False, True])
def test_mirror_removes_a_subfolder_that_it_sees_leave(start, tmp_path, renamed_first):
    pipeline = start(mirror=True)
    pipeline.settle({"sub/deep/a.txt": "one", "c.txt": "three"})
    if renamed_first:
        shutil.rmtree((pipeline.folder / "sub").rename(pipeline.folder / "old"))
    else:
        (pipeline.folder / "sub").rename(tmp_path / "Trash")
    until(lambda: pipeline.run_for(0.1) or pipeline.totals() == {"three": 1}, 10)
    pipeline.check({"c.txt": "three"})
    assert pipeline.index.status().problems == []


@pytest.mark.slow
@pytest.mark.parametrize("steps", range(0, 16, 3))
def test_a_directory_that_is_renamed_with_a_claim_in_it_counts_once(collecting, done, steps):
    collecting.settle()
    collecting.write({"new/a.txt": "alpha"})
    collecting.run_for(steps / 10)
    (collecting.folder / "new").rename(collecting.folder / "batch")
    collecting.settle()
    collecting.check(oracle.texts_in(done))
    assert list(oracle.texts_in(done).values()) == ["alpha"]


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["filepart", "partial", "uploading"])
def test_an_upload_is_left_alone_until_it_has_its_name(collecting, done, suffix):
    partial = collecting.folder / f"up.txt.{suffix}"
    with partial.open("w") as file:
        for word in ("slow", "upload"):
            print(word, file=file, flush=True)
            collecting.run_for(3)
        time.sleep(0.3)  # so that it has been quiet for long when it is closed
    collecting.run_for(0.1)
    collecting.deliver(*collecting.step())
    partial.rename(collecting.folder / "up.txt")
    collecting.check({"up.txt": "slow upload"})
    assert os.listdir(done) == ["up.txt"]


def test_a_done_dir_whose_disk_is_full_is_left_with_no_partial_copy(collecting, done, monkeypatch):
    def fail(number):
        def call(*_):
            raise OSError(number, os.strerror(number))

        return call

    rename, across = os.rename, fail(errno.EXDEV)
    monkeypatch.setattr(os, "rename", lambda a, b: (across if bytes(done) in b else rename)(a, b))
    monkeypatch.setattr(os, "fsync", fail(errno.ENOSPC))
    assert "No space left" in collecting.settle({"a.txt": "kept"}).blocking_problems[0]
    assert os.listdir(done) == []
    monkeypatch.undo()
    collecting.check({"a.txt": "kept"})


def test_a_long_name_that_clashes_is_cut_to_fit(collecting, done):
    name = "é" * 125 + ".txt"
    for text in ("first", "second"):
        collecting.settle({name: text})
    texts = {name: "first", "é" * 125 + ".tx~1": "second"}
    collecting.check(texts)
    assert oracle.texts_in(done) == texts
