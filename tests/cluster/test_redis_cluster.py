"""Partitions on a real Redis Cluster, and a primary behind Sentinel. Run with scripts/isolated."""

import contextlib
import shutil
from collections import Counter

import pytest

from support import oracle
from support.chaos import ClusterVictim, run_chaos
from support.pipeline import SMALL
from support.replicated import RedisCluster, Sentinels
from support.waiting import until
from wordstorm.admin.verify.partitions import verify_all
from wordstorm.model.errors import StoreError
from wordstorm.store import indexes

TEXTS = {f"{n}.txt": f"rain word{n}\n" * (n + 1) for n in range(12)}
MORE = {f"more{n}.txt": f"gale word{n}" for n in range(12)}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with RedisCluster(tmp_path_factory.mktemp("cluster")) as started:
        yield started


def test_a_run_takes_a_partition_for_each_primary(cluster, wordstorm, tmp_path):
    (folder := tmp_path / "texts").mkdir()
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    for node in cluster.nodes:
        wordstorm.environment["WORDSTORM_REDIS"] = node.add_documented_user()
    wordstorm("run", folder, "--once")
    assert len({it["node"] for it in wordstorm.json("status")["partitions"]}) == 3
    assert oracle.stored_postings(cluster.client, "texts") == oracle.postings_of(TEXTS)
    assert wordstorm.json("top", "-n", 1)[0]["count"] == 78
    assert wordstorm.json("verify")["files_checked"] == 12
    wordstorm("drop", "--yes")
    assert cluster.client.keys("*texts*", target_nodes="primaries") == []


@pytest.mark.parametrize(("partitions", "loads"), [(1, [1]), (2, [1, 1]), (7, [2, 2, 3])])
def test_partitions_are_spread_evenly(cluster, start, partitions, loads):
    pipeline = start(cluster, partitions=partitions)
    assert (
        sorted(Counter(cluster.primary_of(it.meta) for it in pipeline.partitions).values()) == loads
    )
    pipeline.settle(TEXTS)
    pipeline.check(TEXTS)


def test_a_failover_that_loses_writes_loses_no_count(cluster, start):
    def meanwhile():
        (pipeline.folder / "0.txt").rename(pipeline.folder / "moved.txt")
        pipeline.write(MORE)
        until(lambda: pipeline.run_for(0.5) or pipeline.totals()["gale"] == 12)

    pipeline = start(cluster, partitions=3, tuning=SMALL)
    pipeline.settle(TEXTS)
    index = pipeline.index
    cluster.fail_over(pipeline.partitions[1].meta, meanwhile)
    assert index.count("gale")[0].count < 12
    pipeline.check(oracle.texts_in(pipeline.folder))


def test_done_dir_moves_no_file_that_a_replica_lacks(cluster, start, tmp_path):
    def meanwhile():
        pipeline.write(MORE)
        until(
            lambda: (
                pipeline.run_for(0.2)
                or any("replica" in it for it in pipeline.index.status().problems)
            )
        )
        assert pipeline.totals()["gale"] == 12
        assert len(oracle.texts_in(tmp_path / "done")) < 24

    pipeline = start(cluster, partitions=3, done_dir=str(tmp_path / "done"))
    pipeline.settle(TEXTS)
    cluster.fail_over(pipeline.partitions[2].meta, meanwhile)
    pipeline.check(TEXTS | MORE)
    assert oracle.texts_in(tmp_path / "done") == TEXTS | MORE


def test_a_partition_out_of_reach_fails_every_question_with_its_cause(cluster, start):
    pipeline = start(cluster, partitions=3)
    pipeline.settle(TEXTS)
    index, home = pipeline.index, cluster.primary_of(pipeline.keys.meta)
    lost = next(it for it in pipeline.partitions if cluster.primary_of(it.meta) is not home)
    nodes = [primary := cluster.primary_of(lost.meta), cluster.await_replica(primary)]
    for node in nodes:
        node.kill()
    try:
        for ask in (index.top, index.files, lambda: index.export("totals"), index.status):
            with pytest.raises(
                StoreError, match=f"partition {lost.partition} .*:{primary.port}, cannot be reached"
            ):
                ask()
        with pytest.raises(StoreError):
            indexes.drop(pipeline.store, pipeline.keys)
    finally:
        for node in nodes:
            node.start()
        cluster.await_agreement()
    pipeline.check(TEXTS)


