"""Whatever Storm and Redis do to the tuples, the counts end as a plain recount."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from support import oracle
from support.pipeline import Pipeline
from wordstorm.admin.verify import verify
from wordstorm.pipeline.tuning import Tuning

TINY = Tuning(piece_bytes=10, block_bytes=25, block_replaces=2)

names = st.sampled_from(["a", "b", "c", "sub/d"])
texts = st.lists(st.sampled_from(["ant ", "bee\n", "cat ", "émeu\n", "fox "]), max_size=9).map(
    "".join
)
picks = st.integers(0, 50)


class Storm(RuleBasedStateMachine):
    """Tuples sit in two pools, from which any may be delivered, delivered again, or lost.

    No rule has a precondition: what the spout has emitted by when depends on real time, and the
    choices that Hypothesis makes must not.
    """

    redis = None

    @initialize(mirror=st.booleans(), files=st.dictionaries(names, texts), counted=st.booleans())
    def begin(self, mirror, files, counted):
        self.scratch, self.mirror = tempfile.TemporaryDirectory(), mirror
        folder = Path(self.scratch.name)
        (folder / "sub").mkdir()
        self.pipeline = Pipeline(self.redis, folder, tuning=TINY, events=False, mirror=mirror)
        self.blocks, self.shares, self.zombies, self.written = [], [], [], set(files.values())
        self.pipeline.write(files)
        if counted:
            self.pipeline.settle()
        self.save()

    def put(self, name, text):
        self.pipeline.write({name: text})
        self.written.add(text)

    @rule(name=names, text=texts, appended=st.booleans())
    def write(self, name, text, appended):
        before = oracle.texts_in(self.pipeline.folder).get(name, "") if appended else ""
        self.put(name, before + text)
        self.spout(6)

    @rule(source=names, to=names)
    def move(self, source, to):
        if (self.pipeline.folder / source).exists():
            (self.pipeline.folder / source).rename(self.pipeline.folder / to)

    @rule(name=names)
    def delete(self, name):
        (self.pipeline.folder / name).unlink(missing_ok=True)

    @rule(seconds=st.sampled_from([0, 3, 6]))
    def spout(self, seconds):
        for _ in range(3):
            self.pipeline.skip(seconds)
            self.blocks += self.pipeline.step()

    @rule(pick=picks, applied=st.sets(st.integers(0, 8)), whole=st.booleans(), acked=st.booleans())
    def split(self, pick, applied, whole, acked):
        if not self.blocks:
            return
        block = self.blocks[-1 - pick % len(self.blocks)]
        for share in self.pipeline.split(block):
            self.shares.append(share)
            if whole or share[0] in applied:
                self.pipeline.apply(share)
        if acked:
            self.pipeline.spout.on_ack_or_fail(block.block)

    @rule(chosen=st.lists(picks, max_size=9))
    def count_late_or_again(self, chosen):
        for pick in chosen if self.shares else ():
            self.pipeline.apply(self.shares[-1 - pick % len(self.shares)])

    @rule()
    def restart(self):
        self.zombies.append(self.pipeline.spout)
        self.pipeline.restart()
        self.spout(0)

    @rule(pick=picks)
    def wake_a_zombie(self, pick):
        if self.zombies:
            self.blocks += self.zombies[pick % len(self.zombies)].step()

    @rule()
    def save(self):
        self.saved = self.pipeline.snapshot()

    @rule()
    def lose_all_since_the_save(self):
        self.pipeline.go_back_to(self.saved)

    @invariant()
    def totals_are_always_the_sum_of_their_postings(self):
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
        pipeline.skip(10)
        self.blocks += pipeline.step()
        if pipeline.spout.problem:  # a dead spout's lease runs out
            self.redis.client.delete(pipeline.keys.lease)
        for block in self.blocks:  # Storm fails what it has lost
            pipeline.spout.on_ack_or_fail(block.block)
        pipeline.settle()
        for share in self.shares:
            pipeline.apply(share)
        present, index = oracle.texts_in(pipeline.folder), pipeline.index
        gone = {
            it.path: "".join(
                index.text(it.path, n + 1).text for n in range(index.text(it.path).parts)
            )
            for it in index.files("gone")
        }
        assert not (gone and self.mirror)
        assert set(gone.values()) <= self.written - set(present.values())
        assert pipeline.postings() == oracle.postings_of(present | gone)
        assert {it.path for it in index.files("counted")} == present.keys()
        assert verify(pipeline.store, pipeline.keys, repair=False, piece_bytes=10).differences == []


def test_any_interleaving_ends_in_a_plain_recount(redis):
    Storm.redis = redis
    run_state_machine_as_test(Storm, settings=settings(max_examples=120, stateful_step_count=40))


def test_a_replayed_block_is_not_counted_twice(pipeline):
    pipeline.write({"pets.txt": "dog dog dog"})
    (block,) = pipeline.next_blocks()
    for share in pipeline.split(block) * 2:
        pipeline.apply(share)
    assert (pipeline.totals(), pipeline.split(block)) == ({"dog": 3}, [])


def test_an_ack_is_not_taken_as_proof(pipeline):
    pipeline.write({"a.txt": "one two three four"})
    (block,) = pipeline.next_blocks()
    for share in pipeline.split(block)[:-1]:
        pipeline.apply(share)
    pipeline.spout.on_ack_or_fail(block.block)
    (again,) = pipeline.next_blocks()
    assert (pipeline.states(), pipeline.index.status().replays) == ({"a.txt": "waiting"}, 1)
    assert len(pipeline.split(again)) == 1
    pipeline.deliver(again)
    pipeline.check({"a.txt": "one two three four"})


def test_the_spout_notices_that_redis_has_lost_its_writes(pipeline):
    pipeline.settle({"a.txt": "before"})
    earlier = pipeline.snapshot()
    pipeline.settle({"a.txt": "after"})
    pipeline.go_back_to(earlier)
    pipeline.settle()
    assert pipeline.totals() == {"after": 1}


def test_the_spout_notices_that_redis_has_lost_only_the_bolts_writes(pipeline):
    pipeline.settle()
    pipeline.write({"a.txt": "word"})
    blocks = pipeline.next_blocks()
    earlier = pipeline.snapshot()
    pipeline.deliver(*blocks)
    pipeline.go_back_to(earlier)
    pipeline.settle()
    assert pipeline.totals() == {"word": 1}


def test_a_bolt_that_is_overtaken_between_its_check_and_its_write_changes_nothing(
    pipeline, monkeypatch
):
    from wordstorm.store.client import Connection

    pipeline.write({"a.txt": "race"})
    (block,) = pipeline.next_blocks()
    commit = Connection.commit
    for share in pipeline.split(block):

        def overtaken(connection, batch, share=share):
            monkeypatch.setattr(Connection, "commit", commit)
            pipeline.apply(share)
            return commit(connection, batch)

        monkeypatch.setattr(Connection, "commit", overtaken)
        pipeline.apply(share)
    assert (pipeline.totals(), pipeline.index.status().words) == ({"race": 1}, 1)


def test_ten_thousand_documents_can_share_a_word_in_one_block(start):
    pipeline = start(tuning=Tuning(block_pieces=10_000, step_seconds=60), events=False, mirror=True)
    pipeline.settle({f"{number}.txt": "shared" for number in range(10_000)})
    assert (len(pipeline.sent), pipeline.index.count("shared")[0].documents) == (1, 10_000)
    for number in range(1, 10_000):
        (pipeline.folder / f"{number}.txt").unlink()
    pipeline.check({"0.txt": "shared"})


def test_a_piece_that_keeps_killing_the_split_bolt_ends_as_a_failed_file(pipeline, monkeypatch):
    from wordstorm.pipeline import split

    parse = split.parse

    def deadly(text, *more):
        if b"poison" in text:
            raise SystemExit
        return parse(text, *more)

    monkeypatch.setattr(split, "parse", deadly)
    pipeline.write({"bad.txt": "poison", "good.txt": "fine"})
    for _ in range(4):
        with pytest.raises(SystemExit):
            pipeline.settle()
        pipeline.restart()
    pipeline.check({"good.txt": "fine"})
    assert "crashed or hung" in pipeline.reason("bad.txt")


def test_records_follow_edits_and_replays(start):
    pipeline = start(record="li", key="b", value="i")
    pipeline.write({"2.html": "<li><b>ada</b><i>late</i>", "1.html": "<li><b>ada</b><i>early</i>"})
    blocks = pipeline.next_blocks()
    shares = pipeline.split(blocks[0])
    pipeline.deliver(*blocks)
    pipeline.settle({"2.html": "<li><b>bo</b><i>x</i><li><b>ada</b><i>later</i>"})
    for share in shares:
        pipeline.apply(share)
    found = [(it.key, it.values) for it in pipeline.index.records()]
    assert found == [("ada", ["early", "later"]), ("bo", ["x"])]
