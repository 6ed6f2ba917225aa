"""A real Storm cluster from wordstorm's own jars: ZooKeeper, Nimbus and two Supervisors.

Storm's daemons listen on every interface and ask for no password, so this refuses to start
anywhere but in the network namespace that scripts/isolated makes.
"""

import json
import os
import shlex
import site
import subprocess
import sys
import threading

import psutil

from support.commands import is_over
from support.waiting import until
from wordstorm.model.errors import SetupError
from wordstorm.runtime import jars, programs
from wordstorm.runtime.cluster import Cluster

NIMBUS = "127.0.0.1:6627"
JVM = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
MAIN = {
    "zookeeper": "org.apache.storm.shade.org.apache.zookeeper.server.ZooKeeperServerMain",
    "nimbus": "org.apache.storm.daemon.nimbus.Nimbus",
    "supervisor": "org.apache.storm.daemon.supervisor.Supervisor",
}
LOG_TO = """<Configuration><Appenders>
<File name="log" fileName="{}"><PatternLayout pattern="%d %p %c{{1}} %m%n"/></File>
</Appenders><Loggers><Root level="info"><AppenderRef ref="log"/></Root></Loggers></Configuration>
"""


class StormCluster:
    def __init__(self, home, **environment):
        assert os.environ.get("ISOLATED") == os.readlink("/proc/self/ns/net"), (
            "use scripts/isolated"
        )
        self.home, self.java, self.daemons = home, programs.java(print), {}
        self._ending = threading.Event()
        self._keeper = threading.Thread(target=self._keep_daemons_up, daemon=True)
        self.client = Cluster.named(NIMBUS, None)
        for directory in ("lib", "log4j2", "bin", "logs"):
            (home / directory).mkdir(parents=True)
        for jar in jars.storm_jars(print):
            (home / "lib" / jar.name).symlink_to(jar)
        worker_log = (
            "${sys:workers.artifacts}/${sys:storm.id}/${sys:worker.port}/${sys:logfile.name}"
        )
        (home / "log4j2/worker.xml").write_text(LOG_TO.format(worker_log))
        (home / "log4j2/daemon.xml").write_text(
            LOG_TO.format("${sys:storm.log.dir}/${sys:daemon}.log")
        )
        zookeeper = f"dataDir={home}/zookeeper\nclientPort=2181\nadmin.enableServer=false\n"
        (home / "zoo.cfg").write_text(zookeeper)
        self.give_workers(site.getsitepackages())
        path = {
            "PATH": f"{home}/bin:/usr/bin:/bin",
            "JAVA_HOME": str(self.java.resolve().parents[1]),
        }
        self._environment = path | environment

    def give_workers(self, packages):
        """Let workers import from these directories only. With -S, wordstorm is not among them."""
        runner, python = self.home / "bin/streamparse_run", shlex.quote(sys.executable)
        path = shlex.quote(os.pathsep.join(map(str, packages)))
        runner.write_text(f'#!/bin/sh\nPYTHONPATH={path} exec {python} -SPm streamparse.run "$@"\n')
        runner.chmod(0o755)

    def __enter__(self):
        for name in ("zookeeper", "nimbus", "supervisor-1", "supervisor-2"):
            self.start(name)
        self._keeper.start()
        self.await_supervisors()
        return self

    def _keep_daemons_up(self):
        """Storm's daemons halt on any surprise, and count on something like systemd for this."""
        while not self._ending.wait(0.1):
            for name, process in list(self.daemons.items()):
                if process.poll() is not None:
                    self.start(name)

    def __exit__(self, *_):
        self._ending.set()
        self._keeper.join()
        for process in [*self.daemons.values(), *self.processes(f"-Dstorm.home={self.home}")]:
            for member in [] if is_over(process) else [*process.children(recursive=True), process]:
                kill(member)

    def start(self, name):
        kind, _, number = name.partition("-")
        number, home = int(number or 0), self.home
        conf = home / name / "conf"  # workers read their Supervisor's, so each has its own home
        if not conf.exists():
            conf.mkdir(parents=True)
            for shared, connection in (("lib", "lib"), ("lib", "lib-worker"), ("log4j2", "log4j2")):
                (home / name / connection).symlink_to(home / shared)
        settings = {
            "storm.local.hostname": "localhost",
            "storm.local.dir": str(home / f"local-{name}"),
            "storm.zookeeper.servers": ["127.0.0.1"],
            "storm.metricstore.class": "org.apache.storm.metricstore.NoOpMetricStore",
            "nimbus.seeds": ["localhost"],
            "nimbus.monitor.freq.secs": 1,
            "supervisor.monitor.frequency.secs": 1,
            "supervisor.worker.start.timeout.secs": 40,
            "supervisor.slots.ports": [6700 + number],
            "supervisor.thrift.port": 6630 + number,
            "worker.childopts": " ".join(["-Xmx%HEAP-MEM%m", *JVM]),
        }
        (conf / "storm.yaml").write_text(json.dumps(settings))
        properties = {
            "storm.home": home / name,
            "storm.log.dir": home / "logs",
            "log4j.configurationFile": home / "log4j2/daemon.xml",
            "daemon": name,
        }
        command = [
            self.java,
            "-Xmx256m",
            *JVM,
            *(f"-D{key}={it}" for key, it in properties.items()),
        ]
        command += ["-cp", f"{home}/lib/*:{conf}", MAIN[kind]]
        with (home / f"logs/{name}.out").open("a") as out:
            self.daemons[name] = psutil.Popen(
                [*command, *([home / "zoo.cfg"] if kind == "zookeeper" else [])],
                env=self._environment,
                cwd=home,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out,
            )

    def await_supervisors(self):
        def both_are_there():
            try:
                with self.client.nimbus() as nimbus:
                    summary = nimbus.getClusterInfo()
            except SetupError:
                return False
            return len(summary.supervisors) == 2 and any(it.isLeader for it in summary.nimbuses)

        until(both_are_there, 180, "Nimbus leads and sees both Supervisors")

    def processes(self, named):
        """Find this cluster's processes, which outlive a Supervisor, by where they run."""
        found = []
        for process in psutil.process_iter(["cmdline", "cwd"]):
            command, cwd = " ".join(process.info["cmdline"] or ()), process.info["cwd"] or ""
            # A worker's parent is a LogWriter, whose arguments are the worker's whole command.
            if named in command and "LogWriter" not in command and cwd.startswith(str(self.home)):
                found.append(process)
        return found

    def logs(self):
        return "".join(path.read_text(errors="replace") for path in self.home.glob("logs/**/*.log"))


def kill(process):
    try:
        process.kill()
    except psutil.NoSuchProcess:
        return
    until(lambda: is_over(process))
