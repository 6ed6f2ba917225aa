"""Counts can be followed by a command, by server-sent events, and by Prometheus."""

import json
import signal

import pytest
import requests

from support.commands import serving
from support.redis_server import RedisServer
from support.waiting import until


def change(word, count, by):
    return {"word": word, "count": count, "change": by}


def test_follow_writes_a_line_for_each_change_and_outlasts_redis(start, wordstorm, tmp_path):
    def lines():
        return [json.loads(it) for it in follow.said().splitlines() if it.startswith("{")]

    with RedisServer(tmp_path / "redis", "--appendonly", "yes") as redis:
        pipeline = start(redis, partitions=2)
        pipeline.settle({"a.txt": "an error, timed out"})
        with wordstorm.running("follow", "Error", "timed *", "--redis", redis.url) as follow:
            until(lambda: lines() == [change("error", 1, 0), change("timed *", 1, 0)])
            pipeline.settle({"other.txt": "calm"})
            pipeline.settle({"b.txt": "error error"})
            until(lambda: lines()[2:] == [change("error", 3, 2)])
            redis.kill()
            until(lambda: "cannot be reached" in follow.said())
            redis.start()
            pipeline.settle({"a.txt": "an error"})
            until(lambda: lines()[3:] == [change("timed *", 0, -1)])
            follow.send_signal(signal.SIGINT)
            assert follow.wait(30) == 0
        said = wordstorm.refusal(
            "follow", "the", "--stop-words", "en", "--redis", redis.url, status=2
        )
        assert "is a stop word" in said


@pytest.mark.slow
def test_text_that_leaves_a_window_of_time_is_a_change(pipeline):
    pipeline.settle({"a.txt": "error"})
    changes = pipeline.index.follow("error", since="4s")
    assert [(it.count, it.change) for it in (next(changes), next(changes))] == [(1, 0), (0, -1)]


@pytest.mark.slow
def test_a_browser_gets_the_same_as_events(pipeline, visit, server):
    pipeline.settle({"logs/a.txt": "error", "b.txt": "error"})
    page, url = visit(pipeline), f"{server}/api/follow?word=error&in=logs&index={pipeline.name}"
    page.evaluate(
        "url => { window.seen = []; "
        "new EventSource(url).onmessage = it => seen.push(JSON.parse(it.data)) }",
        url,
    )
    until(lambda: page.evaluate("seen") == [change("error", 1, 0)])
    pipeline.settle({"logs/c.txt": "error error"})
    until(lambda: page.evaluate("seen")[1:] == [change("error", 3, 2)])
    assert requests.get(f"{server}/api/follow?word=a&index=none").status_code == 404


def test_events_start_with_the_notes_on_the_question(pipeline, server):
    pipeline.settle({"logs/a.txt": "error"})
    asked = {"word": "error", "in": "lgs", "index": pipeline.name}
    with requests.get(f"{server}/api/follow", asked, stream=True, timeout=30) as events:
        lines = events.iter_lines(1, decode_unicode=True)
        assert next(lines) == "event: note"
        assert "'lgs' matches no document" in json.loads(next(lines).removeprefix("data:"))["note"]


def test_a_metric_word_is_only_for_those_who_are_let_in(pipeline, asking):
    pipeline.settle({"a.txt": 'a "secret" secret plan'})
    wordstorm = asking(pipeline)
    with serving(
        wordstorm, "serve", "--metric-word", "secret", "--metric-word", '"secret *"'
    ) as served:
        visitor = requests.Session()
        visitor.get(served.link)
        scraped = visitor.get(f"{served.address}/metrics").text
        assert f'wordstorm_word_count{{index="{pipeline.name}",word="secret"}} 2.0' in scraped
        assert 'word="\\"secret *\\""} 2.0' in scraped
        stranger = requests.get(f"{served.address}/metrics", headers={"Via": "1.1 another"})
        assert ("wordstorm_words" in stranger.text, "secret" in stranger.text) == (True, False)
    assert "/(/" in wordstorm.refusal("serve", "--metric-word", "/(/", status=2)
