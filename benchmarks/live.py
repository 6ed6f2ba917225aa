"""A `wordstorm run` with an empty private Redis, to take measurements of."""

import contextlib
import itertools
import os
import re
import time
from collections import Counter
from functools import cached_property
from pathlib import Path

import psutil
import redis

import wordstorm
from support import oracle
from support.commands import Commands
from wordstorm.query.index import Index

INDEX = "bench"
ROLES = {"FolderSpout": "spout", "SplitBolt": "split", "CountBolt": "count", "Launcher": "JVM"}


def _role(process: psutil.Process) -> str:
    return ROLES.get(process.cmdline()[-1].split(".")[-1]) or _role(process.parent())


class Live:
    def __init__(self, scratch: Path, *options: str, programs: Path | None = None) -> None:
        """`programs` is a folder to put first on the PATH, for another `redis-server`."""
        environment = {"PATH": f"{programs}:{os.environ['PATH']}"} if programs else {}
        self._options = options
        self.folder, self.commands = scratch / INDEX, Commands(scratch / "home", **environment)
        self.folder.mkdir(exist_ok=True)
        self._probes = itertools.count()

    def __enter__(self) -> "Live":
        with contextlib.ExitStack() as stack:
            (self.folder / "zzfirst.txt").write_text("zzfirst")
            began = time.perf_counter()
            stack.callback(self.commands, "stop")
            self.run = stack.enter_context(
                self.commands.running("run", self.folder, *self._options)
            )
            while "Starting" not in self.run.said():
                assert self.run.poll() is None, self.run.said()
                time.sleep(0.05)
            self.url = self._url()
            self.client = redis.Redis.from_url(self.url)
            self.parts = list(oracle.partitions(self.client, INDEX))
            self._await(["zzfirst"], 0.01)
            self.start_up_seconds = time.perf_counter() - began
            self.commands("wait")
            time.sleep(1)
            self.empty_bytes = self.redis_bytes()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @cached_property
    def index(self) -> Index:
        return wordstorm.open(INDEX, redis=self.url)

    def interrupt(self) -> None:
        """End the run, and leave Redis up."""
        self.run.terminate()
        self.run.wait()

    def _url(self) -> str:
        """As `wordstorm url` would say, without taking a core from the start-up that is timed."""
        found = dict(
            re.findall(
                r"(port|requirepass) (\w+)", (self.commands.home / "redis/redis.conf").read_text()
            )
        )
        return f"redis://:{found['requirepass']}@127.0.0.1:{found['port']}"

    def _await(self, words: list[str], pause_seconds: float) -> None:
        deadline = time.perf_counter() + 120
        while not any(all(it.zmscore(f"{prefix}counts", words)) for it, prefix in self.parts):
            assert time.perf_counter() < deadline, self.run.said()
            time.sleep(pause_seconds)

    def count(self, staged: Path, name: str = "in") -> float:
        """Move `staged` in, and return the seconds until `wait` has returned."""
        index, began = self.index, time.perf_counter()
        staged.rename(self.folder / name)
        index.wait(3000)
        return time.perf_counter() - began

    def drop_small_file(self, pause_seconds: float = 0.001) -> float:
        """Rename in a file of 30 new words, and return the seconds until all of them show."""
        number = next(self._probes)
        words, staged = [f"zz{number}x{n}" for n in range(30)], self.folder.parent / "small.txt"
        staged.write_text(" ".join(words))
        began = time.perf_counter()
        staged.rename(self.folder / f"zz{number}.txt")
        self._await(words, pause_seconds)
        return time.perf_counter() - began

    def redis_bytes(self) -> int:
        return self.client.info()["used_memory"]

    def processes(self) -> list[tuple[str, psutil.Process]]:
        """A parser in the sandbox goes with the process that started it."""
        children = [(_role(it), it) for it in self.run.children(recursive=True)]
        servers = {it.info()["process_id"] for it, _ in [(self.client, ""), *self.parts]}
        return [*children, *(("Redis", psutil.Process(it)) for it in servers), ("run", self.run)]

    def cpu_seconds_of_each(self) -> Counter[tuple[str, int]]:
        return Counter(
            {
                (role, it.pid): sum(it.cpu_times()[: 4 if role == "split" else 2])
                for role, it in self.processes()
            }
        )

    def cpu_seconds(self) -> Counter[str]:
        used: Counter[str] = Counter()
        for (role, _), seconds in self.cpu_seconds_of_each().items():
            used[role] += seconds
        return used

    def peak_megabytes(self) -> dict[str, int]:
        peaks: dict[str, int] = {}
        for role, process in self.processes():
            kilobytes = re.search(
                r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text()
            )
            peaks[role] = max(peaks.get(role, 0), int(kilobytes[1]) // 1000)
        return peaks
