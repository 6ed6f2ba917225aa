"""Run the benchmark, and write its tables and chart into docs/. Linux only. See `make bench`."""

import argparse
import compileall
import dataclasses
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "tests"))  # for the plain recount, and for running the command

import contest  # noqa: E402
import corpora  # noqa: E402
import documents  # noqa: E402
import measures  # noqa: E402
import page  # noqa: E402
import records  # noqa: E402
import report  # noqa: E402
import scaling  # noqa: E402
from wordstorm.runtime import jars, places, programs  # noqa: E402


def machine() -> str:
    def version(*command: object) -> str:
        return re.search(r"\d+(\.\d+)+", subprocess.check_output(command, text=True))[0]

    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    java, redis = (
        version(get(print), "--version") for get in (programs.java, programs.redis_server)
    )
    return (
        f"Measured on {os.cpu_count()} cores ({named[1] if named else platform.machine()}), with "
        f"Python {platform.python_version()}, Java {java}, Storm {jars.storm_version()} "
        f"and Redis {redis}."
    )


def in_scratch(name: str, measure: Callable[..., Any], corpus: Path, *more: object) -> Any:
    print(f"{name}…", file=sys.stderr, flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        found = measure(corpus, Path(scratch), *more)
    print(f"  {found}"[:3000], file=sys.stderr, flush=True)
    return found


def run_contest(text: Path, laps: int, directory: Path) -> dict[str, list[dict[str, float]]]:
    python = contest.pathway_python(directory)
    debians_redis = corpora.fetch_debians_redis(directory)
    entries = {
        "wordstorm": (contest.wordstorm, None),
        "wordstorm --compact": (contest.wordstorm, None, "--compact"),
        "wordstorm, on Redis 7.0": (contest.wordstorm, debians_redis),
        "wordstorm --compact, on Redis 7.0": (contest.wordstorm, debians_redis, "--compact"),
        "Pathway": (contest.pathway, python, "usual"),
        "Pathway, files counted in Python": (contest.pathway, python, "tuned"),
        "Stock streamparse, on a slice": (contest.stock,),
        "Python Counter loop (batch)": (contest.batch, "counter"),
        "SQLite FTS5 (batch)": (contest.batch, "fts5"),
        "Tantivy, on disk (batch)": (contest.tantivy,),
    }
    found: dict[str, list[dict[str, float]]] = {name: [] for name in entries}
    for lap in range(laps):  # in turn, so that a slow spell of the machine's hits all alike
        for name, (measure, *more) in entries.items():
            if lap == 0 or measure is not contest.stock:
                found[name].append(dataclasses.asdict(in_scratch(name, measure, text, *more)))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--laps", type=int, default=3, help="of each part; a few take more")
    parser.add_argument(
        "--only", action="append", metavar="PART", help="keep the others' last figures"
    )
    options, directory = parser.parse_args(), places.cache("benchmark")
    text, html = corpora.fetch(directory)
    compileall.compile_dir(ROOT / "src", quiet=1)  # as an installer would
    parts = {
        "start-up": (measures.start_up, text, 2 * options.laps + 1),
        "latency": (measures.latency, text, options.laps),
        "records, --compact": (records.beside_peers, text),
        "research": (records.research, text),
        "records": (records.with_every_key, text),
        "views": (page.views, text),
        "overviews": (page.overviews, text, options.laps),
        "one backlog": (measures.small_files, text, 20_000, False),
        "one at a time": (measures.small_files, text, 20_000, True),
        "the corpus": (measures.copies, text, 1),
        "ten copies": (measures.copies, text, 10),
        "ten copies, --compact": (measures.copies, text, 10, "--compact"),
        "forty copies, --compact": (measures.large_corpus, text, 40, options.laps),
        "Chinese": (measures.chinese, text, 20),
        "partitions": (scaling.partitions, text, options.laps),
        "retention": (scaling.retention, text, 30, 8),
        "its web pages": (measures.pages, html),
        "PDF": (documents.pdfs, corpora.fetch_pdfs(directory), options.laps + 2),
        "WARC": (documents.web_archives, html, options.laps),
        "one-line files": (measures.tiny_files, text, 200_000),
        "a 100 MB file": (measures.large_file, text, 100),
        "a 1 GB file": (measures.large_file, text, 1000, 160),
    }
    names, saved = ["contest", *parts], directory / "results.json"
    if unknown := set(options.only or ()) - set(names):
        parser.error(f"there is no part {unknown.pop()!r}; choose from {names}")
    results = json.loads(saved.read_text()) if options.only and saved.exists() else {}
    results["machine"] = machine()
    for name in options.only or names:
        is_contest = name == "contest"
        results[name] = (
            run_contest(text, options.laps + 2, directory)
            if is_contest
            else in_scratch(name, *parts[name])
        )
        saved.write_text(json.dumps(results))
    report.publish(results, ROOT / "docs")


if __name__ == "__main__":
    main()
