"""`wordstorm run` on real Storm, with its private Redis."""

import ipaddress
import shutil
import signal
import socket
import struct
import subprocess

import psutil
import pytest
import redis

from support import oracle
from support.chaos import LocalVictim, run_chaos
from support.commands import EXAMPLES, Commands, descendants, is_over
from support.waiting import until
from wordstorm.runtime.programs import redis_server

NOT_AUTHENTICATED = -124  # ZooKeeper's SESSIONCLOSEDREQUIRESASLAUTH


@pytest.mark.slow
def test_the_inverted_index_by_command_and_by_redis_cli(wordstorm, tmp_path):
    folder = shutil.copytree(EXAMPLES / "hello", tmp_path / "hello")
    server = redis_server(print)
    client = [server.with_name(server.name.replace("server", "cli")), "--no-auth-warning"]
    for _ in range(2):  # the second time after Redis has restarted and the folder has moved
        wordstorm("run", folder, "--once", "-i", "hello", "--reattach")
        assert [(it["word"], it["count"], it["documents"]) for it in wordstorm.json("top")] == [
            ("hello", 7, 3),
            ("jerry", 5, 3),
            ("tom", 4, 3),
        ]
        assert wordstorm("export", "inverted").stdout == (
            "hello\ta.txt-->3 b.txt-->2 c.txt-->2\n"
            "jerry\ta.txt-->1 b.txt-->3 c.txt-->1\n"
            "tom\ta.txt-->2 b.txt-->1 c.txt-->1\n"
        )
        url = wordstorm("url").stdout.strip()
        ask = [*client, "-u", url, "ZSCORE", "wordstorm:{hello}:counts", "hello"]
        assert subprocess.check_output(ask, text=True) == "7\n"
        stored = oracle.stored_postings(redis.Redis.from_url(url), "hello")
        assert stored == oracle.postings_of(oracle.texts_in(folder))
        wordstorm("stop")
        folder = folder.rename(f"{folder}-moved")
    assert (wordstorm.home / "redis/redis.conf").stat().st_mode & 0o077 == 0


@pytest.mark.slow
def test_the_running_word_count(wordstorm, tmp_path):
    folder, done = shutil.copytree(EXAMPLES / "tabs", tmp_path / "tabs"), tmp_path / "done"
    wordstorm(
        "run",
        folder,
        "--once",
        "--include",
        "*.txt",
        "--words",
        "tab",
        "--keep-case",
        "--done-dir",
        done,
    )
    assert (
        wordstorm("export", "totals").stdout
        == "Storm\t1\nbolt\t2\nspout\t1\nstorm\t2\nword count\t2\n"
    )
    assert oracle.texts_in(done).keys() == {"first.txt", "monday/second.txt"}
    assert oracle.texts_in(folder).keys() == {"notes.md"}


@pytest.mark.slow
def test_the_stop_word_count(wordstorm):
    wordstorm("run", EXAMPLES / "stopwords/texts", "--once", "--words", "whitespace", "--keep-case")
    both = {
        "It": 1,
        "The": 1,
        "boats": 2,
        "doesn": 1,
        "harbour": 1,
        "hold": 1,
        "old": 1,
        "rope": 1,
        "wind": 2,
    }
    for stop_list, own in {
        "lucene": {"s": 1, "t": 1},
        EXAMPLES / "stopwords/crunch.txt": {"an": 1},
    }.items():
        lines = [f"{word}\t{count}" for word, count in sorted((both | own).items())]
        assert wordstorm("export", "totals", "--stop-words", stop_list).stdout.splitlines() == lines


@pytest.mark.slow
def test_the_crawl_count(wordstorm):
    wordstorm(
        "run", EXAMPLES / "crawl", "--once", "--words", r"regex:(?<!\pL)(?=\pL)[^ ]*(?<=\pL)(?!\pL)"
    )
    tides = {"high": 1, "low": 1, "spring": 1, "tide": 3, "tides": 1}
    winds = {"at": 2, "high": 1, "low": 1, "wind": 2}
    assert wordstorm("export", "postings").stdout.splitlines() == [
        f"http://example.org/{page}\t{word}\t{count}"
        for page, counts in {"tides": tides, "winds": winds}.items()
        for word, count in counts.items()
    ]
    assert wordstorm.json("files")[0]["reason"] == "dropped 1 .pdf URL"


@pytest.mark.slow
def test_page_elements_and_a_failed_file(wordstorm, tmp_path):
    folder = shutil.copytree(EXAMPLES / "followers", tmp_path / "followers")
    (folder / "cut.gz").write_bytes(b"\x1f\x8b\x08")
    selectors = ["--record", "li.follow_item", "--key", "a.name", "--value", ".intro"]
    assert "Failed: cut.gz" in wordstorm("run", folder, "--once", *selectors, status=1).stderr
    assert (
        wordstorm("export", "records").stdout
        == "heron\tWades at dawn. Fishes at dusk.\n白鹤\t喜欢下雨\n"
    )
    assert wordstorm.json("records", "白鹤") == [{"key": "白鹤", "values": ["喜欢下雨"]}]


