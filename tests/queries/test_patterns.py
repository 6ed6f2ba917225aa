"""Patterns and word forms as people type them, and what an answer says about how it was read."""

import pickle
from datetime import UTC, datetime

import pytest

from support.pipeline import SMALL
from wordstorm.model.errors import UsageError

TEXT = (
    "The United States is well-known; democracy, democratic. C++ and C. #harvest at 3.14 or 3.15\n"
    "Linux内核是核心。 José met Marlow’s aunt _bitterly_: l'orage, java.io.IOException, won't\n"
    "пʼять п'ять мой שָׁלוֹם كَتَبَ काम Łódź mice went running λόγου"
)


@pytest.fixture
def index(pipeline):
    pipeline.settle({"a.txt": TEXT, "Q3 budget_final.txt": "figures", "b.bin": b"\0\1\2"})
    return pipeline.index


def counts(answer):
    return [(it.word, it.count) for it in answer]


def test_what_is_typed_is_what_is_counted(index):
    typed = {
        "United States": ("united states", 1),
        "well-known": ("well-known", 1),
        "«united states»": ("united states", 1),
        '"united st"*': ("united st*", 1),
        "democra*": ("democra*", 2),
        "*cra??": ("*cra??", 1),
        "the * states": ("the * states", 1),
        "well-kn*|aunt": ("well-kn*|aunt", 2),
        '"united states"|met': ('"united states"|met', 2),
        "aunt | met": ("aunt|met", 2),
        "/Demo(cracy|n)/": ("/Demo(cracy|n)/", 1),
        "3.1?": ("3.1?", 2),
        "3.*": ("3.*", 2),
        "内核": ("内核", 1),
        "java.io.*": ("java.io.*", 1),
        "marlowʼs": ("marlowʼs", 1),
        "п’ять": ("п'ять", 2),
        "C++": ("c", 2),
        "#harvest": ("harvest", 1),
        "++": ("++", 0),
    }
    assert counts(index.count(*typed)) == list(typed.values())


@pytest.mark.parametrize(
    ("question", "typed", "said"),
    [
        ("count", "C++", "'C++' was looked up as 'c'"),
        ("kwic", "#harvest", "'#harvest' was looked up as 'harvest'"),
        ("search", "aunt or met", "the operator is OR"),
        ("count", "aunt OR met", "write a|b"),
        ("count", "united states|great britain", "read as united (states|great) britain"),
        ("count", "/united states/", "one word at a time"),
        ("docs", "++", "holds no word"),
        ("count", "/[A-Z]+/", "ignores letter case"),
        ("count", "jose", "--match loose finds josé"),
        ("trend", "orage", "--match loose finds l'orage"),
        ("collocates", "runs", "--match stem finds running"),
        ("kwic", "aunt?", "'aunt' does occur"),
        ("search", "unseen", "1 file skipped"),
    ],
)
def test_an_answer_says_how_it_was_read_or_why_it_is_empty(index, question, typed, said):
    assert said in " ".join(getattr(index, question)(typed).notes)


def test_an_empty_narrowing_says_what_would_match(index):
    for options, said in [
        ({"within": "q3*"}, "these would: Q3 budget_final.txt"),
        ({"where": "format=pdf"}, "its values are text"),
        ({"until": "1950"}, "No text is from that time; by arrival, it runs from 2"),
        ({"within": "a.txt", "not_in": "*.txt"}, "together"),
        ({"min_count": 99}, "Nothing reaches"),
    ]:
        found = pickle.loads(pickle.dumps(index.top(**options)))
        assert (found, said in " ".join(found.notes)) == ([], True), found.notes
    assert "outside the narrowing (1 in all)" in index.count("figures", within="a.txt").notes[0]
    assert index.count("aunt").notes == index.top().notes == []


def test_a_counted_word_is_that_word(start):
    pipeline = start(words="whitespace", mirror=True)
    pipeline.settle({"a.txt": "why? why! whys C++ c a|b a", "b.txt": "wh*"})
    assert counts(pipeline.index.count("why?", "C++", "a|b", "wh*", "/why./")) == [
        *[(it, 1) for it in ("why?", "c++", "a|b", "wh*")],
        ("/why./", 3),
    ]
    (pipeline.folder / "b.txt").unlink()
    pipeline.settle()
    assert counts(pipeline.index.count("wh*")) == [("wh*", 3)]
    tabs = start(words="tab", keep_case=True)
    tabs.settle({"a.txt": "New York\tNew Delhi\tYork"})
    assert counts(tabs.index.count("New York", "New *", "New *\tYork")) == [
        ("New York", 1),
        ("New *", 2),
        ("New * York", 1),
    ]
    assert "has York" in tabs.index.count("york").notes[0]


def test_loose_finds_words_inside_others_and_without_their_marks(index):
    found = ["jose", "Marlow", "orage", "bitterly", "IOException", "java.io", "שלום", "كتب", "lodz"]
    others = ["won", "14", "мои", "कम", "exception"]
    assert [it.count for it in index.count(*found, match="loose")] == [1] * len(found)
    assert [it.count for it in index.count(*others, match="loose")] == [0] * len(others)
    assert [len(index.search(it)) for it in found] == [1] * len(found)
    assert [it for it in found if index.search(it, match="exact")] == []


