"""Things that happen to watched folders. Each is checked again after a restart."""

import errno
import gzip
import os
import shutil

import pytest
import zstandard
from watchdog.events import DirMovedEvent, FileMovedEvent

from support import oracle
from support.pipeline import SMALL

LINES = "".join(f"line number {n} of many\n" for n in range(40))


@pytest.fixture(params=["events", "scans alone"])
def pipeline(request, start):
    pipeline = start(tuning=SMALL, events=request.param == "events")
    pipeline.settle()
    return pipeline


def texts_sent(pipeline):
    texts, pipeline.texts_sent = pipeline.texts_sent, []
    return texts


def append(path, text):
    with path.open("a") as file:
        file.write(text)


@pytest.mark.parametrize(
    "versions",
    [
        ["", "blue jay"],
        ["sto", "storm front"],
        ["same", "same", "else"],
        ["first", "first second"],
        [LINES, "short", ""],
        ["short", LINES, LINES[20:], "short"],
        ["no newline\rat the\rend"],
    ],
)
def test_a_file_counts_as_its_latest_content(pipeline, versions):
    for text in versions:
        pipeline.settle({"a.txt": text})
        assert pipeline.postings() == oracle.postings_of({"a.txt": text})
    pipeline.check({"a.txt": versions[-1]})


def test_changes_are_noticed_without_anyone_waiting_for_them(pipeline):
    pipeline.write({"a.txt": "one", "b.txt": "two"})
    pipeline.run_for(9)
    pipeline.write({"a.txt": "uno"})
    (pipeline.folder / "b.txt").unlink()
    pipeline.run_for(12)
    assert pipeline.totals() == {"uno": 1, "two": 1}
    assert pipeline.states() == {"a.txt": "counted", "b.txt": "gone"}


def test_saving_through_temporary_names_leaves_one_document(pipeline):
    folder = pipeline.folder
    pipeline.settle({"a.txt": "old", ".a.txt.k3F9": "half", "~$a.txt": "lock", "a.part": "bit"})
    append(folder / ".a.txt.k3F9", " whole")
    (folder / ".a.txt.k3F9").rename(folder / "a.txt")
    pipeline.check({"a.txt": "half whole"})
    (folder / "a.txt").rename(folder / "a.txt~")
    pipeline.run_for(0.5)
    pipeline.write({"a.txt": "new"})
    (folder / "a.txt~").unlink()
    pipeline.check({"a.txt": "new"})
    assert pipeline.states() == {"a.txt": "counted"}


def test_a_files_date_does_not_matter(pipeline):
    texts = {"past.txt": "then", "future.txt": "later", "now.txt": "now"}
    for (name, text), seconds in zip(texts.items(), (10**9, 4 * 10**9, None), strict=True):
        pipeline.write({name: text})
        os.utime(pipeline.folder / name, seconds and (seconds, seconds))
        pipeline.settle()
    pipeline.check(texts)


@pytest.mark.parametrize("stopped", [False, True])
def test_a_moved_file_counts_once_under_its_new_name(pipeline, stopped):
    pipeline.settle({"x/a.txt": LINES, "y/keep.txt": "kept"})
    (pipeline.folder / "x/a.txt").rename(pipeline.folder / "y/b.txt")
    if stopped:
        pipeline.restart()
    pipeline.check({"y/b.txt": LINES, "y/keep.txt": "kept"})
    assert pipeline.states().keys() == {"y/b.txt", "y/keep.txt"}


def test_moving_a_folder_recounts_nothing(start):
    pipeline = start()
    pipeline.settle({"x/a.txt": "one", "x/big.txt": LINES * 2000, "x/c.jsonl": '{"text": "two"}'})
    texts_sent(pipeline)
    (pipeline.folder / "x").rename(pipeline.folder / "y")
    pipeline.check({"y/a.txt": "one", "y/big.txt": LINES * 2000, "y/c.jsonl:1": "two"})
    assert texts_sent(pipeline) == []


