"""Real Redis Clusters and Sentinels, and what can happen to them. Only in the network namespace."""

import contextlib
import itertools
import os
import signal
import time

import redis
from redis.crc import key_slot

from support.redis_server import RedisServer
from support.waiting import until
from wordstorm.runtime.private_redis import free_port

SERVICE = "counts"


def _replication(node):
    """A Sentinel closes every connection to a node whose role it changes."""
    with contextlib.suppress(redis.ConnectionError):
        return node.client.info("replication")
    return {}


class Replicated:
    """Primaries with a replica each. All keep an append-only file."""

    def __init__(self, directory, password):
        assert os.environ.get("ISOLATED") == os.readlink("/proc/self/ns/net"), (
            "use scripts/isolated"
        )
        self.directory, self.password, self.nodes = directory, password, []

    def __exit__(self, *_):
        for node in self.nodes:
            node.kill()

    def _start(self, *options):
        own = [
            "--appendonly",
            "yes",
            "--masterauth",
            self.password,
            "--repl-diskless-sync-delay",
            "0",
        ]
        node = RedisServer(
            self.directory / str(len(self.nodes)), *own, *options, password=self.password
        )
        self.nodes.append(node.start())
        return node

    def live(self):
        return [it for it in self.nodes if it.process.poll() is None]

    def replicas_of(self, primary):
        return [it for it in self.live() if _replication(it).get("master_port") == primary.port]

    def await_replica(self, primary):
        def in_step():
            found = self.replicas_of(primary)
            return found and _replication(found[0]).get("master_link_status") == "up" and found[0]

        return until(in_step, what="its replica is in step")

    def cut_replica_off(self, primary):
        replica = self.await_replica(primary)
        replica.client.config_set("masterauth", "wrong")
        primary.client.client_kill_filter(_type="replica")
        return replica

    def fail_over(self, key, meanwhile=lambda: time.sleep(1.5), *, freezing=False):
        """Have the replica take over, without what was written `meanwhile`.

        A primary that was only frozen wakes up as one, and goes on so until it is told.
        """
        replica = self.cut_replica_off(primary := self.primary_of(key))
        meanwhile()
        primary.process.send_signal(signal.SIGSTOP) if freezing else primary.kill()
        replica.client.config_set("masterauth", self.password)
        until(lambda: _replication(replica).get("role") == "master", what="it takes over")
        primary.process.send_signal(signal.SIGCONT) if freezing else primary.start()
        self.await_replica(replica)
        self.await_agreement()


