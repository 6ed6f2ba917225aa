"""Redis being unsuitable, down, full or damaged."""

import subprocess

import pytest

from support.commands import EXAMPLES
from support.interruptions import before_next
from support.redis_server import RedisServer, cut_append_only_file
from support.waiting import until
from wordstorm.admin.verify.run import verify
from wordstorm.model.errors import LeaseError, StoreError
from wordstorm.runtime.private_redis import free_port
from wordstorm.store import indexes, lease
from wordstorm.store.client import Connection, RedisClient

TEXTS = {"a.txt": "hello tom hello", "b.jsonl": '{"id": "b", "text": "hello jerry"}'}
COUNTED = {"a.txt": "hello tom hello", "b": "hello jerry"}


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


def tear_inside_a_transaction(directory):
    """Cut the file inside a command: after a total has been set, and before its postings."""
    (log,) = directory.glob("appendonlydir/*.incr.aof")
    data = log.read_bytes()
    log.write_bytes(data[: data.rindex(b"word:tom")])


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
            verify(pipeline.store, pipeline.keys, repair=True)
        pipeline.check({"a.txt": "jerry"})
        assert pipeline.index.status().problems == []


def test_the_private_redis_cuts_a_torn_transaction_off_whole(wordstorm):
    client = RedisClient(wordstorm("url").stdout.strip())
    client.atomically([("SET", "kept", 1), ("SET", "too", 1)])
    client.atomically([("SET", "half", 1), ("SET", "word:tom", 1)])
    wordstorm("stop")
    tear_inside_a_transaction(wordstorm.home / "redis")
    for _ in range(2):
        client = RedisClient(wordstorm("url").stdout.strip())
        client.atomically([("SET", "later", 1), ("SET", "too", 2)])
        assert sorted(client.execute("KEYS", "*")) == [b"kept", b"later", b"too"]
        wordstorm("stop")


def test_a_full_redis_pauses_counting_says_so_and_can_still_drop(start, own_redis):
    pipeline, other = start(own_redis), start(own_redis)
    other.settle({"a.txt": "spare"})
    pipeline.settle(TEXTS)
    own_redis.client.config_set("maxmemory", 1)
    pipeline.write({"c.txt": "more"})
    pipeline.run_for(3)
    status = pipeline.index.status()
    assert (status.running, "is full" in status.problems[0]) == (True, True)
    assert pipeline.index.top(1)[0].count == 3
    indexes.drop(other.store, other.keys)
    assert own_redis.client.keys(other.keys.prefix + "*") == []
    own_redis.client.config_set("maxmemory", 0)
    pipeline.check(COUNTED | {"c.txt": "more"})


def test_a_full_redis_still_deletes_dead_segments(start, own_redis):
    pipeline = start(own_redis)
    pipeline.settle({"a.txt": "old"})
    pipeline.write({"a.txt": "new"})
    pipeline.deliver(*pipeline.next_tasks("update"))
    assert len(pipeline.stored_segments()) == 2
    own_redis.client.config_set("maxmemory", 1)
    pipeline.run_for(1)
    assert "is full" in pipeline.spout.problem
    assert (len(pipeline.stored_segments()), pipeline.index.top(1)[0].word) == (1, "new")


def test_a_server_that_may_evict_is_refused(own_redis):
    own_redis.client.config_set("maxmemory-policy", "allkeys-lru")
    with pytest.raises(StoreError, match="noeviction"):
        indexes.require_suitable(RedisClient(own_redis.url))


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
    with RedisServer(tmp_path / "redis", *tls, "--tls-auth-clients", "no") as server:
        rights = "on >p@ss ~wordstorm:* +@read +@write +@transaction +@connection +info -@admin"
        server.client.execute_command("ACL", "SETUSER", "counter", *rights.split())
        (tmp_path / "password").write_text("p@ss\n")
        monkeypatch.setenv("WORDSTORM_REDIS_PASSWORD_FILE", str(tmp_path / "password"))
        server.url = f"rediss://counter@127.0.0.1:{port}/0?ssl_ca_certs={certificate}"
        pipeline = start(server)
        pipeline.write(TEXTS)
        pipeline.check(COUNTED)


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
            (f"http://:secret@{at}", 2, "not valid"),
        ]:
            said = wordstorm.refusal("run", EXAMPLES / "hello", "--redis", url, status=status)
            assert cause in said
            assert "secret" not in said
    assert not (wordstorm.home / "logs").exists()
