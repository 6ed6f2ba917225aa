"""The same history gives what its writer meant: running or stopped, in one partition or three."""

import contextlib
import random

import pytest

from support.waiting import until
from support.writers import Writer
from wordstorm.pipeline.tuning import Tuning

STEPS = 8
EVENTS = {
    "events alone": True,
    "events and wait": True,
    "late events": "late",
    "scans alone": False,
    "stopped": False,
}
SEEDS = [
    0,
    *(pytest.param(it, marks=pytest.mark.slow) for it in range(1, 6)),
]


def settle_by_events(pipeline, totals):
    """Nobody calls `wait`, and no periodic scan falls due."""
    for _ in range(2):  # the totals can be right by chance before the files have been read
        pipeline.run_for(2)
        with contextlib.suppress(AssertionError):  # the caller says what differs
            until(lambda: pipeline.totals() == totals or pipeline.run_for(1), 10)


@pytest.mark.parametrize("partitions", [1, pytest.param(3, marks=pytest.mark.slow)])
@pytest.mark.parametrize("watching", EVENTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_a_history_counts_as_its_writer_meant(start, seed, watching, partitions):
    tuning = Tuning(scan_seconds=300 if watching == "events alone" else 5)
    pipeline = start(partitions=partitions, tuning=tuning, events=EVENTS[watching])
    writer, pauses = Writer(pipeline.folder, seed), random.Random(seed)

    def await_prompt_events():
        if EVENTS[watching] is True:
            pipeline.await_events()

    pipeline.settle()
    for _ in range(STEPS):
        pipeline.idle(90)
        pipeline.run_for(0.3)
        if watching == "stopped":
            pipeline.close()
        for _ in writer.step():
            if watching != "stopped" and pauses.random() < 0.5:
                await_prompt_events()
                pipeline.run_for(0.2)
        await_prompt_events()
        if watching == "stopped":
            pipeline.restart()
        if watching == "events alone":
            settle_by_events(pipeline, writer.totals())
        else:
            pipeline.settle()
        if watching == "late events":
            pipeline.await_events()
            pipeline.settle()
        found, meant = pipeline.totals(), writer.totals()
        assert (found - meant, meant - found) == ({}, {}), "; ".join(writer.story[-14:])
