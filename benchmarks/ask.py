"""Time one question, through a newly opened index each lap. Usage: URL INDEX QUESTION LAPS.

It runs in a process of its own, so that the peak memory is the question's, and so that the
wordstorm on PYTHONPATH can be an earlier release.
"""

import dataclasses
import hashlib
import json
import re
import statistics
import sys
import time
from pathlib import Path

import wordstorm

RECORDS = {
    "top --in": lambda index: index.top(within="in/part3.jsonl"),
    "trend": lambda index: index.trend("kernel", by="date", every="year"),
    "compare": lambda index: index.compare("in/part3.jsonl"),
    "ngrams 2": lambda index: index.ngrams(2),
    "search the": lambda index: index.search("the"),
    'search "of the"': lambda index: index.search('"of the"'),
    "rising": lambda index: index.rising(),
    "collocates kernel": lambda index: index.collocates("kernel"),
    "text": lambda index: [index.text("p500000")],
    "kwic kernel": lambda index: index.kwic("kernel"),
}


def main() -> None:
    url, name, question, laps = sys.argv[1:]
    times = []
    for _ in range(int(laps)):
        rows, began = [], time.perf_counter()
        rows = RECORDS[question](wordstorm.open(name, redis=url))
        times.append(time.perf_counter() - began)
    peak = int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) // 1000
    exact = [[it for it in dataclasses.astuple(row) if not isinstance(it, float)] for row in rows]
    digest = hashlib.sha256(json.dumps(exact).encode()).hexdigest()
    figures = {"seconds": statistics.median(times), "first_seconds": times[0], "megabytes": peak}
    print(json.dumps(figures | {"answer": exact[:20], "digest": digest}))


if __name__ == "__main__":
    main()
