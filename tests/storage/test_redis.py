"""Redis being unsuitable, down, not saving or damaged."""

import platform
import re
import subprocess

import psutil
import pytest
import redis

from support.commands import EXAMPLES, ROOT
from support.interruptions import before_next
from support.redis_server import RedisServer, cut_append_only_file
from support.waiting import until
from wordstorm.model.errors import LeaseError, StoreError
from wordstorm.runtime import programs
from wordstorm.runtime.private_redis import free_port
from wordstorm.store import indexes, lease
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Connection
from wordstorm.store.durability import sync
from wordstorm.store.server import require_suitable

TEXTS = {"a.txt": "hello tom hello", "b.jsonl": '{"id": "b", "text": "hello jerry"}'}
COUNTED = {"a.txt": "hello tom hello", "b": "hello jerry"}
# Debian has no Valkey 9, and conda-forge cannot be relied on for Arm.
SERVERS = ["redis-server", *["valkey-server"] * (platform.machine() == "x86_64")]


@pytest.fixture
def own_redis(tmp_path):
    with RedisServer(tmp_path / "redis", "--appendonly", "yes") as server:
        yield server


@pytest.mark.parametrize("lost_bytes", [0, 300, 1500, 10**9])
def test_intake_pauses_while_redis_is_down_and_makes_up_for_what_it_lost(
    start, own_redis, lost_bytes
):
    pipeline = start(own_redis)
    pipeline.settle(TEXTS)
    own_redis.kill()
    pipeline.write({"c.txt": "meanwhile"})
    pipeline.run_for(3)
    assert "cannot be reached" in pipeline.spout.problem
    cut_append_only_file(own_redis.directory, lost_bytes)
    own_redis.start()
    pipeline.check(COUNTED | {"c.txt": "meanwhile"})


def tear_inside_a_transaction(directory, zeros=0):
    """Cut the file inside a command: after a total has been set, and before its postings."""
    (log,) = directory.glob("appendonlydir/*.incr.aof")
    data = log.read_bytes()
    log.write_bytes(data[: data.rindex(b"word:tom")] + bytes(zeros))


@pytest.mark.parametrize("may_rewrite", [True, False])
def test_a_torn_transaction_does_not_come_back_at_the_next_restart(start, tmp_path, may_rewrite):
    rights = [
        "--user",
        "default",
        "on",
        "nopass",
        "~*",
        "+@all",
        *["-bgrewriteaof"] * (not may_rewrite),
    ]
    with RedisServer(tmp_path / "redis", "--appendonly", "yes", *rights) as server:
        pipeline = start(server)
        pipeline.settle({"a.txt": "tom"})
        server.kill()
        tear_inside_a_transaction(server.directory)
        server.start()
        pipeline.settle({"a.txt": "jerry"})
        until(lambda: not server.client.info()["aof_rewrite_in_progress"])
        server.kill()
        server.start()
        if not may_rewrite:  # then the damage must show, on a server that has the fault
            if "valkey_version" not in server.client.info():
                assert "half a transaction" in pipeline.index.status().problems[0]
            assert [it.word for it in pipeline.index.top(1)] == ["jerry"]
            until(lambda: pipeline.run_for(0.1) or not pipeline.index.status().problems)
        pipeline.check({"a.txt": "jerry"})
        assert pipeline.index.status().problems == []


@pytest.mark.slow
@pytest.mark.parametrize("zeros", [0, 4096])
@pytest.mark.parametrize("package", SERVERS)
def test_the_private_redis_cuts_a_torn_transaction_off_whole(wordstorm, package, zeros):
    if package == "valkey-server":
        wordstorm.environment["PATH"] = str(
            programs.installed(package, ">=9", package, print) / "bin"
        )
    client = RedisClient(wordstorm("url").stdout.strip())
    client.atomically([("SET", "kept", 1), ("SET", "too", 1)])
    client.atomically([("SET", "half", 1), ("SET", "word:tom", 1)])
    wordstorm("stop")
    tear_inside_a_transaction(wordstorm.home / "redis", zeros)
    for _ in range(2):
        client = RedisClient(wordstorm("url").stdout.strip())
        client.atomically([("SET", "later", 1), ("SET", "too", 2)])
        assert sorted(client.execute("KEYS", "*")) == [b"kept", b"later", b"too"]
        wordstorm("stop")


