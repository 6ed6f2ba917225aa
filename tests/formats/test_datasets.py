"""Files of many records: JSON, Parquet and web archives, with their fields and dates."""

import gzip
import http.server
import io
import json
import subprocess
import threading
from datetime import UTC, datetime

import duckdb
import pandas
import pytest

from support import warcs
from wordstorm.model.errors import BadFileError, NotTextError, UsageError
from wordstorm.pipeline.config import check_settings

RECORDS = [
    {"id": "a", "text": "great soup", "stars": 5, "date": "2020-03-15"},
    {"id": "b", "text": 'cold, [hard] \\ "bread"', "stars": 2, "date": "1999-12-31"},
]
FOUND = [
    ("a", "great soup", "2020-03-15", "5"),
    ("b", "cold hard bread", "1999-12-31", "2"),
]


def lines(*records):
    return "".join(f"{json.dumps(it)}\n" for it in records)


def summary(found):
    return [
        (it.document, " ".join(it.words), it.date[:10], it.fields["stars"])
        for it in found.documents
    ]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        lines(*RECORDS),
        f'// the "list, [all\n{json.dumps(RECORDS)}',
        f"```json\n{json.dumps(RECORDS)}\n```\n",
    ],
)
def test_json_holds_records_in_an_array_or_on_lines(read, text):
    assert summary(read("a.json", text)) == FOUND


def test_a_first_record_may_be_long_and_records_with_no_name_are_numbered(read):
    records = [{"text": "long " * 50_000}, 7, {"text": "short"}]
    for text in (json.dumps(records), lines(*records)):
        found = read("a.json", text)
        assert [(it.document, len(it.words)) for it in found.documents] == [
            ("a.json:1", 50_000),
            ("a.json:3", 1),
        ]
        assert found.remarks == ["line 2: not a JSON object"]


def test_other_json_counts_by_its_string_values(read, words):
    icon = '{"icon": "data:image/png;base64,AA", "k": "x"}'
    text = '{ // a "note"\n"key" : ["one\\ntwo", 3, null, ' + icon + ",]}"
    assert words("tsconfig.json", text) == "one two x"
    assert words("a.json", '{"name": "lone"}') == words("a.json", '["lone"]') == "lone"
    assert "--text-field" in read("a.json", '[{"review": "good"}]').reason
    with pytest.raises(NotTextError, match="no 'review' field"):
        read("package.json", '{\n"name": "x"}', text_field="review")


def test_paths_pass_through_arrays_and_every_text_field_counts(read, words):
    parts = [{"type": "text", "text": "there"}]
    chat = {"system": "be kind", "turns": [{"role": "user", "content": "hi"}, {"content": parts}]}
    paths = ["turns.content", "turns.content.text", "system"]
    assert words("a.jsonl", lines(chat), text_field=paths) == "hi there be kind"
    assert words("a.json", json.dumps({"data": [chat]}, indent=1), text_field="data.system") == (
        "be kind"
    )
    assert words("a.csv", "q,n,a\nwhy,1,so\n", text_field=["a", "q"]) == "so why"
    assert read("a.jsonl", lines(chat, chat), text_field=["system", "sytsem"]).remarks == [
        "no 'sytsem' field in 2 records, first on line 1"
    ]
    with pytest.raises(BadFileError, match="reach inside"):
        read("a.jsonl", lines(chat), text_field="turns")


def test_fields_are_the_other_short_values(read):
    record = {
        "url": "https://Example.org:8080/a",
        "post": {"body": "words", "by": {"name": " Ada "}},
        "tags": ["sea", 7],
        "seen": True,
        "empty": None,
        "long": "x" * 201,
        "replies": [{"a": 1}],
        "format": "paperback",
        "date": "1850-06-01",
    }
    assert read("a.jsonl", lines(record), text_field="post.body").documents[0].fields == {
        "file": "a.jsonl",
        "folder": "",
        "format": "paperback",
        "year": "1850",
        "host": "example.org",
        "url": "https://Example.org:8080/a",
        "post.by.name": "Ada",
        "tags": "sea, 7",
        "seen": "true",
        "date": "1850-06-01",
    }
    wide = read("a.jsonl", lines({"text": "a"} | {f"k{n}": n for n in range(60)}))
    assert ("k49" in wide.documents[0].fields, "k50" in wide.documents[0].fields) == (True, False)
    assert wide.remarks == ["only the first 50 fields of 1 document were kept"]


