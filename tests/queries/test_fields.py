"""Fields: where they come from, how they narrow and date documents, and what a status cites."""

import gzip
import io
import json

import pandas as pd
import pytest

from support.documents import DOCUMENTS
from support.pipeline import SMALL
from wordstorm.model.errors import UsageError

SPEECHES = {"1946-Truman-1.txt": "peace", "old/1790-Washington-1.txt": "union", "notes.txt": "x"}
TABLE = "name,party,born\n1946-Truman-1,Démocrate,1884\nold/1790-Washington-1.txt,None,1732\n"


def values(index, field):
    """Return each document's value."""
    found = {it.word: it.group for it in index.top(0, group=field)}
    return {index.docs(word)[0].document: value for word, value in found.items()}


def names(index, *conditions):
    return sorted(it.document for it in index.docs("*", where=conditions))


def test_fields_come_from_names_and_tables_with_no_recount_and_reach_later_files(
    pipeline, tmp_path
):
    pipeline.settle(SPEECHES)
    index, before = pipeline.index, pipeline.index.status().fingerprint
    pipeline.texts_sent.clear()
    (tmp_path / "t.csv").write_text(TABLE + "1961-Kennedy-1.txt,Démocrate,1917\n")
    found = index.fields(from_names="{year}-{speaker}-*.txt", from_table=tmp_path / "t.csv")
    pipeline.settle()
    assert (pipeline.texts_sent, index.status().fingerprint) == ([], before)
    assert {it.field: (it.documents, it.values) for it in found} == {
        **dict.fromkeys(("born", "party", "speaker"), (2, 2)),
        **dict.fromkeys(("file", "year"), (3, 3)),
        "folder": (1, 1),
        "format": (3, 1),
    }
    assert [it.endswith("1 of the 3 files: notes.txt") for it in found.notes] == [True, True]
    pipeline.settle({"new/1961-Kennedy-1.txt": "moon"})
    assert names(index, "party=Démocrate", "year>1950") == ["new/1961-Kennedy-1.txt"]
    trend = index.trend("peace", by="date", until="1970", every="50y")
    assert [(it.start[:4], it.per_million) for it in trend] == [
        ("1750", 0),
        ("1800", None),
        ("1850", None),
        ("1900", 1e6),
        ("1950", 0),
    ]
    assert "--by date" in index.trend("peace").notes[0]
    assert "file's time: 1 of them" in index.summary("year").notes[0]
    with pytest.raises(UsageError, match="gives 'speaker' to no document"):
        index.fields(from_names="{year}_{speaker}_*.txt")
    assert names(index, "speaker=Truman") == ["1946-Truman-1.txt"]
    (tmp_path / "t.csv").write_text("name,party\nnotes,Whig\n")
    index.fields(from_table=tmp_path / "t.csv", remove="speaker")
    assert (names(index, "party=*"), len(names(index, "born<1900"))) == (["notes.txt"], 2)
    with pytest.raises(UsageError, match="no field 'speaker'; the fields are born, file, folder"):
        index.top(group="speaker")


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.encode("utf-8-sig").replace(b"\n", b"\r\n"),
        TABLE.replace(",", "\t").encode("utf-16"),
        ("sep=;\n" + TABLE.replace(",", ";") + ";;\n\n").encode(),
        ("Speeches,,\n\n" + TABLE.replace(",", ", ").replace("old/", "old\\")).encode(),
        TABLE.replace("name", "").replace("\n1", "\n./1").replace("\no", "\n./o").encode(),
        TABLE.replace("old/", "").encode(),
        pd.read_csv(io.StringIO(TABLE), keep_default_na=False).to_csv().encode(),
    ],
    ids=range(7),
)
def test_a_table_as_people_save_it(pipeline, tmp_path, saved):
    pipeline.settle(SPEECHES)
    (tmp_path / "t.csv").write_bytes(saved)
    pipeline.index.fields(from_table=tmp_path / "t.csv")
    assert values(pipeline.index, "party") == dict(
        zip(SPEECHES, ["Démocrate", "None", None], strict=True)
    )