def test_the_private_redis_does_not_cut_off_all_that_follows_damage_in_the_middle(wordstorm):
    client = RedisClient(wordstorm("url").stdout.strip())
    client.execute_all([("SET", "first", 1), ("SET", "second", 1), ("SET", "third", 1)])
    wordstorm("stop")
    (log,) = wordstorm.home.glob("redis/appendonlydir/*.incr.aof")
    log.write_bytes(damaged := log.read_bytes().replace(b"$6\r\nsecond", b"?6\r\nsecond"))
    assert "not just at its end" in wordstorm.refusal("url")
    assert log.read_bytes() == damaged


def test_the_private_redis_has_a_memory_limit(wordstorm):
    def limit():
        found = int(RedisClient(wordstorm("url").stdout.strip()).info()["maxmemory"])
        wordstorm("stop")
        return found

    assert 0 < limit() <= psutil.virtual_memory().total // 2
    wordstorm.environment["WORDSTORM_MAXMEMORY"] = "64mb"
    assert limit() == 64 * 2**20
    wordstorm.environment["WORDSTORM_MAXMEMORY"] = "lots"
    assert "such as 12gb" in wordstorm.refusal("url", status=2)


def test_a_redis_that_does_not_save_is_a_problem_and_is_refused_for_done_dir(
    start, wordstorm, tmp_path
):
    with RedisServer(tmp_path / "redis") as server:
        pipeline = start(server)
        pipeline.settle(TEXTS)
        assert "set appendonly yes" in pipeline.index.status().problems[0]
        run = ["run", pipeline.folder, "--redis", server.url, "--done-dir", tmp_path / "done"]
        assert "set appendonly yes" in wordstorm.refusal(*run)
        assert server.client.zcard("wordstorm:indexes") == 1


def test_a_failed_snapshot_is_named(start, own_redis):
    pipeline = start(own_redis)
    pipeline.settle(TEXTS)
    (own_redis.directory / "dump.rdb").mkdir()
    own_redis.client.config_set("save", "3600 1")
    own_redis.client.bgsave()
    until(lambda: own_redis.client.info()["rdb_last_bgsave_status"] == "err")
    pipeline.run_for(8)
    (problem,) = pipeline.index.status().problems
    assert "could not save its last snapshot" in problem
    own_redis.client.config_set("save", "")
    pipeline.check(COUNTED)


@pytest.mark.parametrize(
    ("policy", "limit"),
    [
        ("allkeys-lru", 0),
        ("allkeys-lfu", "1gb"),
        ("volatile-lru", "1gb"),
        ("volatile-lfu", "1gb"),
        ("volatile-random", "1gb"),
        ("volatile-ttl", "1gb"),
    ],
)
def test_a_server_that_may_evict_is_refused(own_redis, policy, limit):
    own_redis.client.config_set("maxmemory-policy", policy, "maxmemory", limit)
    with pytest.raises(StoreError, match=f"{policy}.*noeviction"):
        require_suitable(RedisClient(own_redis.url))


def test_volatile_eviction_is_accepted_until_redis_is_given_a_limit(start, own_redis):
    own_redis.client.config_set("maxmemory-policy", "volatile-lru")
    pipeline = start(own_redis)
    pipeline.settle(TEXTS)
    assert pipeline.index.status().problems == []
    own_redis.client.config_set("maxmemory", 1)
    until(lambda: own_redis.client.info()["evicted_keys"], what="the lease is evicted")
    until(lambda: pipeline.run_for(1) or "noeviction" in (pipeline.spout.problem or ""), 20)
    assert any("noeviction" in it for it in pipeline.index.status().problems)
    own_redis.client.config_set("maxmemory-policy", "noeviction", "maxmemory", "1gb")
    pipeline.check(COUNTED)


@pytest.mark.slow
@pytest.mark.parametrize("rights", [pytest.param([], marks=pytest.mark.slow), ["+config|get"]])
def test_done_dir_refuses_a_redis_that_never_syncs(own_redis, wordstorm, tmp_path, rights):
    own_redis.client.config_set("appendfsync", "no")
    (folder := tmp_path / "texts").mkdir()
    run = ["run", folder, "--once", "--done-dir", tmp_path / "done"]
    said = wordstorm.refusal(*run, "--redis", own_redis.add_documented_user(*rights))
    assert "appendfsync" in said
    assert not own_redis.client.exists("wordstorm:indexes")


