"""Each format, saved in the ways that people save it, read as `explain` reads it."""

import bz2
import gzip
import io
import itertools
import json
import lzma
import py_compile
import struct
import zipfile
from pathlib import Path

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st

from support import oracle
from wordstorm.formats.decoder import Decoder
from wordstorm.model.errors import BadFileError, NotTextError

FRENCH = "Le garçon a mangé une crème brûlée à côté de l’hôtel"
CHINESE = "今天的天气很好，我们一起去公园散步。"
SAMPLES = {
    "a.txt": "{0}\nsecond line\n",
    "a.html": "<!doctype html>\n<p>{0}</p>\n<p>second line</p>\n",
    "a.xml": "<r>\n<s>{0}</s><s>second line</s>\n</r>\n",
    "a.csv": '"{0}",1\nsecond line,2\n',
    "a.tsv": "{0}\t1\nsecond line\t2\n",
    "a.jsonl": '{{"id": 1, "text": "{0}"}}\n{{"id": 2, "text": "second line"}}\n',
    "a.json": '[\n{{"text": "{0}"}},\n{{"text": "second line"}}\n]',
    "b.json": '{{\n"a": ["{0}"],\n"b": "second line"\n}}',
    "a.rss": "<rss><item>\n<title>{0}</title><description>second line</description></item></rss>",
    "a.srt": "1\n0:00:01,000 --> 0:00:02,000\n{0}\n\n2\n0:00:03,000 --> 0:00:04,000\nsecond line",
    "a.vtt": "WEBVTT\n\n00:01.000 --> 00:02.000\n{0}\n\n00:03.000 --> 00:04.000\nsecond line\n",
    "a.ipynb": '{{"cells": [\n{{"source": ["{0}"]}},\n{{"source": "second line"}}\n]}}',
    "dump.txt": "http://a.example/\t<p>{0}</p>\nhttp://b.example/\t<p>second line</p>\n",
}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize(("line", "legacy"), [(FRENCH, "cp1252"), (CHINESE, "gbk")])
def test_how_a_file_was_saved_changes_nothing(words, name, line, legacy):
    text = SAMPLES[name].format(line)
    clean = words(name, text)
    assert ("brûlée à côté" if legacy == "cp1252" else "天气") in clean
    assert "second line" in clean
    for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", legacy):
        for end in ("\n", "\r\n", "\r"):
            saved = f"\n{text}\n\n".replace("\n", end).encode(encoding)
            assert words(name.upper(), saved) == clean, (encoding, end)
    data = text.encode()
    for suffix, pack in {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstandard}.items():
        assert words(f"{name}.{suffix}", pack.compress(data[:9]) + pack.compress(data[9:])) == clean
    assert words(f"{name}.gz", data) == clean  # as a browser leaves a download


LEGACY = {
    "iso8859-2": "Příští týden půjdeme všichni k řece, protože už začíná být hezké počasí.",
    "cp852": "Żółta łódź płynęła wczoraj przez całą noc, aż dotarła do małej wsi nad jeziorem.",
    "cp850": "Größere Schiffe müssen während der Ebbe draußen vor der Küste warten.",
    "mac-roman": "Le pêcheur répare ses filets près du phare, où la marée s’arrête déjà.",
    "cp866": "Рыбаки вернулись домой поздно вечером, потому что начался сильный ветер.",
    "iso8859-7": "Οι ψαράδες γύρισαν αργά το βράδυ επειδή άρχισε να φυσάει δυνατός αέρας.",
}


@pytest.mark.parametrize("encoding", LEGACY)
@pytest.mark.parametrize("around", ["", "=" * 78 + "\n"], ids=["bare", "ruled"])
def test_legacy_code_pages_are_told_apart(words, encoding, around):
    text = f"{around * 5}{LEGACY[encoding]}\n" * 3
    assert words("a.txt", text.encode(encoding)).split() == oracle.words(text)


@pytest.mark.parametrize("pack", [gzip, bz2, lzma, zstandard], ids=lambda it: it.__name__)
def test_every_stream_of_a_compressed_file_counts_or_else_the_file_fails(words, pack):
    one, two = pack.compress(b"alpha "), pack.compress(b"beta")
    assert words("a", one + bytes(4) + pack.compress(b"") + two + bytes(50_000)) == "alpha beta"
    for damaged in (
        one + two[:-3],
        one + b"?" + two[1:],
        one + two[:5] + bytes(9) + two[14:] + one,
    ):
        with pytest.raises(BadFileError, match="cut short"):
            words("a", damaged)


def test_zstd_may_start_with_a_skippable_frame(words):
    skippable = b"\x50\x2a\x4d\x18\4\0\0\0size"
    assert words("a.zst", (skippable + zstandard.compress(b"word ")) * 2) == "word word"