def zookeeper_errors(address):
    """Return the error codes that listing the root and making a node get, with no login."""

    def ask(body):
        peer.sendall(struct.pack(">i", len(body)) + body)
        return replies.read(struct.unpack(">i", replies.read(4))[0])

    open_to_all = struct.pack(">iii5si6s", 1, 31, 5, b"world", 6, b"anyone")
    listing = struct.pack(">iii1s?", 1, 8, 1, b"/", False)
    making = struct.pack(">iii2si", 1, 1, 2, b"/x", 0) + open_to_all + bytes(4)
    found = []
    for request in (listing, making):
        with socket.create_connection(address, 10) as peer, peer.makefile("rb") as replies:
            ask(struct.pack(">iqiqi16s", 0, 0, 10_000, 0, 16, bytes(16)))
            found.append(struct.unpack_from(">iqi", ask(request))[2])
    return found


@pytest.mark.slow
def test_names_and_patterns_need_not_be_ascii_in_the_c_locale(tmp_path):
    wordstorm, folder = Commands(tmp_path / "höme", LC_ALL="C"), tmp_path / "Bücher"
    folder.mkdir()
    (folder / "é.txt").write_text("café thé tea", encoding="utf-8")
    try:
        wordstorm("run", folder, "--once", "--words", "regex:[a-z]+é")
        assert (
            wordstorm("export", "postings", "-i", "Bücher").stdout
            == "é.txt\tcafé\t1\né.txt\tthé\t1\n"
        )
    finally:
        wordstorm("stop")


def test_a_run_is_live_private_and_alone(wordstorm, tmp_path):
    folder = tmp_path / "live"
    folder.mkdir()
    with wordstorm.running("run", folder) as run:
        wordstorm("wait", "--timeout", 120)
        (folder / "a.txt").write_text("live words")
        until(lambda: wordstorm.json("count", "live")[0]["count"] == 1)
        server = psutil.Process(int((wordstorm.home / "redis/redis.pid").read_text()))
        family = [run, server, *run.children(recursive=True)]
        sockets = [it for process in family for it in process.net_connections() if not it.raddr]
        assert sockets
        assert all(ipaddress.ip_address(it.laddr.ip).is_loopback for it in sockets)
        (zookeeper,) = [
            it.laddr for it in descendants(run, "Launcher")[0].net_connections() if not it.raddr
        ]
        assert zookeeper_errors(zookeeper) == [NOT_AUTHENTICATED] * 2
        assert "already being counted" in wordstorm.refusal("run", folder)
        assert "is being counted" in wordstorm.refusal("stop")
        (folder / "a.txt").unlink()
        wordstorm("forget", folder / "a.txt")
        assert wordstorm.json("top") == []
        assert wordstorm.json("verify")["ok"]
        password = wordstorm("url").stdout.split(":")[2].split("@")[0]
        exposed = [run.said(), *(path.read_text() for path in wordstorm.home.glob("logs/*"))]
        exposed += [" ".join(process.cmdline()) for process in family]
        assert password not in "".join(exposed)
        wordstorm("drop", "--yes")
        assert (run.wait(30), "has been dropped" in run.said()) == (1, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda it: it.name
)
def test_no_process_outlives_a_run(wordstorm, sent):
    with wordstorm.running("run", EXAMPLES / "hello") as run:
        wordstorm("wait", "--timeout", 120)
        family = run.children(recursive=True)
        descendants(run, "SplitBolt")[0].suspend()  # like a busy one, it sees no end of input
        run.send_signal(sent)
        assert run.wait(30) == (-sent if sent == signal.SIGKILL else 0)
        until(lambda: all(map(is_over, family)), what="every child has ended")


@pytest.mark.slow
def test_a_storm_that_keeps_dying_is_given_up_on_with_the_logs_path(wordstorm):
    wordstorm.environment["_JAVA_OPTIONS"] = "-Dstorm.conf.file=missing.yaml"
    said = wordstorm("run", EXAMPLES / "hello", status=1).stderr.splitlines()[-1]
    assert "keeps dying" in said
    assert "missing.yaml" in (wordstorm.home / "logs/hello.log").read_text()
    assert said.endswith(str(wordstorm.home / "logs/hello.log"))


@pytest.mark.slow
def test_counts_stay_exact_when_parts_of_a_run_are_killed(tmp_path):
    faults = ["kill a count bolt", "kill Redis", "forget", "kill the run"]
    with LocalVictim(tmp_path, mode="default") as victim:
        report = run_chaos(victim, faults, seed=1)
    assert (len(report.recoveries), report.wrong) == (4, None)
