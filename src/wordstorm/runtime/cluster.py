"""How does the topology get onto a Storm cluster, and off it again?"""

import contextlib
import io
import json
import os
import re
import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wordstorm.model.errors import SetupError, StoreError, UsageError
from wordstorm.pipeline.config import TopologyConfig
from wordstorm.runtime import project
from wordstorm.runtime.programs import Say
from wordstorm.store import lease
from wordstorm.store.client import RedisClient

with warnings.catch_warnings(action="ignore"):  # streamparse imports pkg_resources, which warns
    from streamparse import thrift, util
    from streamparse.cli.submit import submit_topology
from thriftpy2.thrift import TException

_NIMBUS_TIMEOUT_MILLISECONDS = 20_000
_KILL_SECONDS = 60
_UNASSIGNED_SECONDS = 20


@dataclass(frozen=True)
class Cluster:
    """An environment, as in config.json."""

    environment: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def named(cls, nimbus: str | None, env: str | None) -> "Cluster":
        environment = {"use_ssh_for_nimbus": False, "use_virtualenv": False}
        found = _from_config(env) if env else {}
        if not (nimbus := nimbus or found.get("nimbus")):
            raise UsageError(
                "name the cluster with --nimbus HOST:PORT, or --env NAME from config.json"
            )
        if not re.fullmatch(r"[^\s:/]+(:\d{1,5})?", nimbus):
            raise UsageError(f"--nimbus '{nimbus}' is not HOST:PORT")
        os.environ.pop("STREAMPARSE_NIMBUS", None)  # which would silently win
        return cls(environment | {"install_virtualenv": False} | found | {"nimbus": nimbus})

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.environment.get("options", {}))

    @contextlib.contextmanager
    def nimbus(self) -> Iterator[Any]:
        try:
            with util.ssh_tunnel(self.environment, quiet=True) as (host, port):
                nimbus = util.get_nimbus_client(None, host, port, _NIMBUS_TIMEOUT_MILLISECONDS)
                with contextlib.closing(nimbus):
                    yield nimbus
        except (TException, OSError) as error:
            said = getattr(error, "msg", None) or getattr(error, "message", None) or error
            raise SetupError(f"Nimbus at {self.environment['nimbus']} fails: {said}") from None

    def ours(self) -> list[str]:
        with self.nimbus() as nimbus:
            names = [topology.name for topology in nimbus.getClusterInfo().topologies]
        return sorted(name for name in names if name.startswith(topology_name("")))

    def running(self, name: str) -> Any:
        """Return Nimbus's summary of the topology, or None."""
        with self.nimbus() as nimbus:
            return next((it for it in nimbus.getClusterInfo().topologies if it.name == name), None)


def _from_config(env: str) -> dict[str, Any]:
    try:
        environments = json.loads(Path("config.json").read_text(encoding="utf-8-sig"))["envs"]
    except (OSError, ValueError, KeyError) as error:
        raise UsageError(
            f"--env needs a config.json with envs here ({error}); `wordstorm init DIR` writes one"
        ) from None
    if env not in environments:
        raise UsageError(f"config.json has no environment '{env}', only {', '.join(environments)}")
    return dict(environments[env])


def topology_name(index: str) -> str:
    """Storm allows no `.` in a name. No two indexes get the same one."""
    return "wordstorm-" + re.sub(r"[^A-Za-z0-9-]", lambda it: f"_{ord(it[0]):x}_", index)


def kill(cluster: Cluster, name: str) -> bool:
    """Take the topology down and wait until it is gone. Say whether it was there."""
    if cluster.running(name) is None:
        return False
    with cluster.nimbus() as nimbus, contextlib.suppress(thrift.NotAliveException):
        nimbus.killTopologyWithOpts(name, thrift.KillOptions(wait_secs=0))
    deadline = time.monotonic() + _KILL_SECONDS
    while cluster.running(name):
        if time.monotonic() > deadline:
            raise SetupError(f"Nimbus has not removed '{name}' after {_KILL_SECONDS} s")
        time.sleep(0.2)
    return True


def submit(
    cluster: Cluster, config: TopologyConfig, workers: int, splitters: int, counters: int
) -> None:
    """Upload the jar and start the topology, through streamparse."""
    options = config.options() | {"topology.workers": workers, "topology.acker.executors": 1}
    # streamparse merges the environment's own options in, and Nimbus logs and shows them all.
    others = {it: value for it, value in cluster.options.items() if not it.startswith("wordstorm.")}
    environment = cluster.environment | {"options": others}
    config_json = {
        "topology_specs": f"{project.ROOT / 'topologies'}/",
        "envs": {"this": environment},
    }
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(scratch),  # streamparse imports any tasks.py or fabfile.py that it finds
        contextlib.redirect_stdout(io.StringIO()),
        cluster.nimbus(),
    ):
        project.write_jar(Path("topology.jar"), with_package=True)
        project.load_topology(len(config.partitions()), splitters, counters)
        submit_topology(
            name="wordcount",
            override_name=topology_name(config.index),
            options=options,
            local_jar_path="topology.jar",
            config_file=io.StringIO(json.dumps(config_json)),
            timeout=_NIMBUS_TIMEOUT_MILLISECONDS,
        )


def await_spout(
    cluster: Cluster, client: RedisClient, config: TopologyConfig, timeout: float, say: Say
) -> None:
    """Return once each partition's spout owns it and has seen the folder. Else raise."""
    name, began = topology_name(config.index), time.monotonic()
    say(f"Submitted '{name}'; waiting for its spout")
    why = "its workers have not reported in; look for them in the Supervisors' logs"
    while (waited := time.monotonic() - began) < timeout:
        with contextlib.suppress(StoreError):
            each = [lease.read(client.at(it), it) for it in config.partitions()]
            ours = [it for it in each if it and it.owner == config.owner]
            if sum(bool(it.sees_folder) for it in ours) == len(each):
                return
            if blind := next((it for it in ours if it.sees_folder is False), None):
                why = f"the spout's machine cannot see the folder ({'; '.join(blind.problems)})"
                break
        assigned, errors = _condition(cluster, name)
        if cause := next(filter(None, map(_diagnosis, errors)), None):
            why = cause
            break
        if not assigned and waited > min(_UNASSIGNED_SECONDS, timeout / 2):
            why = "the cluster has no free slot; add a Supervisor or a slot, or kill a topology"
            break
        time.sleep(0.25)
    kill(cluster, name)
    raise SetupError(f"'{name}' did not start, and has been taken down again: {why}")


def _condition(cluster: Cluster, name: str) -> tuple[bool, list[str]]:
    """Say whether the topology has workers, and list the errors that they have reported."""
    summary = cluster.running(name)
    if summary is None:
        raise SetupError(f"'{name}' was killed before it had started")
    with cluster.nimbus() as nimbus:
        reported = nimbus.getTopologyInfo(summary.id).errors.values()
    return summary.num_workers > 0, [it.error for some in reported for it in some]


def _diagnosis(error: str) -> str | None:
    """Return None for an error that only follows from another, or that may pass."""
    install = "install virtualenvs/wordcount.txt there (`wordstorm init DIR` writes it)"
    if missing := re.search(r"No module named '([\w.]+)'", error):
        return f"the workers lack the Python package '{missing[1]}'; {install}"
    if "Cannot run program" in error:
        return f"the workers have no streamparse_run on their PATH; {install}"
    said = re.search(r"(?:Shell Process Exception|^[\w.]+Error): (.*)", error, re.MULTILINE)
    # The spout of the topology that this one replaces may hold the lease for a moment yet.
    return f"on the workers, {said[1]}" if said and "already being" not in said[1] else None
