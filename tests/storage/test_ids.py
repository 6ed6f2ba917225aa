"""An index that has used up most of its 2**40 ids."""

import pytest

from support import oracle
from wordstorm.admin.verify.partitions import verify_all


def records(*texts):
    return "".join(f'{{"id": "r{at}", "text": "{it}"}}\n' for at, it in enumerate(texts))


def skip_to(pipeline, next_id):
    pipeline.settle({"old.txt": "rain"})
    with pipeline.stopped():
        for keys in pipeline.partitions:
            pipeline.client.hset(keys.stats, "next_id", next_id)


@pytest.mark.slow
@pytest.mark.parametrize("partitions", [1, 2])
@pytest.mark.parametrize("next_id", [2**31 - 2, 2**32 - 2, 2**36 - 2, 2**40 - 100])
def test_large_ids_are_counted_as_small_ones(start, next_id, partitions):
    pipeline = start(partitions=partitions)
    skip_to(pipeline, next_id)
    pipeline.settle({"a.txt": "rain gale", "d.txt": "gale", "r.jsonl": records("rain", "snow")})
    pipeline.write({"a.txt": "hail rain rain", "r.jsonl": records("sleet", "rain gale")})
    texts = {"old.txt": "rain", "a.txt": "hail rain rain", "d.txt": "gale"}
    pipeline.check(texts | {"r0": "sleet", "r1": "rain gale"})
    assert sorted(it.document for it in pipeline.index.search("gale")) == ["d.txt", "r1"]
    assert verify_all(pipeline.index.reader.parts, repair=False).differences == []


@pytest.mark.parametrize("left", [1, 3])
def test_a_file_for_which_no_ids_are_left_is_held_back_with_the_cause(pipeline, left):
    skip_to(pipeline, 2**40 - left)
    answer = pipeline.settle({"r.jsonl": records(*["gale"] * 5), "old.txt": "snow"})
    (problem,) = answer.blocking_problems
    assert ("r.jsonl" in problem, "new index" in problem) == (True, True)
    assert pipeline.answered_postings() == oracle.postings_of({"old.txt": "snow"})


def test_with_no_id_left_nothing_is_miscounted_and_status_says_why(pipeline):
    skip_to(pipeline, 2**40)
    pipeline.write({"a.txt": "gale"})
    pipeline.run_for(3)
    assert "new index" in pipeline.index.status().problems[0]
    assert pipeline.answered_postings() == oracle.postings_of({"old.txt": "rain"})