def test_the_files_of_a_folder_that_moves_are_not_opened_unless_they_changed(pipeline, monkeypatch):
    pipeline.settle({"old/a.txt": "same", "old/b.txt": "before"})
    opened, real_open = [], os.open
    monkeypatch.setattr(os, "open", lambda *it: opened.append(it[0]) or real_open(*it))
    (pipeline.folder / "old").rename(pipeline.folder / "new")
    append(pipeline.folder / "new/b.txt", " after")
    pipeline.settle()
    assert {os.path.basename(it) for it in opened if it.endswith(b".txt")} == {b"b.txt"}
    assert pipeline.reason("new/a.txt") == "moved from old/a.txt"
    monkeypatch.undo()
    pipeline.check({"new/a.txt": "same", "new/b.txt": "before after"})


def test_a_folder_that_moves_twice_at_once_is_never_counted_twice(start):
    """The events of the first move's files are missing, as its listing came too late."""
    pipeline = start(events=False)
    pipeline.settle({"x/a.txt": "one"})
    texts_sent(pipeline)
    x, y, z = (str(pipeline.folder / it) for it in "xyz")
    os.rename(x, z)
    late = FileMovedEvent(f"{y}/a.txt", f"{z}/a.txt", is_synthetic=True)
    for event in (DirMovedEvent(x, y), DirMovedEvent(y, z), late):
        pipeline.spout._watch.dispatch(event)
    pipeline.check({"z/a.txt": "one"})
    assert texts_sent(pipeline) == []


@pytest.mark.parametrize(("seconds", "count"), [(0, 1), (90, 2)])
def test_a_file_that_is_counted_under_two_names_and_deleted_at_once_counts_once(
    start, seconds, count
):
    """A rename can look like this, and some programs rename so. Lasting links are two files."""
    pipeline = start()
    pipeline.settle({"a.txt": "one"})
    os.link(pipeline.folder / "a.txt", pipeline.folder / "b.txt")
    pipeline.settle()
    pipeline.idle(seconds)
    pipeline.settle()
    for name in ("a.txt", "b.txt"):
        (pipeline.folder / name).unlink()
    pipeline.settle()
    assert pipeline.totals() == {"one": count}


@pytest.mark.parametrize(
    ("one", "other"),
    [("a.txt", "a.txt.gz"), ("a/app.log", "b/app.log.1.gz"), ("a/app.log", "b/app.log.gz")],
)
def test_a_file_that_is_compressed_and_deleted_at_once_counts_once(start, one, other):
    pipeline = start()
    pipeline.settle({one: "one"})
    pipeline.settle({other: gzip.compress(b"one")})
    for name in (one, other):
        (pipeline.folder / name).unlink()
    pipeline.settle()
    assert pipeline.totals() == {"one": 1}


def test_a_file_that_is_finished_and_renamed_leaves_no_half_behind(start):
    pipeline = start()
    pipeline.settle({"a.new": "the first half"})
    append(pipeline.folder / "a.new", " and the rest")
    (pipeline.folder / "a.new").rename(pipeline.folder / "a.txt")
    pipeline.check({"a.txt": "the first half and the rest"})


def test_a_file_made_again_and_again_at_one_size_counts_as_the_last(pipeline):
    for number in range(200):
        (pipeline.folder / "a.txt").unlink(missing_ok=True)
        pipeline.write({"a.txt": f"w{number:03}"})
        pipeline.deliver(*pipeline.step())
    pipeline.check({"a.txt": "w199"})


def test_copies_and_files_that_start_alike_are_documents_of_their_own(start):
    texts = {"a.txt": LINES * 3 + "a", "b.txt": LINES * 3 + "b", "copy.txt": LINES * 3 + "a"}
    pipeline = start()
    pipeline.write(texts)
    pipeline.check(texts)


