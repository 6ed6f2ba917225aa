"""Text that was removed leaves Redis, and its disk."""

import contextlib
import dataclasses
import re
import signal
from types import SimpleNamespace

import pytest
import redis
import zstandard

from support.redis_server import RedisServer
from support.waiting import until
from wordstorm.admin.erase import erase_while_stopped
from wordstorm.admin.forget import forget_while_stopped
from wordstorm.pipeline.tuning import Tuning
from wordstorm.store import indexes

WORD, NAME = "zqxsecret", "zqxdiary"
KEPT = {"kept.txt": "plain words that stay\n" * 200}  # so that their segment is never half dead
# This compresses, so in a task or a segment the word is not there for `grep` to see.
SECRET = {f"{NAME}.txt": f"zqxsecond zqxsecond {WORD} interpret\n" * 20}
DELAY_SECONDS = 20
TUNING = Tuning(erase_seconds=DELAY_SECONDS, express_bytes=0)
ZSTD_FRAME = b"\x28\xb5\x2f\xfd"


def unpacked(data):
    """Yield the bytes, and those of each compressed page of a segment or a task among them."""
    yield data
    for found in re.finditer(re.escape(ZSTD_FRAME), data):
        with contextlib.suppress(zstandard.ZstdError):
            yield zstandard.ZstdDecompressor().decompressobj().decompress(data[found.start() :])


def holds(data, text):
    return any(text.encode() in it for it in unpacked(data))


def on_disk(directory, text=WORD):
    """Return the names of the files that have the text."""
    while True:
        with contextlib.suppress(FileNotFoundError):  # a rewrite has just ended
            files = [it for it in directory.rglob("*") if it.is_file()]
            return [it.name for it in files if holds(it.read_bytes(), text)]


def in_segments(pipeline, text=WORD):
    keys = pipeline.client.keys("wordstorm:*:segment:*")
    return any(holds(pipeline.client.get(key), text) for key in keys)


def rewrites(server):
    return server.client.info()["aof_rewrites"]


def is_pending(pipeline):
    return bool(pipeline.client.keys("wordstorm:*:erasure"))


def finish_erasing(pipeline):
    """Step with the clock left alone, so no delay can run out."""
    until(lambda: pipeline.deliver(*pipeline.step()) or not is_pending(pipeline), 10)


@pytest.fixture
def server(tmp_path):
    """Redis's own compression is off, as it would hide text from the search."""
    options = "--appendonly", "yes", "--rdbcompression", "no"
    with RedisServer(tmp_path / "redis", *options) as server:
        yield server


@pytest.fixture
def counted(start, server):
    """Give a pipeline that has the secret in one segment with other text."""

    def counted(tuning=TUNING, **settings):
        pipeline = start(server, tuning=tuning, **settings)
        pipeline.settle(KEPT | SECRET)
        assert in_segments(pipeline)
        assert on_disk(server.directory)
        assert on_disk(server.directory, NAME)
        return pipeline

    return counted


def delete_secret(pipeline):
    (pipeline.folder / f"{NAME}.txt").unlink()


def assert_erased(pipeline, server, texts=KEPT):
    assert not in_segments(pipeline)
    assert on_disk(server.directory) == []
    assert on_disk(server.directory, "plain words that stay")
    server.client.config_set("maxmemory", 0)
    pipeline.check(texts)


@pytest.mark.parametrize("is_full", [False, True], ids=["with room", "full"])
@pytest.mark.parametrize("is_running", [True, False], ids=["running", "stopped"])
def test_forget_erases_text_and_names_at_once(counted, server, is_running, is_full):
    pipeline = counted(Tuning(express_bytes=0))
    assert len(pipeline.stored_segments()) == 1
    server.client.config_set("maxmemory", int(is_full))
    pipeline.run_for(2)
    delete_secret(pipeline)
    if is_running:
        pipeline.settle(forget=[*SECRET])
        finish_erasing(pipeline)
    else:
        with pipeline.stopped():
            forget_while_stopped(pipeline.store, pipeline.keys, [*SECRET])
    assert on_disk(server.directory, NAME) == []
    assert_erased(pipeline, server)


def test_the_answer_to_forget_is_not_written_into_the_new_file(counted, server):
    pipeline = counted()
    delete_secret(pipeline)
    server.client.hset(pipeline.keys.requests, "slow", f'{{"forget": ["{NAME}.txt"]}}')
    until(lambda: pipeline.run_for(1) or server.client.exists(pipeline.keys.answer("slow")))
    pipeline.run_for(3)
    server.client.delete(pipeline.keys.answer("slow"))
    finish_erasing(pipeline)
    assert on_disk(server.directory, NAME) == []


