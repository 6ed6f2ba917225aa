"""Index a folder to disk, with its text and positions. Usage: FOLDER OUTPUT_FOLDER WORD.

Prints the seconds until the commit, and then how many documents have WORD.
"""

import sys
import time
from pathlib import Path

import tantivy

folder, output, word = Path(sys.argv[1]), Path(sys.argv[2], "tantivy"), sys.argv[3]
output.mkdir()
began = time.perf_counter()
schema = tantivy.SchemaBuilder()
schema.add_text_field("name", stored=True, tokenizer_name="raw")
schema.add_text_field("body", stored=True)
index = tantivy.Index(schema.build(), str(output))
writer = index.writer(heap_size=500_000_000)
for path in folder.rglob("*"):
    if path.is_file():
        writer.add_document(tantivy.Document(name=str(path), body=path.read_text("utf-8")))
writer.commit()
print(time.perf_counter() - began, flush=True)

index.reload()
print(index.searcher().search(index.parse_query(word, ["body"]), 1).count)
