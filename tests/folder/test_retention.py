"""`--keep` takes old text out of every count, and it stays out. The tests set the time of day."""

import json
import os
import time
from datetime import UTC, datetime

import pytest

from support import oracle
from support.pipeline import SMALL
from support.redis_server import RedisServer
from wordstorm.admin.verify.partitions import verify_all
from wordstorm.model.errors import UsageError
from wordstorm.pipeline.tuning import Tuning
from wordstorm.source.routing import partition_of

DAY = 86_400


@pytest.fixture
def days(monkeypatch):
    """Let some days pass. Files' own times stay as they are."""
    passed, real = [0], time.time
    monkeypatch.setattr(time, "time", lambda: real() + DAY * passed[0])

    def days(count):
        passed[0] += count

    return days


def append(pipeline, name, text):
    with (pipeline.folder / name).open("a") as file:
        file.write(text)
    pipeline.settle()


def check(pipeline, texts):
    pipeline.check(texts)
    assert pipeline.index.status().documents == len(texts)
    assert verify_all(pipeline.index.reader.parts, repair=False).differences == []


def record(id, age, text="rain"):
    date = datetime.fromtimestamp(time.time() - age * DAY, UTC).isoformat()
    return json.dumps({"id": id, "date": date, "text": text}) + "\n"


def test_old_text_leaves_unasked_and_its_file_and_receipt_stay(start, days):
    pipeline = start(keep="7d")
    pipeline.settle({"old.txt": "rain gale"})
    before = (pipeline.folder / "old.txt").stat()
    days(5)
    pipeline.settle({"new.txt": "rain"})
    days(3)
    pipeline.run_for(10)
    assert pipeline.postings() == oracle.postings_of({"new.txt": "rain"})
    assert pipeline.reason("old.txt") == "all of its text has expired, under --keep"
    with pytest.raises(UsageError, match=r"no document 'old\.txt' \(all of its text has expired"):
        pipeline.index.text("old.txt")
    check(pipeline, {"new.txt": "rain"})
    after = (pipeline.folder / "old.txt").stat()
    assert (after.st_mtime_ns, after.st_ctime_ns) == (before.st_mtime_ns, before.st_ctime_ns)
    days(5)
    check(pipeline, {})
    assert pipeline.public_keys() == pipeline.stored_segments() == set()
    assert "--keep takes old text out" in pipeline.index.top().notes[0]


@pytest.mark.parametrize("tuning", [SMALL, Tuning()], ids=["small pieces", "large ones"])
def test_a_log_loses_each_days_lines_in_turn_as_it_grows_and_is_rotated(start, days, tuning):
    pipeline, name, lines = start(keep="3d", tuning=tuning), "app.log", []
    for day in range(9):
        lines.append(f"day{day} of the log\n" * (1 + day % 3))
        append(pipeline, name, lines[-1])
        if day == 5:
            (pipeline.folder / name).rename(pipeline.folder / (name := "app.log.1"))
        if day % 2:
            pipeline.restart()
        pipeline.settle()
        assert pipeline.postings() == oracle.postings_of({name: "".join(lines[-3:])})
        days(1.01)
    assert (
        pipeline.reason(name) == "some of its text has expired, under --keep; rotated from app.log"
    )
    check(pipeline, {name: "".join(lines[-2:])})


def test_expired_lines_never_show_again_when_an_unfinished_one_grows(start, days):
    pipeline = start(keep="1d")
    pipeline.settle({"a.txt": "old line\nhalf"})
    days(2)
    pipeline.settle()
    pipeline.restart(keep="forever")
    append(pipeline, "a.txt", "way there\n")
    check(pipeline, {"a.txt": "halfway there"})


def test_keep_can_be_given_later_and_an_edit_is_new_text(start, days):
    pipeline = start()
    pipeline.settle({"a.txt": "rain", "b.txt": "gale"})
    days(2)
    pipeline.restart(keep="1d")
    check(pipeline, {})
    pipeline.settle({"a.txt": "snow"})
    assert pipeline.reason("a.txt") is None
    check(pipeline, {"a.txt": "snow"})


