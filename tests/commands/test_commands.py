"""What the commands print, and how they end. The counting here needs no Storm."""

import csv
import io
import re

import pytest
import scipy.io

from support.commands import EXAMPLES
from wordstorm.analysis.stopwords import stop_words
from wordstorm.analysis.words import WordRule
from wordstorm.cli.main import COMMANDS

HOSTILE = {"=cmd\t\x1b[31m\n.txt": "=1+1 @sum \x1b]0;title\x07 \u202eevil 中文 \x9b1m a\\b"}


@pytest.fixture
def hello(pipeline, asking):
    pipeline.settle({path.name: path.read_text() for path in (EXAMPLES / "hello").iterdir()})
    return asking(pipeline)


def test_each_command_has_an_example_in_its_help(wordstorm):
    names = [command.__name__ for commands in COMMANDS.values() for command in commands]
    listing = wordstorm("--help").stdout
    assert all(re.search(rf"\b{name}\b", listing) for name in names)
    for commands in COMMANDS.values():
        assert all(f"wordstorm {command.__name__}" in command.__doc__ for command in commands)


@pytest.mark.slow
def test_every_question_answers_as_a_table(hello):
    for call, expected in {
        "top": r"hello +7 +3 +437,500.00",
        "count TOM nobody": r"tom +4 .*\nnobody +0",
        "docs jerry -n 1": r"b.txt +3 +500,000.00\n$",
        "search tom": r"a.txt\n +hello «tom» hello",
        "kwic tom jerry --width 6": r"^jerry tom jerry +b.txt  line \d\n$",
        "ngrams 2": r"hello jerry +4 +3",
        "collocates tom --window 1": r"hello +4",
        "compare b.txt": r"\njerry +3 +2",
        "trend tom": r"Z +\d .*█",
        "summary --group file": r"b.txt +1 +6 +3",
        "fields": r"file +3 +3",
        "top --group file -n 1 --dispersion": r"b.txt +jerry +3 +1 +500,000.00 +0.00",
        "text c.txt": r"^hello jerry\nhello tom\n$",
        "status": r"words +16 \(3 distinct\)",
        "files --state counted": r"a.txt +counted +6 +utf-8",
        "verify": "equals a recount",
    }.items():
        assert re.search(expected, hello(*call.split()).stdout), call
    assert hello.json("rising", "--since", "1h") == hello.json("files", "--state", "failed") == []


@pytest.mark.slow
def test_exports(hello, tmp_path):
    assert hello("export", "totals").stdout == "hello\t7\njerry\t5\ntom\t4\n"
    assert hello("export", "totals", "--in", "c*", "-n", 2).stdout == "hello\t2\njerry\t1\n"
    assert hello("export", "postings").stdout.startswith("a.txt\thello\t3\na.txt\tjerry\t1\n")
    assert hello.json("export", "postings")[-1] == {"document": "c.txt", "word": "tom", "count": 1}
    for _ in range(2):
        hello("export", "matrix", "-o", tmp_path / "matrix")
    counts = scipy.io.mmread(tmp_path / "matrix/counts.mtx", spmatrix=False).toarray()
    assert counts.tolist() == [[3, 1, 2], [2, 3, 1], [2, 1, 1]]
    assert (tmp_path / "matrix/words.txt").read_text() == "hello\njerry\ntom\n"
    assert (tmp_path / "matrix/documents.txt").read_text() == "a.txt\nb.txt\nc.txt\n"
    assert "other than a matrix" in hello.refusal("export", "matrix", "-o", tmp_path, status=2)


def test_a_failed_export_leaves_its_target_as_it_was(hello, pipeline, tmp_path):
    target = tmp_path / "out" / "postings.tsv"
    target.parent.mkdir()
    target.write_text("earlier")
    pipeline.client.delete(*map(pipeline.keys.segment, pipeline.listed_segments()))
    hello.refusal("export", "postings", "-o", target)
    assert (target.read_text(), list(target.parent.iterdir())) == ("earlier", [target])


