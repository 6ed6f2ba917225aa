"""The batch contestants. Usage: counter|fts5 FOLDER OUTPUT_FOLDER. Prints the seconds it took."""

import json
import re
import sqlite3
import sys
import time
from collections import Counter, defaultdict
from pathlib import Path

kind, folder, output = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
began = time.perf_counter()
texts = ((str(path), path.read_text("utf-8")) for path in folder.rglob("*") if path.is_file())
if kind == "counter":
    totals, postings = Counter(), defaultdict(dict)
    for name, text in texts:
        counts = Counter(re.findall(r"\w+", text.lower()))
        totals.update(counts)
        for word, count in counts.items():
            postings[word][name] = count
else:
    database = sqlite3.connect(output / "index.db")
    database.execute("CREATE VIRTUAL TABLE texts USING fts5(name UNINDEXED, body, tokenize=ascii)")
    with database:
        database.executemany("INSERT INTO texts VALUES (?, ?)", texts)
print(time.perf_counter() - began, flush=True)

# Not timed: hand the totals over for checking.
if kind == "fts5":
    database.execute("CREATE VIRTUAL TABLE words USING fts5vocab(texts, row)")
    totals = dict(database.execute("SELECT term, cnt FROM words"))
(output / "totals.json").write_text(json.dumps(totals))