@pytest.mark.parametrize("name", ["reviews.xlsx", "reviews.xls", "reviews.ods"])
def test_a_table_that_libreoffice_saved(pipeline, name):
    pipeline.settle({"r1.txt": "soup", "r2.txt": "bread"})
    pipeline.index.fields(from_table=DOCUMENTS / "libreoffice" / name)
    assert names(pipeline.index, "stars=2.5", "party=Tory", "year=1999") == ["r2.txt"]


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("name\na.txt\n", "needs a header"),
        ("name,x\na.txt,1\nb,2\na.txt,3\n", "line 4 gives 'a.txt' other values"),
        ("name,x\na.txt,1,2\n", "line 2 has a cell with no heading"),
        ("name,x,x\n", "two columns"),
        ("name,x\n,1\n", "line 2 names no document"),
        ("\0\1\2", "not text"),
    ],
    ids=range(6),
)
def test_a_bad_table_is_refused_and_changes_nothing(pipeline, tmp_path, table, said):
    pipeline.settle(SPEECHES)
    (tmp_path / "t.csv").write_text(table)
    before = pipeline.index.fields()
    with pytest.raises(UsageError, match=said):
        pipeline.index.fields(from_names="{a}.txt", from_table=tmp_path / "t.csv")
    assert pipeline.index.fields() == before


@pytest.mark.parametrize(
    ("template", "name", "date", "format"),
    [
        ("{date}-{who}.txt", "2020-03-15-ada.txt", "2020-03-15", None),
        ("{who}_{date}.*", "ada_20200315.txt", "2020-03-15", None),
        ("{year}/{month}/{day}-{who}.txt", "a/1850/3/15-ada.txt", "1850-03-15", None),
        ("{who} {month} {Year}.txt", "ada March 1850.txt", "1850-03-01", None),
        ("{date} {who}.txt", "03-04-2020 ada.txt", "2020-04-03", "%d-%m-%Y"),
    ],
)
def test_a_name_dates_its_document(pipeline, template, name, date, format):
    pipeline.settle({name: "word"})
    index = pipeline.index
    if format:
        assert "give --date-format: 03-04-2020" in index.fields(from_names=template).notes[0]
    assert index.fields(from_names=template, date_format=format).notes == []
    assert [it.start[:10] for it in index.trend("word", by="date", every="1d")] == [date]
    assert names(index, "who=ada", f"year={date[:4]}") == [name]


def test_a_value_given_to_a_document_beats_its_own_and_that_beats_its_files(start, tmp_path):
    pipeline = start(tuning=SMALL)
    records = [
        {"id": "r1", "title": "own"},
        {"id": "r2", "title": "own"},
        {},
        {"url": "http://A.org:8/"},
    ]
    lines = [json.dumps(it | {"text": f"w{at}"}) for at, it in enumerate(records)]
    page = "<title>own</title><p>page</p>"
    pipeline.settle({"a.jsonl": "\n".join(lines), "p.html": page, "l.txt": "long\n" * 30})
    (tmp_path / "t.csv").write_text("name,title\na,file's\nr2,given\np,given\nl,given\n")
    pipeline.index.fields(from_table=tmp_path / "t.csv")
    assert values(pipeline.index, "title") == {
        "r1": "own",
        **dict.fromkeys(("r2", "p.html", "l.txt"), "given"),
        **dict.fromkeys(("a.jsonl:3", "http://A.org:8/"), "file's"),
    }
    assert names(pipeline.index, "host=a.org") == ["http://A.org:8/"]
    assert [it.documents for it in pipeline.index.summary("title")] == [2, 3, 1]


def test_values_that_look_the_same_are_one_group_and_near_ones_are_named(pipeline, tmp_path):
    lines = [
        json.dumps({"by": it, "text": "w"}) for it in ("Le Café", "Le\xa0Cafe\u0301", "LE CAFÉ")
    ]
    pipeline.settle({"a.jsonl": "\n".join(lines), "b.txt": "w"})
    (tmp_path / "t.csv").write_text("name,by\nb,Le\xa0Cafe\u0301\n")
    pipeline.index.fields(from_table=tmp_path / "t.csv")
    found = pipeline.index.summary("by")
    assert [(it.group, it.documents) for it in found] == [("LE CAFÉ", 1), ("Le Café", 3)]
    assert found.notes[0].endswith("groups apart: LE CAFÉ, Le Café")


def test_values_that_differ_only_in_the_middle_are_counted_apart(start):
    pipeline = start(tuning=SMALL)
    links = [f"https://example.org/{it}/index.html" for it in "abcab"]
    pipeline.settle({"a.jsonl": "\n".join(json.dumps({"link": it, "text": "w"}) for it in links)})
    assert [(it.documents, it.values) for it in pipeline.index.fields() if it.field == "link"] == [
        (5, 3)
    ]


