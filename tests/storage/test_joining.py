"""Updates that wait are applied as one."""

import time

import pytest

from support.waiting import until
from wordstorm.pipeline.tuning import Tuning

ONE_AT_A_TIME = Tuning(updates_in_flight=1, express_per_second=0.01)


def held_up(pipeline, texts):
    """Have a task for each of `texts` stored while an update is on its way. Return the next."""
    pipeline.write({"first.txt": "first"})
    (first,) = pipeline.next_tasks("update")
    for name, text in texts.items():
        pipeline.write({name: text})
        pipeline.deliver(*pipeline.next_tasks("block"))
        pipeline.deliver(*pipeline.step())
    pipeline.deliver(first)
    (joined,) = pipeline.next_tasks("update")
    return joined


def test_updates_that_wait_write_a_total_once(start):
    pipeline = start(tuning=ONE_AT_A_TIME)
    joined = held_up(pipeline, {"a.txt": "cat", "b.txt": "cat cat", "c.txt": "cat cat cat"})
    pipeline.client.config_resetstat()
    pipeline.deliver(joined, joined)
    assert pipeline.totals() == {"first": 1, "cat": 6}
    assert pipeline.client.info("commandstats")["cmdstat_zadd"]["calls"] == 1


@pytest.mark.parametrize("zombie_is_first", [False, True])
def test_an_update_counts_once_if_two_spouts_have_joined_it_differently(start, zombie_is_first):
    pipeline, texts = start(tuning=ONE_AT_A_TIME), {"a.txt": "cat dog", "b.txt": "cat cow"}
    joined = pipeline.split(held_up(pipeline, texts))
    pipeline.restart()
    (alone,) = pipeline.next_tasks("update")
    shares = [*pipeline.split(alone)[::2], *joined]
    for share in reversed(shares) if zombie_is_first else shares:
        pipeline.apply(share)
    pipeline.deliver(alone)
    pipeline.check(texts | {"first.txt": "first"})


def test_joined_updates_of_which_one_is_half_applied_are_finished(start):
    pipeline, texts = start(tuning=ONE_AT_A_TIME), {"a.txt": "cat dog", "b.txt": "cat cow"}
    joined = held_up(pipeline, texts)
    one = joined._replace(task=joined.task.split("+")[0])
    for share in pipeline.split(one)[:5]:
        pipeline.apply(share)
    pipeline.deliver(joined)
    pipeline.settle()
    assert pipeline.totals() == {"first": 1, "cat": 2, "dog": 1, "cow": 1}


def test_a_damaged_segment_does_not_stop_the_updates_that_it_was_joined_with(start):
    pipeline = start(tuning=Tuning(updates_in_flight=1, express_per_second=0.01, merge_width=9))
    joined = held_up(pipeline, {"a.txt": "apple", "b.txt": "banana"})
    for key in pipeline.client.keys(pipeline.keys.segment("*")):
        if b"apple" in pipeline.client.get(key):
            pipeline.client.set(key, "damaged")
    pipeline.deliver(joined)
    assert "verify --repair" in pipeline.settle().blocking_problems[0]
    assert pipeline.totals() == {"first": 1, "banana": 1}


def test_a_backlog_shows_within_two_seconds_and_then_writes_its_totals_only_a_few_times(start):
    pipeline = start(tuning=Tuning(block_pieces=1, merge_width=999), events=False)
    pipeline.write({f"{n}.txt": "cat" for n in range(200)})
    waiting, blocks_before_each = [], []

    def step():
        waiting.extend(pipeline.step())
        if waiting:
            pipeline.deliver(task := waiting.pop(0))
            if task.kind == "update":
                blocks_before_each.append(sum(it.kind == "block" for it in pipeline.sent))
        pipeline.idle(0.05)
        return pipeline.totals() == {"cat": 200}

    until(lambda: any(step() for _ in range(100)))
    assert blocks_before_each[0] < 2 / 0.05
    assert len(blocks_before_each) < 20


def test_a_short_backlog_ends_in_smaller_blocks_and_writes_its_totals_once(start):
    tuning = Tuning(block_pieces=1000, segment_bytes=100, step_seconds=0, update_seconds=(60, 60))
    pipeline = start(tuning=tuning, events=False)
    pipeline.write({f"{n}.txt": "cat" for n in range(1500)})
    time.sleep(0.25)  # so that all are steady
    pipeline.restart()
    blocks = []
    while len(pipeline.texts_sent) < 1500:
        before = len(pipeline.texts_sent)
        for task in pipeline.step():
            blocks.append((task, len(pipeline.texts_sent) - before))
    assert [size for _, size in blocks] == [900, 300, 300]
    for task, _ in blocks:
        pipeline.deliver(task, *pipeline.step())
    pipeline.settle()
    assert [it.kind for it in pipeline.sent].count("update") == 1
    assert pipeline.totals() == {"cat": 1500}


def test_a_long_document_writes_its_postings_once(start):
    pipeline = start(tuning=Tuning(piece_bytes=100, block_bytes=200, update_bytes=500))
    pipeline.settle({"a.txt": "cat dog\n" * 150})
    assert [it.kind for it in pipeline.sent].count("update") == 1
    assert pipeline.totals() == {"cat": 150, "dog": 150}
