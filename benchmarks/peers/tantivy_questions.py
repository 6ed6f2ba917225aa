"""The ten best hits, their stored text and the number of matches. Usage: WORDS.jsonl LAPS."""

import json
import statistics
import sys
import time
from importlib.metadata import version

import tantivy

source, laps = sys.argv[1], int(sys.argv[2])
schema = tantivy.SchemaBuilder()
schema.add_text_field("body", stored=True, tokenizer_name="whitespace")
index = tantivy.Index(schema.build())
writer = index.writer(heap_size=500_000_000)
with open(source, encoding="utf-8") as records:
    for record in map(json.loads, records):
        writer.add_document(tantivy.Document(body=" ".join(record["words"])))
writer.commit()
writer.wait_merging_threads()
index.reload()

found = {}
for query in ("the", '"of the"'):
    times = []
    for _ in range(laps):
        began = time.perf_counter()
        searcher = index.searcher()
        result = searcher.search(index.parse_query(query, ["body"]), 10)
        texts = [searcher.doc(at)["body"] for _, at in result.hits]
        times.append(time.perf_counter() - began)
    found[f"search {query}"] = {"seconds": statistics.median(times), "answer": result.count}
print(json.dumps({"version": version("tantivy"), "questions": found}))
