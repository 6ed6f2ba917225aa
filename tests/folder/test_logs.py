"""Logs: rotated by the real logrotate, copied by the real rsync, growing, and cut short."""

import itertools
import logging.handlers
import os
import random
import shutil
import subprocess
import time
from collections import Counter
from datetime import UTC, datetime

import pytest
from watchdog.events import FileMovedEvent

from support import oracle
from support.logs import Log
from support.pipeline import SMALL
from wordstorm.pipeline.tuning import Tuning
from wordstorm.source.pending import PendingPath
from wordstorm.source.scan import signature

LOGROTATE = shutil.which("logrotate") or "/usr/sbin/logrotate"
ROTATIONS = [
    "create",
    "nocreate",
    "create\ncompress",
    "create\ncompress\ndelaycompress",
    "copytruncate",
    "copytruncate\ncompress",
    "create\nolddir old\ncreateolddir",
    "create\nextension .log\ncompress",
    "create\ndateext\ndateformat -%Y%m%d-%s",
]
LINES = "".join(f"line number {n} of many\n" for n in range(40))


@pytest.fixture(params=["events", "scans alone", "stopped"])
def watching(request):
    return request.param


@pytest.fixture
def pipeline(start, watching):
    pipeline = start(tuning=SMALL, events=watching == "events")
    pipeline.settle()
    return pipeline


@pytest.fixture
def catch_up(pipeline, watching):
    def catch_up():
        if watching == "stopped":
            pipeline.spout.pause()
            pipeline.restart()
        pipeline.settle()
        return pipeline.totals()

    return catch_up


def append(path, text):
    with path.open("ab") as file:
        file.write(text.encode() if isinstance(text, str) else text)


def logrotate(log, options, scratch):
    (scratch / "rotate.conf").write_text(f"{log} {{\nrotate 2\n{options}\n}}\n")
    (scratch / "rotate.conf").chmod(0o644)
    log.parent.chmod(0o755)
    time.sleep(1.01 if "dateext" in options else 0.01)  # it names files by the second
    command = [LOGROTATE, "--force", "--state", scratch / "rotate.state", scratch / "rotate.conf"]
    subprocess.run(command, check=True)
    time.sleep(0.01)


def once(*words):
    return Counter(words)


@pytest.mark.slow
@pytest.mark.parametrize("options", ROTATIONS)
def test_every_day_counts_once_through_logrotate(pipeline, catch_up, tmp_path, options):
    log, days = pipeline.folder / "app.log", 4 if "dateext" in options else 5
    since = []
    for day in range(days):
        since.append(datetime.now(UTC))
        append(log, f"day{day}\n")
        catch_up()
        append(log, f"closing{day}\n")
        logrotate(log, options, tmp_path)
        catch_up()
    expected = once(*(f"{word}{day}" for word in ("day", "closing") for day in range(days)))
    assert catch_up() == expected
    assert (pipeline.index.status().gone_words, pipeline.index.status().problems) == (
        2 * days - 4,
        [],
    )
    new = {it.word for it in pipeline.index.top(0, since=since[-1])}
    assert new == {f"day{days - 1}", f"closing{days - 1}"}


@pytest.mark.slow
@pytest.mark.parametrize("options", ROTATIONS[:-1])
@pytest.mark.parametrize("rotations", [2, 5])
def test_days_that_were_counted_stay_however_many_rotations_go_unseen(
    pipeline, catch_up, tmp_path, options, rotations
):
    log = pipeline.folder / "app.log"
    for day in range(3):
        append(log, f"day{day}\n")
        catch_up()
        if day < 2:
            logrotate(log, options, tmp_path)
    for day in range(3, 3 + rotations):
        logrotate(log, options, tmp_path)
        append(log, f"day{day}\n")
    readable = oracle.totals_of(oracle.postings_of(oracle.texts_in(pipeline.folder)))
    assert catch_up() == once("day0", "day1", "day2") | readable


def test_pythons_rotating_handler_loses_nothing(pipeline, catch_up):
    handler = logging.handlers.RotatingFileHandler(pipeline.folder / "chat.txt", backupCount=2)
    for day in range(5):
        handler.emit(logging.makeLogRecord({"msg": f"day{day}"}))
        catch_up()
        handler.doRollover()
    handler.close()
    assert catch_up() == once(*(f"day{day}" for day in range(5)))


def test_a_chain_of_renames_is_no_rotation_unless_the_names_say_so(pipeline, catch_up):
    folder = pipeline.folder
    pipeline.settle({"today": "new", "yesterday": "old", "before": "oldest"})
    (folder / "yesterday").rename(folder / "before")
    (folder / "today").rename(folder / "yesterday")
    assert catch_up() == once("new", "old")


