"""Tickets, the lease and publishing: one rule at a time."""

import gzip
import json
from datetime import UTC, datetime

import pytest

from support import oracle
from support.interruptions import before_next, failing_splits
from support.pipeline import SMALL
from support.waiting import until
from wordstorm.admin.verify.run import verify
from wordstorm.model.errors import WordstormError
from wordstorm.pipeline.tuning import Tuning
from wordstorm.store.connection import Connection

LINES = "".join(f"line number {n} of many\n" for n in range(40))


def test_a_replayed_block_or_update_is_not_counted_twice(pipeline):
    pipeline.write({"pets.txt": "dog dog dog"})
    (block,) = pipeline.next_tasks()
    pipeline.deliver(block, block)
    (update,) = pipeline.next_tasks()
    for share in pipeline.split(update) * 2:
        pipeline.apply(share)
    assert (pipeline.totals(), pipeline.split(update)) == ({"dog": 3}, [])
    assert len(pipeline.stored_segments()) == 1


def test_an_ack_is_not_taken_as_proof(pipeline):
    pipeline.write({"a.txt": "one two three four"})
    (block,) = pipeline.next_tasks()
    pipeline.spout.on_ack_or_fail(block.task)
    (update,) = pipeline.next_tasks("update")
    for share in pipeline.split(update)[:-1]:
        pipeline.apply(share)
    pipeline.spout.on_ack_or_fail(update.task)
    (again,) = pipeline.next_tasks()
    assert (pipeline.states(), pipeline.index.status().replays) == ({"a.txt": "waiting"}, 2)
    assert len(pipeline.split(again)) == 1
    pipeline.deliver(again)
    pipeline.check({"a.txt": "one two three four"})


def test_what_the_public_keys_are_owed_outlives_the_spout(pipeline):
    pipeline.write({"a.txt": "owed"})
    pipeline.next_tasks("update")
    pipeline.spout.pause()
    assert pipeline.index.count("owed")[0].count == 1
    assert "are behind the index" in pipeline.index.status().problems[0]
    (pipeline.folder / "a.txt").unlink()
    pipeline.check({"a.txt": "owed"})


def test_the_spout_notices_that_redis_has_lost_its_writes(pipeline):
    pipeline.settle({"a.txt": "before"})
    earlier = pipeline.snapshot()
    pipeline.settle({"a.txt": "after"})
    pipeline.go_back_to(earlier)
    pipeline.settle()
    assert pipeline.totals() == {"after": 1}


@pytest.mark.parametrize("kind", ["block", "update"])
def test_the_spout_notices_that_redis_has_lost_only_the_bolts_writes(pipeline, kind):
    pipeline.settle()
    pipeline.write({"a.txt": "word"})
    tasks = pipeline.next_tasks(kind)
    earlier = pipeline.snapshot()
    pipeline.deliver(*tasks)
    pipeline.go_back_to(earlier)
    pipeline.check({"a.txt": "word"})


def test_a_bolt_that_is_overtaken_between_its_check_and_its_write_changes_nothing(pipeline):
    pipeline.write({"a.txt": "race"})
    (update,) = pipeline.next_tasks("update")
    for share in pipeline.split(update):
        with before_next(Connection, "commit", lambda share=share: pipeline.apply(share)):
            pipeline.apply(share)
    assert pipeline.totals() == {"race": 1}


def test_two_updates_that_race_for_a_shard_both_count(pipeline):
    pipeline.write({"a.txt": "race"})
    (first,) = pipeline.next_tasks("update")
    pipeline.write({"b.txt": "race race"})
    (second,) = pipeline.next_tasks("update")
    for one, other in zip(pipeline.split(first), pipeline.split(second), strict=True):
        with before_next(Connection, "commit", lambda other=other: pipeline.apply(other)):
            pipeline.apply(one)
    assert pipeline.totals() == {"race": 3}


def test_a_files_updates_are_applied_in_order_even_after_redis_goes_back(start):
    pipeline = start(tuning=SMALL)
    pipeline.write({"a.txt": "same words\n" * 12})
    (first,) = pipeline.next_tasks("update")
    earlier = pipeline.snapshot()
    pipeline.deliver(first)
    shares = pipeline.split(pipeline.next_tasks("update")[0])
    pipeline.go_back_to(earlier)
    for share in shares:
        pipeline.apply(share)
    pipeline.check({"a.txt": "same words\n" * 12})


