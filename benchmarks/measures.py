"""How does wordstorm itself behave? Each function returns its figures by name."""

import random
import shutil
import statistics
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from watchdog.events import FileOpenedEvent, FileSystemEventHandler
from watchdog.observers import Observer

import contest
import corpora
from live import INDEX, Live
from support import oracle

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
    size, files = corpora.size(staged), len(corpora.files(staged))
    earlier, before = live.commands.json("status"), live.cpu_seconds()
    seconds = live.count(staged)
    cpu, status = live.cpu_seconds(), live.commands.json("status")
    assert status["files"]["counted"] == earlier["files"]["counted"] + files, status
    return {
        "bytes": size,
        "files": files,
        "words": status["words"] - earlier["words"],
        "seconds": seconds,
        "redis_bytes": live.redis_bytes() - live.empty_bytes,
        "cpu_seconds": {role: used - before[role] for role, used in cpu.items()},
        "peak_megabytes": live.peak_megabytes(),
    }


def questions(live: Live, part: str = "*python*") -> Figures:
    index, words = live.index, ["the", "kernel", "memory", "socket", "unicode"]
    return {
        "top": median_of([index.top] * 51),
        "count": median_of([lambda word=word: index.count(word) for word in words * 10]),
        "search": median_of([lambda it=it: index.search(it) for it in SEARCHES * 5]),
        "kwic, first 50 lines": median_of([lambda it=it: index.kwic(it, 50) for it in words * 5]),
        'search "of the"': median_of([lambda: index.search('"of the"')] * 7),
        "compare": median_of([lambda: index.compare(part)] * 5),
        "ngrams 2": median_of([lambda: index.ngrams(2)] * 3),
        "collocates memory": median_of([lambda: index.collocates("memory")] * 7),
        "the `top` command": median_of([lambda: live.commands("top")] * 11),
    }


def check_totals(live: Live, wanted: Counter[str], times: int = 1) -> None:
    expected = {"zzfirst": 1} | {word: times * count for word, count in wanted.items()}
    assert {it.word: it.count for it in live.index.export("totals")} == expected
    assert oracle.stored_totals(live.client, INDEX) == expected


def copies(corpus: Path, scratch: Path, times: int, *options: str) -> Figures:
    staged = corpora.copy(corpus, scratch / "staged", times)
    with Live(scratch, *options) as live:
        figures = load(live, staged)
        check_totals(live, oracle.totals_of(contest.expected(corpus, "unicode")), times)
        return figures | ({} if options else {"questions": questions(live)})


def small_files(corpus: Path, scratch: Path, count: int, one_at_a_time: bool) -> Figures:
    """One at a time, each file is renamed in once the one before it has its name in Redis."""
    staged = corpora.small_files(corpus, scratch / "staged", count)
    wanted = oracle.totals_of(contest.expected(staged, "unicode"))
    with Live(scratch) as live:
        if one_at_a_time:
            (live.folder / "in").mkdir()
            for done, path in enumerate(corpora.files(staged), 1):
                path.rename(live.folder / "in" / path.name)
                while live.client.hlen(f"wordstorm:{{{INDEX}}}:names") <= done:
                    time.sleep(0.001)
            live.commands("wait")
        else:
            live.count(staged)
        check_totals(live, wanted)
        segments = live.client.hlen(f"wordstorm:{{{INDEX}}}:manifest")
        return {"segments": segments, "questions": questions(live, "in/0*")}


def start_up(corpus: Path, scratch: Path, laps: int) -> Figures:
    """Time `run` until its first count, and then a killed bolt until the next count."""
    first, again = [], []
    for lap in range(laps):
        with Live(scratch / str(lap)) as live:
            first.append(live.start_up_seconds)
            next(it for role, it in live.processes() if role == "split").kill()
            again.append(live.drop_small_file(0.01))
    return {"first_count": statistics.median(first), "after_a_kill": statistics.median(again)}


def latency(corpus: Path, scratch: Path, laps: int) -> Figures:
    each = [_delays(corpus, scratch / str(lap)) for lap in range(laps)]
    return {name: statistics.median(it[name] for it in each) for name in each[0]}


def _delays(corpus: Path, scratch: Path) -> dict[str, float]:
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
            "slowest_in_backlog": max(dropped.result()),
            "query_p99_in_backlog": statistics.quantiles(asked.result(), n=100)[98],
            "idle_cores": (live.cpu_seconds().total() - before) / 20,
        }


