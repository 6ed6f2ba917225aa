"""A state machine of what Storm and Redis do to tuples. Its subclasses do things to the folder."""

import contextlib
import copy
import itertools
import tempfile
from pathlib import Path

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from support import oracle
from support.interruptions import before_any_next, failing_splits
from support.pipeline import Pipeline
from support.waiting import until
from wordstorm.admin.verify.run import verify
from wordstorm.pipeline.tuning import Tuning
from wordstorm.store.connection import Connection

TINY = Tuning(
    piece_bytes=10,
    block_bytes=25,
    update_bytes=90,
    segment_bytes=400,
    merge_width=2,
    checkpoint_bytes=12,
)
picks = st.integers(0, 50)


def pick_from(pool, pick):
    return pool[-1 - pick % len(pool)] if pool else None


class Storm(RuleBasedStateMachine):
    """Tuples sit in two pools, from which any may be delivered, delivered again, or lost.

    No rule has a precondition: what the spout has emitted by when depends on real time, and the
    choices that Hypothesis makes must not.
    """

    redis = None
    races = None  # the names of those that have taken place, in any example of the test

    @contextlib.contextmanager
    def racing(self, name, *interruption, skip=0):
        with before_any_next(*interruption, skip=skip) as has_fired:
            yield
        if has_fired():
            self.races.add(name)

    def start(self, *, compact, **options):
        self.scratch = tempfile.TemporaryDirectory()
        self.folder, self.done = Path(self.scratch.name, "texts"), Path(self.scratch.name, "done")
        options |= {"done_dir": str(self.done)} if options.pop("collecting", False) else {}
        self.pipeline = Pipeline(self.redis, self.folder, tuning=TINY, compact=compact, **options)
        self.compact, self.may_be_rebuilding = compact, False
        self.tasks, self.shares, self.zombies, self.numbers = [], [], [], itertools.count(100)
        self.known = None  # what the model knows Redis to hold, which goes back when that does

    def note_quiet(self):
        raise NotImplementedError

    def check(self, postings):
        raise NotImplementedError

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

        self.spout(0.2)
        if task := pick_from(self.open_tasks(), pick):
            with (
                failing_splits(b"" if first_fails else b"\0"),
                self.racing("two attempts", Connection, "commit", overtake),
            ):
                self.pipeline.split(task)

    def open_tasks(self):
        tickets = ((it, self.pipeline.keys.ticket(it.task)) for it in self.tasks)
        return [it for it, key in tickets if self.pipeline.client.exists(key)]

    def race_for_the_first_block(self):
        """Whether a random rule finds an open task depends on real time. This waits for them."""

        def race_for_shards():
            for task in self.tasks:
                if task.kind != "update":
                    self.pipeline.deliver(task)
            self.spout(0.2)
            self.all_updates_race_for_their_shards()
            return "two updates" in self.races

        if "two attempts" not in self.races:
            until(lambda: self.spout(0.2) or self.open_tasks())
            self.two_attempts_race_and_split_differently(0, first_fails=True)
            until(race_for_shards)

    @rule()
    def all_updates_race_for_their_shards(self):
        shares = [share for task in self.tasks for share in self.pipeline.split(task)]
        for one, other in itertools.product(reversed(shares), shares):
            if one.shard == other.shard:
                with self.racing(
                    "two updates",
                    Connection,
                    "commit",
                    lambda other=other: self.pipeline.apply(other),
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
        self.saved = self.pipeline.snapshot(), copy.deepcopy(self.known)

    @rule()
    def lose_all_since_the_save(self):
        self.pipeline.go_back_to(self.saved[0])
        self.known = copy.deepcopy(self.saved[1])

    @rule()
    def become_quiet(self):
        self.settle()
        self.check(self.pipeline.answered_postings())
        self.note_quiet()

    def settle(self, **request):
        self.spout(7)
        for task in self.tasks:  # Storm fails what it has lost
            self.pipeline.spout.on_ack_or_fail(task.task)
        answer = self.pipeline.settle(**request)
        assert answer.blocking_problems == []
        return answer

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
        pipeline = self.pipeline
        self.settle()
        for share in [*self.shares, *(it for task in self.tasks for it in pipeline.split(task))]:
            pipeline.apply(share)
        found = pipeline.answered_postings()
        self.check(found)
        assert oracle.stored_totals(pipeline.client, pipeline.name) == oracle.totals_of(found)
        if self.compact:
            assert pipeline.public_keys() <= {"counts"}
        else:
            assert pipeline.postings() == found
        assert verify(pipeline.store, pipeline.keys, repair=False).differences == []
        assert pipeline.stored_segments() == pipeline.listed_segments()
