"""The JSON API, its bounds, and the probes."""

import contextlib
import json
import random
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psutil
import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from support.commands import descendants, is_over, serving
from support.redis_server import RedisServer
from support.waiting import until
from wordstorm.store import indexes

TEXTS = {
    "a.txt": "the storm and the sea",
    "b.txt": "שלום עולם storm 他们学习中文",
    "c.bin": b"\0\1\2",
}


@pytest.fixture
def site(pipeline, asking):
    pipeline.settle(TEXTS)
    with serving(asking(pipeline), "serve") as served:
        yield served.address


@pytest.mark.slow
def test_the_api_answers_as_the_commands_do(site, wordstorm):
    for path, call in {
        "top?n=3&stop_words=lucene": "top -n 3 --stop-words lucene",
        "count?word=Storm&word=no&in=a*": "count Storm no --in a*",
        "docs?word=storm": "docs storm",
        "kwic?query=the": "kwic the",
        "ngrams?size=2": "ngrams 2",
        "collocates?word=sea": "collocates sea",
        "files": "files",
        "top?group=file&dispersion=true&match=stem&language=en&min_count=2": (
            "top --group file --dispersion --match stem --language en --min-count 2"
        ),
        "count?word=s*&group=file&not_in=b*": "count s* --group file --not-in b*",
        "kwic?query=*&sample=3&seed=2&sort=R1": "kwic * --sample 3 --seed 2 --sort R1",
        "collocates?word=the&right=1&measure=t": "collocates the --right 1 --measure t",
        "compare?part=file=a*&against=file=b*": "compare --part file=a* --against file=b*",
        "trend?word=sea&every=10y&until=2999": "trend sea --every 10y --until 2999",
        "summary?group=format&where=file!=b*": "summary --group format --where file!=b*",
        "fields": "fields",
        "duplicates": "duplicates",
    }.items():
        assert requests.get(f"{site}/api/{path}").json() == wordstorm.json(*call.split())
    noted = requests.get(f"{site}/api/count", {"word": "#שלום"}).headers["Wordstorm-Notes"]
    assert json.loads(noted) == ["'#שלום' was looked up as 'שלום': only words are counted"]
    posted = requests.post(f"{site}/api/overlap?size=2&name=t.jsonl", '{"text": "the sea is"}')
    assert posted.json() == [{"name": "t.jsonl:1", "ngrams": 2, "found": 1}]
    assert requests.get(f"{site}/api/overlap?size=2&text=and the sea").json()[0]["found"] == 2
    with ThreadPoolExecutor(20) as visitors:
        answers = visitors.map(requests.get, [f"{site}/api/search?query=storm"] * 40)
        assert {len(answer.json()) for answer in answers} == {2}
    assert "/api/kwic" in requests.get(f"{site}/openapi.json").json()["paths"]


