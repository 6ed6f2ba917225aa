"""Documents as LibreOffice, pandoc and other programs wrote them, against the words that went in.

tests/documents/make.sh makes them from tests/documents/sources.
"""

import gzip
import io
import json
import zipfile

import pytest

from support import oracle
from support.documents import DOCUMENTS, WORDS
from wordstorm.formats.hyphens import dehyphenated
from wordstorm.model.errors import BadFileError, NotTextError

ZIPPED = [it for it in WORDS if it.endswith(("x", ".odt", "odp", "ods", "epub"))]


def content(path):
    return (DOCUMENTS / path).read_bytes()


def rezipped(path, changes=None, order=list):
    saved = io.BytesIO()
    with zipfile.ZipFile(DOCUMENTS / path) as old, zipfile.ZipFile(saved, "w") as new:
        parts = {name: old.read(name) for name in order(old.namelist())} | (changes or {})
        for name, data in parts.items():
            new.writestr(name, data)
    return saved.getvalue()


@pytest.mark.parametrize("path", WORDS)
def test_a_document_gives_the_words_that_went_in(read, words, path):
    name = path.rpartition("/")[2]
    assert words(name, content(path)) == WORDS[path]
    if not name.endswith(".gz"):
        assert words(f"{name.upper()}.gz", gzip.compress(content(path))) == WORDS[path]
    assert read(name, content(path)).remarks == []


@pytest.mark.parametrize("path", [*ZIPPED, "libreoffice/report.pdf", "libreoffice/letter.rtf"])
@pytest.mark.parametrize("name", ["download", "wrong.doc", "wrong.txt"])
def test_a_document_is_known_under_any_name(words, path, name):
    assert words(name, content(path), read_as="csv" if "pdf" in path else None) == WORDS[path]


@pytest.mark.parametrize("path", ZIPPED)
def test_a_document_may_have_been_unpacked_and_zipped_again(words, path):
    assert words(path.rpartition("/")[2], rezipped(path, order=reversed)) == WORDS[path]


@pytest.mark.parametrize("path", [it for it in WORDS if "film" not in it and "html" not in it])
def test_a_document_that_is_cut_short_fails(read, path):
    with pytest.raises(BadFileError, match=r"cut short|damaged|not JSON"):
        read(path.rpartition("/")[2], content(path)[: len(content(path)) // 2])


@pytest.mark.parametrize("suffix", ["docx", "odt", "epub"])
def test_a_documents_properties_are_its_fields(read, suffix):
    (document,) = read(f"a.{suffix}", content(f"pandoc/report.{suffix}")).documents
    wanted = {"title": "Harbour report", "author": "Port office", "format": suffix}
    assert wanted.items() <= document.fields.items()


LOCKS = {
    "a.pdf": lambda: content("other/locked.pdf"),
    "a.docx": lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
    "a.xlsx": lambda: b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"),
    "a.odt": lambda: rezipped("pandoc/report.odt", {"META-INF/manifest.xml": "<encryption-data/>"}),
    "a.epub": lambda: rezipped(
        "pandoc/report.epub",
        {"META-INF/encryption.xml": '<CipherReference URI="EPUB/text/ch001.xhtml"/>'},
    ),
}


@pytest.mark.parametrize("name", LOCKS)
def test_a_locked_document_is_skipped(read, name):
    with pytest.raises(NotTextError, match="locked"):
        read(name, LOCKS[name]())


def test_a_scan_is_skipped_and_scanned_pages_among_others_are_on_the_receipt(read):
    with pytest.raises(NotTextError, match="scan"):
        read("a.pdf", content("libreoffice/scan.pdf"))
    found = read("a.pdf", content("other/part-scan.pdf"))
    assert " ".join(found.documents[0].words) == WORDS["libreoffice/hyphens.pdf"]
    assert found.remarks == ["1 page with a picture and no text, first page 2"]


@pytest.mark.parametrize("path", ["sources/reviews.csv", *(it for it in WORDS if "reviews." in it)])
def test_with_a_text_field_each_row_is_a_document(read, path):
    found = read(path.rpartition("/")[2], content(path), text_field="Review").documents
    assert [(it.document, it.words, it.date[:10], it.fields["stars"]) for it in found] == [
        ("r1", ["great", "soup", "crème", "brûlée"], "2020-03-15", "5"),
        ("r2", ["cold", "bread"], "1999-12-31", "2.5"),
    ]
    with pytest.raises(BadFileError, match="no column 'body'"):
        read(path.rpartition("/")[2], content(path), text_field=["review", "body"])


def test_word_2003s_xml_has_the_same_words(words):
    found = words("a.xml", content("libreoffice/letter.xml"))
    # LibreOffice raises the 7 by a style here, undoes the deletion, and leaves the ruby out.
    expected = WORDS["libreoffice/letter.docx"].replace(" 7", "7 struck").replace("東京", "")
    assert sorted(found.split()) == sorted(expected.split())


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("the har-\n1 A note.\n12\nbour wall", "the harbour 1 a note 12 wall"),
        ("in-\n7 Tides\nof it\nside inside of", "inside 7 tides of it inside of"),
        ("a mid-\n1990s storm\nand wind and", "a mid 1990s storm and wind and"),
        ("pre-\nand post-war", "pre and post war"),
        ("ro-\nta-\ntion", "rotation"),
    ],
)
def test_a_word_is_joined_across_what_is_printed_between_its_halves(printed, expected):
    assert " ".join(oracle.words(dehyphenated(printed))) == expected


