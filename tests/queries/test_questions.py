"""Each answer, against a brute-force count or an independent library."""

import fnmatch
import itertools
import json
import math
import os
import random
import threading
import time
from collections import Counter
from datetime import UTC, datetime

import pandas as pd
import pytest
import tantivy
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer

import wordstorm
from support import oracle
from support.pipeline import SMALL, Pipeline
from wordstorm.model.errors import UsageError
from wordstorm.pipeline.tuning import Tuning

VOCABULARY = ["the", "of", "Rain", "rainbow", "wind", "Sea", "café", "gale", "ebb", "fog"]


def corpus():
    """No document has over 40 words, up to which Tantivy keeps exact lengths."""
    chance, texts = random.Random(7), {}
    for number in range(40):
        part, weights = ("north", range(10, 0, -1)) if number % 2 else ("south", [3] * 9 + [0])
        words = chance.choices(VOCABULARY, weights, k=chance.randint(1, 40))
        gaps = chance.choices([" ", ", ", ".\n", " - ", "\n" + "=" * 40 + "\n"], k=len(words))
        texts[f"{part}/{number:02}.txt"] = "".join(map(str.__add__, words, gaps))
    return texts


TEXTS = corpus()
WORDS = {name: oracle.words(text) for name, text in sorted(TEXTS.items())}


def totals(prefix=""):
    return Counter(
        word for name, words in WORDS.items() if name.startswith(prefix) for word in words
    )


@pytest.fixture(scope="module", params=["small pieces", "compact"])
def index(request, redis, tmp_path_factory):
    """With small pieces most sequences cross them. Either way, segments hold dead text too."""
    options = {"compact": True} if request.param == "compact" else {"tuning": SMALL}
    pipeline = Pipeline(redis, tmp_path_factory.mktemp("corpus"), **options)
    edited = {name: f"dead wind {TEXTS[name]} sea" for name in list(TEXTS)[::7]}
    pipeline.settle(TEXTS | edited)
    pipeline.settle(TEXTS)
    for path in pipeline.folder.glob("north/*"):
        path.unlink()
    pipeline.settle()
    pipeline.close()
    return wordstorm.open(pipeline.name, redis=redis.url)


@pytest.mark.parametrize("prefix", ["", "north/"])
def test_top_count_and_docs(index, prefix):
    within, counts = prefix and f"{prefix}*", totals(prefix)
    ranked = sorted(counts.items(), key=lambda it: (-it[1], it[0]))
    assert [(it.word, it.count) for it in index.top(0, within=within)] == ranked
    shown = [it.word for it in index.top(3, within=within, stop_words="lucene")]
    assert shown == [word for word, _ in ranked if word not in {"the", "of"}][:3]
    holders = {it: words.count("sea") for it, words in WORDS.items() if it.startswith(prefix)}
    sea, unseen = index.count("SEA", "unseen", within=within)
    assert (sea.count, sea.documents, unseen.count) == (counts["sea"], len(+Counter(holders)), 0)
    assert sea.per_million == pytest.approx(counts["sea"] / counts.total() * 1e6)
    assert sea in index.top(0, within=within)
    assert {it.document: it.count for it in index.docs("sea", within=within)} == +Counter(holders)


def test_ties_go_by_word(pipeline):
    pipeline.settle({"a.txt": "z z y x w v a b"})
    assert [it.word for it in pipeline.index.top(3)] == ["z", "a", "b"]


def test_rows_go_straight_into_a_data_frame(index):
    frame = pd.DataFrame(index.top(0))
    assert list(frame.columns) == ["word", "count", "documents", "per_million"]
    assert frame["count"].sum() == totals().total()