DAY, MOMENT = "2020-03-15T00:00:00", "2020-03-15T10:00:00"


@pytest.mark.parametrize(
    ("expected", "spellings"),
    [
        ("1850-01-01T00:00:00", [1850, "1850", 1850.0]),
        ("2020-03-01T00:00:00", ["2020-03", "3/2020", 202003, "March 2020"]),
        (DAY, [20200315, "2020/3/15", "15/03/2020", "3-15-2020", "15.3.2020", " 2020-03-15 "]),
        (DAY, ["15 March 2020", "Sunday, Mar 15th, 2020", "15-Mar-2020", "2020.03.15", 43905]),
        ("2020-04-03T00:00:00", ["03.04.2020"]),
        (MOMENT, [1584266400, 1584266400000, "1584266400000000", 1584266400000000000]),
        (MOMENT, ["2020-03-15T11:00:00+01:00", "2020-03-15 10:00:00 UTC", 20200315100000]),
        (MOMENT, ["Sun Mar 15 10:00:00 +0000 2020", "Sun, 15 Mar 2020 05:00:00 EST"]),
        (MOMENT, ["3/15/2020 10:00 AM", "15/Mar/2020:11:00:00 +0100", "2020:03:15 10:00:00"]),
        (
            MOMENT,
            ["2020-03-15 12:00:00 UTC+2", "2020-03-15 05:00 GMT-05:00", "3/15/2020 2:00 AM PST"],
        ),
        (MOMENT, ["Sun Mar 15 2020 11:00:00 GMT+0100 (Central European Standard Time)"]),
        (MOMENT, ["Sun Mar 15 11:00:00 CET 2020", "2020-03-15 15:30:00.000 +0530"]),
        (MOMENT, ["Sun, 15 Mar 2020 10:00:00 -0000 (GMT)", "Sunday 10:00 March 15 2020"]),
        ("2020-03-15T22:00:00", ["March 15, 2020 10:00 PM", "2020-03-15 10:00:00 pm"]),
        ("1960-01-01T00:00:00", [-315619200, -315619200000]),
    ],
)
def test_dates_as_people_have_them(read, expected, spellings):
    found = read("a.jsonl", lines(*({"text": "a", "date": it} for it in spellings)))
    assert [it.date for it in found.documents] == [f"{expected}+00:00"] * len(spellings)
    assert found.remarks == []


@pytest.mark.parametrize("key", ["@timestamp", "createdAt", "Published_At", "created_utc", "time"])
def test_dates_under_the_names_that_people_give_them(read, key):
    record = (
        {"text": "a", "year": 1999, key: 1584266400}
        if key != "time"
        else {"text": "a", key: MOMENT}
    )
    assert read("a.jsonl", lines(record)).documents[0].date == f"{MOMENT}+00:00"


@pytest.mark.parametrize(
    ("date", "problem"),
    [
        *((it, "could be read in two ways") for it in ("03/04/2020", "15/03/20", "1-2-2020 10:00")),
        *(
            (it, "could not be read")
            for it in ("spring", "15 March", 18336, "1850s", "2020-13-45", "2020-03-15 10:00 IST")
        ),
        *(
            (it, "could not be read")
            for it in ("1850-1855", 0, True, "31/02/2020", 10**30, {"a": 1})
        ),
    ],
)
def test_a_date_is_never_guessed(read, date, problem):
    found = read("a.jsonl", lines({"text": "a"}, {"text": "b", "date": date}))
    assert found.documents[1].date == found.documents[0].date  # which is the file's
    (remark,) = found.remarks
    assert remark.startswith(f"1 date {problem}, first on line 2; give --date-format")