def tiny_files(corpus: Path, scratch: Path, count: int) -> Figures:
    """Count them, start again on them, and rename their folder."""
    staged, opened = corpora.one_line_files(corpus, scratch / "staged", count), []
    wanted = oracle.totals_of(contest.expected(staged, "unicode"))
    with Live(scratch) as live:
        pass
    empty_seconds = _run_once(live)
    with Live(scratch) as live:
        figures = load(live, staged)
        check_totals(live, wanted)
    handler, observer = FileSystemEventHandler(), Observer()
    handler.on_opened = opened.append
    observer.schedule(handler, live.folder / "in", recursive=True, event_filter=[FileOpenedEvent])
    observer.start()
    restart_seconds = _run_once(live)
    observer.stop()
    with Live(scratch) as live:
        rename_seconds = live.count(live.folder / "in", "renamed")
        check_totals(live, wanted)
        assert live.commands.json("status")["files"]["gone"] == 0
    return figures | {
        "restart_seconds": restart_seconds,
        "empty_restart_seconds": empty_seconds,
        "read_again": len(opened),
        "rename_seconds": rename_seconds,
    }


def _run_once(live: Live) -> float:
    seconds = timed(lambda: live.commands("run", live.folder, "--once"))
    live.commands("stop")
    return seconds


def large_corpus(corpus: Path, scratch: Path, times: int, laps: int) -> Figures:
    """Count it with --compact and index it with Tantivy, in turn."""
    marks, wanted = [str(it) for it in range(times)], Counter[str]()
    one = corpora.with_growing_vocabulary(corpus, scratch / "one", ["909090"])
    for word, count in oracle.totals_of(contest.expected(one, "unicode")).items():
        for mark in marks:
            wanted[word.replace("_909090", f"_{mark}")] += count
    staged = corpora.with_growing_vocabulary(corpus, scratch / "staged", marks)
    ours, theirs = [], []
    for _ in range(laps):
        seconds, documents = contest.index_with_tantivy(staged, scratch, "the")
        assert documents == len(corpora.files(staged))
        theirs.append(seconds)
        with Live(scratch / "lap", "--compact") as live:
            ours.append(load(live, staged))
            check_totals(live, wanted)
        (live.folder / "in").rename(staged)
        shutil.rmtree(scratch / "lap")
    median = sorted(ours, key=lambda it: it["seconds"])[laps // 2]
    return median | {
        "distinct_words": len(wanted),
        "tantivy_seconds": statistics.median(theirs),
        "laps": laps,
    }


def chinese(corpus: Path, scratch: Path, times: int) -> Figures:
    one = corpora.chinese(corpus, scratch / "one")
    with Live(scratch) as live:
        figures = load(live, corpora.copy(one, scratch / "staged", times))
        check_totals(live, oracle.totals_of(contest.expected(one, "unicode")), times)
        return figures


def pages(html: Path, scratch: Path) -> Figures:
    staged = corpora.copy(html, scratch / "staged")
    with Live(scratch) as live:
        figures = load(live, staged)
        live.commands("verify")
        return figures


def large_file(corpus: Path, scratch: Path, megabytes: int, growing_seconds: int = 0) -> Figures:
    staged = corpora.one_large_file(corpus, scratch / "staged", megabytes)
    with Live(scratch) as live:
        figures = load(live, staged)
        return figures | (_growth(live, growing_seconds) if growing_seconds else {})


def _growth(live: Live, seconds: int) -> Figures:
    """Append a line a second, for long enough that the rest of the file is checked too."""

    def cores(each_second: Callable[[int], object], seconds: int) -> float:
        before, began = live.cpu_seconds().total(), time.monotonic()
        for second in range(seconds):
            each_second(second)
            time.sleep(max(began + second + 1 - time.monotonic(), 0))
        return (live.cpu_seconds().total() - before) / (time.monotonic() - began)

    (path,) = corpora.files(live.folder / "in")
    while live.client.info()["aof_rewrite_in_progress"]:
        time.sleep(1)
    time.sleep(5)
    idle = cores(lambda _: None, 30)
    with path.open("a") as log:
        growing = cores(lambda it: print(f"zzline {it} of the log", file=log, flush=True), seconds)
    assert live.index.count("zzline")[0].count == seconds
    return {"idle_cores": idle, "growing_cores": growing}