@pytest.mark.parametrize(
    ("query", "in_tantivy"),
    [
        ("gale", "gale"),
        ("gale CAFÉ", "+gale +café"),
        ("gale OR fog", "gale fog"),
        ("gale NOT fog", "+gale -fog"),
        ("(ebb OR fog) AND sea -gale", "+(ebb fog) +sea -gale"),
        ('"the rain"', '"the rain"'),
        ("the-the", '"the the"'),
        ('"of the rain" OR fog', '"of the rain" fog'),
    ],
)
def test_scores_equal_tantivys(index, query, in_tantivy):
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("body")
    schema.add_text_field("name", stored=True)
    other = tantivy.Index(schema.build())
    writer = other.writer(num_threads=1)
    for name, words in WORDS.items():
        writer.add_document(tantivy.Document(name=name, body=" ".join(words)))
    writer.commit()
    other.reload()
    searcher = other.searcher()
    hits = searcher.search(other.parse_query(in_tantivy, ["body"]), 100).hits
    # Tantivy keeps the factor of k1 + 1 that Lucene has dropped.
    expected = {searcher.doc(at)["name"][0]: score / 2.2 for score, at in hits}
    found = index.search(query, 0)
    assert expected
    assert {hit.document: hit.score for hit in found} == pytest.approx(expected, rel=1e-5)
    assert index.search(query, 3) == found[:3] == sorted(found, key=lambda it: -it.score)[:3]
    for hit in found:
        marked = [word for a, b in hit.highlights for word in oracle.words(hit.snippet[a:b])]
        assert marked
        assert set(marked) <= set(oracle.words(query))


def test_prefixes_negation_and_narrowing(index):
    def found(query, **narrowing):
        return {hit.document for hit in index.search(query, 0, **narrowing)}

    rainy = {name for name, words in WORDS.items() if {"rain", "rainbow"} & set(words)}
    assert found("rai*") == rainy
    assert found("NOT rai*") == WORDS.keys() - rainy
    assert found("rai*", within="south/*") == {it for it in rainy if it.startswith("south")}
    assert found("the gale", stop_words="lucene") == found("gale")


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("(rain OR", "column 9"),
        ('rain "wind', "column 6: this quote is never closed"),
        ("rain ) wind", r"column 6: '\)'"),
        ("OR rain", "column 1"),
        ("NOT " * 400 + "a", "nested"),
    ],
    ids=range(5),
)
def test_a_bad_query_says_where_it_is_wrong(index, query, said):
    with pytest.raises(UsageError, match=said):
        index.search(query)


def test_chinese_is_asked_for_as_it_was_counted(pipeline):
    pipeline.settle({"a.txt": "他们学习中文。", "b.txt": "中文很难，他们说。"})
    assert {it.document for it in pipeline.index.search("他们中文")} == {"a.txt", "b.txt"}
    assert [it.document for it in pipeline.index.search('"学习中文"')] == ["a.txt"]
    (line,) = pipeline.index.kwic("学习中文")
    assert (line.left, line.match, line.right) == ("他们", "学习中文", "。")


@pytest.mark.parametrize("query", ["café", "rain", "the the", "of the rain"])
def test_kwic_has_every_hit_in_its_own_spelling(index, query):
    sought, lines = query.split(), index.kwic(query, width=400)
    expected = [
        (name, words[max(0, at - 1) : at])
        for name, words in WORDS.items()
        for at in range(len(words))
        if words[at : at + len(sought)] == sought
    ]
    assert [(it.document, oracle.words(it.left)[-1:]) for it in lines] == expected
    for line in lines:
        assert oracle.words(line.match) == sought
        assert line.left + line.match + line.right in " ".join(TEXTS[line.document].split())
    assert index.kwic(query, 2, width=400) == lines[:2]


def test_kwic_sorts_by_the_words_on_either_side(pipeline):
    pipeline.settle({"a.txt": "a Z key b", "b.txt": "z y key C", "c.txt": "b z key a"})
    orders = {
        side: [it.document[0] for it in pipeline.index.kwic("key", sort=side)]
        for side in ("left", "right")
    }
    assert orders == {"left": ["b", "a", "c"], "right": ["c", "a", "b"]}


def test_documents_with_the_same_pairs_of_words_are_no_duplicates(pipeline):
    pipeline.settle({"1": "a b a c a", "2": "a c a b a", "3": "x", "4": "X!", "5": "", "6": "-"})
    for n in (0, 1):
        assert [(it.documents, it.words) for it in pipeline.index.duplicates(n)] == [
            (["3", "4"], 1)
        ]


def test_sequences_never_cross_documents(pipeline):
    pipeline.settle({"a.jsonl": '{"text": "one two"}\n{"text": "three four"}', "b.txt": "five"})
    index = pipeline.index
    assert [it.ngram for it in index.ngrams(2)] == ["one two", "three four"]
    assert (index.kwic("two three"), index.ngrams(3)) == ([], [])
    assert [it.word for it in index.collocates("two")] == ["one"]
    assert [it.word for it in index.top(within="a.jsonl:2")] == ["four", "three"]
    assert len(index.top(within="a.jsonl")) == 4


