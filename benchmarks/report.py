"""How do the figures become the tables and the chart of docs/speed.md?"""

import re
import statistics
from collections.abc import Iterable
from pathlib import Path
from typing import Any

LOADS = (
    "the corpus",
    "ten copies",
    "its web pages",
    "one-line files",
    "a 100 MB file",
    "a 1 GB file",
)
ROLES = ("spout", "split", "count", "JVM", "Redis", "run")


def _table(head: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    head = list(head)
    lines = [head, ["---", *["--:"] * (len(head) - 1)], *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def _time(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.{int(seconds < 0.01)}f} ms"


def _median(laps: list[dict[str, float]], field: str) -> float:
    return statistics.median(lap[field] for lap in laps)


def rates(results: dict[str, Any]) -> dict[str, float]:
    return {
        name: it[0]["words"] / _median(it, "seconds") for name, it in results["contest"].items()
    }


def contest(results: dict[str, Any]) -> str:
    rows, speeds = [], rates(results)
    for name, laps in results["contest"].items():
        seconds, each = _median(laps, "seconds"), sorted(lap["seconds"] for lap in laps)
        spread = f"{each[0]:.1f} to {each[-1]:.1f}" if len(each) > 1 else ""
        whole = seconds + _median(laps, "start_up_seconds")
        ratio = speeds["wordstorm"] / speeds[name]
        speed = f"{float(f'{speeds[name]:.3g}'):,.0f}"
        rows.append(
            [
                name,
                f"{laps[0]['words']:,}",
                f"{seconds:.1f}",
                spread,
                f"{whole:.1f}",
                speed,
                f"{ratio:.3g} ×",
            ]
        )
    head = ["Contestant", "Words", "Seconds", "Range", "With start-up", "Words/s", "wordstorm is"]
    return _table(head, rows)


def behaviour(results: dict[str, Any]) -> str:
    live, one, ten, tiny = (
        results[it] for it in ("latency", "the corpus", "ten copies", "one-line files")
    )
    memory = one["redis_bytes"] / one["bytes"]
    scaled = [
        ten[it] / ten["bytes"] / (one[it] / one["bytes"]) for it in ("seconds", "redis_bytes")
    ]
    again = f"{_time(tiny['restart_seconds'])}, {tiny['read_again']} files opened"
    rows = {
        "A small file, from rename to visible, median": _time(live["small_file"]),
        "The same during a backlog": _time(live["small_file_in_backlog"]),
        "A Redis query during a backlog, 99th percentile": _time(live["query_p99_in_backlog"]),
        "`run` to first count": _time(_median(results["contest"]["wordstorm"], "start_up_seconds")),
        "Idle, all processes": f"{live['idle_cores']:.3f} cores",
        "Redis memory per byte of text, stored text included": f"{memory:.2f}",
        "Ten copies: time and Redis memory per byte": f"{scaled[0]:.2f} × and {scaled[1]:.2f} ×",
        f"{tiny['files']:,} one-line files": f"{tiny['files'] / tiny['seconds']:,.0f} files/s",
        "`run --once` on them again": again,
    }
    return _table(["Measure", "Result"], rows.items())


def loads(results: dict[str, Any]) -> str:
    rows = [
        [
            name,
            f"{it['files']:,}",
            f"{it['bytes'] / 1e6:,.0f}",
            f"{it['seconds']:.1f}",
            f"{it['words'] / it['seconds']:,.0f}",
            f"{it['redis_bytes'] / it['bytes']:.2f}",
        ]
        for name, it in ((name, results[name]) for name in LOADS)
    ]
    return _table(["Input", "Files", "MB", "Seconds", "Words/s", "Redis bytes per byte"], rows)


def by_process(results: dict[str, Any], field: str, format: str) -> str:
    rows = [[name, *(f"{results[name][field][role]:{format}}" for role in ROLES)] for name in LOADS]
    return _table(["Input", *ROLES], rows)


def questions(results: dict[str, Any]) -> str:
    one, ten = (results[name]["questions"] for name in LOADS[:2])
    return _table(["Question", *LOADS[:2]], ([it, _time(one[it]), _time(ten[it])] for it in one))


def chart(results: dict[str, Any]) -> str:
    speeds = sorted(rates(results).items(), key=lambda it: -it[1])
    height = 30 * len(speeds) + 44
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 760 {height}" font-size="14" '
        f'font-family="sans-serif"><rect width="760" height="{height}" fill="#fff"/>',
        '<text x="12" y="22" font-weight="bold">Words per second, start-up aside</text>',
    ]
    for row, (name, speed) in enumerate(speeds):
        top, length = 36 + 30 * row, max(400 * speed / speeds[0][1], 1)
        colour = "#3b7ddd" if name == "wordstorm" else "#a9b4c2"
        parts += [
            f'<text x="256" y="{top + 15}" text-anchor="end">{name}</text>',
            f'<rect x="266" y="{top}" width="{length:.0f}" height="20" fill="{colour}"/>',
            f'<text x="{272 + length:.0f}" y="{top + 15}">{float(f"{speed:.3g}"):,.0f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def publish(results: dict[str, Any], docs: Path) -> None:
    """Replace what stands between each pair of marks in speed.md, and draw the chart."""
    sections = {
        "machine": results["machine"],
        "contest": f"![Words per second, as bars](speed.svg)\n\n{contest(results)}",
        "behaviour": behaviour(results),
        "loads": loads(results),
        "cpu": by_process(results, "cpu_seconds", ".1f"),
        "memory": by_process(results, "peak_megabytes", ",d"),
        "questions": questions(results),
    }
    page = docs / "speed.md"
    marked = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    page.write_text(marked.sub(lambda it: f"{it[1]}{sections[it[2]]}\n{it[3]}", page.read_text()))
    (docs / "speed.svg").write_text(chart(results))
    print(*sections.values(), sep="\n\n")
