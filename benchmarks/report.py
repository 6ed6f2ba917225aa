"""How do the figures become the tables and the chart of docs/speed.md?"""

import statistics
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

LOADS = (
    "the corpus",
    "ten copies",
    "ten copies, --compact",
    "forty copies, --compact",
    "Chinese",
    "records",
    "records, --compact",
    "its web pages",
    "one-line files",
    "a 100 MB file",
    "a 1 GB file",
)
OURS = ("wordstorm", "wordstorm --compact")
ROLES = ("spout", "split", "count", "JVM", "Redis", "run")


class _NotRunError(Exception):
    pass


class _Parts(dict[str, Any]):
    def __missing__(self, part: str) -> None:
        raise _NotRunError(part)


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
        spread = f"{each[0]:.2f} to {each[-1]:.2f}" if len(each) > 1 else ""
        whole = seconds + _median(laps, "start_up_seconds")
        speed = f"{float(f'{speeds[name]:.3g}'):,.0f}"
        rows.append(
            [
                name,
                f"{laps[0]['words']:,}",
                f"{seconds:.2f}",
                spread,
                f"{whole:.1f}",
                speed,
                *(f"{speeds[ours] / speeds[name]:.3g} ×" for ours in OURS),
            ]
        )
    head = ["Contestant", "Words", "Seconds", "Range", "With start-up", "Words/s"]
    return _table([*head, "wordstorm is", "`--compact` is"], rows)


def behaviour(results: dict[str, Any]) -> str:
    found = results["latency"] | results["start-up"]
    times = {
        "A small file, from rename to visible, median": "small_file",
        "The same during a backlog": "small_file_in_backlog",
        "A Redis query during a backlog, 99th percentile": "query_p99_in_backlog",
        "`run` to first count": "first_count",
        "A killed bolt to the next count, under `run`": "after_a_kill",
    }
    rows = [[name, _time(found[field])] for name, field in times.items()]
    rows.append(["Idle, all processes", f"{found['idle_cores']:.3f} cores"])
    return _table(["Measure", "wordstorm"], rows)


def records(results: dict[str, Any]) -> str:
    ours, rows, beside = results["records, --compact"], [], {}
    for name, peer in ours["peers"].items():
        for question, theirs in peer["questions"].items():
            ratio = ours["questions"][question]["seconds"] / theirs["seconds"]
            beside[question] = (
                f"{name} {peer['version']}",
                _time(theirs["seconds"]),
                f"{ratio:.2g} ×",
            )
    for question, own in ours["questions"].items():
        times = _time(own["seconds"]), _time(own["first_seconds"]), own["megabytes"]
        rows.append([f"`{question}`", *times, *beside.get(question, ("", "", ""))])
    head = ["Question", "Time", "First lap", "Peak MB", "Peer", "Its time", "wordstorm takes"]
    return _table(head, rows)


def research(results: dict[str, Any]) -> str:
    ours, peer, rows = results["research"]["questions"], results["research"]["peers"]["DuckDB"], []
    for question, own in ours.items():
        seconds, theirs = own["seconds"], peer["questions"][question]["seconds"]
        times = _time(seconds), _time(own["first_seconds"]), own["megabytes"], _time(theirs)
        rows.append([f"`{question}`", *times, f"{seconds / theirs:.2g} ×"])
    head = ["Question", "Time", "First lap", "Peak MB", f"DuckDB {peer['version']}"]
    return _table([*head, "wordstorm takes"], rows)


def views(results: dict[str, Any]) -> str:
    rows = [
        [f"`/{view}`", *(_time(it[field]) for field in ("alone", "answered", "drawn", "after"))]
        for view, it in results["views"].items()
    ]
    head = ["View", "Slowest question, alone", "Last answer at", "Drawn at", "Drawn after it"]
    return _table(head, rows)


def overviews(results: dict[str, Any]) -> str:
    found = results["overviews"]
    return (
        f"Twenty open overviews cost {found['server'] + max(found['redis'], 0):.3f} cores during "
        f"a backlog: {found['server']:.3f} in the server and its workers, and "
        f"{found['redis']:+.3f} in Redis."
    )


def restarts(results: dict[str, Any]) -> str:
    tiny = results["one-line files"]
    return (
        f"`run --once` on the one-line files again takes {_time(tiny['restart_seconds'])}, against "
        f"{_time(tiny['empty_restart_seconds'])} on one file, and opens {tiny['read_again']} of "
        f"them.\nRenaming their folder takes {_time(tiny['rename_seconds'])}."
    )


def large(results: dict[str, Any]) -> str:
    found = results["forty copies, --compact"]
    ours, theirs = found["seconds"], found["tantivy_seconds"]
    return (
        f"With `--compact`, {found['bytes'] / 1e9:.1f} GB with {found['distinct_words']:,} "
        f"distinct words takes {_time(ours)}.\nThat is {ours / theirs:.1f} times as long as "
        f"Tantivy, which takes {_time(theirs)}. The text is forty copies of the corpus, in files "
        "of about 1 MB.\nEach spells its identifiers in its own way, so the vocabulary keeps "
        f"growing. The totals are checked against a recount. Laps, taken in turn: {found['laps']}."
    )