@pytest.mark.parametrize("size", [1, 2, 4, 10, 25])
def test_ngrams_equal_scikit_learns(index, size, monkeypatch):
    monkeypatch.setattr("wordstorm.query.ngrams._POSITIONS_AT_ONCE", 300)
    other = CountVectorizer(ngram_range=(size, size))
    matrix = other.fit_transform(TEXTS.values()).toarray()
    columns = (other.get_feature_names_out(), matrix.sum(0), (matrix > 0).sum(0))
    expected = sorted(zip(*columns, strict=True), key=lambda it: (-it[1], it[0]))
    assert [(it.ngram, it.count, it.documents) for it in index.ngrams(size, 0)] == expected
    assert [it.ngram for it in index.ngrams(size, 7)] == [it[0] for it in expected[:7]]
    unhidden = [it[0] for it in expected if not {"the", "of"} & set(it[0].split())]
    assert [it.ngram for it in index.ngrams(size, 0, stop_words="lucene")] == unhidden


@pytest.mark.parametrize("window", [1, 5, 20])
def test_collocates_equal_a_brute_force_count(index, window):
    near = Counter(
        word
        for words in WORDS.values()
        for at, node in enumerate(words)
        for other, word in enumerate(words)
        if node == "wind" and 0 < abs(at - other) <= window
    )
    found, counts = index.collocates("Wind", 0, window=window), totals()
    assert {it.word: it.count for it in found} == near
    for it in found:
        assert it.score == pytest.approx(
            14 + math.log2(2 * it.count / (counts["wind"] + counts[it.word]))
        )


def test_key_words_equal_scipys_g_test(index):
    north, south = totals("north"), totals("south")
    sizes, found = (north.total(), south.total()), index.compare("north/*", n=0)
    assert found == index.compare("north/*", "south/*", 0)
    assert {it.word: (it.count, it.other_count) for it in found} == {
        w: (north[w], south[w]) for w in totals()
    }
    for it in found:
        observed = (it.count, it.other_count)
        expected = [sum(observed) * size / sum(sizes) for size in sizes]
        assert it.log_likelihood == pytest.approx(
            stats.power_divergence(observed, expected, lambda_=0)[0]
        )
        rates = [(count or 0.5) / size for count, size in zip(observed, sizes, strict=True)]
        assert it.log_ratio == pytest.approx(math.log2(rates[0] / rates[1]))
    assert south["fog"] == 0
    assert found[0].log_ratio > 0 > found[-1].log_ratio
    assert index.compare("north/*", n=2) == found[:2]
    with pytest.raises(UsageError, match="no document"):
        index.compare("east/*")


def test_since_and_rising_go_by_when_each_piece_arrived(start):
    pipeline = start(tuning=SMALL)
    old = "calm sea, calm sky, calm air...\n"  # exactly one piece
    pipeline.settle({"log.txt": old})
    since = datetime.now(UTC)
    pipeline.settle({"log.txt": old + "gale gale sea"})
    index = pipeline.index
    assert [(it.word, it.count) for it in index.top(since=since)] == [("gale", 2), ("sea", 1)]
    assert [(it.count, it.per_million) for it in index.docs("sea", since=since)] == [(1, 1e6 / 3)]
    assert len(index.kwic("sea", since=since)) == index.count("sea", since=since)[0].count == 1
    assert index.rising()[0].word == index.rising(since=since)[0].word == "gale"
    assert index.top(since="1h") == index.top()
    assert sum(it.count for it in index.trend("sea")) == 2


def test_by_date_goes_by_a_records_date_or_else_its_files(pipeline):
    records = [("2020-01-31T23:00:00-02:00", "rain rain"), ("2020-04-02", "rain sun sun sun")]
    lines = [json.dumps({"date": date, "text": text}) for date, text in records]
    pipeline.write({"a.jsonl": "\n".join(lines), "b.txt": "rain"})
    os.utime(pipeline.folder / "b.txt", (datetime(2020, 1, 5, tzinfo=UTC).timestamp(),) * 2)
    pipeline.settle()
    found = pipeline.index.trend("rain", by="date", every="month")
    assert [(it.start, it.count, it.per_million) for it in found] == [
        ("2020-01-01T00:00:00Z", 1, 1e6),
        ("2020-02-01T00:00:00Z", 2, 1e6),
        ("2020-03-01T00:00:00Z", 0, None),
        ("2020-04-01T00:00:00Z", 1, 250_000),
    ]
    assert pipeline.index.count("rain", by="date", since="2020-02-01")[0].count == 3
    assert [it.word for it in pipeline.index.rising(by="date")] == ["sun"]