@pytest.mark.slow
def test_users_text_stays_text(start, asking, tmp_path):
    pipeline = start(words="whitespace")
    pipeline.settle(HOSTILE)
    wordstorm = asking(pipeline)
    for call in (
        "top",
        "files",
        "search 中文",
        "kwic 中文",
        "export inverted",
        "top --format json",
    ):
        assert not re.search("[\x1b\x07\x9b\u202e]", wordstorm(*call.split()).stdout), call
    assert wordstorm.json("docs", "中文")[0]["document"] == next(iter(HOSTILE))
    rows = [line.split("\t") for line in wordstorm("export", "postings").stdout.splitlines()]
    assert ({len(row) for row in rows}, rows[0][0]) == ({3}, r"=cmd\t\x1b[31m\n.txt")
    wordstorm("export", "postings", "-o", tmp_path / "out.csv")
    data = (tmp_path / "out.csv").read_bytes()
    assert data.startswith(b"\xef\xbb\xbfdocument,word,count\r\n")
    cells = {cell for row in csv.reader(io.StringIO(data.decode("utf-8-sig"))) for cell in row}
    assert {"'=1+1", "'@sum", "中文"} <= cells
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


def test_stop_lists(pipeline, tmp_path):
    pipeline.settle()
    rule = WordRule(pipeline.index.settings)
    assert len(stop_words("lucene", rule)) == 33
    assert {"und", "dass"} <= stop_words("de", rule)
    (tmp_path / "list.txt").write_text("# mine\r\nThe\r\n\r\nit’s, Café\r\n", encoding="utf-16")
    assert {"the", "it's", "café"} <= stop_words(str(tmp_path / "list.txt"), rule)


def test_explain_needs_no_server(wordstorm):
    found = wordstorm.json("explain", EXAMPLES / "hello/c.txt")
    assert (found["format"], found["encoding"]) == ("text", "utf-8")
    (document,) = found["documents"]
    assert (document["document"], document["words"]) == (
        "c.txt",
        ["hello", "jerry", "hello", "tom"],
    )
    assert (document["fields"]["format"], found["remarks"]) == ("text", [])
    assert not (wordstorm.home / "redis").exists()


@pytest.mark.slow
def test_wrong_calls_say_what_helps(hello, pipeline, tmp_path):
    folder = pipeline.folder
    for call, status, said in [
        (["run", tmp_path / "missing"], 1, "not a folder"),
        (["run", folder, "--words", "regex:("], 2, "bad pattern"),
        (["run", folder, "--select", "p["], 2, "not a CSS selector"),
        (["run", folder, "--encoding", "klingon"], 2, "not known"),
        (["run", folder, "--record", "li"], 2, "go together"),
        (["run", folder, "--done-dir", tmp_path], 2, "folder above"),
        (["run", folder, "--keep-case"], 2, "a different --keep-case"),
        (["run", tmp_path], 2, "--reattach"),
        (["top", "-i", "nothing"], 1, "no index 'nothing'"),
        (["top", "-i", "a}b*"], 2, "cannot name an index"),
        (["top", "--since", "yesterday"], 2, "10m"),
        (["top", "--stop-words", "xx"], 2, "language code"),
        (["wait", "--timeout", 0.3], 1, "gave up"),
        (["drop"], 2, "--yes"),
        (["serve", "--host", "0.0.0.0"], 2, "WORDSTORM_TOKEN"),
    ]:
        assert said in hello.refusal(*call, status=status), call


def test_verify_exits_with_1_until_it_has_repaired(hello, pipeline):
    pipeline.spout.pause()
    pipeline.client.hset(pipeline.keys.word_prefix + b"tom", "1", 40)
    assert hello.json("verify", status=1)["ok"] is False
    assert hello.json("verify", "--repair")["differences"] == []


def test_drop_and_indexes(hello, pipeline):
    assert {"name": pipeline.name, "folder": str(pipeline.folder)} in hello.json("indexes")
    hello("drop", "--yes")
    assert pipeline.name not in [it["name"] for it in hello.json("indexes")]