def test_expired_text_stays_so_in_another_partition(start, days):
    pipeline = start(keep="1d", partitions=2)
    old, new = (next(it for it in "abcdefgh" if partition_of(it.encode(), 2) == n) for n in (0, 1))
    pipeline.settle({old: "rain\n"})
    days(0.9)
    append(pipeline, old, "gale\n")
    days(0.2)
    pipeline.settle()
    (pipeline.folder / old).rename(pipeline.folder / new)
    check(pipeline, {new: "gale"})
    days(0.9)
    check(pipeline, {})


@pytest.mark.slow
@pytest.mark.parametrize("tuning", [SMALL, Tuning()], ids=["small pieces", "large ones"])
def test_by_date_each_record_leaves_at_its_own_time(start, days, tuning):
    pipeline, ages = start(keep="7d", keep_by="date", tuning=tuning), [3, 9, 1, 5, 30, 3]
    texts = {f"r{n}": "" if n == 3 else f"rain word{n}" for n in range(len(ages))}
    pipeline.settle({"a.jsonl": "".join(map(record, texts, ages, texts.values()))})
    for passed in (0, 3, 5, 7):
        check(
            pipeline,
            {id: it for (id, it), age in zip(texts.items(), ages, strict=True) if age + passed < 7},
        )
        assert "expired" in pipeline.reason("a.jsonl")
        days({0: 3}.get(passed, 2))
    append(pipeline, "a.jsonl", record("late", 8) + record("fresh", 0))
    check(pipeline, {"fresh": "rain"})


def test_by_date_a_file_goes_by_the_date_that_it_was_given_or_else_its_time(start):
    pipeline = start(keep="52w", keep_by="date")
    pipeline.settle()
    pipeline.index.fields(from_names="{year}-*.txt")
    pipeline.write({"1950-a.txt": "a", "2999-b.txt": "b", "c.txt": "c", "d.txt": "d"})
    for name in ("2999-b.txt", "c.txt"):
        os.utime(pipeline.folder / name, (1e9, 1e9))
    check(pipeline, {"2999-b.txt": "b", "d.txt": "d"})
    os.utime(pipeline.folder / "c.txt")
    check(pipeline, {"2999-b.txt": "b", "d.txt": "d"})


@pytest.mark.slow
@pytest.mark.parametrize("way", ["deleted", "done-dir", "one log"])
def test_under_a_steady_load_what_redis_holds_levels_off(start, days, tmp_path, way):
    pipeline = start(keep="3d", **{"done_dir": str(tmp_path / "done")} if way == "done-dir" else {})
    sizes = []
    for day in range(16 if way == "done-dir" else 30):
        texts = {
            f"{day}-{n}.txt": " ".join(f"w{day:02}x{n}x{it}" for it in range(40)) + "\n"
            for n in range(8)
        }
        if way == "one log":
            append(pipeline, "app.log", "".join(texts.values()))
        else:
            pipeline.write(texts)
            for name in texts:
                os.utime(pipeline.folder / name, (time.time(),) * 2)
            pipeline.settle()
            for name in texts:
                (pipeline.folder / name).unlink(missing_ok=True)
        keys = pipeline.client.keys(pipeline.keys.prefix + "*")
        sizes.append(
            sum(len(pipeline.client.dump(it) or b"") for it in keys if b":answer:" not in it)
        )
        days(1.01)
    third = len(sizes) // 3
    assert max(sizes[-third:]) < 1.1 * max(sizes[: 2 * third])
    assert len(pipeline.states()) <= 8 * 8


def test_expiry_makes_room_in_a_full_redis(start, days, tmp_path):
    with RedisServer(tmp_path / "redis", "--appendonly", "yes") as server:
        pipeline = start(server, keep="1d")
        pipeline.settle({"a.txt": "rain"})
        server.client.config_set("maxmemory", 1)
        days(2)
        pipeline.run_for(12)
        assert pipeline.totals() == {}


@pytest.mark.slow
def test_a_keep_that_is_no_duration_changes_nothing(wordstorm, tmp_path):
    for given in ("7", "7days", "0d", "-1d", ""):
        assert "is no duration" in wordstorm.refusal("run", tmp_path, f"--keep={given}", status=2)
    assert "goes with --keep" in wordstorm.refusal("run", tmp_path, "--keep-by", "date", status=2)
    assert wordstorm.json("indexes") == []
