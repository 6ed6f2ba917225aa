"""Finding a primary and its replicas, by Sentinel or in a Redis Cluster. Use scripts/isolated."""

import contextlib
import re
import signal

import pytest

from support import oracle
from support.cable import Cable
from support.commands import ROOT
from support.replicated import SERVICE, RedisCluster, Sentinels
from support.waiting import until
from wordstorm.model.errors import StoreError
from wordstorm.store.client import RedisClient

pytestmark = pytest.mark.slow

TEXTS = {f"{n}.txt": f"rain word{n}" for n in range(6)}
MORE = {f"more{n}.txt": f"gale word{n}" for n in range(6)}
# What Redis's guide to Sentinel gives to its clients.
USUAL_RIGHTS = (
    "-@all +auth +client|getname +client|id +client|setname +command +hello +ping +role "
    "+sentinel|get-master-addr-by-name +sentinel|master +sentinel|myid +sentinel|replicas "
    "+sentinel|sentinels"
)


@pytest.mark.parametrize("kind", [Sentinels, RedisCluster])
def test_done_dir_waits_for_a_replica_that_is_taken_for_dead(start, tmp_path, kind):
    """It may only be cut off from the primary's side, and take over without the counts."""

    def is_decided():
        pipeline.run_for(0.2)
        return pipeline.index.status().problems or (done / "late.txt").exists()

    def meanwhile():
        replica.process.send_signal(signal.SIGSTOP)
        until(lambda: servers.takes_for_dead(replica))
        pipeline.write({"late.txt": "gale"})
        until(is_decided)
        assert not (done / "late.txt").exists()
        assert "replica" in pipeline.index.status().problems[0]
        replica.process.send_signal(signal.SIGCONT)
        until(lambda: not servers.takes_for_dead(replica))

    with kind(tmp_path / "redis", password="secret") as servers:
        done = tmp_path / "done"
        pipeline = start(servers, partitions=1, done_dir=str(done))
        pipeline.settle(TEXTS)
        replica = servers.await_replica(servers.primary_of(pipeline.keys.meta))
        servers.fail_over(pipeline.keys.meta, meanwhile)
        pipeline.check(TEXTS | {"late.txt": "gale"})
        assert oracle.texts_in(done) == TEXTS | {"late.txt": "gale"}


def test_a_cluster_that_comes_back_on_new_addresses_is_found_again(start, tmp_path):
    with RedisCluster(tmp_path / "redis", replicas=False) as cluster:
        name = Cable(cluster.nodes[0].port)  # as a host name does, it follows its node
        cluster.url = f"redis://:{cluster.password}@127.0.0.1:{name.port}"
        pipeline = start(cluster, partitions=3)
        pipeline.settle(TEXTS)
        for node in cluster.nodes:
            node.kill()
        pipeline.run_for(1)
        for node in cluster.nodes:
            node.choose_port()
            node.start()
        name.far_port = cluster.nodes[0].port
        cluster.await_agreement()
        pipeline.client = cluster.client
        until(lambda: pipeline.run_for(1) or not any(it.problem for it in pipeline.spouts), 20)
        pipeline.write(MORE)
        pipeline.check(TEXTS | MORE)


def test_a_cluster_is_still_found_once_the_only_node_in_the_url_is_dead(start, tmp_path):
    def finds_the_index():
        with contextlib.suppress(StoreError):
            return client.execute("EXISTS", pipeline.keys.meta)

    with RedisCluster(tmp_path / "redis") as cluster:
        pipeline = start(cluster, partitions=1)
        pipeline.settle(TEXTS)
        primary = cluster.primary_of(pipeline.keys.meta)
        replica, client = cluster.await_replica(primary), RedisClient(primary.url)
        client = client.at(pipeline.keys)
        assert finds_the_index()
        primary.kill()
        until(finds_the_index)
        assert client.node == ("127.0.0.1", replica.port)


@pytest.mark.parametrize("right", ["cluster|slots", "cluster|nodes"])
def test_a_right_that_a_cluster_refuses_is_named(wordstorm, tmp_path, right):
    with RedisCluster(tmp_path / "redis", primaries=2, replicas=False) as cluster:
        for node in cluster.nodes:
            url = node.add_documented_user(f"-{right}")
        assert right in wordstorm.refusal("run", tmp_path, "--once", "--redis", url)


def test_the_documented_rights_do_for_sentinel_and_a_refusal_has_its_cause(start, tmp_path):
    def log_in(rights, password="own"):
        user = "counter", "reset", "on", f">{password}", *rights.split()
        admin.execute_command("ACL", "SETUSER", *user)
        admin.client_kill_filter(user="counter")
        return RedisClient(servers.url)

    with Sentinels(tmp_path / "redis", "secret") as servers:
        admin, where = servers.sentinel.client, f"127.0.0.1:{servers.sentinel.port}"
        admin.execute_command("ACL", "SETUSER", "default", "resetpass", ">admin")
        for node in servers.nodes:
            node.add_documented_user("+config|get")
        servers.url = f"redis+sentinel://counter:own@{where}/{SERVICE}"
        documented = re.search(r"^-@all .*", (ROOT / "docs/partitions.md").read_text(), re.M)
        assert log_in(USUAL_RIGHTS).execute("PING")
        with pytest.raises(StoreError, match=rf"Sentinel at {where} refuse.*sentinel\|master"):
            log_in("-@all").execute("PING")
        with pytest.raises(StoreError, match=f"Sentinel at {where} refuses the user name or"):
            log_in(USUAL_RIGHTS, "another").execute("PING")
        with pytest.raises(StoreError, match=f"Sentinel at {where} needs a password"):
            RedisClient(f"redis+sentinel://{where}/{SERVICE}").execute("PING")
        log_in(documented[0])
        primary = servers.nodes[0]
        primary.url = servers.url
        pipeline = start(primary, done_dir=str(tmp_path / "done"))
        pipeline.settle(TEXTS)
        assert oracle.texts_in(tmp_path / "done") == TEXTS
