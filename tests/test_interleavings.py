"""Whatever Storm and Redis do to the tuples, the counts end as support/history.py allows."""

import contextlib
import itertools
import tempfile
from collections import Counter
from pathlib import Path
from unittest import mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from support import history, oracle
from support.interruptions import before_next, failing_splits
from support.pipeline import Pipeline
from wordstorm.admin.verify.run import verify
from wordstorm.pipeline.tuning import Tuning
from wordstorm.store.client import Connection
from wordstorm.store.segments import SegmentSource

TINY = Tuning(piece_bytes=10, block_bytes=25, update_bytes=90, segment_bytes=400, merge_width=2)

lines = st.lists(st.sampled_from(["ant ", "bee\n", "cat ", "émeu\n", "fox "]), max_size=7)
picks = st.integers(0, 50)


def pick_from(pool, pick):
    return pool[-1 - pick % len(pool)] if pool else None


class Storm(RuleBasedStateMachine):
    """Tuples sit in two pools, from which any may be delivered, delivered again, or lost.

    No rule has a precondition: what the spout has emitted by when depends on real time, and the
    choices that Hypothesis makes must not.
    """

    redis = None

    @initialize(mirror=st.booleans(), compact=st.booleans(), files=st.lists(lines, max_size=4))
    def begin(self, mirror, compact, files):
        self.scratch, self.history = tempfile.TemporaryDirectory(), history.History(mirror)
        self.pipeline = Pipeline(
            self.redis,
            Path(self.scratch.name),
            tuning=TINY,
            events=False,
            mirror=mirror,
            compact=compact,
        )
        self.compact, self.may_be_rebuilding = compact, False
        self.tasks, self.shares, self.zombies, self.numbers = [], [], [], itertools.count(100)
        for number, some in enumerate(files):
            self.create(some, records=number % 2)
        self.become_quiet()
        self.save()

    def put(self, file):
        self.pipeline.write({file.name: history.content(file.name, file.versions[-1])})

    @rule(some=lines, records=st.booleans())
    def create(self, some, records):
        number = next(self.numbers)
        file = history.File(
            f"f{number}.{'jsonl' if records else 'txt'}", [[f"mark{number} ", *some]]
        )
        self.history.files.append(file)
        self.put(file)

    @rule(pick=picks, some=lines, appended=st.booleans(), progress=st.integers(0, 3))
    def edit(self, pick, some, appended, progress):
        if file := pick_from(self.history.present(), pick):
            file.versions.append(file.versions[-1][: None if appended else 1] + some)
            self.put(file)
            self.work(progress)

    @rule(pick=picks)
    def move(self, pick):
        if file := pick_from(self.history.present(), pick):
            name = f"f{next(self.numbers)}{Path(file.name).suffix}"
            (self.pipeline.folder / file.name).rename(self.pipeline.folder / name)
            file.is_present, file.was_moved = False, True
            self.history.files.append(history.File(name, file.versions[-1:]))

    @rule(pick=picks)
    def delete(self, pick):
        if file := pick_from(self.history.present(), pick):
            (self.pipeline.folder / file.name).unlink()
            file.is_present = False

    @rule(seconds=st.sampled_from([0, 2, 5, 7]))
    def spout(self, seconds):
        """After 7 s the lease has run out."""
        for _ in range(3):
            self.pipeline.skip(seconds)
            self.tasks += self.pipeline.step()

    @rule(rounds=st.integers(1, 4))
    def work(self, rounds):
        """Deliver what is emitted, except for what comes of the last round."""
        self.spout(2)
        for _ in range(rounds):
            for task in self.tasks[-4:]:
                self.shares += self.pipeline.split(task)
                self.pipeline.deliver(task)
            self.tasks += self.pipeline.step()

    @rule(
        pick=picks, applied=st.sets(st.integers(0, 8)), failing=st.booleans(), acked=st.booleans()
    )
    def split(self, pick, applied, failing, acked):
        if task := pick_from(self.tasks, pick % 6 if acked else pick):
            with failing_splits(b"cat") if failing else contextlib.nullcontext():
                shares = self.pipeline.split(task)
            self.shares += shares
            if together := [share for share in shares if share.shard in applied]:
                self.pipeline.apply(*together)
            if acked:
                self.pipeline.spout.on_ack_or_fail(task.task)

    @rule(pick=st.integers(0, 3), first_fails=st.booleans())
    def two_attempts_race_and_split_differently(self, pick, first_fails):
        def overtake():
            with failing_splits(b"\0" if first_fails else b""):
                self.pipeline.split(task)

        if task := pick_from(self.tasks, pick):
            with (
                failing_splits(b"" if first_fails else b"\0"),
                before_next(Connection, "commit", overtake),
            ):
                self.pipeline.split(task)

    @rule()
    def all_updates_race_for_their_shards(self):
        shares = [share for task in self.tasks for share in self.pipeline.split(task)]
        for one, other in itertools.permutations(shares, 2):
            if one.shard == other.shard:
                with before_next(
                    Connection, "commit", lambda other=other: self.pipeline.apply(other)
                ):
                    self.pipeline.apply(one)

    @rule(chosen=st.lists(picks, max_size=9))
    def count_late_or_again(self, chosen):
        for pick in chosen if self.shares else ():
            share = pick_from(self.shares, pick)
            self.pipeline.apply(share, share._replace(shard=pick % 8))

    @rule(switch=st.sampled_from([False, False, True]))
    def restart(self, switch):
        self.zombies.append(self.pipeline.spout)
        self.compact ^= switch
        self.may_be_rebuilding |= switch
        self.pipeline.restart(compact=self.compact)
        self.spout(0)

    @rule(pick=picks)
    def wake_a_zombie(self, pick):
        if zombie := pick_from(self.zombies, pick):
            self.tasks += zombie.step()

    @rule()
    def save(self):
        self.saved = self.pipeline.snapshot(), dict(self.history.floors)

    @rule()
    def lose_all_since_the_save(self):
        self.pipeline.go_back_to(self.saved[0])
        self.history.floors = dict(self.saved[1])

    @rule()
    def become_quiet(self):
        self.spout(7)
        for task in self.tasks:  # Storm fails what it has lost
            self.pipeline.spout.on_ack_or_fail(task.task)
        assert self.pipeline.settle().blocking_problems == []
        self.history.note_quiet()

    @rule(pick=picks, some=lines, reads=st.integers(0, 2))
    def ask_in_the_middle_of_an_edit(self, pick, some, reads):
        def edit():
            self.edit(pick, some, appended=False, progress=0)
            self.become_quiet()

        before = self.pipeline.answered_postings()
        # Segments this small would be read whole as they are opened, and leave no middle.
        with (
            mock.patch("wordstorm.segment.reader.HEAD_BYTES", 8),
            before_next(SegmentSource, "__call__", edit, skip=reads),
        ):
            found = self.pipeline.answered_postings()
        assert found in (before, self.pipeline.answered_postings())

    @invariant()
    def answers_are_always_those_of_whole_versions(self):
        totals = Counter({it.word: it.count for it in self.pipeline.index.top(0)})
        assert self.history.totals_allowed(totals)
        ranked = sorted(totals.items(), key=lambda it: (-it[1], it[0]))
        assert [(it.word, it.count) for it in self.pipeline.index.top(2)] == ranked[:2]

    @invariant()
    def totals_are_always_the_sum_of_their_postings(self):
        if not self.compact and not self.may_be_rebuilding:
            self.pipeline.postings()

    def teardown(self):
        if not hasattr(self, "pipeline"):
            return
        try:
            self.check_the_end()
        finally:
            self.pipeline.close()
            self.pipeline.go_back_to({})
            self.scratch.cleanup()

    def check_the_end(self):
        pipeline, floors = self.pipeline, dict(self.history.floors)
        self.become_quiet()
        self.history.floors = floors
        for share in [*self.shares, *(it for task in self.tasks for it in pipeline.split(task))]:
            pipeline.apply(share)
        found = pipeline.answered_postings()
        self.history.check(found)
        assert oracle.stored_totals(pipeline.client, pipeline.name) == oracle.totals_of(found)
        if self.compact:
            assert pipeline.public_keys() <= {"counts"}
        else:
            assert pipeline.postings() == found
        assert {it.path for it in pipeline.index.files("counted")} == {
            it.name for it in self.history.present()
        }
        assert verify(pipeline.store, pipeline.keys, repair=False).differences == []
        assert pipeline.stored_segments() == pipeline.listed_segments()


def test_any_interleaving_ends_in_a_plain_recount(redis):
    Storm.redis = redis
    run_state_machine_as_test(Storm, settings=settings(max_examples=100, stateful_step_count=30))
