"""Damage: that it shows, that it stops nothing else, and that `verify --repair` mends it."""

import pytest

from support.pipeline import SMALL
from wordstorm.admin.verify.run import verify
from wordstorm.model.errors import WordstormError
from wordstorm.pipeline.tuning import Tuning
from wordstorm.store.segments import SegmentSource

TEXTS = {"a.txt": "hello tom hello", "b.jsonl": '{"id": "b", "text": "hello jerry"}'}


@pytest.fixture
def pipeline(start):
    """However busy the machine is, the first files go into one segment."""
    return start(tuning=Tuning(step_seconds=10, steady_seconds=0))


COUNTED = {"a.txt": "hello tom hello", "b": "hello jerry"}
DAMAGE = {
    "a total": (["ZINCRBY", "counts", 5, "hello"], "'hello' in all: Redis has 8, a recount 3"),
    "a lost total": (["ZREM", "counts", "tom"], "'tom' in all"),
    "a stray total": (["ZADD", "counts", 1, "ghost"], "'ghost' in all"),
    "lost postings": (["DEL", "word:tom"], "'tom' in 'a.txt': Redis has 0, a recount 1"),
    "a stray posting": (["HSET", "word:ghost", "77", "x"], "'ghost' in '77'"),
    "a key's type": (["SET", "word:jerry", "x"], "another type"),
    "names": (["DEL", "names"], "should be 'b'"),
    "the word count": (["HSET", "stats", "words", 1], "the sum 'words': Redis has 1, a recount 5"),
    "the sums": (["DEL", "stats"], "the sum 'words'"),
    "labels": (["HSET", "labels", 0, "junk"], "names of files"),
    "the manifest": (["DEL", "manifest"], "pieces of 'a.txt' are not those on record"),
    "pieces": (["DEL", "ledger:pieces"], "pieces of 'a.txt' are not those on record"),
    "files": (["DEL", "ledger:files"], "not counted yet"),
}


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGE)
def test_verify_names_damage_and_repair_mends_it(pipeline, damage):
    (verb, key, *arguments), named = DAMAGE[damage]
    pipeline.settle(TEXTS)
    assert verify(pipeline.store, pipeline.keys, repair=False).ok
    pipeline.spout.pause()
    pipeline.client.execute_command(verb, pipeline.keys.prefix + key, *arguments)
    for repair in (False, True):
        verdict = verify(pipeline.store, pipeline.keys, repair=repair)
        assert not verdict.ok
        assert named in "\n".join(verdict.differences)
    pipeline.check(COUNTED)
    assert verify(pipeline.store, pipeline.keys, repair=False).differences == []
    pipeline.write({"a.txt": "edited", "b.jsonl": "", "c.txt": "new"})
    pipeline.check({"a.txt": "edited", "c.txt": "new"})


def test_repair_keeps_a_gone_file_whose_piece_records_are_lost(pipeline):
    pipeline.settle({"a.txt": "kept kept"})
    (pipeline.folder / "a.txt").unlink()
    pipeline.settle()
    pipeline.client.delete(pipeline.keys.pieces)
    assert not verify(pipeline.store, pipeline.keys, repair=True).ok
    pipeline.check({"a.txt": "kept kept"})
    pipeline.settle(forget=["a.txt"])
    pipeline.check({})


def test_verify_recounts_gone_files_from_their_text_and_sees_files_that_are_behind(pipeline):
    pipeline.settle({"a.txt": "kept kept", "b.txt": "old"})
    (pipeline.folder / "a.txt").unlink()
    pipeline.settle()
    pipeline.write({"b.txt": "new"})
    pipeline.client.zadd(pipeline.keys.counts, {"kept": 9})
    assert verify(pipeline.store, pipeline.keys, repair=True).differences == [
        "'b.txt' has changed since it was counted",
        "'kept' in all: Redis has 9, a recount 2",
    ]
    pipeline.check({"a.txt": "kept kept", "b.txt": "new"})


