"""Time one question, through a newly opened index each lap. Usage: URL INDEX QUESTION LAPS.

It runs in a process of its own, so that the peak memory is the question's.
"""

import dataclasses
import json
import os
import re
import statistics
import sys
import time
from pathlib import Path

import wordstorm

EXACTLY = {"match": "exact"}
NOT_COMPARED = {"position", "line"}  # which the peers do not give, nor a key word's documents

RECORDS = {
    "top --in": lambda index: index.top(within="in/part3.jsonl"),
    "trend": lambda index: index.trend("kernel", by="date", every="year"),
    "compare": lambda index: index.compare("in/part3.jsonl"),
    "ngrams 2": lambda index: index.ngrams(2),
    "search the": lambda index: index.search("the", **EXACTLY),
    'search "of the"': lambda index: index.search('"of the"', **EXACTLY),
    "rising": lambda index: index.rising(),
    "collocates kernel": lambda index: index.collocates("kernel"),
    "text": lambda index: [index.text("p500000")],
    "kwic kernel": lambda index: index.kwic("kernel"),
}
RESEARCH = {
    "count 'of the'": lambda index: index.count("of the"),
    "count 'the * of'": lambda index: index.count("the * of"),
    "count '*ness'": lambda index: index.count("*ness"),
    "count '/un.+ed/'": lambda index: index.count("/un.+ed/"),
    "count --match loose": lambda index: index.count("kernel", match="loose"),
    "count --group": lambda index: index.count("kernel", group="year"),
    "search --match loose": lambda index: index.search("kernel"),
    "top --where": lambda index: index.top(where="date>=2020"),
    "top --group": lambda index: index.top(group="year"),
    "top --dispersion": lambda index: index.top(dispersion=True),
    "top --min-documents": lambda index: index.top(min_documents=100),
    "top --match loose": lambda index: index.top(match="loose"),
    "top --match stem": lambda index: index.top(match="stem"),
    "top --match lemma": lambda index: index.top(match="lemma"),
    "trend --group": lambda index: index.trend("kernel", by="date", every="10y", group="part"),
    "compare --part": lambda index: index.compare(part="year=2010", against="year=2024"),
    "compare --against-index": lambda index: index.compare(part="part=3", against_index=index.name),
    "collocates --right --measure": lambda index: index.collocates("kernel", right=2, measure="t"),
    "kwic --sample --sort": lambda index: index.kwic("the", sample=100, sort="R1"),
    "summary --group": lambda index: index.summary("year"),
    "fields": lambda index: index.fields(),
    "ngrams 13": lambda index: index.ngrams(13),
    "ngrams 50": lambda index: index.ngrams(50),
    "duplicates": lambda index: index.duplicates(20),
    "overlap": lambda index: index.overlap(os.environ["OVERLAP"]),
}


def exact_values(row: object) -> list[object]:
    left_out = NOT_COMPARED | (
        {"documents", "other_documents"} if hasattr(row, "log_ratio") else set()
    )
    values = (getattr(row, it.name) for it in dataclasses.fields(row) if it.name not in left_out)
    return [it for it in values if not isinstance(it, float)]


def main() -> None:
    url, name, question, laps = sys.argv[1:]
    times = []
    for _ in range(int(laps)):
        rows, began = [], time.perf_counter()
        rows = (RECORDS | RESEARCH)[question](wordstorm.open(name, redis=url))
        times.append(time.perf_counter() - began)
    peak = int(re.search(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[1]) // 1000
    figures = {"seconds": statistics.median(times), "first_seconds": times[0], "megabytes": peak}
    print(json.dumps(figures | {"answer": list(map(exact_values, rows[:1000]))}))


if __name__ == "__main__":
    main()