def test_appending_splits_only_the_end_again_and_a_restart_nothing(start, monkeypatch):
    pipeline = start()
    pipeline.settle({"a.txt": LINES * 4000})
    assert len(texts_sent(pipeline)) == 5  # four of a megabyte or so, and a short end
    append(pipeline.folder / "a.txt", "the end\n")
    pipeline.settle()
    (sent,) = texts_sent(pipeline)
    assert sent == b"the end\n"
    assert [it.count for it in pipeline.index.count("many", "end")] == [160_000, 1]
    monkeypatch.setattr(
        "wordstorm.pipeline.reading.recount.Reading", lambda *_, **__: pytest.fail("read again")
    )
    pipeline.restart()
    pipeline.settle()


@pytest.mark.slow
def test_a_flood_of_files_while_the_spout_stands_still_is_exact(start):
    pipeline = start()
    pipeline.settle()
    texts = {f"{number}.txt": f"shared w{number % 50}" for number in range(20_000)}
    pipeline.write(texts)
    pipeline.settle()
    assert pipeline.postings() == oracle.postings_of(texts)


def test_a_tree_that_is_moved_in_is_watched_and_one_moved_out_is_not(pipeline, tmp_path):
    (tmp_path / "tree/deep").mkdir(parents=True)
    (tmp_path / "tree/deep/a.txt").write_text("came")
    (tmp_path / "tree").rename(pipeline.folder / "tree")
    pipeline.settle()
    texts = {"tree/deep/a.txt": "edited", "tree/deep/b.txt": "added"}
    pipeline.settle(texts)
    (pipeline.folder / "tree").rename(tmp_path / "tree")
    (tmp_path / "tree/deep/a.txt").write_text("unseen")
    pipeline.check(texts)
    assert set(pipeline.states().values()) == {"gone"}
    assert pipeline.index.status().gone_words == 2


def test_the_folder_itself_can_go_and_come_back(pipeline):
    pipeline.settle({"a.txt": "before"})
    shutil.rmtree(pipeline.folder)
    pipeline.settle()
    assert "is missing" in pipeline.index.status().problems[0]
    pipeline.write({"b.txt": "after"})
    pipeline.check({"a.txt": "before", "b.txt": "after"})
    assert pipeline.index.status().problems == []


def test_links_and_fifos_are_skipped_with_reasons(pipeline, tmp_path):
    (tmp_path / "outside.txt").write_text("secret")
    for name, target in {"self": ".", "dangling": "none", "out": tmp_path / "outside.txt"}.items():
        (pipeline.folder / name).symlink_to(target)
    os.mkfifo(pipeline.folder / "fifo")
    pipeline.write({"a.txt": "fine", "a.bin": bytes(range(256))})
    pipeline.check({"a.txt": "fine"})
    skipped = pipeline.index.files("skipped")
    assert [it.path for it in skipped] == ["a.bin", "dangling", "fifo", "out", "self"]
    assert all(it.reason for it in skipped)


@pytest.fixture
def forbidden(monkeypatch):
    """Names that cannot be opened. File modes would not do, because root ignores them."""
    names = set()

    def guarded(real):
        def call(path, *more, **options):
            if isinstance(path, bytes) and os.path.basename(path).decode() in names:
                raise PermissionError(errno.EACCES, "Permission denied")
            return real(path, *more, **options)

        return call

    monkeypatch.setattr(os, "open", guarded(os.open))
    monkeypatch.setattr(os, "scandir", guarded(os.scandir))
    return names


def test_an_unreadable_file_fails_and_is_counted_once_it_can_be_read(pipeline, forbidden):
    forbidden.add("a.txt")
    pipeline.settle({"a.txt": "locked", "b.txt": "open"})
    assert pipeline.states() == {"a.txt": "failed", "b.txt": "counted"}
    assert pipeline.reason("a.txt") == "cannot be read (Permission denied)"
    forbidden.clear()
    pipeline.check({"a.txt": "locked", "b.txt": "open"})