def damage(pipeline, column):
    """Change a byte in a column of the one segment, or with no column, delete the segment."""
    (id,) = pipeline.listed_segments()
    key = pipeline.keys.segment(id)
    if column is None:
        pipeline.client.delete(key)
    else:
        ((_, _, end),) = SegmentSource(pipeline.store, pipeline.keys).open(id).extents(column, [0])
        pipeline.client.setrange(key, end - 6, bytes([pipeline.client.get(key)[end - 6] ^ 1]))


@pytest.mark.slow
@pytest.mark.parametrize("column", ["pieces", "terms", "counts", None])
@pytest.mark.parametrize("restarted", [False, True])
def test_editing_a_file_in_a_damaged_segment_is_a_problem_that_stops_no_other(
    pipeline, column, restarted
):
    pipeline.settle(TEXTS)
    damage(pipeline, column)
    if restarted:
        pipeline.restart()
    answer = pipeline.settle({"a.txt": "edited", "c.txt": "new"})
    assert "wordstorm verify --repair" in answer.blocking_problems[0]
    assert "wordstorm verify --repair" in pipeline.index.status().problems[0]
    assert (pipeline.states()["c.txt"], pipeline.totals()["new"]) == ("counted", 1)
    pipeline.sent.clear()
    pipeline.run_for(10)
    assert [it for it in pipeline.sent if it.kind == "update"] == []
    assert not verify(pipeline.store, pipeline.keys, repair=True).ok
    pipeline.check({"a.txt": "edited", "b": "hello jerry", "c.txt": "new"})
    assert pipeline.index.status().problems == []
    assert verify(pipeline.store, pipeline.keys, repair=False).ok


def test_a_question_that_needs_damaged_bytes_fails_and_names_the_repair(pipeline):
    pipeline.settle(TEXTS)
    damage(pipeline, "tokens")
    with pytest.raises(WordstormError, match="verify --repair"):
        pipeline.index.ngrams(2)


@pytest.mark.parametrize("column", ["length", "terms", "frequencies", "rows", "counts", "tokens"])
def test_repair_makes_a_gone_files_segment_anew_from_its_text(pipeline, column):
    pipeline.settle(TEXTS)
    arrivals = pipeline.index.trend("hello", every="1s")
    for name in TEXTS:
        (pipeline.folder / name).unlink()
    pipeline.settle()
    damage(pipeline, column)
    assert "is damaged" in verify(pipeline.store, pipeline.keys, repair=True).differences[0]
    pipeline.check(COUNTED)
    assert pipeline.index.trend("hello", every="1s") == arrivals


def test_a_gone_file_whose_text_is_damaged_says_so_and_a_present_one_is_read_again(pipeline):
    pipeline.settle(TEXTS)
    (pipeline.folder / "a.txt").unlink()
    pipeline.settle()
    damage(pipeline, "text")
    verify(pipeline.store, pipeline.keys, repair=True)
    pipeline.check({"b": "hello jerry"})
    assert "damaged beyond repair" in pipeline.reason("a.txt")


def test_verify_finds_a_split_that_was_wrong_from_the_start(start, monkeypatch):
    pipeline = start(tuning=SMALL)
    monkeypatch.setattr("wordstorm.analysis.tokenizer.Tokenizer._term", lambda *_: b"wrong")
    pipeline.settle({"a.txt": "un café noir"})
    monkeypatch.undo()
    assert not verify(pipeline.store, pipeline.keys, repair=True).ok
    pipeline.check({"a.txt": "un café noir"})


def test_verify_finds_stored_text_that_is_not_the_files(pipeline, monkeypatch):
    monkeypatch.setattr("wordstorm.formats.tables.all_cells", lambda _: "misread")
    pipeline.settle({"a.csv": "true"})
    monkeypatch.undo()
    assert verify(pipeline.store, pipeline.keys, repair=True).differences == [
        "the stored text of 'a.csv' is not that of the file"
    ]
    pipeline.check({"a.csv": "true"})