@pytest.mark.parametrize("renamed_first", [False, True])
def test_a_deleted_file_is_gone_however_soon_a_counted_one_takes_its_name(start, renamed_first):
    pipeline = start()
    pipeline.settle({"a.txt": "first", "b.txt": "second"})
    deleted = pipeline.folder / "a.txt"
    (deleted.rename(pipeline.folder / "c.txt") if renamed_first else deleted).unlink()
    (pipeline.folder / "b.txt").rename(pipeline.folder / "a.txt")
    pipeline.check({"a.txt": "second", "a.txt~1": "first"})


def test_a_log_that_is_rotated_out_of_the_folder_or_its_globs_stays(start, tmp_path):
    pipeline = start(include=["*.log"])
    log = pipeline.folder / "app.log"
    for day, options in enumerate([f"olddir {tmp_path}", "create", "compress"]):
        pipeline.settle({"app.log": f"day{day}"})
        if options == "compress":
            pipeline.spout.pause()
        logrotate(log, f"create\n{options}", tmp_path)
        pipeline.await_events()
    pipeline.settle({"app.log": "day3"})
    assert pipeline.totals() == once("day0", "day1", "day2", "day3")


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--inplace"], ["--delay-updates"], ["--delete-after"]])
def test_logs_that_rsync_brings_count_once(pipeline, catch_up, tmp_path, options):
    far = Log(tmp_path / "far/app.log")
    for day in range(6):
        for text in (f"day{day}\n", f"more{day}\n"):
            far.append(text)
            copy = ["rsync", "-a", "--delete", "--checksum", *options]
            subprocess.run([*copy, f"{far.path.parent}/", pipeline.folder], check=True)
            catch_up()
        far.rotate(compress=day > 2, kept=2)
    assert catch_up() == once(*(f"{word}{day}" for word in ("day", "more") for day in range(6)))


@pytest.mark.slow
def test_a_slow_copy_of_rotated_logs_loses_nothing_in_any_order(pipeline, catch_up, tmp_path):
    far = Log(tmp_path / "far/app.log")
    for day in range(7):
        far.append(f"day{day}\n")
        for path in sorted(far.path.parent.iterdir(), reverse=day % 2):
            subprocess.run(["rsync", "-a", "--checksum", path, pipeline.folder], check=True)
            catch_up()
        far.rotate(kept=2)
    assert catch_up() == once(*(f"day{day}" for day in range(7)))


@pytest.mark.parametrize("text", ["short\n", LINES], ids=["short", "long"])
def test_a_log_that_gets_a_last_line_and_is_compressed_counts_once(pipeline, catch_up, text):
    pipeline.settle({"day.log": text})
    subprocess.run("echo closing >> day.log; gzip day.log", shell=True, cwd=pipeline.folder)
    catch_up()
    pipeline.check({"day.log.gz": text + "closing"})


@pytest.mark.slow
@pytest.mark.parametrize("copied", [LINES + "closing\n", LINES[:-25]], ids=["longer", "shorter"])
def test_a_copy_that_is_counted_before_its_original_leaves_takes_its_place(
    pipeline, catch_up, copied
):
    pipeline.settle({"app.log": LINES})
    since = datetime.now(UTC)
    pipeline.settle({"app.log.1": copied})
    pipeline.write({"app.log": ""})
    catch_up()
    pipeline.check({"app.log.1": copied})
    assert pipeline.index.count("many", since=since)[0].count <= 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "new_name", "is_the_same"),
    [(LINES, "other.txt", True), ("short\n", "other.txt", False), ("short\n", "sub/a.txt", True)],
    ids=["long", "short", "related"],
)
def test_a_short_file_is_continued_only_under_a_related_name(
    pipeline, catch_up, text, new_name, is_the_same
):
    pipeline.settle({"a.txt": text})
    pipeline.write({new_name: text + "more"})
    (pipeline.folder / "a.txt").unlink()
    catch_up()
    pipeline.check({new_name: text + "more"} | ({} if is_the_same else {"a.txt": text}))


def test_a_file_that_came_at_another_time_continues_nothing(start):
    pipeline = start(tuning=Tuning(gone_seconds=0.05))
    pipeline.settle({"draft.txt": LINES, "whole.txt": LINES + "end"})
    time.sleep(0.2)
    (pipeline.folder / "draft.txt").unlink()
    time.sleep(0.1)
    pipeline.settle()
    pipeline.write({"draft.txt": LINES + "anew"})
    pipeline.check({"draft.txt~1": LINES, "whole.txt": LINES + "end", "draft.txt": LINES + "anew"})


