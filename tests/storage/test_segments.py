"""Segments: that they hold what went in, are merged, and may be all that an index keeps."""

import math
import random
from collections import Counter

import numpy as np
import pytest

from support import oracle
from support.interruptions import before_next
from support.pipeline import SMALL
from wordstorm.analysis.tokenizer import Tokenizer
from wordstorm.analysis.words import WordRule
from wordstorm.model.documents import Document, Parsed
from wordstorm.model.errors import SegmentError
from wordstorm.model.settings import Settings
from wordstorm.pipeline.tuning import Tuning
from wordstorm.segment import merge
from wordstorm.segment.builder import ParsedPiece, SegmentBuilder
from wordstorm.segment.reader import Segment
from wordstorm.segment.writer import write
from wordstorm.store.segments import SegmentSource

DOCUMENTS = [
    Document(b"one two two", "named", None, 1e9, [("key", "value")], {"a": "1", "b": "é"}),
    Document(b"", None, 7),
    Document("two café".encode(), fields={f"f{n}": str(n) for n in range(70)} | {"b": "é"}),
]


def segment_of(*pieces):
    builder = SegmentBuilder(Tokenizer(WordRule(Settings())))
    builder.add([ParsedPiece(1, at, 10 * at + 10, 0, Parsed(it)) for at, it in enumerate(pieces)])
    return write(builder.contents())


def opened(data, reads=None):
    def source(extents):
        (reads if reads is not None else []).extend(end - start for _, start, end in extents)
        return [data[start:end] for _, start, end in extents]

    return Segment("id", data[:4], source)


def postings(segment):
    found, terms = segment.postings(), segment.strings("terms")
    rows = zip(found.terms(), found.rows, found.counts, strict=True)
    return {(terms[term].decode(), row): count for term, row, count in rows}


def test_a_merge_keeps_the_chosen_pieces_with_their_columns_and_ids():
    first, second = (
        opened(segment_of(DOCUMENTS[2:], DOCUMENTS[:1])),
        opened(segment_of([], DOCUMENTS)),
    )
    merged = opened(
        write(merge.concatenate([merge.select(first, [0]), merge.select(second, [0, 1])]))
    )
    assert merged.documents() == [DOCUMENTS[2], *DOCUMENTS]
    assert merged.document_ids().tolist() == [10, 20, 21, 22]
    assert postings(merged) == {
        ("two", 0): 1,
        ("café", 0): 1,
        ("one", 1): 1,
        ("two", 1): 2,
        ("two", 3): 1,
        ("café", 3): 1,
    }


def test_no_changed_byte_goes_unnoticed():
    data = segment_of([*DOCUMENTS[:2], Document(b"two", fields={"b": "x"})])
    for place in range(len(data)):
        try:
            segment = opened(data[:place] + bytes([data[place] ^ 0x84]) + data[place + 1 :])
            found = write(segment.contents()), postings(segment)
        except SegmentError:
            continue
        assert found == (data, postings(opened(data)))


def test_a_word_is_looked_up_in_a_few_small_pages_of_a_segment_past_16_bits():
    chance = random.Random(1)
    texts = [f"w{row} w{chance.randrange(70_000)} all" for row in range(70_000)]
    data, reads = segment_of([Document(text.encode()) for text in texts]), []
    expected = Counter((word, row) for row, text in enumerate(texts) for word in text.split())
    assert postings(opened(data)) == expected
    segment = opened(data, reads)
    found = segment.postings(np.array([segment.find(b"w69999")]))
    assert found.rows.tolist() == sorted(row for word, row in expected if word == "w69999")
    assert (segment.find(b"w7000x"), segment.find(b"a"), sum(reads) < len(data) / 50) == (
        -1,
        -1,
        True,
    )


def test_files_that_come_one_at_a_time_leave_few_segments_and_keep_their_ids(pipeline):
    texts = {f"{number}.txt": f"shared w{number}" for number in range(60)}
    names = {}
    for name, text in texts.items():
        pipeline.settle({name: text})
        names = pipeline.client.hgetall(pipeline.keys.names) | names
    pipeline.check(texts)
    assert len(pipeline.stored_segments()) <= 4
    assert pipeline.client.hgetall(pipeline.keys.names) == names


