"""What a word is, and that the fast path finds the same ones."""

import itertools
import sys
import tracemalloc
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import oracle
from wordstorm.analysis.tokenizer import Tokenizer
from wordstorm.analysis.words import WordRule
from wordstorm.model.documents import BOUNDARY, Document, Parsed
from wordstorm.model.errors import BadFileError
from wordstorm.model.settings import Settings
from wordstorm.segment.builder import ParsedPiece, SegmentBuilder
from wordstorm.segment.writer import write

CLASSIC = r"regex:(?<!\pL)(?=\pL)[^ ]*(?<=\pL)(?!\pL)"
AWKWARD = "aZ09_ .,;:'\"-@\t\n\r\x0b\0’éİß\u0301\u00ad\u200d\u202f\u3000"
AWKWARD += "ﾞℹאב我们北京ーカไทย😀🇩🇪ﷺ٣\u2028\x85"


def fast(text, **settings):
    builder = SegmentBuilder(Tokenizer(WordRule(Settings(**settings))))
    builder.add([ParsedPiece(1, 0, 0, 0, Parsed([Document(text.encode())]))])
    terms, tokens = (contents := builder.contents()).terms, contents.tokens
    assert terms == sorted(set(terms))
    return [terms[id].decode() for id in tokens]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Bob’s hat, Bob's coat", "bob's hat bob's coat"),
        ("well-known - mother-in-law", "well known mother in law"),
        ("cafe\u0301 café", "café café"),
        ("Straße STRAẞE STRASSE", "strasse strasse strasse"),
        ("İstanbul I\u0307stanbul istanbul", "istanbul istanbul istanbul"),
        ("Sil\u00adbe Silbe", "silbe silbe"),
        ("Ｓｔｏｒｍ ﬂood", "storm flood"),
        ("हिन्दी भाषा", "हिन्दी भाषा"),
        ("vitamin C 狗", "vitamin c 狗"),
        ("他们学习中文。", "他们 学习 中文"),
        ("Version 2.8.3 costs 3,400.75.", "version 2.8.3 costs 3,400.75"),
        ('צה"ל', 'צה"ל'),
        ("*** … 🌧 __ snake_case _", "snake_case"),
    ],
)
def test_words_are_found_and_spelled_by_the_rule(text, words):
    assert fast(text) == WordRule(Settings()).words(text) == words.split()


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"keep_case": True}, ["Big", "Ben", "it's", "fine", "2"]),
        ({"words": "whitespace"}, ["big", "ben,", "it's", "-", "fine", "2"]),
        ({"words": "tab", "keep_case": True}, ["Big Ben,", "it's -", "fine 2"]),
        ({"words": CLASSIC}, ["big", "ben,\tit's", "fine"]),
        ({"words": r"regex:\W*"}, [",", "'", "-"]),
    ],
)
def test_other_rules(settings, words):
    assert fast("Big Ben,\tit’s -\nﬁne 2", **settings) == words


@settings(max_examples=1500)
@given(st.text(AWKWARD, max_size=30) | st.text(max_size=30))
def test_the_fast_path_equals_a_plain_recount(text):
    assert fast(text) == WordRule(Settings()).words(text) == oracle.words(text)


@given(
    st.lists(st.text(AWKWARD, max_size=12), min_size=1, max_size=4),
    st.sampled_from(["unicode", "whitespace", "tab", CLASSIC]),
    st.booleans(),
)
def test_documents_in_one_text_keep_their_own_words(documents, words, keep_case):
    rule = WordRule(Settings(words=words, keep_case=keep_case))
    with mock.patch("wordstorm.analysis.tokenizer._SLICE_BYTES", 5):
        text = BOUNDARY.join(document.encode() for document in documents)
        starts, ends = Tokenizer(rule).spans(text)
    found = [[] for _ in documents]
    for start, end in zip(starts, ends, strict=True):
        found[text.count(BOUNDARY, 0, start)].append(rule.term(text[start:end].decode()))
    assert found == [rule.words(document) for document in documents]


@settings(max_examples=500)
@given(st.text(AWKWARD.replace("\n", "。，！"), min_size=20, max_size=60), st.integers(2, 9))
def test_a_long_line_has_the_same_words_wherever_it_is_sliced(line, size):
    with mock.patch("wordstorm.analysis.tokenizer._SLICE_BYTES", size):
        assert fast(line) == oracle.words(line)


@pytest.mark.parametrize("sentence", ["alpha,beta/gamma;", "他们在北京学习中文，我们也是。"])
def test_a_line_with_no_spaces_takes_a_few_times_its_size(sentence):
    text = (sentence * (6_000_000 // len(sentence.encode()))).encode()
    builder = SegmentBuilder(Tokenizer(WordRule(Settings())))
    tracemalloc.start()
    (report,) = builder.add([ParsedPiece(1, 0, 0, 0, Parsed([Document(text)]))])
    write(builder.contents())
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert report.words == len(oracle.words(sentence)) * text.count(sentence.encode())
    assert peak < 8 * len(text)


def test_the_ascii_tables_equal_icu_for_every_short_string():
    kinds = itertools.product("a1_.,:;'\" ", repeat=5)
    any_middle = (f"{a}{chr(code)}{b}" for code in range(128) for a in "a1_" for b in "a1_")
    text = "\n".join([*map("".join, kinds), *any_middle])
    assert fast(text) == oracle.words(text)


def test_every_character_is_treated_alike_by_both_paths():
    characters = (chr(code) for code in range(0x80, min(sys.maxunicode, 0x20000)))
    text = "".join(f" {it} a{it}.1\n" for it in characters if not "\ud800" <= it <= "\udfff")
    assert fast(text) == oracle.words(text)


def test_words_that_differ_in_any_one_byte_are_told_apart():
    words = ["a" * size for size in range(1, 40)]
    words += [f"{it[:at]}b{it[at + 1 :]}" for it in words for at in range(len(it))]
    assert fast(" ".join(words * 3)) == words * 3
    nuls = [f"x{chr(0) * size}" for size in range(20)] * 30
    assert fast(" ".join(nuls), words="whitespace") == nuls


def test_a_word_past_the_limit_is_refused():
    assert fast("x" * 100_000 + " y") == ["x" * 100_000, "y"]
    with pytest.raises(BadFileError, match="more than 100,000 bytes"):
        fast("y " + "x" * 100_001)
