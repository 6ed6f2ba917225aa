"""Questions on a table of tokens in DuckDB's memory. Usage: WORDS.jsonl LAPS.

The words come split already, and each has the next beside it, so that bigrams need no join.
"""

import json
import statistics
import sys
import time

import duckdb

source, laps = sys.argv[1], int(sys.argv[2])
QUESTIONS = {
    "top --in": """
        SELECT word, count(*) AS n, count(DISTINCT document) FROM tokens
        WHERE file = 'part3.jsonl' GROUP BY word ORDER BY n DESC, word LIMIT 10""",
    "trend": """
        SELECT count(*) FILTER (word = 'kernel'), count(*) FROM tokens
        GROUP BY year(date) ORDER BY year(date)""",
    "compare": """
        WITH counts AS (
            SELECT word, count(*) FILTER (file = 'part3.jsonl') AS a, count(*) - a AS b
            FROM tokens GROUP BY word),
        sizes AS (SELECT sum(a) AS c, sum(b) AS d FROM counts)
        SELECT word, a, b FROM counts, sizes WHERE a / c > b / d
        ORDER BY a * ln(greatest(a, 1) * (c + d) / (c * (a + b)))
            + b * ln(greatest(b, 1) * (c + d) / (d * (a + b))) DESC, word LIMIT 20""",
    "ngrams 2": """
        SELECT word || ' ' || next AS ngram, count(*) AS n FROM tokens WHERE next IS NOT NULL
        GROUP BY word, next ORDER BY n DESC, ngram LIMIT 20""",
}

database = duckdb.connect()
database.execute("SET enable_progress_bar = false")
database.execute(
    """CREATE TABLE tokens AS
    SELECT file, document, date, unnest(words) AS word, unnest(words[2:]) AS next
    FROM read_json(?, columns = {file: 'TEXT', document: 'INT', date: 'DATE', words: 'TEXT[]'})""",
    [source],
)
found = {}
for name, query in QUESTIONS.items():
    times = []
    for _ in range(laps):
        began = time.perf_counter()
        answer = database.execute(query).fetchall()
        times.append(time.perf_counter() - began)
    found[name] = {"seconds": statistics.median(times), "answer": answer}
print(json.dumps({"version": duckdb.__version__, "questions": found}))