def test_binary_files_are_never_taken_for_text(read, words, tmp_path):
    (tmp_path / "source.py").write_text("")
    compiled = Path(py_compile.compile(tmp_path / "source.py", dfile="deep/" * 30)).read_bytes()
    numbers = struct.pack("<400i", *range(-200, 19_800, 50))
    for name, content in {"a.pyc": compiled, "cache": compiled, "table": numbers}.items():
        with pytest.raises(NotTextError, match="not text"):
            read(name, content)
    assert words("notes.dat", "plain words") == words("a.dat", "plain words".encode("utf-16"))


def test_the_first_non_ascii_bytes_decide_however_late_they_come(read):
    found = read("a.txt", b"plain line\n" * 300_000 + FRENCH.encode("cp1252"))
    assert (found.encoding, found.documents[0].words[-1]) == ("cp1252", "l'hôtel")


@pytest.mark.parametrize(
    ("sound", "damaged", "left"),
    [
        (FRENCH * 5, b" \xff end", "end"),
        ("thé vert", b" caf\xe9,noir", "noir"),
        (CHINESE * 9, b"\xff", ""),
        (FRENCH * 5000, b" \xe9t\xe9 fin", "fin"),
        (FRENCH, b" d\xc3", ""),
        ("only ascii so far", b" \xd0", ""),
    ],
    ids=["stray", "mixed", "chinese", "late", "cut", "first"],
)
@pytest.mark.parametrize("name", ["a.txt", "a.html", "a.csv"])
def test_only_a_word_that_touches_an_undecodable_byte_is_left_out(read, name, sound, damaged, left):
    found = read(name, f"first\n{sound}".encode() + damaged)
    assert found.documents[0].words == oracle.words(f"first {sound} {left}")
    assert (found.encoding, found.reason) == ("utf-8", "line 2: a word is not valid utf-8")


@pytest.mark.parametrize(
    ("rule", "expected"), [("whitespace", "a c"), ("tab", "c"), ("regex:[a-z]+", "a z c")]
)
def test_a_damaged_word_is_one_by_the_indexs_own_rule(words, rule, expected):
    assert words("a.txt", b"a x\xffy-z\tc", words=rule, encoding="utf-8") == expected


@given(
    st.lists(
        st.sampled_from([b"a\r", b"\n", b"x" * 900, bytes(20), "é ".encode() * 3000, b"\xff"])
    ),
    st.lists(st.integers(0, 30_000)),
)
def test_how_bytes_are_divided_changes_nothing_in_their_text(parts, cuts):
    def decoded(chunks):
        decoder = Decoder("utf-8")
        try:
            return b"".join(map(decoder.feed, chunks)) + decoder.feed(
                b"", final=True
            ), decoder.report()
        except BadFileError as error:
            return str(error)

    data, cuts = b"".join(parts), [0, *sorted(cuts), None]
    assert decoded(data[a:b] for a, b in itertools.pairwise(cuts)) == decoded([data])


def test_a_named_encoding_yields_only_to_a_byte_order_mark(words):
    assert words("a.txt", "żółć".encode("iso8859-2"), encoding="iso8859-2") == "żółć"
    assert words("a.txt", "żółć".encode("utf-16"), encoding="iso8859-2") == "żółć"
    assert words("a.txt", "中文".encode("utf-16-le"), encoding="utf-16-le") == "中文"


@pytest.mark.parametrize(
    "text",
    [
        'id,text\n1,"red, green"\n2,"say ""hi""\nthere"\n',
        'id;Text \n1;red, green\n;\n2;"say ""hi""\nthere"',
        'sep=|\nid|text\n1|red, green\n2|say "hi" there\n',
        'Survey of 2026\n\nid\ttext\t\n1\tred, green\t\n2\t"say" hi there\t\n',
        "text\nred, green\nsay hi there\n",
    ],
)
def test_a_column_is_found_whatever_the_dialect(words, text):
    assert words("a.csv", text, text_field="text") == "red green say hi there"


def test_cells_do_not_fuse_and_a_stray_quote_swallows_nothing(words):
    assert words("a.csv", "1999,12,31\n2000,1,1\n") == "1999 12 31 2000 1 1"
    assert words("a.csv", "1,5;2,5\n3,5;4,5\n") == "1,5 2,5 3,5 4,5"
    assert words("a.csv", '1,"open,2\n3,4,5\n') == "1 open 2 3 4 5"


