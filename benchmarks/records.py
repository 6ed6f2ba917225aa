"""How quickly are questions on a million records answered: here, and by peers?"""

import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import corpora
from ask import RECORDS, RESEARCH
from contest import PEERS
from live import INDEX, Live
from measures import Figures, load
from support import oracle

LAPS, RESEARCH_LAPS = 7, 5
ONLY_TIMED = {
    *("top --match loose", "top --match stem", "top --match lemma"),
    *("search --match loose", "kwic --sample --sort"),
}


def _output(*command: object) -> Figures:
    return json.loads(subprocess.check_output([sys.executable, *map(str, command)]))


def _ask(url: str, question: str, laps: int) -> Figures:
    return _output(Path(__file__).with_name("ask.py"), url, INDEX, question, laps)


def _split_for_peers(records: Path, target: Path) -> Path:
    words, number = cache(oracle.words), 0
    with target.open("w") as file:
        for path in corpora.files(records):
            for record in map(json.loads, path.read_text().splitlines()):
                row = {
                    "file": path.name,
                    "document": (number := number + 1),
                    "date": record["date"],
                    "id": record["id"],
                }
                print(json.dumps(row | {"words": words(record["text"])}), file=file)
    return target


def count(live: Live, records: Path) -> Figures:
    (live.folder / "zzfirst.txt").unlink()
    live.commands("forget", "zzfirst.txt")
    return load(live, corpora.copy(records, live.folder.with_name("staged")))


def beside_peers(corpus: Path, scratch: Path) -> Figures:
    records = corpora.records(corpus, scratch / "records")
    with Live(scratch, "--compact") as live:
        figures = count(live, records)
        live.interrupt()
        ours = {question: _ask(live.url, question, LAPS) for question in RECORDS}
        documents = live.index.count("the")[0].documents, live.index.ngrams(2, 1)[0].documents
    words = _split_for_peers(records, scratch / "words.jsonl")
    peers = {
        it: _output(PEERS / f"{it.lower()}_questions.py", words, LAPS)
        for it in ("DuckDB", "Tantivy")
    }
    theirs = peers["DuckDB"]["questions"]
    for question, columns in {"top --in": 3, "compare": 3, "ngrams 2": 2}.items():
        assert [row[:columns] for row in ours[question]["answer"]] == theirs[question]["answer"]
    assert [row[2] for row in ours["trend"]["answer"]] == [
        row[0] for row in theirs["trend"]["answer"]
    ]
    assert documents == tuple(it["answer"] for it in peers["Tantivy"]["questions"].values())
    return figures | {"questions": ours, "peers": peers}


def research(corpus: Path, scratch: Path) -> Figures:
    """DuckDB gives the last of each row's exact values, and those must be the same."""
    records, sample = corpora.records(corpus, scratch / "records"), scratch / "sample.txt"
    lines = corpora.files(records)[0].read_text().splitlines()[:1000]
    texts = [oracle.words(json.loads(it)["text"]) for it in lines]
    texts = [[*it[:20], "unseen", *it[20:]] for it in texts]
    sample.write_text("".join(" ".join(it) + "\n" for it in texts))
    os.environ["OVERLAP"] = str(sample)
    with Live(scratch, "--compact") as live:
        count(live, records)
        live.interrupt()
        live.index.fields(from_names="part{part}.jsonl")
        ours = {question: _ask(live.url, question, RESEARCH_LAPS) for question in RESEARCH}
    words = _split_for_peers(records, scratch / "words.jsonl")
    peer = _output(PEERS / "duckdb_research.py", words, RESEARCH_LAPS, sample)
    for question, theirs in peer["questions"].items():
        own, wanted = ours[question].pop("answer"), theirs.pop("answer")
        if question not in ONLY_TIMED:
            assert [row[-len(wanted[0]) :] for row in own] == wanted, (question, own, wanted)
    return {"questions": ours, "peers": {"DuckDB": peer}}


def with_every_key(corpus: Path, scratch: Path) -> Figures:
    with Live(scratch) as live:
        return count(live, corpora.records(corpus, scratch / "records"))