@pytest.mark.parametrize("is_full", [False, True], ids=["with room", "full"])
@pytest.mark.parametrize("partitions", [1, 3])
def test_drop_erases_all_before_it_returns(counted, server, partitions, is_full):
    pipeline = counted(partitions=partitions)
    server.client.config_set("maxmemory", int(is_full))
    indexes.drop(pipeline.store, pipeline.keys)
    for text in (WORD, NAME, str(pipeline.folder)):
        assert on_disk(server.directory, text) == []


@pytest.mark.slow
@pytest.mark.parametrize("how", ["edited", "ignored", "mirrored"])
def test_other_removals_are_erased_after_the_delay(counted, server, how):
    pipeline, texts = counted(mirror=how == "mirrored"), KEPT
    if how == "edited":
        texts = KEPT | dict.fromkeys(SECRET, "redacted")
        pipeline.write(texts)
    elif how == "ignored":
        pipeline.write({".wordstormignore": "*diary*"})
    else:
        delete_secret(pipeline)
    pipeline.settle()
    assert (WORD in pipeline.totals(), in_segments(pipeline), rewrites(server)) == (False, True, 0)
    pipeline.run_for(DELAY_SECONDS + 2)
    finish_erasing(pipeline)
    assert_erased(pipeline, server, texts)


@pytest.mark.parametrize("is_old_on_arrival", [False, True])
def test_expired_text_is_erased(start, server, is_old_on_arrival):
    settings = {"keep": "30d", "keep_by": "date"}
    pipeline = start(server, tuning=TUNING, **(settings if is_old_on_arrival else {}))
    old = f'{{"date": "2001-01-01", "text": "{WORD}"}}\n'
    pipeline.settle({"a.jsonl": old + '{"date": "2100-01-01", "text": "new"}\n'})
    pipeline.restart(**settings)
    pipeline.settle()
    assert (pipeline.totals(), bool(on_disk(server.directory))) == ({"new": 1}, True)
    pipeline.run_for(DELAY_SECONDS + 2)
    finish_erasing(pipeline)
    assert on_disk(server.directory) == []


@pytest.mark.parametrize("is_split", [False, True])
def test_text_that_was_on_its_way_in_a_crash_is_erased(start, server, is_split):
    pipeline = start(server, tuning=TUNING)
    pipeline.settle(KEPT)
    pipeline.write(SECRET)
    (block,) = pipeline.next_tasks("block")
    if is_split:
        pipeline.split(block)
    delete_secret(pipeline)
    pipeline.restart()
    assert on_disk(server.directory)
    pipeline.run_for(DELAY_SECONDS + 2)
    finish_erasing(pipeline)
    assert_erased(pipeline, server)


def test_a_merge_that_is_on_its_way_does_not_carry_the_text_past_the_erasure(start, server):
    pipeline = start(server, tuning=dataclasses.replace(TUNING, merge_width=2))
    pipeline.settle(SECRET)
    pipeline.write(KEPT)
    (merge,) = pipeline.next_tasks("merge")
    pipeline.split(merge)
    delete_secret(pipeline)
    pipeline.settle(forget=[*SECRET])
    pipeline.run_for(3)
    pipeline.deliver(merge)
    finish_erasing(pipeline)
    assert_erased(pipeline, server)


def test_the_file_is_rewritten_only_after_the_public_keys_have_lost_the_words(counted, server):
    pipeline = counted(dataclasses.replace(TUNING, erase_seconds=0), mirror=True)
    delete_secret(pipeline)
    updates = pipeline.next_tasks("update")
    pipeline.run_for(3)
    assert rewrites(server) == 0
    pipeline.deliver(*updates)
    finish_erasing(pipeline)
    assert_erased(pipeline, server)


@pytest.mark.slow
@pytest.mark.parametrize("steps", range(7))
def test_an_erasure_goes_on_after_a_crash_at_any_step(counted, server, steps):
    pipeline = counted()
    delete_secret(pipeline)
    server.client.hset(pipeline.keys.requests, "id", f'{{"forget": ["{NAME}.txt"]}}')
    until(lambda: pipeline.run_for(0.1) or server.client.delete(pipeline.keys.answer("id")))
    for _ in range(steps):
        pipeline.deliver(*pipeline.step())
    pipeline.restart()
    finish_erasing(pipeline)
    assert_erased(pipeline, server)


