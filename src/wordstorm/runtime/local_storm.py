"""How does the topology run on this machine? On Storm's LocalCluster, in one child JVM."""

import base64
import contextlib
import hashlib
import io
import json
import logging.handlers
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from wordstorm.model.errors import SetupError
from wordstorm.runtime import jars, places, programs, project
from wordstorm.runtime.programs import Say

_LOG_BYTES = 5_000_000
_JVM_OPTIONS = [
    # The JVM only carries tuples. Its optimising compiler and parallel collector cost more
    # processor time than they save.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-XX:+UnlockDiagnosticVMOptions",
    "-XX:-BytecodeVerificationRemote",  # every jar is pinned by its hash
    "-Xms96m",
    "-Xmx2g",
    "-Djava.net.preferIPv4Stack=true",
    # ZooKeeper's default client sleeps for 100 ms on closing, which Storm does often as it starts.
    "-Dzookeeper.clientCnxnSocket=org.apache.storm.shade.org.apache.zookeeper.ClientCnxnSocketNetty",
    "-Dzookeeper.forceSync=no",
    "-Dzookeeper.preAllocSize=1024",
    "-Dzookeeper.jmx.log4j.disable=true",
    f"-Dlog4j2.configurationFile={Path(__file__).with_name('log4j2.properties').as_uri()}",
    "-Dlog4j2.disableJmx=true",
]


_ONE_JVM = {
    "topology.workers": 1,
    "topology.acker.executors": 1,
    "topology.backpressure.check.millis": 1000,  # between workers, of which there is one
    "topology.bolt.wait.strategy": "Doorbell",
    "topology.auto.task.hooks": ["Doorbell"],
}


def bolts_for(cores: int) -> tuple[int, int]:
    """Return how many split and count bolts suit this machine. One Redis bounds the gain."""
    return min(max(cores // 2, 1), 4), min(max(cores // 2, 1), 3)


class LocalStorm:
    """Can be started again after it dies. Nothing that it starts outlives this process."""

    def __init__(self, name: str, say: Say) -> None:
        self._java = programs.java(say)
        self._classpath = [*jars.storm_jars(say)]
        self._classpath.append(_launcher(self._java, self._classpath))
        self.log_path = places.home("logs") / f"{name}.log"
        self._log = logging.handlers.RotatingFileHandler(
            self.log_path, maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8"
        )
        self._process: subprocess.Popen[bytes] | None = None
        self._cleanup = contextlib.ExitStack()

    def start(self, options: dict[str, Any], environment: dict[str, str]) -> None:
        scratch = _scratch_directory(self._cleanup)
        self.write_jar(scratch / "topology.jar")
        runner = scratch / "streamparse_run"
        runner.write_text(
            f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -Pm streamparse.run "$@"\n'
        )
        runner.chmod(0o700)
        classpath = os.pathsep.join(map(str, [scratch / "topology.jar", *self._classpath]))
        directories = [f"-Djava.io.tmpdir={scratch}", f"-Dstorm.log.dir={scratch}"]
        path = f"{scratch}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        self._process = process = subprocess.Popen(
            [self._java, *_JVM_OPTIONS, *directories, "-cp", classpath, "Launcher"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=scratch,
            env=os.environ | environment | {"PATH": path, "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,
        )
        threading.Thread(target=self._copy_to_log, args=[process.stdout], daemon=True).start()
        # The topology is built while the JVM starts.
        topology, thrift = self.load_topology(), io.BytesIO()
        topology.write(thrift)
        config = topology.config | _ONE_JVM | options
        assert process.stdin
        with contextlib.suppress(BrokenPipeError):
            lines = [json.dumps(config).encode(), base64.b64encode(thrift.getvalue()), b""]
            process.stdin.write(b"\n".join(lines))
            process.stdin.flush()

    def write_jar(self, path: Path) -> None:
        project.write_jar(path, with_package=False)

    def load_topology(self) -> Any:
        return project.load_topology(*bolts_for(os.cpu_count() or 1))

    def is_alive(self) -> bool:
        return self._process is not None and self._process.poll() is None

    def stop(self) -> None:
        """End the JVM and its children at once. Exactness never depends on a clean stop."""
        if process := self._process:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            with contextlib.suppress(BrokenPipeError):
                assert process.stdin
                process.stdin.close()
            self._process = None
        self._cleanup.close()

    def _copy_to_log(self, output: IO[bytes]) -> None:
        with output:
            for line in output:
                self._log.handle(
                    logging.makeLogRecord({"msg": line.decode(errors="replace").rstrip()})
                )


def _scratch_directory(cleanup: contextlib.ExitStack) -> Path:
    """Make a directory that goes with `cleanup`, and delete those of runs that were killed."""
    parent = places.home("storm")
    with FileLock(parent / "lock"):
        for abandoned in parent.glob("run-*"):
            with contextlib.suppress(Timeout, OSError), FileLock(abandoned / "lock", timeout=0):
                shutil.rmtree(abandoned, ignore_errors=True)
        scratch = Path(tempfile.mkdtemp(dir=parent, prefix="run-"))
        cleanup.enter_context(FileLock(scratch / "lock"))
    cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
    return scratch


def _launcher(java: Path, classpath: list[Path]) -> Path:
    """Return the directory of the compiled Java classes, compiling them if their source is new."""
    sources = sorted(Path(__file__).parent.glob("*.java"))
    version = hashlib.sha256(b"".join(source.read_bytes() for source in sources)).hexdigest()[:16]
    compiled = places.cache("launcher") / version
    with FileLock(compiled.with_suffix(".lock")):
        if not compiled.exists():
            partial = compiled.with_suffix(".part")
            compiler = [str(java), "-m", "jdk.compiler/com.sun.tools.javac.Main", "-proc:none"]
            target = ["-source", "17", "-target", "17", "-d", str(partial)]
            result = subprocess.run(
                [*compiler, *target, "-cp", os.pathsep.join(map(str, classpath)), *sources],
                capture_output=True,
                text=True,
            )
            if result.returncode:
                raise SetupError(f"{java} cannot compile the launcher: {result.stderr[:300]!r}")
            partial.rename(compiled)
    return compiled
