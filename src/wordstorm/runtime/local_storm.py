"""How does the topology run on this machine? On Storm's LocalCluster, in one child JVM."""

import base64
import contextlib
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
from typing import IO, Any, Self

from filelock import FileLock, Timeout

from wordstorm.runtime import places, project
from wordstorm.runtime.launcher import Launcher, java_environment
from wordstorm.runtime.programs import Say

_LOG_BYTES = 5_000_000

_ONE_JVM = {
    "topology.workers": 1,
    "topology.acker.executors": 1,
    "topology.backpressure.check.millis": 1000,  # between workers, of which there is one
    "topology.bolt.wait.strategy": "Doorbell",
    "topology.auto.task.hooks": ["Doorbell"],
}


def bolts_for(cores: int, partitions: int) -> tuple[int, int]:
    """Return how many split and count bolts suit this machine. Each partition bounds the gain."""
    return min(cores, 4 * partitions), min(max(cores // 2, 1), 3 + (partitions - 1))


class _Log(logging.handlers.RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """Drop a line that the disk has no room for. The run names that problem itself."""


class LocalStorm:
    """Can be started again after it dies. Nothing that it starts outlives this process."""

    def __init__(self, name: str, say: Say, environment: dict[str, str]) -> None:
        self._launcher, self._environment = Launcher(say), environment
        self.log_path = places.home("logs") / f"{name}.log"
        self._log = _Log(self.log_path, maxBytes=_LOG_BYTES, backupCount=1, encoding="utf-8")
        self._process: subprocess.Popen[bytes] | None = None
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> Self:
        """The JVM starts now, and takes seconds over it. Meanwhile the index can be opened."""
        self._launch()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def submit(self, options: dict[str, Any], partitions: int = 1) -> None:
        """Run the topology, in a new JVM if the last was stopped."""
        process = self._process or self._launch()
        topology, thrift = self.load_topology(partitions), io.BytesIO()
        topology.write(thrift)
        config = topology.config | _ONE_JVM | options
        assert process.stdin
        with contextlib.suppress(BrokenPipeError):
            lines = [json.dumps(config).encode(), base64.b64encode(thrift.getvalue()), b""]
            process.stdin.write(b"\n".join(lines))
            process.stdin.flush()

    def _launch(self) -> subprocess.Popen[bytes]:
        scratch = _scratch_directory(self._cleanup)
        self.write_jar(scratch / "topology.jar")
        runner = scratch / "streamparse_run"
        runner.write_text(
            f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -Pm streamparse.run "$@"\n'
        )
        runner.chmod(0o700)
        path = f"{scratch}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        self._process = process = subprocess.Popen(
            self._launcher.command(scratch, scratch / "topology.jar"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=scratch,
            env=java_environment()
            | self._environment
            | {"PATH": path, "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,
        )
        threading.Thread(target=self._copy_to_log, args=[process.stdout], daemon=True).start()
        return process

    def write_jar(self, path: Path) -> None:
        project.write_jar(path, with_package=False)

    def load_topology(self, partitions: int) -> Any:
        return project.load_topology(partitions, *bolts_for(os.cpu_count() or 1, partitions))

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