@pytest.mark.parametrize("winner_fails", [False, True])
def test_two_attempts_that_split_differently_give_all_of_a_file_or_none(start, winner_fails):
    def overtake():
        with failing_splits(b"9 of" if winner_fails else b"\0"):
            pipeline.split(block)

    pipeline = start(tuning=Tuning(piece_bytes=100))
    pipeline.write({"a.txt": LINES})
    (block,) = pipeline.next_tasks()
    with (
        failing_splits(b"\0" if winner_fails else b"9 of"),
        before_next(Connection, "commit", overtake),
    ):
        pipeline.deliver(block)
    tasks = pipeline.step()
    assert pipeline.answered_postings() == oracle.postings_of(
        {} if winner_fails else {"a.txt": LINES}
    )
    pipeline.deliver(*tasks)
    pipeline.check({"a.txt": LINES})
    assert pipeline.stored_segments() == pipeline.listed_segments()


def test_an_edit_that_cannot_be_split_for_now_keeps_the_old_counts_and_is_tried_again(pipeline):
    pipeline.settle({"a.txt": "old words"})
    with failing_splits(b"new"):
        answer = pipeline.settle({"a.txt": "new words", "b.txt": "other"})
    assert answer.blocking_problems == [
        "'a.txt' could not be split (MemoryError); it will be tried again"
    ]
    assert pipeline.totals() == {"old": 1, "words": 1, "other": 1}
    pipeline.run_for(12)
    assert pipeline.totals() == {"new": 1, "words": 1, "other": 1}
    assert pipeline.index.status().problems == []