def test_counts_are_held_for_what_can_no_longer_be_read(start, forbidden):
    pipeline = start(mirror=True)
    pipeline.settle({"a.txt": "one", "sub/b.txt": "two"})
    forbidden.update({"a.txt", "sub"})
    pipeline.write({"a.txt": "changed"})
    pipeline.check({"a.txt": "one", "sub/b.txt": "two"})
    assert len(pipeline.index.status().problems) == len(pipeline.settle().blocking_problems) == 2


def test_odd_names_are_distinct_documents(pipeline):
    names = [
        "a\tb",
        "a\nb",
        "[red]",
        os.fsdecode(b"\xff.txt"),
        os.fsdecode(b"\xfe.txt"),
        r"\xff.txt",
    ]
    pipeline.settle(dict.fromkeys(names, "word"))
    found = {row.document for row in pipeline.index.docs("word")}
    assert found == {"a\tb", "a\nb", "[red]", r"\xff.txt", r"\xfe.txt", r"\x5cxff.txt"}


def test_one_long_line_is_cut_between_words(pipeline):
    pipeline.write({"a.txt": LINES.replace("\n", " ")})
    pipeline.check({"a.txt": LINES})
    assert max(map(len, texts_sent(pipeline))) <= SMALL.piece_bytes


def test_half_an_archive_fails_with_no_counts_until_it_is_whole(pipeline):
    whole = gzip.compress(LINES.encode())
    pipeline.write({"a.txt.gz": whole[:-30]})
    pipeline.check({})
    assert pipeline.states() == {"a.txt.gz": "failed"}
    pipeline.write({"a.txt.gz": whole})
    pipeline.check({"a.txt.gz": LINES})


def test_a_file_that_goes_bad_late_contributes_nothing(start):
    pipeline = start()
    pipeline.settle({"a.txt": "é\n" * 1_200_000, "b.txt": "x\n" * 600_000 + "y" * 100_001})
    assert (pipeline.totals(), pipeline.states()["b.txt"]) == ({"é": 1_200_000}, "failed")
    pipeline.write({"a.txt": gzip.compress("è\n".encode() * 1_200_000)[:-3]})
    pipeline.check({})
    assert "cut short" in pipeline.reason("a.txt")
    assert pipeline.index.status().problems == [
        "2 files failed; `wordstorm files --state failed` says why"
    ]


def test_compressed_data_that_expands_too_far_is_refused_before_any_is_sent(start):
    pipeline = start()
    pipeline.settle({"bomb.zst": zstandard.compress(b"a " * 2**22) * 1000})
    assert "200 times its size" in pipeline.reason("bomb.zst")
    assert pipeline.sent == []


def test_a_pattern_that_runs_away_fails_that_file_only(start, monkeypatch):
    monkeypatch.setattr("wordstorm.model.limits.PATTERN_SECONDS", 0.2)
    pipeline = start(words=r"regex:(?:a|aa)+$|ok")
    pipeline.settle({"bad.txt": "a" * 80 + "!", "good.txt": "ok"})
    assert pipeline.totals() == {"ok": 1}
    assert "ran away" in pipeline.reason("bad.txt")


def test_nothing_in_the_folder_is_touched(pipeline):
    def listing():
        paths = [pipeline.folder, *pipeline.folder.rglob("*")]
        return {
            it: (it.stat().st_size, it.stat().st_mtime_ns, it.stat().st_ctime_ns) for it in paths
        }

    pipeline.write({"sub/a.txt": "text", "b.bin": b"\0\1\2"})
    before = listing()
    pipeline.check({"sub/a.txt": "text"})
    assert listing() == before


@pytest.mark.slow
def test_a_file_that_never_stops_growing_keeps_moving_and_starves_no_other(pipeline):
    pipeline.write({"other.txt": "other"})
    seen = set()
    for _ in range(60):
        append(pipeline.folder / "log.txt", "tick\n")
        pipeline.run_for(0.4)
        seen.add(pipeline.totals()["tick"])
    assert len(seen) > 2
    assert pipeline.totals()["other"] == 1
    pipeline.check({"log.txt": "tick\n" * 60, "other.txt": "other"})