@pytest.mark.parametrize("lines", ["timestamped", "one of several", "all"])
def test_editing_a_log_and_its_rotated_files_replaces_their_counts(
    pipeline, catch_up, watching, lines
):
    """With no events, a change to every line of a log with no timestamps looks like a rotation."""
    log, others = Log(pipeline.folder / "app.log"), Counter()
    for day in range(3):
        log.rotate(kept=2)
        other = {
            "timestamped": f"170000000{day} ",
            "one of several": f"a{day}\nb{day}\n",
            "all": "",
        }[lines]
        log.append(f"{other}secret day{day}\n")
        others.update(other.split())
        pipeline.settle()
    subprocess.run("sed -i s/secret/hidden/ app.log*", shell=True, cwd=pipeline.folder, check=True)
    edited = others + once("day0", "day1", "day2", *["hidden"] * 3)
    if lines == "all" and watching != "events":
        others = once("day0", "day1", "day2", *["secret"] * 3)
        assert catch_up() == edited + others
        pipeline.idle(90)
        pipeline.settle()
    else:
        assert catch_up() == edited
        assert pipeline.reason("app.log") == "rewritten"
        others -= Counter(["1700000001", "a1", "b1"])
    pipeline.write({"app.log.1": "rewritten"})
    log.append("later\n")
    assert catch_up() == others + once("day0", "rewritten", "day2", "later", "hidden", "hidden")


@pytest.mark.slow
def test_a_character_that_is_cut_short_costs_only_its_word(pipeline):
    log, line = pipeline.folder / "ru.log", "привет мир\n"
    pipeline.settle({"ru.log": line * 1000})
    since = datetime.now(UTC)
    for ending, expected in [(slice(3), 1000), (slice(3, None), 1001), (slice(3), 1001)]:
        append(log, line.encode()[ending])
        pipeline.settle()
        assert pipeline.totals() == {"привет": expected, "мир": expected}
    assert pipeline.index.count("мир", since=since)[0].count == 1
    assert pipeline.reason("ru.log") == "line 1002: a word is not valid utf-8"
    log.unlink()
    pipeline.check({"ru.log": line * 1001})


