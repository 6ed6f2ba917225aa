"""What bounds an index that outgrows one Redis, and one that runs for years?"""

import itertools
import time
from pathlib import Path

import contest
import corpora
from live import Live
from measures import Figures, check_totals, median_of
from support import oracle

WORDS = ["the", "kernel", "memory", "socket", "unicode"]


def partitions(corpus: Path, scratch: Path, laps: int) -> dict[str, list[Figures]]:
    """Count ten copies with each number of partitions in turn."""
    staged, found = corpora.copy(corpus, scratch / "staged", 10), {}
    wanted = oracle.totals_of(contest.expected(corpus, "unicode"))
    for lap, number in itertools.product(range(laps), ("1", "2", "4", "8")):
        (home := scratch / f"{lap}-{number}").mkdir()
        with Live(home, "--partitions", number) as live:
            found.setdefault(number, []).append(_shares(live, staged))
            check_totals(live, wanted, 10)
        (live.folder / "in").rename(staged)
    return found


def _shares(live: Live, staged: Path) -> Figures:
    before, seconds = live.cpu_seconds_of_each(), live.count(staged)
    used, index = live.cpu_seconds_of_each() - before, live.index
    return {
        "seconds": seconds,
        "spout": max(it for (role, _), it in used.items() if role == "spout"),
        "Redis": max(it for (role, _), it in used.items() if role == "Redis"),
        "memory": max(client.info()["used_memory"] for client, _ in live.parts),
        "all": used.total(),
        "top": median_of([index.top] * 51),
        "count": median_of([lambda word=word: index.count(word) for word in WORDS * 10]),
    }


def retention(corpus: Path, scratch: Path, keep_seconds: int, periods: int) -> Figures:
    """Drop a file of a megabyte each second, with a word of its own, and delete it soon after."""
    text = b"\n".join(path.read_bytes() for path in corpora.files(corpus)).decode()
    starts, peaks, delays = itertools.cycle(range(0, len(text) - 10**6, 10**6)), [0] * periods, []
    with Live(scratch, "--keep", f"{keep_seconds}s") as live:
        began, oldest = time.monotonic(), 0
        for second, start in zip(range(keep_seconds * periods), starts, strict=False):
            (scratch / "next").write_text(f"zzsecond{second} {text[start : start + 10**6]}")
            (scratch / "next").rename(live.folder / f"{second}.txt")
            (live.folder / f"{second - 5}.txt").unlink(missing_ok=True)
            time.sleep(max(began + second + 1 - time.monotonic(), 0))
            while oldest < second - 5 and not live.index.count(f"zzsecond{oldest}")[0].count:
                delays.append(time.monotonic() - began - oldest - keep_seconds)
                oldest += 1
            period = second // keep_seconds
            peaks[period] = max(peaks[period], live.redis_bytes())
        live.commands("verify")
    assert min(delays) >= 0, "some text left early"
    return {"keep": keep_seconds, "peaks": peaks, "longest_delay": max(delays)}
