"""Live totals and postings with Pathway. Usage: FOLDER OUTPUT_FOLDER COMMIT_MILLISECONDS."""

import re
import sys

import pathway as pw

folder, output, commit_milliseconds = sys.argv[1:]
WORD = re.compile(r"\w+")


@pw.udf(deterministic=True)
def split(text: str) -> list[str]:
    return WORD.findall(text.lower())


files = pw.io.fs.read(
    folder,
    format="plaintext_by_file",
    with_metadata=True,
    autocommit_duration_ms=int(commit_milliseconds),
)
words = files.select(word=split(pw.this.data), path=pw.this._metadata["path"].as_str())
postings = (
    words.flatten(pw.this.word)
    .groupby(pw.this.word, pw.this.path)
    .reduce(pw.this.word, pw.this.path, count=pw.reducers.count())
)
totals = postings.groupby(pw.this.word).reduce(pw.this.word, count=pw.reducers.sum(pw.this.count))
pw.io.csv.write(postings, f"{output}/postings.csv")
pw.io.csv.write(totals, f"{output}/totals.csv")
pw.run(monitoring_level=pw.MonitoringLevel.NONE)