@pytest.mark.parametrize("lines", [3, 3000])
@pytest.mark.parametrize("line", ["déjà été à l'hôtel\n", "plain words\n"])
def test_a_hole_or_a_stray_byte_spoils_no_other_line(start, line, lines):
    pipeline = start(tuning=Tuning(checkpoint_bytes=64))
    pipeline.settle({"a.log": line * lines})
    append(pipeline.folder / "a.log", bytes(512) + b"after\n")
    pipeline.check({"a.log": line * lines + "after"})
    if not line.isascii():
        append(pipeline.folder / "a.log", b"one str\xffay word\n")
        pipeline.check({"a.log": line * lines + "after one word"})
        assert pipeline.reason("a.log") == f"line {lines + 2}: a word is not valid utf-8"
        assert "of 1 file were left out" in pipeline.index.status().problems[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1251"])
def test_a_file_that_grew_in_any_steps_counts_as_one_read_fresh(start, encoding):
    text = "plain start\r\n" * 200 + "съешь ещё этих мягких булок\r\n" * 900
    grown, data = start(tuning=Tuning(piece_bytes=4000, checkpoint_bytes=64)), text.encode(encoding)
    grown.settle({"a.log": b""})
    cuts = [0, 999, 2601, 2602, 2605, 2700, 9001, 19_003, 20_000, len(data) - 1, len(data)]
    for begin, end in itertools.pairwise(cuts):
        append(grown.folder / "a.log", data[begin:end])
        time.sleep(0.03)
        grown.run_for(1)
    assert grown.postings() == oracle.postings_of({"a.log": text})


@pytest.mark.slow
@pytest.mark.parametrize("backup", ["a.txt.bak", "a.txt~", "D4E5F6.tmp"])
@pytest.mark.parametrize("draft", ["a.txt", "A1B2C300"])
@pytest.mark.parametrize("pause", [0, 0.9])
@pytest.mark.parametrize("how", ["rename", "copy"])
def test_a_save_by_way_of_a_backup_is_an_edit(pipeline, backup, draft, pause, how):
    folder = pipeline.folder
    pipeline.settle({"a.txt": "old words"})
    if draft != "a.txt":
        pipeline.settle({draft: "new words"})
    (os.rename if how == "rename" else shutil.copy)(folder / "a.txt", folder / backup)
    pipeline.write({draft: "new words"})
    (folder / draft).rename(folder / "a.txt")
    pipeline.run_for(pause)
    (folder / backup).unlink()
    pipeline.check({"a.txt": "new words"})


@pytest.mark.slow
@pytest.mark.parametrize("events", [True, False])
def test_a_log_whose_directory_keeps_moving_during_a_backlog_counts_once(
    start, events, monkeypatch
):
    pipeline = start(events=events)
    log = Log(pipeline.folder / "0/app.log")
    log.append("monday\n" * 50)
    pipeline.settle()
    log.append("closing\n")
    log.compress()
    for number in range(1, 5):
        with monkeypatch.context() as backlog:
            backlog.setattr("wordstorm.pipeline.commit.owner.Owner.has_room", lambda _: False)
            backlog.setattr("wordstorm.source.pending.PendingPaths.take_express", lambda _: [])
            log.move_directory(pipeline.folder / str(number))
            pipeline.run_for(7)
            log.move_directory(pipeline.folder / f"{number}b")
        pipeline.deliver(*pipeline.step())
    pipeline.check({"4b/app.log.gz": "monday " * 50 + "closing"})


@pytest.mark.parametrize("events", [True, False])
def test_a_copy_that_was_counted_early_takes_its_logs_place_under_any_later_name(
    start, events, monkeypatch
):
    pipeline = start(events=events)
    pipeline.settle({"app.log": "monday\n"})
    pipeline.settle({"app.log.1": "monday\nclosing\n"})
    with monkeypatch.context() as backlog:
        backlog.setattr("wordstorm.pipeline.commit.owner.Owner.has_room", lambda _: False)
        backlog.setattr("wordstorm.source.pending.PendingPaths.take_express", lambda _: [])
        (pipeline.folder / "app.log").unlink()
        pipeline.run_for(12)
        (pipeline.folder / "app.log.1").rename(pipeline.folder / "app.log.2")
    pipeline.check({"app.log.2": "monday closing"})


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_logs_that_are_moved_rotated_and_deleted_in_bursts_count_once(start, seed):
    pipeline, chance = start(partitions=1 + 2 * (seed % 2)), random.Random(seed)
    logs, written = [Log(pipeline.folder / it / "app.log") for it in ("one", "two")], Counter()

    def is_counted(path):
        return oracle.text_of(path).split()[-1] in pipeline.totals()

    for number in range(80):
        log, action = chance.choice(logs), chance.choice(["append", "rotate", "rotate", "move"])
        if action == "move":
            log.move_directory(pipeline.folder / f"moved{number}")
        else:
            log.append(text := f"line{number}\n" * chance.randrange(1, 60))
            written.update(text.split())
        if action == "rotate":
            log.rotate(copying=chance.random() < 0.3, compress=chance.random() < 0.5)
            for oldest in itertools.takewhile(is_counted, log.generations()[:-2]):
                oldest.unlink()
        if chance.random() < 0.05:
            pipeline.restart()
        pipeline.run_for(chance.choice([0, 0, 0, 0, 0.1, 0.3, 0.3, 1, 3]))
    pipeline.settle()
    assert pipeline.totals() == written


@pytest.mark.parametrize("lines", [1, 50])
@pytest.mark.parametrize("rotated", [False, True])
def test_a_log_that_was_given_up_for_gone_counts_once_when_it_turns_up_longer(
    start, tmp_path, lines, rotated
):
    pipeline = start()
    log = Log(pipeline.folder / "one/app.log")
    log.append("monday\n" * lines)
    pipeline.settle()
    log.move_directory(tmp_path / "away")
    pipeline.settle()
    assert pipeline.states() == {"one/app.log": "gone"}
    log.append("closing\n")
    if rotated:
        log.rotate(compress=True)
    pipeline.restart()
    log.move_directory(pipeline.folder / "two")
    pipeline.check({f"two/app.log{'.1.gz' * rotated}": "monday " * lines + "closing"})


def test_a_new_day_is_told_from_any_number_of_short_ones_that_are_gone(start):
    pipeline, days = start(), {f"app.log.{n}": "day " * n for n in range(1, 61)}
    pipeline.settle(days)
    for name in days:
        (pipeline.folder / name).unlink()
    pipeline.settle()
    pipeline.write({"app.log": "night " * 99})
    pipeline.check(days | {"app.log": "night " * 99})


def test_a_late_event_does_not_make_one_day_an_edit_of_another(start):
    pipeline = start(events=False)
    pipeline.settle({"one/app.log.2": "monday"})
    (pipeline.folder / "one").rename(pipeline.folder / "two")
    (pipeline.folder / "two/app.log.2").unlink()
    pipeline.write({"two/app.log.2": "tuesday"})
    paths = (str(pipeline.folder / it / "app.log.2") for it in ("one", "two"))
    pipeline.spout._watch.dispatch(FileMovedEvent(*paths))
    pipeline.check({"one/app.log.2": "monday", "two/app.log.2": "tuesday"})


@pytest.mark.parametrize("how", ["renamed", "deleted", "moved out"])
def test_an_event_that_comes_after_the_next_day_was_read_does_not_double_that(start, how):
    pipeline = start(events="late")
    pipeline.settle({"app.log": "monday\n", "app.log.2": "saturday\n"})
    log = pipeline.folder / "app.log"
    if how == "deleted":
        log.unlink()
    else:
        log.rename(log.with_name("app.log.1") if how == "renamed" else log.parent.with_name("out"))
    pipeline.settle({"app.log": "tuesday morning\n"})
    with log.open("a") as file:
        file.write("evening\n")
    pipeline.await_events()
    pipeline.settle()
    assert pipeline.totals() == Counter(["saturday", "monday", "tuesday", "morning", "evening"])


def test_a_backup_that_is_kept_counts_and_a_logs_stays_when_it_is_deleted(pipeline):
    pipeline.settle({"a.txt": "old", "a.log": "monday"})
    for name in ("a.txt", "a.log"):
        (pipeline.folder / name).rename(pipeline.folder / f"{name}.bak")
    pipeline.settle({"a.txt": "new", "a.log": "tuesday"})
    (pipeline.folder / "a.log.bak").unlink()
    pipeline.check({"a.txt": "new", "a.txt.bak": "old", "a.log": "tuesday", "a.log.bak": "monday"})


@pytest.mark.slow
def test_a_growing_log_is_read_from_its_end_and_its_middle_is_checked_later(start, monkeypatch):
    def bytes_read(action):
        read, pread = [], os.pread
        with monkeypatch.context() as patch:
            patch.setattr(os, "pread", lambda *args: read.append(pread(*args)) or read[-1])
            action()
        return sum(map(len, read))

    def grow(line):
        append(log, line)
        time.sleep(0.03)
        pipeline.run_for(0.8)

    pipeline = start()
    log = pipeline.folder / "a.log"
    pipeline.settle({"a.log": LINES * 4000})
    assert bytes_read(lambda: [grow("tick\n") for _ in range(20)]) < 300_000
    assert pipeline.totals()["tick"] == 20
    for word, finish in [("uno", lambda: pipeline.run_for(36)), ("dos", pipeline.settle)]:
        with log.open("r+b") as file:
            file.seek(len(LINES) * 2000)
            file.write(f"{word} ".encode())
            file.seek(0, os.SEEK_END)
            file.write(b"tock\n")
        grow("")
        assert word not in pipeline.totals()
        finish()
        assert pipeline.totals()[word] == 1
    pipeline.check({"a.log": log.read_text()})


def test_a_generation_that_is_rotated_onto_while_it_waits_is_still_its_logs_heir(start):
    pipeline = start(events="late")
    pipeline.settle()
    log, older = pipeline.folder / "app.log", pipeline.folder / "app.log.1"
    with older.open("w") as unfinished:  # which is noticed first, and read last
        print("sunday", file=unfinished, flush=True)
        log.write_text("monday\n")
        pipeline.await_events()
        pipeline.deliver(*pipeline.next_tasks("update"))
    time.sleep(0.02)  # a tick of the file system
    older.write_text("monday\nevening\n")
    log.write_text("")
    pipeline.run_for(3)
    pipeline.await_events()
    pipeline.settle()
    assert (pipeline.totals()["monday"], pipeline.totals()["evening"]) == (1, 1)


def test_a_file_that_changes_while_its_job_waits_is_dated_by_that_change(pipeline):
    """A scan that finds it meanwhile must not vouch for the time of the job's own event."""
    pipeline.settle()
    tracker, path = pipeline.spout._active.reconciler.tracker, pipeline.folder / "app.log.7"
    noticed_at = pipeline.clock()
    waiting = PendingPath(b"app.log.7", noticed_at, noticed_at - 1, noticed_at, True, time.time())
    time.sleep(0.1)
    path.write_text("a later day")
    now = pipeline.clock()
    tracker.notice(
        PendingPath(b"app.log.7", now, now, now, False, signature=signature(path.stat()))
    )
    assert tracker.as_read(waiting, path.stat()).noticed_at > noticed_at + 0.05