def growth(results: dict[str, Any]) -> str:
    idle, growing = (results["a 1 GB file"][it] for it in ("idle_cores", "growing_cores"))
    return (
        f"A line a second on the 1 GB file costs {growing - idle:.1%} of a core above idle "
        f"({growing:.3f} cores, against {idle:.3f})."
    )


def documents(results: dict[str, Any]) -> str:
    rows = []
    for name, other in {"PDF": "PDFium alone", "WARC": "The same pages as .html.gz"}.items():
        laps, theirs = results[name]["laps"], statistics.median(results[name]["other_seconds"])
        first, ours = laps[0], _median(laps, "seconds")
        sizes = f"{first['files']:,}", f"{first['bytes'] / 1e6:,.0f}", f"{first['words']:,}"
        rows.append([name, *sizes, _time(ours), other, _time(theirs), f"{theirs / ours:.2f} ×"])
    head = ["Input", "Files", "MB", "Words", "Time", "Beside", "Its time", "Relative speed"]
    return _table(head, rows)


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
    names = ["the corpus", "ten copies", "one backlog", "one at a time"]
    each = [results[name]["questions"] for name in names]
    rows = [
        [
            question,
            *(_time(it[question]) for it in each),
            f"{each[3][question] / each[2][question]:.2f} ×",
        ]
        for question in each[0]
    ]
    return _table(["Question", *names, "the last against one backlog"], rows)


def partitions(results: dict[str, Any]) -> str:
    columns = {
        "spout": ("Busiest spout", _time),
        "Redis": ("Busiest Redis", _time),
        "memory": ("Fullest Redis", lambda it: f"{it / 1e6:.0f} MB"),
        "all": ("All processes", _time),
        "top": ("`top`", _time),
        "count": ("`count`", _time),
    }

    def cell(laps: list[dict[str, float]], field: str) -> str:
        own, of_one = _median(laps, field), _median(results["partitions"]["1"], field)
        return f"{columns[field][1](own)} ({own / of_one:.2f})"

    rows = [
        [number, *(cell(laps, it) for it in columns)]
        for number, laps in results["partitions"].items()
    ]
    return _table(["Partitions", *(name for name, _ in columns.values())], rows)


def ceilings(results: dict[str, Any]) -> str:
    size, words, rows = results["ten copies"]["bytes"], results["ten copies"]["words"], []
    for number, laps in results["partitions"].items():
        seconds = max(_median(laps, "spout"), _median(laps, "Redis"))
        speeds = f"{words / seconds / 1e6:.1f} million", f"{size / seconds / 1e6:.0f}"
        rows.append([number, *speeds, f"{_median(laps, 'all') / seconds:.0f}"])
    return _table(["Partitions", "Words/s", "MB/s", "Cores that it takes"], rows)


def retention(results: dict[str, Any]) -> str:
    found = results["retention"]
    peaks = ", ".join(f"{it / 1e6:.0f}" for it in found["peaks"])
    return (
        f"With `--keep {found['keep']}s` and a new file of 1 MB each second, Redis's peak memory "
        f"in each {found['keep']} s was {peaks} MB.\nText left the counts at most "
        f"{_time(found['longest_delay'])} after its time."
    )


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
        colour = "#3b7ddd" if name.startswith("wordstorm") else "#a9b4c2"
        parts += [
            f'<text x="256" y="{top + 15}" text-anchor="end">{name}</text>',
            f'<rect x="266" y="{top}" width="{length:.0f}" height="20" fill="{colour}"/>',
            f'<text x="{272 + length:.0f}" y="{top + 15}">{float(f"{speed:.3g}"):,.0f}</text>',
        ]
    return "\n".join([*parts, "</svg>\n"])


def publish(results: dict[str, Any], docs: Path) -> None:
    """Replace what stands between each pair of marks in speed.md, if all its parts have run."""
    writers: dict[str, Callable[[dict[str, Any]], str]] = {
        "machine": lambda it: it["machine"],
        "contest": lambda it: f"![Words per second, as bars](speed.svg)\n\n{contest(it)}",
        "cpu": lambda it: by_process(it, "cpu_seconds", ".1f"),
        "memory": lambda it: by_process(it, "peak_megabytes", ",d"),
    }
    plain = (behaviour, records, research, views, overviews, restarts, growth, documents, loads)
    plain += large, questions, partitions, ceilings, retention
    writers |= {it.__name__: it for it in plain}
    sections = {}
    for name, write in writers.items():
        with suppress(_NotRunError):
            sections[name] = write(_Parts(results))
    page = docs / "speed.md"
    text = page.read_text()
    for name, section in sections.items():
        before, mark, rest = text.partition(f"<!-- {name} -->\n")
        text = f"{before}{mark}{section}\n{rest[rest.index('<!-- end -->') :]}"
    page.write_text(text)
    if "contest" in results:
        (docs / "speed.svg").write_text(chart(results))
    print(*sections.values(), sep="\n\n")