def test_numbers_and_dates_compare_as_such(pipeline):
    found = {
        "a": (9, "2020-03-15T23:00:00Z"),
        "b": ("10.0", "15 April 2020"),
        "c": ("n/a", "2021-01-01"),
        "d": (None, None),
    }
    lines = [json.dumps({"id": id, "n": n, "On": on, "text": "w"}) for id, (n, on) in found.items()]
    pipeline.settle({"a.jsonl": "\n".join(lines)})
    for condition, expected in {
        "n<10": "a",
        "n >= 9": "ab",
        "n=10": "b",
        "n!=9|10": "cd",
        "n=": "d",
        "n=*/*": "c",
        "id>b": "cd",
        "on<=2020-03-15": "a",
        "on>2020-03": "bc",
        "on=2020-04": "b",
        "on<2021": "ab",
        "on>=1 April 2020": "bc",
    }.items():
        assert "".join(names(pipeline.index, condition)) == expected, condition
    assert "cannot compare: n/a" in pipeline.index.top(where="n<10").notes[0]
    for condition in ("n", "n<", "n=>3", "n>=0,5", "n>1 AND n<5", "on<2O21"):
        with pytest.raises(UsageError, match="--where"):
            pipeline.index.top(where=condition)


def test_in_takes_a_subfolder_and_an_exact_name_wins(pipeline):
    pipeline.settle(
        {it: f"w {it}" for it in ("r[1].txt", "r1.txt", "a/b/c.txt", "ab/d.txt", "[a]/e")}
    )
    for glob, expected in {
        "r[1].txt": ["r[1].txt"],
        "r[0-9].txt": ["r1.txt"],
        "a": ["a/b/c.txt"],
        "./a/b/": ["a/b/c.txt"],
        "[a]": ["[a]/e"],
        "a*/": ["a/b/c.txt", "ab/d.txt"],
    }.items():
        assert [it.document for it in pipeline.index.docs("w", within=glob)] == expected, glob


def test_the_fingerprint_is_that_of_the_text_however_it_came(start):
    def fingerprint(*steps, **settings):
        pipeline = start(mirror=True, **settings)
        for files in steps:
            pipeline.write({name: it for name, it in files.items() if it})
            for name in (name for name, it in files.items() if not it):
                (pipeline.folder / name).unlink()
            pipeline.settle()
        pipeline.restart()
        pipeline.settle()
        return pipeline.index.status().fingerprint

    texts = {"a.txt": "one two\n" * 9, "b.txt": "three"}
    first = fingerprint(texts)
    steps = [
        {"c.txt": "three", "a.txt": "one two\n", "d.txt": "soon gone"},
        {"a.txt": texts["a.txt"], "d.txt": None, "e.bin": b"\0\1"},
    ]
    assert fingerprint(*steps, tuning=SMALL, compact=True) == first
    assert fingerprint({"z.txt.gz": gzip.compress(b"three"), "a.txt": texts["a.txt"]}) == first
    others = [
        fingerprint(texts | {"b.txt": "thrEe"}, keep_case=True),
        fingerprint(texts, keep_case=True),
        fingerprint(texts | {"b.txt": "there"}),
        fingerprint(texts | {"c.txt": "three"}),
    ]
    assert len({first, *others}) == 5


def test_overlap_reads_lines_or_records(pipeline, asking, tmp_path):
    pipeline.settle({"a.txt": "one two three four"})
    (tmp_path / "t.txt").write_bytes("One, two three five\r\n\r\nfour\r\n".encode("utf-16"))
    (tmp_path / "t.csv").write_text("id,question\nq1,two three four\n")
    wordstorm = asking(pipeline)
    assert wordstorm.json("overlap", tmp_path / "t.txt", "--size", 2) == [
        {"name": "t.txt:1", "ngrams": 3, "found": 2},
        {"name": "t.txt:3", "ngrams": 0, "found": 0},
    ]
    found = wordstorm.json("overlap", tmp_path / "t.csv", "--size", 3, "--text-field", "question")
    assert found == [{"name": "q1", "ngrams": 1, "found": 1}]
    assert "1 to 50" in wordstorm.refusal("overlap", tmp_path / "t.txt", "--size", 51, status=2)