def test_a_merge_commits_together_with_what_was_deleted_and_edited_meanwhile(start):
    pipeline = start(mirror=True, tuning=Tuning(merge_width=3))
    pipeline.settle({"a.txt": "ant", "b.txt": "bee", "c.txt": "cat"})
    pipeline.settle({"d.txt": "dog"})
    pipeline.write({"e.txt": "emu"})
    (task,) = pipeline.next_tasks("merge")
    pipeline.split(task)
    (pipeline.folder / "a.txt").unlink()
    pipeline.settle({"d.txt": "deer"})
    pipeline.deliver(task)
    pipeline.check({"b.txt": "bee", "c.txt": "cat", "d.txt": "deer", "e.txt": "emu"})
    assert pipeline.stored_segments() == pipeline.listed_segments()


def test_a_mostly_dead_segment_is_rewritten_and_a_dead_one_deleted(start):
    pipeline = start(mirror=True)
    pipeline.settle({"large.txt": " ".join(map(str, range(5000))), "small.txt": "kept"})
    (pipeline.folder / "large.txt").unlink()
    pipeline.check({"small.txt": "kept"})
    (id,) = pipeline.stored_segments()
    assert pipeline.client.strlen(pipeline.keys.segment(id)) < 1000
    (pipeline.folder / "small.txt").unlink()
    pipeline.check({})
    assert pipeline.stored_segments() == set()


@pytest.mark.parametrize("reads", range(6))
def test_a_question_sees_one_moment_however_the_index_changes_under_it(start, reads, monkeypatch):
    def ask():
        return [(it.ngram, it.count) for it in pipeline.index.ngrams(2, 1)]

    monkeypatch.setattr("wordstorm.segment.reader.HEAD_BYTES", 8)
    pipeline = start(tuning=SMALL)
    pipeline.settle({"a.txt": "old text\n" * 20})
    with before_next(
        SegmentSource, "__call__", lambda: pipeline.settle({"a.txt": "new text\n" * 30}), skip=reads
    ):
        assert ask() == [("new text", 30)]


def test_a_question_finishes_even_if_every_segment_that_it_opens_is_replaced(pipeline, monkeypatch):
    versions, read = iter(range(1, 9)), SegmentSource.__call__

    def replace_first(source, extents):
        if extents := list(extents):
            monkeypatch.setattr(SegmentSource, "__call__", read)
            pipeline.settle({"a.txt": f"v{next(versions)}"})
            monkeypatch.setattr(SegmentSource, "__call__", replace_first)
        return read(source, extents)

    pipeline.settle({"a.txt": "v0"})
    monkeypatch.setattr(SegmentSource, "__call__", replace_first)
    assert [it.word for it in pipeline.index.top()] == ["v1"]


def test_top_is_that_of_the_index_while_the_public_keys_are_still_owed(pipeline):
    pipeline.settle(
        {"a.txt": "fading " * 9 + "steady " * 5, "b.txt": " ".join(map(str, range(99)))}
    )
    pipeline.write({"a.txt": "steady " * 5 + "rising " * 7})
    pipeline.next_tasks("update")
    assert oracle.stored_totals(pipeline.client, pipeline.name)["fading"] == 9
    assert [(it.word, it.count) for it in pipeline.index.top(2)] == [("rising", 7), ("steady", 5)]
    assert {it.word: it.score for it in pipeline.index.collocates("rising", window=1)}[
        "steady"
    ] == pytest.approx(14 + math.log2(2 / 12))


@pytest.mark.parametrize("crash_after", range(5))
def test_compact_is_switched_on_and_off_with_no_recount(start, crash_after):
    def switch(compact):
        pipeline.restart(compact=compact)
        for _ in range(crash_after):
            pipeline.deliver(*pipeline.step())
        pipeline.restart()
        pipeline.settle()
        assert (pipeline.texts_sent, pipeline.index.settings.compact) == ([], compact)
        assert oracle.stored_totals(pipeline.client, pipeline.name) == {"one": 20, "two": 1}
        assert [(it.document, it.count) for it in pipeline.index.docs("two")] == [("b.jsonl:1", 1)]

    pipeline = start(tuning=SMALL)
    pipeline.settle({"a.txt": "one\n" * 20, "b.jsonl": '{"text": "two"}'})
    pipeline.texts_sent.clear()
    switch(compact=True)
    assert pipeline.public_keys() == {"counts"}
    switch(compact=False)
    pipeline.check({"a.txt": "one\n" * 20, "b.jsonl:1": "two"})
