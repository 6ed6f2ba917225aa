"""Wherever a file is cut, and however it came to be as it is, it counts as it does whole."""

import json
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import warcs
from support.pipeline import SMALL
from wordstorm.admin.verify.run import verify
from wordstorm.formats import registry
from wordstorm.formats.documents import parse
from wordstorm.formats.interface import Head, Layout
from wordstorm.formats.pieces import Cutter
from wordstorm.model import limits
from wordstorm.model.errors import BadFileError
from wordstorm.model.settings import Settings

TEXT = st.text('ab ,"\\]}\n', max_size=6)
TAGS = ["p", "hi", "del", "choice", "note", "item", "title", "x:s"]
ELEMENTS = st.recursive(
    st.sampled_from(
        ["a", "b ", "\n", "&e;", "<lb/>", '<lb break="no"/>', "<!--</p>-->", "<![CDATA[<p>]]>"]
    ),
    lambda inner: st.builds(
        lambda tag, some: f'<{tag} n="/>">{"".join(some)}</{tag}>',
        st.sampled_from(TAGS),
        st.lists(inner),
    ),
    max_leaves=12,
)
# Text with no tag in it that a piece could end at.
INLINE = st.recursive(
    st.sampled_from(
        [
            *("a", "ж", "字", "a b", "a b", " ", " ", "\n", "\t", "-", "‐", "\xa0", "\u3000", ">"),
            *("&#32;", "&amp;", "& ", "<lb/>", '<lb break="no"/>', '<lb break="no"/>', "<g/>"),
            *("<!--a </p> b-->", "<![CDATA[a b]]>", "<?a b c?>"),
        ]
    ),
    lambda inner: st.builds(
        lambda tag, some: f'<{tag} n="a> b">{"".join(some)}</{tag}>',
        st.sampled_from(["hi", "hi", "b", "x:b", "corr", "del", "choice"]),
        st.lists(inner),
    ),
    max_leaves=8,
)
MESSAGE = "From x Sun Mar 15 10:00:00 2020\nSubject: s\n\n{}\nFrom here\n"
# For each format, its parts and how they make a file.
FILES = {
    "csv": (TEXT, lambda parts: "text,n\n" + "".join(parts)),
    "json": (TEXT.map(lambda it: {"text": it, "more": [{"a": it}]}), json.dumps),
    "xml": (
        ELEMENTS,
        lambda parts: f'<!DOCTYPE TEI [\n<!ENTITY e "]>e">]><TEI>{"".join(parts)}</TEI>',
    ),
    "feed": (
        ELEMENTS,
        lambda parts: f'<!DOCTYPE rss [<!ENTITY e "e">]><rss>{"".join(parts)}</rss>',
    ),
    "mbox": (TEXT.map(MESSAGE.format), "".join),
    "warc": (TEXT.map(lambda it: warcs.response("http://a/", it.encode()).decode()), "".join),
}
OPTIONS = [{}, {"text_field": "text", "select": "p > hi, s, title"}]


def documents(format, data, chosen, piece_bytes, chunk_bytes):
    chunks = [data[at : at + chunk_bytes] for at in range(0, len(data), chunk_bytes)]
    cutter = Cutter(chunks, format.layout(Head(data, "", chosen)), chosen, piece_bytes)
    found = [it for piece in cutter.pieces() for it in parse(piece, chosen).documents]
    return found if cutter.has_records else b"".join(it.text for it in found)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("options", OPTIONS, ids=["plain", "chosen"])
@given(data=st.data(), piece_bytes=st.integers(4, 60), chunk_bytes=st.integers(1, 30))
def test_no_cut_changes_a_document(name, options, data, piece_bytes, chunk_bytes):
    part, whole = FILES[name]
    content = whole(data.draw(st.lists(part, min_size=1, max_size=6))).encode()
    file = registry.formats()[name], content, Settings(**options)
    assert documents(*file, piece_bytes, chunk_bytes) == documents(*file, 10**6, 10**6)


@pytest.mark.slow
@pytest.mark.parametrize("root", ["TEI", "doc"])
@pytest.mark.parametrize("options", [{}, {"select": "hi"}, {"words": "tab"}], ids=str)
@given(parts=st.lists(INLINE, min_size=4, max_size=20), piece_bytes=st.integers(1, 30))
def test_no_cut_among_inline_tags_changes_the_text(root, options, parts, piece_bytes):
    content = f"<{root}>{''.join(parts)}</{root}>".encode()
    file = registry.formats()["xml"], content, Settings(**options)
    assert documents(*file, piece_bytes, 7) == documents(*file, 10**6, 10**6)