def test_rtf_as_word_writes_it(words):
    fonts = r"{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset204 Arial Cyr;}}"
    link = r'{\field{\*\fldinst{HYPERLINK "https://example.org/far"}}{\fldrslt{near}}}'
    picture = "{\\pict\\bin3 }}}}"
    note = r"{\super\chftn}{\footnote{\chftn}\f1 \'e4\'e0}"
    rtf = rf"{{\rtf1\ansi\ansicpg1252{fonts}caf\'e9 {link} {picture}by{note} \{{x\}}}}"
    assert words("a.rtf", rtf) == "café near by x да"


def test_a_notebook_counts_what_was_typed(words):
    picture = '<img alt="a b" src="data:image/png;base64,iVBORw0K"> ![plot](data:x;base64,AAAA)'
    output = {"output_type": "display_data", "data": {"image/png": "iVBOR", "text/plain": "shown"}}
    cells = [
        {
            "cell_type": "markdown",
            "source": ["# Tides\n", picture, " [log](http://x.example) `<b>`"],
        },
        {"cell_type": "code", "source": "draw(a<b>c)", "outputs": [output]},
    ]
    assert words("a.ipynb", json.dumps({"cells": cells})) == "tides plot log b draw a b c"


def test_webvtt_has_no_words_but_the_spoken_ones(words):
    vtt = """WEBVTT - Draft\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nNOTE check this\n
opening-cue\n00:01.000 --> 00:02.000 align:start\n<v Keeper>Fish &amp; <c.loud>chips</c>\n
NOTE and this\n\nlast\n00:02.000 --> 00:03.000\n<ruby>東京<rt>とうきょう</rt></ruby>\n"""
    assert words("a.vtt", vtt) == words("captions", vtt) == "fish chips 東京"


def test_rolling_captions_count_each_line_once(words):
    cues = [
        " \nno<00:00:00.500><c> no</c>",
        "no no\n ",
        "no no\nhigh<00:00:01.500><c> tide</c>",
        "high tide\n ",
    ]
    timed = (f"00:00:0{at}.000 --> 00:00:0{at + 1}.000\n{it}\n" for at, it in enumerate(cues))
    assert words("a.vtt", "\n".join(["WEBVTT\n", *timed])) == "no no high tide"
