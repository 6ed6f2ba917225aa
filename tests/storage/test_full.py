"""A Redis that is at its memory limit."""

import pytest

from support import oracle
from support.redis_server import RedisServer
from support.waiting import until
from wordstorm.admin.forget import forget_while_stopped
from wordstorm.admin.verify.run import verify
from wordstorm.model.errors import FullError
from wordstorm.pipeline.tuning import Tuning
from wordstorm.store import indexes
from wordstorm.store.connection import Batch

BLOCKS = Tuning(piece_bytes=50_000, block_bytes=50_000, update_bytes=50_000, segment_bytes=1000)


def ids(prefix, count=10_000):
    return "".join(f"{prefix}{n}\n" for n in range(count))


@pytest.fixture
def server(tmp_path):
    with RedisServer(tmp_path / "redis", "--appendonly", "yes") as server:
        yield server


def used(server):
    return server.client.info()["used_memory"]


def fill(pipeline, server, texts, room=0):
    server.client.config_set("maxmemory", used(server) + room if room else 1)
    pipeline.write(texts)
    until(lambda: pipeline.run_for(3) or pipeline.spout._active.owner.writer.is_full)
    pipeline.run_for(3)


def test_counting_pauses_says_so_and_goes_on_once_there_is_room(start, server):
    pipeline = start(server)
    pipeline.settle({"a.txt": "before"})
    fill(pipeline, server, {})
    pipeline.write({"b.txt": "more"})
    pipeline.run_for(9)
    status = pipeline.index.status()
    assert (status.running, ["is full" in it for it in status.problems]) == (True, [True])
    assert pipeline.answered_postings() == oracle.postings_of({"a.txt": "before"})
    server.client.config_set("maxmemory", 0)
    pipeline.check({"a.txt": "before", "b.txt": "more"})


@pytest.mark.slow
@pytest.mark.parametrize("how", ["mirror", "mirror, restarted", "forget", "forget, stopped"])
def test_deleting_frees_memory(start, server, how):
    pipeline = start(server, mirror="mirror" in how)
    pipeline.settle({"big.txt": ids("x"), "a.txt": "kept"})
    fill(pipeline, server, {})
    pipeline.write({"b.txt": "waits"})
    before = used(server)
    (pipeline.folder / "big.txt").unlink()
    if how == "forget":
        assert pipeline.settle(forget=["big.txt"]).forgotten == ["big.txt"]
    elif how == "forget, stopped":
        pipeline.spout.pause()
        assert forget_while_stopped(pipeline.store, pipeline.keys, ["big.txt"]) == ["big.txt"]
    else:
        if "restarted" in how:
            pipeline.restart()
        pipeline.run_for(9)
    assert pipeline.totals() == {"kept": 1}
    assert len(pipeline.stored_segments()) == 1
    until(lambda: used(server) < before - 500_000, 10)
    server.client.config_set("maxmemory", 0)
    pipeline.check({"a.txt": "kept", "b.txt": "waits"})


@pytest.mark.slow
@pytest.mark.parametrize(("words", "room"), [(100_000, 4_000_000), (600_000, 2_000_000)])
@pytest.mark.parametrize("mirror", [False, True])
def test_a_file_that_does_not_fit_can_be_taken_out_again(start, server, mirror, words, room):
    """The first is published and its postings do not fit. Of the second, not even the text does."""
    pipeline = start(server, tuning=BLOCKS, mirror=mirror)
    pipeline.settle({"a.txt": "kept"})
    limit = used(server) + room
    fill(pipeline, server, {"big.txt": ids("x", words)}, room)
    assert (pipeline.states()["big.txt"], used(server) < 3 * limit) == ("waiting", True)
    (pipeline.folder / "big.txt").unlink()
    pipeline.settle({"b.txt": "next"}, forget=[] if mirror else ["big.txt"])
    pipeline.check({"a.txt": "kept", "b.txt": "next"})
    assert pipeline.index.status().problems == []


