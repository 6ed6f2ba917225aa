"""The spout chooses which split bolt gets each task."""

from wordstorm.pipeline.tuning import Tuning

TWO_BOLTS = Tuning(split_bolts=2, block_pieces=1, blocks_in_flight=2, merge_width=99)


def test_a_block_goes_to_the_bolt_that_has_none(start):
    pipeline = start(tuning=TWO_BOLTS, events=False)
    pipeline.write({f"{n}.txt": "cat" for n in range(9)})
    (slow,) = pipeline.next_tasks("block")
    for _ in range(8):
        (block,) = pipeline.next_tasks("block")
        assert block.lane == 1 - slow.lane
        pipeline.deliver(block)


def test_a_task_that_failed_goes_to_another_bolt(start):
    pipeline = start(tuning=TWO_BOLTS, events=False)
    pipeline.write({"a.txt": "cat"})
    (first,) = pipeline.next_tasks("block")
    pipeline.spout.on_ack_or_fail(first.task)
    (second,) = pipeline.next_tasks("block")
    assert (second.task, second.lane) == (first.task, 1 - first.lane)
