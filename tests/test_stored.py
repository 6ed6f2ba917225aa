"""An index that was stored in any released format opens whole, and goes on being counted.

Each file in stored/ is the commands that rebuild such an index. They are never regenerated.
"""

import json
from pathlib import Path

import pytest

from wordstorm.admin.verify import verify
from wordstorm.store.keys import FORMAT_VERSION

PRESENT = {
    "a.txt": "hello tom hello",
    "b.jsonl": '{"text": "hello jerry", "date": "2020-05-01"}\nbad line',
    "c.html": "<li><b>ada</b> <i>wrote</i>",
}
GONE = {"gone.txt": "farewell café"}


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_index_opens_whole(pipeline, version):
    lines = (Path(__file__).parent / f"stored/format-{version}.jsonl").read_text().splitlines()
    for verb, key, *values in map(json.loads, lines):
        arguments = [value.encode("latin-1") for value in values]
        pipeline.client.execute_command(verb, pipeline.keys.prefix + key, *arguments)
    pipeline.client.hset(pipeline.keys.meta, "folder", str(pipeline.folder))
    pipeline.write(PRESENT)
    assert verify(pipeline.store, pipeline.keys, repair=False).differences == []
    index = pipeline.index
    assert [(it.document, it.left) for it in index.kwic("café")] == [("gone.txt", "farewell ")]
    assert [(it.key, it.values) for it in index.records()] == [("ada", ["wrote"])]
    assert index.trend("jerry", by="date", every="year")[0].start == "2020-01-01T00:00:00Z"
    pipeline.write({"a.txt": "edited"})
    pipeline.check({"a.txt": "edited", "b.jsonl:1": "hello jerry", "c.html": "ada wrote"} | GONE)
    assert pipeline.reason("b.jsonl").startswith("line 2")
