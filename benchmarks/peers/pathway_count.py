"""Live totals and postings with Pathway. Usage: FOLDER OUTPUT_FOLDER usual|tuned.

The usual way gives Pathway a row for each word. The tuned way counts each file in Python first.
"""

import re
import sys
from collections import Counter

import pathway as pw

folder, output, way = sys.argv[1:]
WORD = re.compile(r"\w+")


@pw.udf(deterministic=True)
def split(text: str) -> list[str]:
    return WORD.findall(text.lower())


@pw.udf(deterministic=True)
def tally(text: str) -> list[tuple[str, int]]:
    return list(Counter(WORD.findall(text.lower())).items())


files = pw.io.fs.read(folder, format="plaintext_by_file", with_metadata=True)
path = pw.this._metadata["path"].as_str()
if way == "usual":
    words = files.select(word=split(pw.this.data), path=path).flatten(pw.this.word)
    grouped = words.groupby(pw.this.word, pw.this.path)
    postings = grouped.reduce(pw.this.word, pw.this.path, count=pw.reducers.count())
else:
    pairs = files.select(pair=tally(pw.this.data), path=path).flatten(pw.this.pair)
    postings = pairs.select(pw.this.path, word=pw.this.pair[0], count=pw.this.pair[1])
totals = postings.groupby(pw.this.word).reduce(pw.this.word, count=pw.reducers.sum(pw.this.count))
pw.io.csv.write(postings, f"{output}/postings.csv")
pw.io.csv.write(totals, f"{output}/totals.csv")
pw.run(monitoring_level=pw.MonitoringLevel.NONE)