def test_many_words_and_long_ones_are_told_apart_across_segments(start):
    chance = random.Random(3)
    words = ["".join(chance.choices("ab", k=chance.randint(1, 9))) for _ in range(3000)]
    words += ["x" * size + end for size in range(28, 36) for end in "yz"]
    pipeline, parts = (
        start(tuning=Tuning(merge_width=99)),
        [chance.choices(words, k=4000) for _ in range(5)],
    )
    for number, part in enumerate(parts):
        pipeline.settle({f"{number}.txt": " ".join(part)})
    expected = [
        (word, sum(it.count(word) for it in parts), sum(word in it for it in parts))
        for word in {*itertools.chain(*parts)}
    ]
    expected.sort(key=lambda it: (-it[1], it[0]))
    assert len(pipeline.listed_segments()) == 5
    for n in (0, 5, 200):
        assert [(it.word, it.count, it.documents) for it in pipeline.index.top(n)] == expected[
            : n or None
        ]


def test_text_is_given_back_as_it_was_counted(pipeline):
    long = "".join(f"line {number}\n" for number in range(250_000))
    records = '{"id": "r", "text": "one\\u0000"}\n{"text": "two"}\n{"id": "r", "text": "three"}'
    pipeline.settle({"long.txt": long, "a.jsonl": records})
    index = pipeline.index
    assert "".join(index.whole_text("long.txt")) == long
    assert "".join(index.text("long.txt", part).text for part in (1, 2, 3)) == long
    assert [index.text(it).text for it in ("r", "a.jsonl:2", "a.jsonl")] == [
        "one\0\nthree",
        "two",
        "one\0\ntwo\nthree",
    ]


@pytest.mark.parametrize(
    "glob", ["*", "id[12]", "*2", "a.jsonl:?", "*:1*", "?d*", "b*", "id[1]", "a*l", "*.*:[!2]"]
)
def test_in_matches_a_records_name_or_its_files(pipeline, glob):
    names = {
        "id1": "a.jsonl",
        "a.jsonl:2": "a.jsonl",
        "id[1]": "a.jsonl",
        "b.jsonl:1": "b.jsonl",
        "id2": "b.jsonl",
    }
    for name, file in names.items():
        with (pipeline.folder / file).open("a") as lines:
            print(json.dumps({"text": "word"} | ({} if ":" in name else {"id": name})), file=lines)
    pipeline.settle()
    matches = {name for name, file in names.items() if fnmatch.filter([name, file], glob)}
    expected = {glob} if glob in names else matches
    assert {it.document for it in pipeline.index.docs("word", within=glob)} == expected


def questions(index):
    narrowed = {"within": "*", "since": "1h"}
    for how in ({}, narrowed):
        index.top(**how), index.count("sea", **how), index.docs("sea", **how), index.rising(**how)
        index.search('"the rain" OR se*', **how), index.kwic("the rain", **how)
        index.ngrams(2, **how), index.collocates("sea", **how), index.trend("sea", **how)
        list(index.export("postings", **how)), index.records(**how)
        index.top(group="folder", dispersion=True, match="loose", **how), index.fields(**how)
        index.summary("year", **how), index.duplicates(**how), index.overlap(["of the"], 2, **how)
        assert index.kwic("/z+/ *", sample=2, sort="L1", **how).notes


@pytest.mark.slow
def test_questions_can_be_asked_of_nothing_and_in_the_midst_of_counting(start):
    pipeline, failures, done = start(tuning=SMALL, mirror=True), [], threading.Event()
    pipeline.settle()
    questions(pipeline.index)

    def ask():
        try:
            while not done.is_set():
                questions(pipeline.index)
        except Exception as error:
            failures.append(error)

    asker = threading.Thread(target=ask)
    asker.start()
    chance, deadline = random.Random(1), time.monotonic() + 4
    while time.monotonic() < deadline:
        (pipeline.folder / chance.choice("abc")).unlink(missing_ok=True)
        pipeline.settle({chance.choice("abc"): chance.choice([*TEXTS.values()])})
    done.set()
    asker.join()
    assert failures == []