class RedisCluster(Replicated):
    def __init__(self, directory, *, primaries=3, replicas=True, password="cluster-secret"):
        super().__init__(directory, password)
        self._primaries, self._has_replicas = primaries, replicas

    def __enter__(self):
        edges = [16384 * it // self._primaries for it in range(self._primaries + 1)]
        for number in range(self._primaries):
            node = self._add()
            node.client.execute_command(
                "CLUSTER ADDSLOTSRANGE", edges[number], edges[number + 1] - 1
            )
        hosts = ",".join(f"127.0.0.1:{it.port}" for it in self.nodes)
        self.url = f"redis://:{self.password}@{hosts}"
        self.await_agreement()
        for primary in self.nodes[:] if self._has_replicas else ():
            self._add_replica(primary)
        self.await_agreement()
        return self

    @property
    def client(self):
        return redis.RedisCluster(
            "127.0.0.1", self.live()[0].port, password=self.password, protocol=2
        )

    def _add(self):
        options = {"enabled": "yes", "port": (bus := free_port()), "node-timeout": 3000}
        options |= {"replica-validity-factor": 0, "allow-replica-migration": "no"}
        node = self._start(
            *(it for name, value in options.items() for it in (f"--cluster-{name}", str(value)))
        )
        node.id = node.client.execute_command("CLUSTER MYID").decode()
        for other in self.live()[:-1]:
            other.client.execute_command("CLUSTER MEET", "127.0.0.1", node.port, bus)
        until(lambda: all(self._knows_all(it) for it in self.live()), what="the nodes have met")
        return node

    def _knows_all(self, node):
        known = {it["node_id"] for it in node.client.execute_command("CLUSTER NODES").values()}
        return known >= {it.id for it in self.live()}

    def _add_replica(self, primary):
        self._add().client.execute_command("CLUSTER REPLICATE", primary.id)
        self.await_replica(primary)

    def await_agreement(self):
        def view(node):
            known = node.client.execute_command("CLUSTER NODES").values()
            is_ok = node.client.execute_command("CLUSTER INFO")["cluster_state"] == "ok"
            is_ok &= not any("fail" in it["flags"] for it in known)
            return is_ok and str(
                sorted((it["node_id"], it["master_id"], it["slots"]) for it in known)
            )

        until(
            lambda: len(views := set(map(view, self.live()))) == 1 and all(views),
            what="the nodes agree",
        )

    def takes_for_dead(self, replica):
        others = (it for it in self.live() if it is not replica)
        views = (it.client.execute_command("CLUSTER NODES") for it in others)
        return all("fail" in it[f"127.0.0.1:{replica.port}"]["flags"].split(",") for it in views)

    def primary_of(self, key):
        def owner():
            for node in self.live():
                with contextlib.suppress(redis.RedisError):
                    node.client.exists(key)
                    return node
            return None

        return until(owner, what=f"a node serves {key}")

    def move_slot(self, key, meanwhile=lambda: time.sleep(0.2)):
        """Move the key's slot to a new node as redis-cli does, with a pause after each batch."""
        source, target, slot = self.primary_of(key), self._add(), key_slot(key.encode())
        self.await_agreement()
        target.client.execute_command("CLUSTER SETSLOT", slot, "IMPORTING", source.id)
        source.client.execute_command("CLUSTER SETSLOT", slot, "MIGRATING", target.id)
        batch = source.client.execute_command("CLUSTER COUNTKEYSINSLOT", slot) // 8 + 1
        while keys := source.client.execute_command("CLUSTER", "GETKEYSINSLOT", slot, batch):
            source.client.migrate("127.0.0.1", target.port, keys, 0, 10_000, auth=self.password)
            meanwhile()
        own = source.client.execute_command("CLUSTER NODES")[f"127.0.0.1:{source.port}"]["slots"]
        emptied = [source, *self.replicas_of(source)] if own == [[str(slot)]] else []
        for node in [target] if emptied else [target, source]:
            node.client.execute_command("CLUSTER SETSLOT", slot, "NODE", target.id)
        self._remove(emptied)  # which would make themselves further replicas of the target
        if self._has_replicas:
            self._add_replica(target)
        self.await_agreement()

    def _remove(self, nodes):
        for node in nodes:
            node.kill()
        for other, node in itertools.product(self.live(), nodes):
            with contextlib.suppress(redis.ResponseError):  # it may have heard so from another
                other.client.execute_command("CLUSTER FORGET", node.id)


class Sentinels(Replicated):
    def __enter__(self):
        primary = self._start()
        self._start().client.replicaof("127.0.0.1", primary.port)
        self.await_replica(primary)
        self.sentinel = RedisServer(
            self.directory / "sentinel", sentinel_of=(SERVICE, primary.port, self.password)
        )
        self.sentinel.start()
        self.url = f"redis+sentinel://:{self.password}@127.0.0.1:{free_port()},127.0.0.1:{self.sentinel.port}/{SERVICE}"
        self.await_agreement()
        return self

    def __exit__(self, *_):
        self.sentinel.kill()
        super().__exit__()

    @property
    def client(self):
        sentinel = redis.Sentinel(
            [("127.0.0.1", self.sentinel.port)], password=self.password, protocol=2
        )
        return sentinel.master_for(SERVICE)

    def await_agreement(self):
        def knows_a_replica():
            replicas = self.sentinel.client.sentinel_slaves(SERVICE)
            return any(
                it["flags"] == "slave" and it["master-link-status"] == "ok" for it in replicas
            )

        until(knows_a_replica, what="the Sentinel knows the replica")

    def takes_for_dead(self, replica):
        known = self.sentinel.client.sentinel_slaves(SERVICE)
        return any(it["port"] == replica.port and it["is_sdown"] for it in known)

    def primary_of(self, key):
        port = self.sentinel.client.sentinel_master(SERVICE)["port"]
        return next(it for it in self.nodes if it.port == port)