@pytest.mark.slow
def test_a_redis_that_stops_syncing_unseen_keeps_files_but_holds_nothing_else_up(
    start, own_redis, tmp_path
):
    own_redis.url = own_redis.add_documented_user()
    own_redis.client.config_set("appendfsync", "no")
    pipeline = start(own_redis, done_dir=str(tmp_path / "done"))
    pipeline.write({"a.txt": "word"})
    until(lambda: pipeline.run_for(0.2) or pipeline.index.status().problems, 20)
    assert "appendfsync" in pipeline.index.status().problems[0]
    assert not (tmp_path / "done/a.txt").exists()
    held = lease.read(pipeline.store, pipeline.keys)
    assert sync(pipeline.store, pipeline.keys, held.token, needs_disk=False) == held.number


def test_an_unknown_storage_format_is_refused(pipeline):
    pipeline.settle()
    pipeline.client.hset(pipeline.keys.meta, "format", 99)
    with pytest.raises(StoreError, match="format 99"):
        pipeline.index.top()


def test_another_owner_cannot_take_a_held_lease(pipeline):
    pipeline.settle()
    with pytest.raises(LeaseError, match="already being counted"):
        lease.acquire(pipeline.store, pipeline.keys, "other", "other", succeed=True)


def test_dropping_in_mid_count_leaves_no_key_and_spares_all_others(start, own_redis):
    pipeline, other = start(own_redis), start(own_redis)
    own_redis.client.set("unrelated", 1)
    other.settle(TEXTS)
    pipeline.write(TEXTS)
    first, *rest = pipeline.split(pipeline.next_tasks("update")[0])
    pipeline.apply(first)
    pipeline.write({"c.txt": "late"})
    (block,) = pipeline.next_tasks("block")
    with before_next(Connection, "commit", lambda: indexes.drop(pipeline.store, pipeline.keys)):
        pipeline.split(block)
    for share in rest:
        pipeline.apply(share)
    pipeline.run_for(3)
    assert own_redis.client.keys(pipeline.keys.prefix + "*") == []
    assert (own_redis.client.get("unrelated"), other.totals()["hello"]) == (b"1", 3)


def test_tls_and_acl_users_work(tmp_path, start, monkeypatch):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"]
    request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject]
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    tls = ["--tls-port", str(port), "--tls-cert-file", certificate, "--tls-key-file", key]
    with RedisServer(
        tmp_path / "redis", *tls, "--tls-auth-clients", "no", "--appendonly", "yes"
    ) as server:
        (rights,) = re.findall(r"~wordstorm:\*.*", (ROOT / "docs/cluster.md").read_text())
        if server.client.info()["redis_version"].startswith("7.0."):
            rights += " +config|get"
        server.client.execute_command("ACL", "SETUSER", "counter", "on", ">p@ss", *rights.split())
        with redis.Redis("127.0.0.1", server.port, username="counter", password="p@ss") as user:
            for command in (user.flushall, user.flushdb, user.keys, lambda: user.swapdb(0, 1)):
                with pytest.raises(redis.exceptions.NoPermissionError):
                    command()
        (tmp_path / "password").write_text("p@ss\n")
        monkeypatch.setenv("WORDSTORM_REDIS_PASSWORD_FILE", str(tmp_path / "password"))
        server.url = f"rediss://counter@127.0.0.1:{port}/0?ssl_ca_certs={certificate}"
        pipeline = start(server, done_dir=str(tmp_path / "done"))
        pipeline.write(TEXTS)
        pipeline.check(COUNTED)
        server.client.config_set("maxmemory", 1)
        pipeline.settle(forget=["a.txt"])
        assert pipeline.totals() == {"hello": 1, "jerry": 1}


@pytest.mark.slow
def test_bad_addresses_give_one_line_with_no_password_before_storm_starts(wordstorm, tmp_path):
    with RedisServer(tmp_path / "redis", password="right-secret") as server:
        at = f"127.0.0.1:{server.port}"
        for url, status, cause in [
            (f"redis://:wrong-secret@{at}", 1, "refuses the user name or password"),
            (f"redis://{at}?password=wrong-secret", 1, "refuses the user name or password"),
            (f"redis://{at}", 1, "needs a password"),
            (f"redis://right-secret@{at}", 1, "needs a password"),
            (f"redis://:right-secret@127.0.0.1:{free_port()}", 1, "cannot be reached"),
            (f"redis://:a/secret@{at}", 2, "not valid"),
            (f"redis://:secret@{at}?ssl=true", 2, "rediss://"),
            (f"redis://:secret@{at}?colour=red", 2, "'colour'"),
            (f"http://:secret@{at}", 2, "not valid"),
        ]:
            said = wordstorm.refusal("run", EXAMPLES / "hello", "--redis", url, status=status)
            assert cause in said
            assert "secret" not in said
    assert not (wordstorm.home / "logs").exists()