def test_bad_lines_are_reported_by_number_and_the_rest_count(read):
    lines = [
        {"url": "u", "id": 1, "text": "a"},
        {"id": 0, "text": "b"},
        {"text": ["c"]},
        [],
        {"x": 1},
    ]
    found = read("a.jsonl", "\n".join([*map(json.dumps, lines), "{cut", '{"a":' * 200_000]))
    named = [(it.document, it.words) for it in found.documents]
    assert named == [("u", ["a"]), ("0", ["b"]), ("a.jsonl:3", ["c"])]
    assert [part.split(":")[0] for part in found.reason.split("; ") if part.startswith("line")] == [
        f"line {number}" for number in (4, 5, 6, 7)
    ]
    assert "line 3: 3 cells" in read("a.csv", "id,text\n1,a\n2,b,c\n", text_field="text").reason


def test_a_json_field_can_be_nested(words):
    assert words("a.jsonl", '{"post": {"Body": "a\\nb \\ud83d"}}', text_field="post.body") == "a b"


@pytest.mark.parametrize("header", ["", "url\tpage\n", "Crawl of May\n\nurl\tpage\n"])
def test_a_crawl_dump_is_known_by_its_content(read, header):
    dump = "http://x.example/a.PDF?v=1\t%PDF\nhttps://x.example/\t<p>up:nl:down\tleft<script>s</script>\n"
    found = read("pages.txt", header + dump)
    assert [(it.document, it.words) for it in found.documents] == [
        ("https://x.example/", ["up", "down", "left"])
    ]
    assert (found.format, found.reason) == ("crawl", "dropped 1 .pdf URL")


@pytest.mark.parametrize("delimiter", ",;")
def test_a_dump_may_have_been_saved_by_a_spreadsheet(words, delimiter):
    dump = 'http://x.example/a.pdf|%PDF\nhttp://x.example/|"<p class=""a"">up, down"\n'
    assert words("pages.csv", dump.replace("|", delimiter)) == "up down"


def test_html_in_a_cell_or_a_field_is_on_the_receipt(read):
    for found in (read("a.csv", "1,so<br />good\n"), read("a.jsonl", '{"text": "<b>a</b>"}')):
        assert found.remarks == ["its cells or fields hold HTML tags, which count as words"]


def test_text_that_only_looks_a_little_like_something_else_is_text(read):
    assert read("links.txt", "http://x.example/\tmy site\n").format == "text"
    assert read("a.tsv", "url\ttext\nhttp://x.example/\ta <b>", text_field="text").format == "csv"
    assert read("notes.txt", "Write <html> first.\n<meta charset=koi8-r> café").encoding == "utf-8"
    assert read("build.log", "\x1b[1;32mok ✓\x1b[0m done\n").documents[0].words == ["ok", "done"]


def zipped():
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("word/document.xml", "<w>text</w>")
    return data.getvalue()


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
REFUSED = {
    "a.pdf": (b"%PDF-1.7\nplain so far", "damaged"),
    "a.docx": (zipped(), "lacks its part"),
    "a.rtf": (rb"{\rtf1 {text}", "cut short"),
    "a.eml": (b"just some words", "no headers"),
    "a.srt": (b"just some words", "--read-as text"),
    "a.warc": (b"just some words", "not a WARC"),
    "a.ipynb": (b'{"cells": [', "not JSON"),
    "a.parquet": (b"PAR1\x15 and no more", "damaged"),
    "a.tar": (bytes(257) + b"ustar\0", "unpack"),
    "a.zip": (zipped(), "unpack"),
    "a.png": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
    "a.json": (b'[\n  {"text": "a"},\n  {"text": "b', "record 2 is not JSON"),
    "half.txt.gz": (gzip.compress(bytes(range(32, 127)) * 99)[:60], "cut short"),
    "open.xml": (b"<a><b></a>", "line 1"),
    "cut.xml": (b"<a>\n<b>text", "cut short, on line 2"),
    "deep.xml": (b"<a>" * 5001, "5,000 levels"),
    "laughs.xml": (f'<!DOCTYPE r [<!ENTITY e0 "ha">{LAUGHS}]><r>&e10;</r>', "amplification"),
    "other.jsonl": (b'{"review": "good"}', "--text-field"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_what_cannot_be_counted_gets_a_reason(read, name):
    content, reason = REFUSED[name]
    with pytest.raises(BadFileError, match=reason):
        read(name, content)


def test_selectors_are_not_run_on_a_page_that_is_too_deep(read):
    with pytest.raises(BadFileError, match="5,000 levels"):
        read("a.html", "<div>" * 20_000, select="main div")


def test_a_missing_column_names_the_option(read):
    with pytest.raises(BadFileError, match=r"no column 'text'.*--text-field"):
        read("a.csv", "id,review\n1,good\n", text_field="text")