@pytest.mark.parametrize(
    ("unit", "text"),
    [
        ("<b>word</b> ", "word "),
        ("un<i>usual</i>ly <b>bold </b>", "unusually bold "),
        ('<hi rend="a b">слово</hi>\n', "слово\n"),
        ("no tags ", "no tags "),
    ],
)
def test_xml_with_only_inline_tags_is_cut_into_small_pieces(unit, text):
    xml, data = registry.formats()["xml"], f"<doc>{unit * 1000}</doc>".encode()
    pieces = Cutter([data], Layout("xml"), Settings(), 200).pieces()
    assert max(len(it.data) for it in pieces) < 300
    assert documents(xml, data, Settings(), 200, 1000).decode() == (text * 1000).strip() + "\n"


@pytest.mark.parametrize("words", ["tab", r"\w+ \w+"])
def test_xml_is_not_cut_at_a_space_that_a_word_may_hold(words):
    data = b"<doc>%b</doc>" % (b"<b>one</b> two " * 100)
    assert len(list(Cutter([data], Layout("xml"), Settings(words=words), 50).pieces())) == 1


def test_an_edit_just_after_a_cut_may_join_the_words_on_both_sides(start):
    pipeline, before = start(tuning=SMALL), "<TEI>" + "a" * 20 + " "
    pipeline.settle({"a.xml": before + "b" * 20 + "</TEI>"})
    assert len(pipeline.texts_sent) == 2
    pipeline.settle({"a.xml": before + '<lb break="no"/>' + "b" * 20 + "</TEI>"})
    pipeline.check({"a.xml": "a" * 20 + "b" * 20})


@pytest.mark.slow
def test_a_large_file_of_inline_tags_counts_to_its_end(pipeline):
    unit = '<hi rend="italic">un</hi>usual words '
    repeats = 40_000_000 // len(unit)
    pipeline.settle({"ok.txt": "ok", "large.xml": f"<doc>{unit * repeats}end</doc>"})
    assert pipeline.totals() == {"ok": 1, "unusual": repeats, "words": repeats, "end": 1}
    assert max(map(len, pipeline.texts_sent)) < 2 * limits.PIECE_BYTES


@pytest.mark.parametrize(
    ("start", "unit"), [(b"<doc>", b"<br>a<p>b</p>"), (b"<!DOCTYPE doc [", b"<!--")]
)
def test_xml_that_never_closes_what_it_opens_fails_and_does_not_stall(start, unit):
    data = start + unit * 500_000
    with pytest.raises(BadFileError):
        documents(registry.formats()["xml"], data, Settings(), limits.PIECE_BYTES, limits.MIB)


def test_a_table_in_which_every_row_leaves_a_quote_open_does_not_stall():
    data, chosen = b"text,n\n" + b'word","1\n' * 100_000 + b'"x"y,2\n', Settings(text_field="text")
    found = documents(registry.formats()["csv"], data, chosen, 100_000, limits.MIB)
    assert [it.text for it in found] == [b'word"'] * 100_000 + [b'"x"y']


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
@settings(max_examples=8)
@given(data=st.data())
def test_a_file_that_grows_and_is_edited_counts_as_a_new_one_would(start, read, name, data):
    (part, whole), parts = FILES[name], []
    pipeline, path = start(tuning=SMALL), f"a.{'rss' if name == 'feed' else name}"
    for _ in range(4):
        place = data.draw(st.sampled_from([len(parts), len(parts), len(parts) // 2]))
        parts[place : place + 1] = data.draw(st.lists(part, min_size=1, max_size=3))
        pipeline.settle({path: whole(parts)})
        fresh = read(path, whole(parts)).documents
        assert pipeline.postings() == Counter((w, it.document) for it in fresh for w in it.words)
    assert verify(pipeline.store, pipeline.keys, repair=False).ok


@pytest.mark.slow
def test_one_stray_quote_costs_a_large_table_nothing():
    row, chosen = b"1," + b"word " * 200 + b"\n", Settings(text_field="text")
    data = b"n,text\n" + row + b'2,"stray\n' + row * 70_000
    found = documents(registry.formats()["csv"], data, chosen, limits.PIECE_BYTES, limits.MIB)
    assert (len(found), found[1].text, found[-1].line) == (70_002, b'"stray', 70_003)


@pytest.mark.parametrize("format", ["text", "html", "jsonl", "json", "xml", "warc"])
def test_what_cannot_be_cut_is_refused_at_the_limit(format):
    endless = iter(lambda: b"x" * limits.MIB, None)
    with pytest.raises(BadFileError, match="64 MiB"):
        Cutter(endless, Layout(format), Settings(), limits.PIECE_BYTES).next_size()
