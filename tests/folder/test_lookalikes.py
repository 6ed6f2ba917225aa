"""Histories that look like others: edits like rotations, and identical files like moves."""

import gzip
import itertools
import os
import random
import shutil
import subprocess
from collections import Counter

import pytest

from support import oracle
from support.waiting import until
from wordstorm.source.routing import partition_of

HEADER = "".join(f"shared header line {n:03}\n" for n in range(90))


@pytest.fixture(params=["events", "stopped"])
def watching(request):
    return request.param


@pytest.fixture(params=[1, 3], ids=["one partition", "three"])
def pipeline(start, watching, request):
    return start(partitions=request.param)


@pytest.fixture
def shell(pipeline, watching):
    """Run a command in the folder, and return the totals once it has been dealt with."""

    def shell(command):
        if watching == "stopped":
            pipeline.close()
        subprocess.run(["sh", "-ec", command], cwd=pipeline.folder, check=True)
        if watching == "stopped":
            pipeline.restart()
        pipeline.await_events()
        pipeline.settle()
        return pipeline.totals()

    return shell


def words(*texts):
    return Counter(word for text in texts for word in oracle.words(text))


def day(number, word, lines=30):
    return "".join(f"2026-01-0{number} 10:{n // 60:02}:{n % 60:02} {word}\n" for n in range(lines))


@pytest.mark.parametrize(
    ("names", "command"),
    [
        (["app-2026-01-01.log", "app.log"], "sed -i s/hunter/redacted/ app-2026-01-01.log app.log"),
        (["web.log.1", "web.log"], "sed -i s/hunter/redacted/ web.log.1 web.log"),
    ],
)
def test_redacting_logs_leaves_only_the_new_text(pipeline, shell, names, command):
    texts = {it: f"2026-01-0{n + 1} 10:00:00 hunter came\n" * 3 for n, it in enumerate(names)}
    pipeline.settle(texts)
    assert shell(command) == words(*(it.replace("hunter", "redacted") for it in texts.values()))
    assert {pipeline.reason(it) for it in names} == {"rewritten"}


def test_a_log_that_is_cut_to_its_end_loses_the_rest(pipeline, shell):
    pipeline.settle({"a.log": "".join(f"w{n}\n" for n in range(99)), "a.log.1": "older\n"})
    assert shell("tail -n 2 a.log > .t; mv .t a.log") == words("w97 w98 older")


def test_a_log_that_is_filtered_loses_those_lines(pipeline, shell):
    pipeline.settle(
        {"a.log": day(2, "noise\n2026-01-02 09:00:00 kept", 99), "a.log.1": day(1, "old")}
    )
    found = shell("sed -i '/:[0-9][1-6] noise/d' a.log")
    assert (found["kept"], found["noise"], found["old"]) == (99, 39, 30)


@pytest.mark.parametrize("shared", ["traceback", "large number"])
def test_days_that_end_or_begin_alike_are_no_rewrites_of_each_other(pipeline, shell, shared):
    def text(number, word):
        if shared == "traceback":
            return day(number, word) + "".join(f"  at frame{n}\n" for n in range(30))
        return "starting, heap=1073741824\n" + f"{word}\n" * 30

    for number, word in enumerate(["monday", "tuesday"], 1):
        pipeline.settle({"app.log": text(number, word)})
        found = shell("mv app.log app.log.1; touch app.log")
    assert (found["monday"], found["tuesday"]) == (30, 30)


def test_a_shorter_day_with_the_same_header_is_no_early_copy(pipeline):
    pipeline.settle({"app.log": HEADER + day(1, "monday", 50)})
    with pipeline.stopped():
        pipeline.write({"app.log.1": HEADER + day(2, "tuesday", 20), "app.log": day(3, "later")})
    pipeline.settle()
    assert (pipeline.totals()["monday"], pipeline.totals()["tuesday"]) == (50, 20)


def test_a_generation_that_is_slowly_compressed_over_loses_no_day(pipeline, shell):
    monday, tuesday = day(1, "monday"), day(2, "tuesday")
    pipeline.settle({"app.log": tuesday, "app.log.1.gz": gzip.compress(monday.encode())})
    for end in (60, None):
        pipeline.settle({"app.log.1.gz": gzip.compress(tuesday.encode())[:end]})
    assert shell(": > app.log") == words(monday, tuesday)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["app-2026-01-01.log", "app.log.1"])