def test_the_api_refuses_what_it_should(site, tmp_path):
    (tmp_path / "private.txt").write_text("storm")
    for path, status in {
        f"top?stop_words={tmp_path}/private.txt": 400,
        "top?n=-1": 400,
        "top?group=a&group=file": 400,
        "fields?from_names={a}.txt": 400,
        "top?index=no": 404,
    }.items():
        answer = requests.get(f"{site}/api/{path}")
        assert (answer.status_code, list(answer.json())) == (status, ["error"])
    assert "stop_words" in requests.get(f"{site}/api/top?stopwords=en").json()["error"]
    assert requests.post(f"{site}/api/overlap?name=../a.txt", "words").status_code == 400
    assert requests.post(f"{site}/api/overlap", files={"file": "words"}).status_code == 400
    assert requests.post(f"{site}/api/top").status_code == 405
    assert requests.get(f"{site}/api/top", headers={"Host": "evil.example"}).status_code == 400
    assert (
        requests.get(f"{site}/api/top", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403
    )


def test_every_path_refuses_a_parameter_that_it_does_not_know(site):
    paths = [it for it in requests.get(f"{site}/openapi.json").json()["paths"] if "/api/" in it]
    assert {"/api/indexes", "/api/pulse", "/api/excerpt"} < set(paths)
    for path in paths:
        assert "no parameter 'nn'" in requests.get(f"{site}{path}?nn=1").json()["error"], path


def test_a_page_of_rows_comes_with_its_total(site):
    answer = requests.get(f"{site}/api/top?n=2&offset=1&in=a.txt")
    assert [it["word"] for it in answer.json()] == ["and", "sea"]
    assert answer.headers["Wordstorm-Total"] == "4"
    for path in ("top?n=0&offset=1", "top?group=file&offset=0", "summary?offset=0"):
        assert "offset" in requests.get(f"{site}/api/{path}").json()["error"]


def test_an_answer_is_never_of_an_earlier_index(pipeline, server):
    def names():
        found = requests.get(f"{server}/api/docs", {"word": "rain", "index": pipeline.name})
        return [it["document"] for it in found.json()]

    pipeline.settle({"a.txt": "rain"})
    assert names() == ["a.txt"]
    (pipeline.folder / "a.txt").rename(pipeline.folder / "b.txt")
    pipeline.settle()
    assert names() == ["b.txt"]
    counter = pipeline.client.hgetall(pipeline.keys.stats)
    pipeline.close()
    indexes.drop(pipeline.store, pipeline.keys)
    (pipeline.folder / "b.txt").rename(pipeline.folder / "c.txt")
    pipeline.restart()
    pipeline.settle()
    pipeline.client.hset(pipeline.keys.stats, mapping=counter)  # as it may be by chance
    assert names() == ["c.txt"]


@pytest.fixture
def varied(pipeline, asking):
    """A server, and half a million words among which no five in a row repeat."""
    chance = random.Random(1)
    pipeline.settle({"a.txt": " ".join(f"w{chance.randrange(10_000)}" for _ in range(500_000))})
    with serving(asking(pipeline), "serve") as served:
        yield served


@pytest.mark.slow
def test_a_long_answer_never_passes_through_the_servers_memory(varied):
    assert requests.get(f"{varied.address}/api/ngrams?size=5&n=1").ok
    before, most, size, lines = varied.memory_info().rss, 0, 0, 0
    with requests.get(f"{varied.address}/api/ngrams?size=5&n=0", stream=True) as answer:
        for chunk in answer.iter_content(1 << 20):
            most = max(most, varied.memory_info().rss)
            size, lines = size + len(chunk), lines + chunk.count(b"}")
    assert lines == 499_996
    assert most - before < size / 4


@pytest.mark.slow
def test_work_stops_when_its_client_has_gone(varied):
    assert requests.get(f"{varied.address}/api/ngrams?size=5&n=1").ok
    (worker,) = descendants(varied, "to_process")
    idle, address = sum(worker.cpu_times()[:2]), urlsplit(varied.address)
    with socket.create_connection((address.hostname, address.port)) as client:
        client.sendall(b"GET /api/ngrams?size=50&n=0 HTTP/1.1\r\nHost: localhost\r\n\r\n")
        until(lambda: sum(worker.cpu_times()[:2]) > idle + 0.05)
        worker.suspend()  # so that it cannot finish first
    try:
        until(lambda: is_over(worker), 20)
    finally:
        with contextlib.suppress(psutil.Error):
            worker.resume()
    assert requests.get(f"{varied.address}/api/ngrams?size=4&n=1").json()[0]["count"] == 1


def test_a_worker_imports_nothing_from_the_current_directory(pipeline, asking):
    pipeline.settle(TEXTS)
    wordstorm = asking(pipeline)
    wordstorm.program.insert(1, "-P")
    (wordstorm.cwd / "pickle.py").write_text("raise SystemExit")
    with serving(wordstorm, "serve") as served:
        assert requests.get(f"{served.address}/api/count?word=the").json()[0]["count"] == 2


def test_metrics_and_health_follow_redis(start, wordstorm, tmp_path):
    def metrics():
        families = text_string_to_metric_families(requests.get(f"{site}/metrics").text)
        return {
            (it.name, it.labels.get("state")): it.value for some in families for it in some.samples
        }

    with RedisServer(tmp_path / "redis") as redis:
        start(redis).settle(TEXTS)
        with serving(wordstorm, "serve", "--redis", redis.url) as served:
            site = served.address
            found = metrics()
            assert (found["wordstorm_files", "counted"], found["wordstorm_files", "skipped"]) == (
                2,
                1,
            )
            assert (found["wordstorm_words", None], found["wordstorm_replays_total", None]) == (
                11,
                0,
            )
            assert found["wordstorm_redis_memory_bytes", None] > 0
            redis.kill()
            assert metrics() == {("wordstorm_redis_up", None): 0}
            assert requests.get(f"{site}/healthz").status_code == 503
            assert requests.get(f"{site}/api/top").status_code == 503