def test_options_say_where_a_date_is_and_how_it_is_spelled(read):
    text = "date,sent,text\n1999,03/04/20,a\n1999,2020-05-06,b\n"
    found = read("a.csv", text, text_field="text", date_field="Sent", date_format="%d/%m/%y")
    assert [it.date[:10] for it in found.documents] == ["2020-04-03", "2020-05-06"]
    assert (
        "no --date-field in 2 records"
        in read("a.csv", text, text_field="text", date_field="x").reason
    )
    with pytest.raises(UsageError, match="%d/%m/%Y"):
        check_settings({"date_format": "dd/mm/yyyy"})


@pytest.mark.parametrize("compression", ["snappy", "zstd", "gzip"])
def test_parquet_from_pandas_and_duckdb(read, tmp_path, compression):
    frame = pandas.DataFrame(RECORDS).assign(picture=[b"\xff\xd8"] * 2)
    frame["date"] = pandas.to_datetime(frame["date"]).astype("datetime64[ns]") + pandas.Timedelta(1)
    assert summary(read("a.parquet", frame.to_parquet(compression=compression))) == FOUND
    duckdb.from_df(frame).write_parquet(str(tmp_path / "duck"), compression=compression)
    assert summary(read("part-0", (tmp_path / "duck").read_bytes())) == FOUND


def test_parquet_is_counted_whatever_its_row_groups_and_waits_for_its_library(start, monkeypatch):
    from wordstorm.formats import registry

    rows = [
        {"turns": [{"content": f"w{n % 7} " * 100}], "at": datetime.now(UTC)} for n in range(7000)
    ]
    data, pipeline = io.BytesIO(), start(text_field="turns.content")
    pandas.DataFrame(rows).to_parquet(data)
    with monkeypatch.context() as without:
        without.setattr("wordstorm.formats.readers.parquet.find_spec", lambda _: None)
        registry.reader_version.cache_clear()
        pipeline.settle({"a.parquet": data.getvalue()})
    registry.reader_version.cache_clear()
    assert "install pyarrow" in pipeline.reason("a.parquet")
    pipeline.settle()
    assert pipeline.totals() == {f"w{n}": 100_000 for n in range(7)}
    assert pipeline.index.text("a.parquet:7000").text.startswith("w6")


class Site(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        status, kind, body = {
            "/a": (200, "text/html", b"<title>Tides</title><p class=x>spring <td>tide"),
            "/b": (200, "text/html; charset=koi8-r", "<p>да".encode("koi8-r")),
            "/c": (200, "text/plain", b"plain <b>"),
            "/d": (200, "image/png", b"\x89PNG"),
        }.get(self.path, (404, "text/html", b"not found"))
        body = gzip.compress(body)
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for chunk in (body[:9], body[9:], b""):
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))


def test_a_warc_that_wget_wrote(read, tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever).start()
        urls = [f"http://127.0.0.1:{server.server_port}/{it}" for it in "abcde"]
        subprocess.run(["wget", "-q", "--no-proxy", "--warc-file=crawl", *urls], cwd=tmp_path)
        server.shutdown()
    data = (tmp_path / "crawl.warc.gz").read_bytes()
    for name, saved in {"a.warc.gz": data, "download": gzip.decompress(data)}.items():
        found = read(name, saved)
        assert [(it.document, " ".join(it.words)) for it in found.documents] == list(
            zip(urls, ["spring tide", "да", "plain b"], strict=False)
        )
        assert found.documents[0].fields["title"] == "Tides"
        assert found.remarks == [
            "left out 1 response that held no page or text",
            "left out 1 error page or redirect",
        ]


def test_wet_and_a_warc_with_records_that_cannot_count(read):
    text = warcs.record("conversion", "http://a.example/", "été WARC/1.0".encode(), "text/plain")
    film = warcs.response("http://b.example/", text * (70_000_000 // len(text)), "video/mp4")
    page = warcs.response("http://c.example/", b"<p>tide")
    found = read("a.wet", text + film + page + b"junk" + page + page[:-9])
    assert [(it.document[7], it.words, it.date[:4]) for it in found.documents] == [
        ("a", ["été", "warc", "1.0"], "2020"),
        *[("c", ["tide"], "2020")] * 2,
    ]
    assert found.remarks == [
        "left out 1 record of over 32 MiB",
        *["a record is damaged or cut short"] * 2,
    ]