def test_a_generation_that_is_restored_counts_once(pipeline, shell, name):
    pipeline.settle({name: day(1, "monday")})
    shell(f"tar cf .kept {name}; rm {name}")
    assert shell("tar xf .kept")["monday"] == 30


def test_numbered_logs_that_start_alike_can_grow(shell):
    shell("echo banner > worker.1.log; echo banner > worker.2.log")
    assert shell("echo more >> worker.2.log") == words("banner banner more")


@pytest.mark.parametrize("name", ["a.txt", "README"])
def test_deleting_a_file_to_rename_its_draft_is_an_edit(pipeline, shell, name):
    pipeline.settle({name: "first"})
    assert shell(f"echo second > draft; rm {name}; mv draft {name}") == words("second")


def test_a_day_that_is_only_a_banner_outlasts_days_that_start_with_it(pipeline, shell):
    shell("echo banner > app.log")
    shell("mv app.log app.log.1; echo banner > app.log; echo tuesday >> app.log")
    shell("rm app.log.1; mv app.log app.log.1; echo banner > app.log")
    assert shell("echo wednesday >> app.log") == words("banner " * 3, "tuesday wednesday")
    assert [it.reason for it in pipeline.index.files()] == [
        None,
        "rotated from app.log",
        "rotated away",
    ]


@pytest.mark.parametrize("logs", [20, pytest.param(500, marks=pytest.mark.slow)])
def test_logs_that_share_a_header_each_count_once_when_they_are_archived(pipeline, shell, logs):
    pipeline.settle({f"{n}.log": f"{HEADER}own{n}\n" for n in range(logs)})
    found = shell("mkdir old; for it in *.log; do echo more >> $it; done; mv *.log old; gzip old/*")
    assert found == words(*(f"{HEADER}own{n} more" for n in range(logs)))


def test_a_document_with_log_in_its_name_is_saved_like_any_other(shell):
    shell("echo first > travel-log.md")
    for text in ("second", "third"):
        assert shell(f"mv travel-log.md ../backup; echo {text} > travel-log.md") == words(text)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".1", ".old", "-20260101", ".2.gz"])
def test_a_rotated_name_does_not_change_a_files_format(pipeline, shell, suffix):
    pipeline.settle({"ev.jsonl": '{"text": "rain"}\n', "p.html": "<b>gale</b>"})
    rename = "gzip < $it > $it{0}; rm $it" if "gz" in suffix else "mv $it $it{0}"
    assert shell(f"for it in *; do {rename.format(suffix)}; done") == words("rain gale")


def test_a_log_that_is_renamed_to_old_loses_no_day(shell):
    shell("echo monday > x.log")
    shell("mv x.log x.log.old; echo tuesday > x.log")
    assert shell("mv x.log x.log.old; echo wednesday > x.log") == words("monday tuesday wednesday")


def test_a_draft_that_is_moved_over_the_final_replaces_it(pipeline, shell):
    pipeline.settle({"draft.txt": "second", "final.txt": "first"})
    assert shell("mv draft.txt final.txt; echo third > draft.txt") == words("second third")
    assert pipeline.reason("final.txt") == "moved from draft.txt"


def test_identical_files_that_came_together_all_stay(shell):
    shell("for n in 0 1 2 3 4 5 6 7 8 9; do echo same > $n.txt; done")
    assert shell("rm [0-8].txt") == {"same": 10}


@pytest.mark.parametrize(("seconds", "count"), [(5, 1), (90, 2)])
def test_the_same_bytes_under_another_name_are_a_move_only_within_a_minute(
    pipeline, shell, seconds, count
):
    shell("echo same > monday.txt")
    shell("rm monday.txt")
    pipeline.idle(seconds)
    assert shell("echo same > friday.txt") == {"same": count}


def test_a_longer_draft_that_is_copied_over_a_file_and_deleted_counts_once(shell):
    shell("echo one > final.txt; echo one > draft.txt; echo two >> draft.txt")
    shell("cp draft.txt final.txt")
    assert shell("rm draft.txt") == words("one two")


@pytest.mark.slow
def test_a_file_that_grows_outside_and_comes_back_under_another_name_counts_once(pipeline, shell):
    name = next(it for it in "bcdefg" if partition_of(it.encode(), 3) != partition_of(b"a", 3))
    pipeline.settle({"a": "word\n" * 100})
    shell("mv a ../outside")
    assert shell(f"echo more >> ../outside; mv ../outside {name}") == {"word": 100, "more": 1}