def test_a_rewrite_that_began_before_the_removal_does_not_count(counted, server):
    pipeline = counted()
    server.client.config_set("rdb-key-save-delay", 50_000)
    server.client.bgrewriteaof()
    server.client.config_set("rdb-key-save-delay", 0)
    indexes.drop(pipeline.store, pipeline.keys)
    assert (rewrites(server), on_disk(server.directory)) == (2, [])


@pytest.mark.slow
def test_a_log_that_keeps_changing_is_erased_once_in_each_delay(start, server):
    pipeline = start(server, tuning=TUNING)
    for line in range(int(2.5 * DELAY_SECONDS)):
        with (pipeline.folder / "app.log").open("a") as log:
            log.write(f"ends\nline {line} ")  # an unfinished line is replaced when it grows
        pipeline.run_for(1)
    assert 1 <= rewrites(server) <= 2


def test_nothing_is_rewritten_while_text_is_only_added(start, server):
    pipeline = start(server, tuning=TUNING)
    for number in range(9):
        pipeline.settle({f"{number}.txt": f"text {number}"})
    pipeline.run_for(DELAY_SECONDS + 2)
    pipeline.close()
    erase_while_stopped(pipeline.store, pipeline.keys, pytest.fail)
    assert rewrites(server) == 0


def test_a_refused_rewrite_is_reported_and_stays_pending(counted, server, caplog):
    pipeline = counted()
    server.client.execute_command("ACL", "SETUSER", "default", "-bgrewriteaof")
    delete_secret(pipeline)
    with pipeline.stopped():
        assert forget_while_stopped(pipeline.store, pipeline.keys, [*SECRET]) == [*SECRET]
        assert "still has the removed text" in caplog.text
        assert (in_segments(pipeline), is_pending(pipeline)) == (False, True)
        server.client.execute_command("ACL", "SETUSER", "default", "+bgrewriteaof")
        erase_while_stopped(pipeline.store, pipeline.keys, print)
    assert_erased(pipeline, server)


def test_a_redis_with_no_append_only_file_is_not_made_to_write_one(counted, server):
    pipeline = counted()
    server.client.config_set("appendonly", "no")
    delete_secret(pipeline)
    pipeline.settle(forget=[*SECRET])
    finish_erasing(pipeline)
    assert (in_segments(pipeline), rewrites(server)) == (False, 0)


def uncompressed(wordstorm, *options):
    """Give a private Redis in the form that a pipeline takes."""
    url = wordstorm("url", *options).stdout.strip()
    client = redis.Redis.from_url(url, protocol=2)
    client.config_set("rdbcompression", "no")
    return SimpleNamespace(url=url, client=client)


@pytest.mark.slow
def test_stop_erases_what_a_killed_run_left(wordstorm, start):
    pipeline, data = start(uncompressed(wordstorm), mirror=True), wordstorm.home / "redis"
    pipeline.settle(KEPT | SECRET)
    delete_secret(pipeline)
    pipeline.settle()
    pipeline.close()
    assert on_disk(data)
    wordstorm("stop")
    assert on_disk(data) == []
    (data / "temp-rewriteaof-123.aof").write_text(WORD)  # as a rewrite that was killed leaves
    assert wordstorm.json("count", "plain")[0]["count"] == 200
    assert on_disk(data) == []


@pytest.mark.slow
def test_run_erases_as_it_ends_in_each_partitions_own_redis(wordstorm, tmp_path):
    folder, data = tmp_path / "texts", wordstorm.home / "redis"
    folder.mkdir()
    names = [f"{name}.txt" for name in ("one", "two", "three", "four", "five", "six")]

    def write(text):
        for name in names:
            (folder / name).write_text(f"{text} in {name}")

    write(WORD)
    with wordstorm.running("run", folder, "--partitions", 2) as run:
        wordstorm("wait")
        for partition in range(2):
            uncompressed(wordstorm, "--partition", partition)
        assert len(on_disk(data)) == 2
        write("zqxdraft")
        wordstorm("wait")
        run.send_signal(signal.SIGINT)
        assert run.wait(60) == 0
    assert (on_disk(data), len(on_disk(data, "zqxdraft"))) == ([], 2)
    write("final")
    wordstorm("run", folder, "--once")
    assert (on_disk(data, "zqxdraft"), len(on_disk(data, "final"))) == ([], 2)