def test_a_passing_error_in_the_spout_keeps_the_old_counts_too(pipeline, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    pipeline.settle({"a.txt": "old"})
    monkeypatch.setattr("wordstorm.formats.registry.recognise", exhausted)
    assert (
        "could not be read (MemoryError)" in pipeline.settle({"a.txt": "new"}).blocking_problems[0]
    )
    assert pipeline.totals() == {"old": 1}
    monkeypatch.undo()
    pipeline.check({"a.txt": "new"})


@pytest.mark.parametrize("interruption", ["stop", "verify"])
@pytest.mark.parametrize("split", [False, True])
def test_a_log_that_grows_and_is_deleted_before_the_ack_keeps_its_history(
    pipeline, interruption, split
):
    pipeline.settle({"day.log": LINES})
    pipeline.write({"day.log": LINES + "closing\n"})
    (block,) = pipeline.next_tasks()
    (pipeline.folder / "day.log").unlink()
    if split:
        pipeline.split(block)
    if interruption == "verify":
        verify(pipeline.store, pipeline.keys, repair=False)
    else:
        pipeline.restart()
    pipeline.check({"day.log": LINES})
    assert pipeline.states() == {"day.log": "gone"}
    assert pipeline.stored_segments() == pipeline.listed_segments()


@pytest.mark.parametrize(
    ("name", "old", "added", "new_words"),
    [
        ("a.log", LINES, "fresh line\n", "fresh line"),
        ("a.log", LINES + "unfini", "shed line\n", "line unfinished"),
        ("a.log", LINES + "finished", "\nfresh", "fresh"),
        ("a.csv", 'a,b\n1,2\n3,"open\n', 'cell"\n', "3 cell open"),
        ("a.jsonl", '{"text": "old"}\n{"text": "hal', 'f"}\n', "half"),
    ],
    ids=range(5),
)
def test_only_appended_lines_are_new_and_stay_so(pipeline, name, old, added, new_words):
    def new():
        return " ".join(sorted(it.word for it in pipeline.index.top(0, since=since)))

    pipeline.settle({name: old})
    since = datetime.now(UTC)
    pipeline.settle({name: old + added})
    assert new() == new_words
    assert " ".join(sorted(it.word for it in pipeline.index.rising(since=since))) == new_words
    (pipeline.folder / name).unlink()
    pipeline.settle({f"moved/{name}.gz": gzip.compress((old + added).encode())})
    pipeline.restart()
    pipeline.settle()
    assert (new(), list(pipeline.states())) == (new_words, [f"moved/{name}.gz"])


def test_an_edit_leaves_the_pieces_after_it_alone(start):
    pipeline = start(tuning=Tuning(piece_bytes=120))
    pipeline.settle({"a.txt": LINES})
    pipeline.texts_sent.clear()
    pipeline.settle({"a.txt": "a " + LINES})
    assert [text[:6] for text in pipeline.texts_sent] == [b"a line"]
    pipeline.check({"a.txt": "a " + LINES})


def test_a_logs_lines_keep_their_own_arrivals_while_its_record_stays_short(pipeline):
    moments = []
    for count in range(1, 41):
        moments.append(datetime.now(UTC))
        pipeline.settle({"a.log": "".join(LINES.splitlines(keepends=True)[:count])})
    found = [pipeline.index.count("many", since=moment)[0].count for moment in moments]
    assert found == list(range(40, 0, -1))
    assert len(pipeline.client.hvals(pipeline.keys.pieces)[0]) < 200
    assert len(pipeline.index.kwic("many line")) == 39
    pipeline.check({"a.log": LINES})
    pipeline.write({"a.log": "emptied"})
    pipeline.check({"a.log": "emptied"})


def test_renaming_a_file_of_records_is_one_small_write_for_the_spout(start):
    pipeline, texts = (
        start(tuning=Tuning(piece_bytes=50_000, update_bytes=200_000)),
        [f"w{n % 9}" for n in range(20_000)],
    )
    pipeline.settle({"a.jsonl": "".join(json.dumps({"text": text}) + "\n" for text in texts)})
    (pipeline.folder / "a.jsonl").rename(pipeline.folder / "b.jsonl")
    before = pipeline.client.info()["total_net_input_bytes"]
    tasks = pipeline.next_tasks("update")
    assert pipeline.client.info()["total_net_input_bytes"] - before < 30_000
    assert pipeline.index.text("b.jsonl:20000").text == "w1"
    pipeline.deliver(*tasks)
    pipeline.check({f"b.jsonl:{line}": text for line, text in enumerate(texts, 1)})


def test_a_small_file_does_not_wait_for_room_in_a_backlog(start):
    pipeline = start(tuning=SMALL)
    pipeline.write({f"{number}.txt": LINES for number in range(9)})
    while len(pipeline.sent) < SMALL.blocks_in_flight:
        pipeline.next_tasks()
    pipeline.write({"small.txt": "urgent"})
    for kind in ("block", "update"):
        (task,) = until(pipeline.step)
        assert (task.kind, task.express) == (kind, 1)
        pipeline.deliver(task)
    assert pipeline.totals() == {"urgent": 1}


def test_a_bolt_with_another_icu_refuses_to_split(pipeline, monkeypatch):
    pipeline.write({"a.txt": "word"})
    (block,) = pipeline.next_tasks()
    monkeypatch.setattr("icu4py.icu_version", "1.0")
    with pytest.raises(WordstormError, match=r"this is ICU 1\.0"):
        pipeline.split(block)
    assert pipeline.stored_segments() == set()


@pytest.mark.slow
def test_ten_thousand_documents_can_share_a_word_in_one_block(start):
    pipeline = start(tuning=Tuning(block_pieces=10_000, step_seconds=60), events=False, mirror=True)
    pipeline.settle({f"{number}.txt": "shared" for number in range(10_000)})
    assert (len(pipeline.sent), pipeline.index.count("shared")[0].documents) == (2, 10_000)
    for number in range(1, 10_000):
        (pipeline.folder / f"{number}.txt").unlink()
    pipeline.check({"0.txt": "shared"})


def test_a_piece_that_keeps_killing_the_split_bolt_ends_as_a_failed_file(pipeline):
    pipeline.write({"bad.txt": "poison", "good.txt": "fine"})
    with failing_splits(b"poison", SystemExit):
        for _ in range(4):
            with pytest.raises(SystemExit):
                pipeline.settle()
            pipeline.restart()
        pipeline.settle()
    pipeline.check({"good.txt": "fine"})
    assert "crashed or hung" in pipeline.reason("bad.txt")


def test_records_follow_edits_and_replays(start):
    pipeline = start(record="li", key="b", value="i")
    pipeline.write({"2.html": "<li><b>ada</b><i>late</i>", "1.html": "<li><b>ada</b><i>early</i>"})
    updates = pipeline.next_tasks("update")
    shares = pipeline.split(updates[0])
    pipeline.deliver(*updates)
    pipeline.settle({"2.html": "<li><b>bo</b><i>x</i><li><b>ada</b><i>later</i>"})
    for share in shares:
        pipeline.apply(share)
    found = [(it.key, it.values) for it in pipeline.index.records()]
    assert found == [("ada", ["early", "later"]), ("bo", ["x"])]