def test_stems_and_lemmas(index):
    assert [it.count for it in index.count("run", "mouse", "go", match="stem")] == [1, 0, 0]
    assert [it.count for it in index.count("run", "mouse", "go", match="lemma")] == [1, 1, 1]
    assert index.count("λόγος", match="lemma", language="el")[0].count == 1
    assert "English" in index.top(match="stem").notes[0]
    for options, said in [
        ({"match": "stem", "language": "xx"}, "french"),
        ({"match": "lemma", "language": "xx"}, "de, el, en"),
        ({"language": "fr"}, "--match stem"),
        ({"match": "fuzzy"}, "exact, loose, stem or lemma"),
    ]:
        with pytest.raises(UsageError, match=said):
            index.top(**options)


def test_a_french_stop_list_hides_elisions(pipeline):
    pipeline.settle({"a.txt": "C’est c'est d'un dʼun qu'il jusqu'à l'orage l'orage orage chat"})
    index = pipeline.index
    assert counts(index.top(stop_words="fr")) == [("l'orage", 2), ("chat", 1), ("orage", 1)]
    assert counts(index.top(1, stop_words="fr", match="loose")) == [("l'orage", 3)]
    assert counts(index.top(1, stop_words=["ce", "est", "de", "un"], within="*")) == [
        ("l'orage", 2)
    ]


def test_search_finds_a_document_by_its_name(pipeline):
    records = '{"url": "https://example.org/Budget", "text": "x"}\n{"text": "y"}'
    texts = {"Q3 budget_final.txt": "a", "预算报告.txt": "b", "Café.txt": "", "c.txt": "budgets"}
    pipeline.settle(texts | {"budget.jsonl": records})

    def found(query, **options):
        return sorted(it.document for it in pipeline.index.search(query, **options))

    assert found("budget") == ["Q3 budget_final.txt", "https://example.org/Budget"]
    assert found('"q3 budg*" a') == found("budget", within="*.txt") == ["Q3 budget_final.txt"]
    assert (found("预算"), found("cafe")) == (["预算报告.txt"], ["Café.txt"])
    assert found("budget", match="exact") == found("udget") == []


def test_a_phrase_or_a_window_stops_where_the_scope_does(start):
    pipeline = start(tuning=SMALL)
    pipeline.settle({"a.txt": "old calm\n"})
    cut = datetime.now(UTC)
    pipeline.settle({"a.txt": "old calm\nsea new\n"})
    index = pipeline.index
    assert [(it.position, it.line) for it in index.kwic("calm sea") + index.kwic("new")] == [
        (1, 1),
        (3, 2),
    ]
    assert index.kwic("calm *", until=cut) == index.kwic("* sea", since=cut) == []
    assert [it.word for it in index.collocates("sea", since=cut)] == ["new"]
    assert [(it.documents, it.words) for it in index.summary(since=cut)] == [(1, 2)]
    assert [(it.word, it.documents) for it in index.rising(1, since=cut, match="loose")] == [
        ("new", 1)
    ]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("/(a|aa)+\\1b/", "ran away"),
        ("/(a{9999}){9999}/", "repeats too often"),
        ("/(/", "not a regular expression"),
        (" ".join(["a|b-c"] * 7), "over 64 phrases"),
        ("a " * 2000, "at most"),
    ],
    ids=range(5),
)
def test_a_pattern_past_a_limit_is_refused(pipeline, typed, said):
    pipeline.settle({"a.txt": "a" * 200 + "cb " + "a" * 5000})
    with pytest.raises(UsageError, match=said):
        pipeline.index.count(typed)
    assert pipeline.index.count("*a" * 40 + "*d")[0].count == 0


def test_a_huge_answer_is_refused_as_a_list_and_given_as_a_stream(pipeline, monkeypatch):
    pipeline.settle({"a.txt": " ".join(f"w{number % 30} x" for number in range(50))})
    index = pipeline.index
    whole = index.kwic("x"), index.ngrams(2, 0)
    for module in ("scope", "kwic"):
        monkeypatch.setattr(f"wordstorm.query.{module}.MOST_ROWS", 20)
    monkeypatch.setattr("wordstorm.query.answers._BATCH_ROWS", 7)
    for question, argument, expected in [("kwic", "x", whole[0]), ("ngrams", 2, whole[1])]:
        with pytest.raises(UsageError, match="over 20 rows"):
            getattr(index, question)(argument, 0)
        assert getattr(index, question)(argument, 20) == expected[:20]
        assert list(index.stream(question, argument, 0)) == expected


def test_an_unknown_option_lists_the_known_ones(index, pipeline, asking):
    with pytest.raises(UsageError, match=r"no option 'stopwords'; it takes n, .*stop_words"):
        index.top(stopwords="en")
    with pytest.raises(UsageError, match="no option 'min_count'"):
        index.kwic("aunt", min_count=2)
    wordstorm = asking(pipeline)
    assert "it takes -n, --group" in wordstorm.refusal("top", "--grup", "x", status=2)
    assert "--sort only once" in wordstorm.refusal("kwic", "a", "--sort=R1", "--sort=L1", status=2)
    assert (
        wordstorm.json("count", "the", "et", "aunt", "--stop-words", "en,fr")[0]["word"] == "aunt"
    )
    done = wordstorm("count", "C++", "--format", "tsv")
    assert done.stdout.splitlines()[1].startswith("c\t2\t")
    assert done.stderr == "'C++' was looked up as 'c': only words are counted\n"
