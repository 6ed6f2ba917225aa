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