@pytest.mark.slow
def test_compact_makes_room(start, server):
    pipeline, text = start(server, tuning=BLOCKS), "".join(f"w{n % 900} " for n in range(900))
    pipeline.settle()
    texts = {f"{number}.txt": text for number in range(500)}
    fill(pipeline, server, texts, 3_000_000)
    pipeline.restart(compact=True)
    pipeline.settle()
    assert pipeline.answered_postings() == oracle.postings_of(texts)
    assert verify(pipeline.store, pipeline.keys, repair=False).ok


def test_a_backlog_that_will_not_fit_is_announced_before_it_is_counted(start, server):
    pipeline = start(server, events=False)
    server.client.config_set("maxmemory", used(server) + 3_000_000)
    pipeline.write({"a.txt": "many words\n" * 300_000, "film.mp4": b"\1\2" * 2_000_000})
    until(lambda: pipeline.step() or pipeline.index.status().problems)
    (problem,) = pipeline.index.status().problems
    assert ("about 7.9 MB" in problem, "--compact" in problem) == (True, True)
    assert pipeline.index.status().words == 0


@pytest.mark.parametrize("may_run_scripts", [True, False])
def test_a_dropped_index_stays_dropped(start, server, may_run_scripts):
    pipeline = start(server)
    pipeline.settle({"a.txt": "word"})
    server.client.execute_command(
        "ACL", "SETUSER", "default", "+eval" if may_run_scripts else "-eval"
    )
    server.client.config_set("maxmemory", 1)
    pipeline.run_for(3)
    assert "is full" in pipeline.index.status().problems[0]
    indexes.drop(pipeline.store, pipeline.keys)
    server.client.config_set("maxmemory", 0)
    pipeline.run_for(9)
    assert server.client.keys(pipeline.keys.prefix + "*") == []
    assert "has been dropped" in pipeline.spout.problem


def test_verify_refuses_while_counts_have_no_room(start, server):
    pipeline = start(server)
    pipeline.write({"a.txt": "word"})
    pipeline.next_tasks("update")
    server.client.config_set("maxmemory", 1)
    with pytest.raises(FullError):
        verify(pipeline.store, pipeline.keys, repair=False)


def test_a_transaction_past_the_limit_is_guarded_as_any_other(start, server):
    def writes(found):
        attempts.append(found)
        if len(attempts) == 2:
            server.client.delete("guard")
        return Batch([("SET", "seen", found[0])])

    client, attempts = start(server).store, []
    server.client.set("guard", 1)
    server.client.config_set("maxmemory", 1)
    client.transact(["guard"], [("EXISTS", "guard")], writes)
    assert (attempts, server.client.get("seen")) == ([[1], [1], [0]], b"0")


@pytest.mark.slow
def test_wait_gives_up_on_a_full_redis_with_the_cause(start, server, wordstorm):
    pipeline = start(server)
    pipeline.settle({"a.txt": "before"})
    fill(pipeline, server, {"b.txt": "more"})
    with pipeline.running():
        said = wordstorm.refusal("wait", "--redis", server.url, "--timeout", 60)
    assert ("is full" in said, "maxmemory" in said, "gave up after" in said) == (True, True, False)


@pytest.mark.slow
def test_run_once_exits_on_a_full_redis_with_the_cause(server, wordstorm, tmp_path):
    (folder := tmp_path / "texts").mkdir()
    (folder / "big.txt").write_text(ids("x", 300_000))
    run = ["run", folder, "--once", "--redis", server.url]
    server.client.config_set("maxmemory", used(server) + 1_000_000)
    for _ in ("it fills", "it is full from the start"):
        with wordstorm.running(*run) as process:
            assert process.wait(120) == 1
        assert "is full; raise its maxmemory" in process.said().splitlines()[-1]


@pytest.mark.slow
def test_run_once_can_make_room_in_a_full_redis(server, wordstorm, start):
    pipeline = start(server)
    pipeline.settle({"big.txt": ids("x", 100_000)})
    pipeline.close()
    pipeline.write({"more.txt": "gale"})
    server.client.config_set("maxmemory", used(server) - 2_000_000)
    wordstorm(
        "run", pipeline.folder, "--once", "--compact", "-i", pipeline.name, "--redis", server.url
    )
    assert pipeline.index.count("gale")[0].count == 1