@pytest.mark.parametrize("change", [{}, {"compact": True}], ids=["counting", "clearing keys"])
def test_a_slot_that_moves_to_a_new_node_loses_and_doubles_nothing(cluster, start, change):
    def meanwhile():
        pipeline.run_for(0.3)
        with contextlib.suppress(StoreError):
            assert index.count("rain")[0].count == 78

    pipeline = start(cluster, partitions=2, tuning=SMALL)
    pipeline.settle(TEXTS)
    index = pipeline.index
    pipeline.write(MORE)
    pipeline.restart(**change)
    late = pipeline.next_tasks() if not change else []
    cluster.move_slot(pipeline.partitions[0].meta, meanwhile)
    pipeline.deliver(*late, *late)
    pipeline.settle()
    assert pipeline.answered_postings() == oracle.postings_of(TEXTS | MORE)
    assert oracle.stored_totals(cluster.client, pipeline.name) == oracle.totals_of(
        oracle.postings_of(TEXTS | MORE)
    )
    assert verify_all(index.reader.parts, repair=False).differences == []


def test_dumps_of_different_moments_are_a_backup(start, tmp_path):
    with RedisCluster(tmp_path / "redis", replicas=False) as cluster:
        pipeline = start(cluster, partitions=3)
        pipeline.settle(TEXTS | {"gone.txt": "snow"})
        (pipeline.folder / "gone.txt").unlink()
        for number, node in enumerate(cluster.nodes):
            pipeline.settle()
            node.client.save()
            for path in list(pipeline.folder.iterdir()):
                path.rename(path.with_name(f"{number}{path.name}"))
        pipeline.settle(MORE)
        for node in cluster.nodes:
            node.kill()
        for node in cluster.nodes:
            shutil.rmtree(node.directory / "appendonlydir")
            node.start("--appendonly", "no").client.config_set("appendonly", "yes")
        cluster.await_agreement()
        assert pipeline.index.count("gale")[0].count == 0
        pipeline.check(oracle.texts_in(pipeline.folder) | {"gone.txt": "snow"})


def test_uncovered_slots_are_refused_and_nothing_is_written(wordstorm, tmp_path):
    with RedisCluster(tmp_path / "redis", primaries=2, replicas=False) as broken:
        for node in broken.nodes:
            node.client.config_set("cluster-require-full-coverage", "no")
            node.client.execute_command("CLUSTER DELSLOTS", 5)
        assert "1 slots have no node" in wordstorm.refusal("run", tmp_path, "--redis", broken.url)
        assert [it.client.dbsize() for it in broken.nodes] == [0, 0]


@pytest.mark.parametrize("freezing", [False, True])
def test_sentinel_leads_to_the_new_primary(start, wordstorm, tmp_path, freezing):
    with Sentinels(tmp_path / "redis", "sentinel-secret") as sentinels:
        pipeline = start(sentinels)
        pipeline.settle(TEXTS)
        index = pipeline.index
        sentinels.fail_over("", lambda: pipeline.settle(MORE), freezing=freezing)
        assert index.count("gale")[0].count == 0
        pipeline.check(TEXTS | MORE)
        assert wordstorm.json("count", "gale", "--redis", sentinels.url)[0]["count"] == 12
        assert "is a Sentinel" in wordstorm.refusal(
            "top", "--redis", sentinels.sentinel.url, status=2
        )
        said = wordstorm.refusal("top", "--redis", f"{sentinels.url}x")
        assert ("no Sentinel names" in said, "sentinel-secret" in said) == (True, False)


def test_counts_stay_exact_through_faults_on_two_supervisors_and_a_redis_cluster(tmp_path):
    with ClusterVictim(tmp_path, mode="default", redis="cluster") as victim:
        assert len({it.cwd().split("/workers/")[0] for it in victim.processes("FolderSpout")}) == 2
        faults = ["fail over", "move a slot", "kill the spout", "freeze a primary"]
        assert run_chaos(victim, faults, seed=1).wrong is None