def test_text_that_changes_places_is_counted_once(pipeline):
    folder = pipeline.folder
    pipeline.settle({"a.txt": "alpha", "b.txt": "beta"})
    (folder / "a.txt").rename(folder / "b.txt")
    pipeline.check({"b.txt": "alpha"})
    pipeline.settle({"c.txt": "alpha"})
    (folder / "b.txt").unlink()
    pipeline.check({"c.txt": "alpha"})
    pipeline.write({"c.txt.gz": gzip.compress(b"alpha")})
    (folder / "c.txt").unlink()
    pipeline.check({"c.txt.gz": "alpha"})


@pytest.mark.parametrize("versions", [["b side", "a side"], [LINES, "a side"]])
def test_edits_faster_than_counting_leave_only_the_last(pipeline, versions):
    pipeline.settle({"a.txt": "a side"})
    pipeline.write({"a.txt": versions[0]})
    slow = pipeline.next_tasks("update")
    shares = [share for task in slow for share in pipeline.split(task)]
    pipeline.write({"a.txt": versions[1]})
    pipeline.deliver(*pipeline.step(), *slow)
    pipeline.settle()
    for share in shares:
        pipeline.apply(share)
    pipeline.check({"a.txt": "a side"})


def test_a_name_that_is_taken_again_is_a_new_document(pipeline):
    for text in ("first", "second"):
        pipeline.settle({"batch.txt": text})
        (pipeline.folder / "batch.txt").unlink()
        pipeline.settle()
    pipeline.write({"batch.txt": "third"})
    pipeline.check({"batch.txt~1": "first", "batch.txt~2": "second", "batch.txt": "third"})


def test_clearing_the_folder_keeps_twins_and_restoring_one_does_not_double_it(pipeline):
    pipeline.settle({"a.txt": "twin", "b.txt": "twin", "c.txt": "single"})
    for path in list(pipeline.folder.iterdir()):
        path.unlink()
    pipeline.check({"a.txt": "twin", "b.txt": "twin", "c.txt": "single"})
    pipeline.write({"c.txt": "single"})
    pipeline.check({"a.txt": "twin", "b.txt": "twin", "c.txt": "single"})
    assert pipeline.states() == {"a.txt": "gone", "b.txt": "gone", "c.txt": "counted"}


def test_a_file_deleted_in_mid_count_is_finished_from_the_open_file(pipeline):
    pipeline.write({"a.txt": LINES})
    first = pipeline.next_tasks()
    (pipeline.folder / "a.txt").unlink()
    pipeline.deliver(*first)
    pipeline.check({"a.txt": LINES})
    assert pipeline.states() == {"a.txt": "gone"}


def test_a_crash_in_a_backlog_and_changes_meanwhile_leave_no_trace(pipeline):
    pipeline.write({"a.txt": LINES, "b.txt": "b " + LINES, "c.txt": "c " + LINES})
    while len(pipeline.states()) < 3 or len(pipeline.sent) < 6:
        pipeline.deliver(*pipeline.next_tasks())
    pipeline.split(pipeline.next_tasks()[0])
    pipeline.restart()
    pipeline.write({"a.txt": "edited"})
    (pipeline.folder / "b.txt").unlink()
    pipeline.check({"a.txt": "edited", "c.txt": "c " + LINES})
    assert "before it was counted" in pipeline.reason("b.txt")


def test_globs_choose_files(start):
    pipeline = start(include=["*.txt"], exclude=["drafts", "old_*"])
    names = ["a.txt", "sub/B.TXT", "c.md", "drafts/d.txt", "sub/old_e.txt", ".git/f.txt"]
    pipeline.settle()
    pipeline.write(dict.fromkeys(names, "word"))
    pipeline.check({"a.txt": "word", "sub/B.TXT": "word"})