def test_a_file_that_has_been_seen_to_rotate_is_a_log(pipeline, shell):
    shell("echo monday > events.txt")
    shell("mv events.txt events.txt.1; echo tuesday > events.txt")
    with pipeline.stopped():
        for name, text in {"events.txt.1": "friday", "events.txt": "saturday"}.items():
            (pipeline.folder / name).unlink()
            pipeline.write({name: text})
    pipeline.settle()
    assert pipeline.totals() == words("monday tuesday friday saturday")


@pytest.mark.parametrize(
    ("partitions", "files"), [(1, 40), pytest.param(3, 400, marks=pytest.mark.slow)]
)
def test_saves_that_take_each_others_bytes_leave_no_old_version_through_crashes(
    start, partitions, files
):
    pipeline, chance = start(partitions=partitions), random.Random(files)
    pool = [f"text{n} " * chance.choice([1, 60]) for n in range(files // 4)]
    for number in range(10 * files):
        pipeline.write({".new": chance.choice(pool)})
        os.rename(pipeline.folder / ".new", pipeline.folder / f"{chance.randrange(files)}.txt")
        if number % 7 == 0:
            pipeline.deliver(*(it for it in pipeline.step() if chance.random() < 0.9))
            pipeline.skip(0.3)
        if number % (files // 2) == 0:
            pipeline.restart(chance.randrange(partitions))
    pipeline.restart()
    pipeline.check(oracle.texts_in(pipeline.folder))


@pytest.mark.slow
def test_a_link_to_the_folder_that_is_pointed_elsewhere_is_a_problem(wordstorm, tmp_path):
    """On real Storm."""
    for name in ("rel1", "rel2"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text(name)
    (link := tmp_path / "current").symlink_to("rel1")
    with wordstorm.running("run", link):
        assert "Problem" not in wordstorm("wait", "--timeout", 120).stderr
        subprocess.run([shutil.which("ln"), "-sfn", "rel2", link], check=True)
        assert "now leads to" in wordstorm("wait", "--timeout", 120).stderr
        assert "-i rel1 --reattach" in wordstorm.json("status")["problems"][0]
    wordstorm("run", link, "--once", "-i", "rel1", "--reattach")
    assert [it["word"] for it in wordstorm.json("top")] == ["rel2"]


def test_a_log_whose_copy_is_deleted_before_it_is_judged_counts_once(start):
    """A stalled partition holds the verdict up, and a hundred other generations come between."""
    pipeline = start(partitions=2)
    pipeline.settle({"one/app.log": day(1, "monday")})
    pipeline.stalled = {1 - partition_of(b"app.log", 2)}
    (pipeline.folder / "one/app.log").unlink()
    pipeline.run_for(3)
    pipeline.write({f"other/app.log.{n}": f"other{n}" for n in range(1, 101)})
    until(lambda: pipeline.run_for(1) or len(pipeline.index.files("counted")) == 100)
    pipeline.write({"two/app.log.7.gz": gzip.compress(f"{day(1, 'monday')}closing".encode())})
    until(lambda: pipeline.run_for(1) or "closing" in pipeline.totals())
    (pipeline.folder / "two/app.log.7.gz").unlink()
    pipeline.stalled = set()
    pipeline.settle()
    assert (pipeline.totals()["monday"], pipeline.totals()["closing"]) == (30, 1)


def test_a_file_that_moves_any_number_of_times_before_it_is_judged_counts_once(start):
    pipeline = start(partitions=3)
    names = [it for n in range(200) if partition_of((it := f"{n}.txt").encode(), 3) < 2][:40]
    pipeline.settle({names[0]: "word\n" * 100})
    pipeline.stalled = {2}
    for number, (old, new) in enumerate(itertools.pairwise(names)):
        pipeline.write({new: (pipeline.folder / old).read_text() + f"step{number}\n"})
        (pipeline.folder / old).unlink()
        pipeline.await_events()
        until(lambda number=number: pipeline.run_for(1) or f"step{number}" in pipeline.totals())
    pipeline.stalled = set()
    pipeline.check({names[-1]: (pipeline.folder / names[-1]).read_text()})
