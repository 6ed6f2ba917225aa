"""How fast does each contestant count the corpus? Each is checked by its own word rule."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import time
import zipfile
from collections import Counter
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

import corpora
from live import INDEX, Live
from support import oracle
from support.oracle import totals_of
from support.redis_server import RedisServer
from support.waiting import until
from wordstorm.runtime.local_storm import LocalStorm

PEERS = Path(__file__).with_name("peers")
RULES = {
    "unicode": oracle.words,
    "regex": lambda text: re.findall(r"\w+", text.lower()),
    "letters": lambda text: re.findall(r"[^\W_]+", text.lower()),
    "ascii": lambda text: [
        it.decode() for it in re.findall(rb"[a-z0-9\x80-\xff]+", text.encode().lower())
    ],
}
QUIET_SECONDS = 4
STORMS_WAIT = "org.apache.storm.policy.WaitStrategyProgressive"  # its default


@dataclass
class Lap:
    words: int
    seconds: float
    start_up_seconds: float


@cache
def expected(corpus: Path, rule: str) -> Counter[tuple[str, str]]:
    texts = oracle.texts_in(corpus)
    return Counter((word, name) for name, text in texts.items() for word in RULES[rule](text))


def wordstorm(corpus: Path, scratch: Path, programs: Path | None, *options: str) -> Lap:
    staged, wanted = corpora.copy(corpus, scratch / "staged"), expected(corpus, "unicode")
    with Live(scratch, *options, programs=programs) as live:
        seconds = live.count(staged)
        totals = oracle.stored_totals(live.client, INDEX)
        answered = Counter(
            {(it.word, it.document): it.count for it in live.index.export("postings")}
        )
        assert options or oracle.stored_postings(live.client, INDEX) == answered
    postings = Counter({(word, f"in/{name}"): n for (word, name), n in wanted.items()})
    postings["zzfirst", "zzfirst.txt"] = 1
    assert (answered, totals) == (postings, totals_of(postings))
    return Lap(wanted.total(), seconds, live.start_up_seconds)


def pathway_python(directory: Path) -> Path:
    python = directory / "pathway/bin/python"
    if not (directory / "pathway/bin/pathway").exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run(
            [*uv, "venv", "--clear", "--python", sys.executable, python.parents[1]], check=True
        )
        pinned = ["--exclude-newer", "2026-09-30", "--compile-bytecode", "pathway"]
        subprocess.run([*uv, "pip", "install", "--python", python, *pinned], check=True)
    return python


def pathway(corpus: Path, scratch: Path, python: Path, way: str) -> Lap:
    staged, folder = corpora.copy(corpus, scratch / "staged"), scratch / "watched"
    outputs, wanted = [scratch / "totals.csv", scratch / "postings.csv"], expected(corpus, "regex")
    folder.mkdir()
    (folder / "first.txt").write_text("zzfirst")
    command = [python, PEERS / "pathway_count.py", folder, scratch, way]
    started, threads = time.time(), {"PATHWAY_THREADS": str(os.cpu_count())}
    process = subprocess.Popen(command, env=os.environ | threads, stderr=subprocess.DEVNULL)
    try:
        until(lambda: outputs[0].exists() and "zzfirst" in outputs[0].read_text(), 120)
        ready = time.time()
        time.sleep(1)
        began = time.time()
        staged.rename(folder / "in")
        # It never says that it is done, so its last write counts once it has gone quiet.
        while True:
            time.sleep(QUIET_SECONDS)
            ended = max(path.stat().st_mtime for path in outputs)
            if began < ended < time.time() - QUIET_SECONDS and _is_idle(process):
                break
    finally:
        process.kill()
        process.wait()
    totals, postings = (_latest(path, f"{folder}/in/") for path in outputs)
    assert postings == wanted
    assert totals_of(totals) == totals_of(wanted)
    return Lap(wanted.total(), ended - began, ready - started)


def _is_idle(process: subprocess.Popen[bytes]) -> bool:
    return psutil.Process(process.pid).cpu_percent(1) < 50


def _latest(path: Path, prefix: str) -> Counter[tuple[str, str]]:
    """Add up a stream of changes."""
    found: Counter[tuple[str, str]] = Counter()
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["word"] != "zzfirst":
                name = row.get("path", "").removeprefix(prefix)
                found[row["word"], name] += int(row["count"]) * int(row["diff"])
    return +found


class StockStorm(LocalStorm):
    def write_jar(self, path: Path) -> None:
        with zipfile.ZipFile(path, "w") as jar:
            jar.mkdir("resources")
            jar.write(PEERS / "stock_count.py", "resources/stock_count.py")

    def load_topology(self, partitions: int) -> object:
        sys.path.append(str(PEERS))
        import stock_count

        return stock_count.WordCount


def stock(corpus: Path, scratch: Path) -> Lap:
    staged, folder = corpora.slice_of(corpus, scratch / "staged", 60), scratch / "watched"
    wanted = totals_of(expected(staged, "regex"))
    os.environ["WORDSTORM_HOME"] = str(scratch / "home")
    with RedisServer(scratch / "redis", "--appendonly", "yes") as server:

        def counted() -> Counter[str]:
            time.sleep(0.5)
            scores = server.client.zrange("counts", 0, -1, withscores=True)
            return Counter({word.decode(): int(score) for word, score in scores})

        started = time.time()
        with StockStorm("stock", print, {"FOLDER": str(folder), "REDIS": server.url}) as storm:
            storm.submit(
                {"topology.auto.task.hooks": [], "topology.bolt.wait.strategy": STORMS_WAIT}
            )
            until(lambda: server.client.exists("started"), 120)
            ready = time.time()
            time.sleep(2)
            began = time.time()
            staged.rename(folder)
            until(lambda: counted().total() >= wanted.total(), 900)
            seconds = time.time() - began
        assert counted() == wanted
    return Lap(wanted.total(), seconds, ready - started)


def batch(corpus: Path, scratch: Path, kind: str) -> Lap:
    wanted = totals_of(expected(corpus, "regex" if kind == "counter" else "ascii"))
    started, command = (
        time.time(),
        [sys.executable, PEERS / "batch_count.py", kind, corpus, scratch],
    )
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        seconds = float(process.stdout.readline())
        whole = time.time() - started
    assert json.loads((scratch / "totals.json").read_text()) == wanted
    return Lap(wanted.total(), seconds, whole - seconds)


def tantivy(corpus: Path, scratch: Path) -> Lap:
    wanted, started = expected(corpus, "letters"), time.time()
    seconds, documents = index_with_tantivy(corpus, scratch, "kernel")
    whole = time.time() - started
    assert documents == sum(word == "kernel" for word, _ in wanted)
    return Lap(wanted.total(), seconds, whole - seconds)


def index_with_tantivy(folder: Path, scratch: Path, word: str) -> tuple[float, int]:
    """Return the seconds that it took, and how many documents have `word`."""
    command = [sys.executable, PEERS / "tantivy_count.py", folder, scratch, word]
    seconds, documents = subprocess.check_output(command).split()
    shutil.rmtree(scratch / "tantivy")
    return float(seconds), int(documents)
