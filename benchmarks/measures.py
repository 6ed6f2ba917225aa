"""How does wordstorm itself behave? Each function returns its figures by name."""

import random
import statistics
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from watchdog.events import FileOpenedEvent, FileSystemEventHandler
from watchdog.observers import Observer

import contest
import corpora
from live import INDEX, Live

Figures = dict[str, object]

SEARCHES = [
    "the",
    "kernel",
    "memory allocation",
    "thread OR process",
    "socket NOT timeout",
    "dma buffer sync",
    "unicode",
    "spinlock",
]


def timed(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def median_of(calls: list[Callable[[], object]]) -> float:
    return statistics.median(map(timed, calls))


def load(live: Live, staged: Path) -> Figures:
    size, files, before = corpora.size(staged), len(corpora.files(staged)), live.cpu_seconds()
    seconds = live.count(staged)
    cpu, status = live.cpu_seconds(), live.index.status()
    assert status.files["counted"] == files + 1, status
    return {
        "bytes": size,
        "files": files,
        "words": status.words - 1,
        "seconds": seconds,
        "redis_bytes": live.redis_bytes() - live.empty_bytes,
        "cpu_seconds": {role: used - before[role] for role, used in cpu.items()},
        "peak_megabytes": live.peak_megabytes(),
    }


def questions(live: Live) -> Figures:
    index, words = live.index, ["the", "kernel", "memory", "socket", "unicode"]
    return {
        "top": median_of([index.top] * 51),
        "count": median_of([lambda word=word: index.count(word) for word in words * 10]),
        "search": median_of([lambda it=it: index.search(it) for it in SEARCHES * 3]),
        "kwic, first 50 lines": median_of([lambda it=it: index.kwic(it, 50) for it in words * 3]),
        'search "of the"': median_of([lambda: index.search('"of the"')] * 3),
        "compare": median_of([lambda: index.compare("*python*")] * 3),
        "ngrams 2": timed(lambda: index.ngrams(2)),
        "collocates memory": timed(lambda: index.collocates("memory")),
        "the `top` command": median_of([lambda: live.commands("top")] * 11),
    }


def copies(corpus: Path, scratch: Path, times: int) -> Figures:
    staged = corpora.copy(corpus, scratch / "staged", times)
    with Live(scratch) as live:
        figures = load(live, staged)
        wanted = contest.totals_of(contest.expected(corpus, "unicode"))
        found = {it.word: it.count for it in live.index.export("totals") if it.word != "zzfirst"}
        assert found == {word: times * count for word, count in wanted.items()}
        return figures | {"questions": questions(live)}


def latency(corpus: Path, scratch: Path) -> Figures:
    staged, done, chance = (
        corpora.copy(corpus, scratch / "staged"),
        threading.Event(),
        random.Random(1),
    )

    def repeat(measure: Callable[[], float], pause_seconds: float) -> list[float]:
        found = []
        while not done.wait(chance.uniform(0.5, 1.5) * pause_seconds):
            found.append(measure())
        return found

    with Live(scratch) as live, ThreadPoolExecutor() as threads:
        threading.Timer(10, done.set).start()
        quiet = repeat(live.drop_small_file, 0.1)
        done.clear()
        key = f"wordstorm:{{{INDEX}}}:counts"
        asked = threads.submit(repeat, lambda: timed(lambda: live.client.zscore(key, "the")), 0.005)
        dropped = threads.submit(repeat, lambda: live.drop_small_file(0.01), 0.1)
        live.count(staged)
        done.set()
        time.sleep(3)
        before = live.cpu_seconds().total()
        time.sleep(20)
        return {
            "small_file": statistics.median(quiet),
            "small_file_in_backlog": statistics.median(dropped.result()),
            "query_p99_in_backlog": statistics.quantiles(asked.result(), n=100)[98],
            "idle_cores": (live.cpu_seconds().total() - before) / 20,
        }


def tiny_files(corpus: Path, scratch: Path, count: int) -> Figures:
    staged, opened = corpora.one_line_files(corpus, scratch / "staged", count), []
    wanted = contest.totals_of(contest.expected(staged, "unicode"))
    with Live(scratch) as live:
        figures = load(live, staged)
        assert {it.word: it.count for it in live.index.export("totals")} == {"zzfirst": 1, **wanted}
    handler, observer = FileSystemEventHandler(), Observer()
    handler.on_opened = opened.append
    observer.schedule(handler, live.folder / "in", recursive=True, event_filter=[FileOpenedEvent])
    observer.start()
    seconds = timed(lambda: live.commands("run", live.folder, "--once"))
    live.commands("stop")
    observer.stop()
    return figures | {"restart_seconds": seconds, "read_again": len(opened)}


def pages(html: Path, scratch: Path) -> Figures:
    staged = corpora.copy(html, scratch / "staged")
    with Live(scratch) as live:
        figures = load(live, staged)
        live.commands("verify")
        return figures


def large_file(corpus: Path, scratch: Path, megabytes: int) -> Figures:
    staged = corpora.one_large_file(corpus, scratch / "staged", megabytes)
    with Live(scratch) as live:
        return load(live, staged)
