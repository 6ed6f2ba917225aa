"""Whatever Storm and Redis do to the tuples, what counts is what the writers wrote."""

from collections import Counter
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, rule, run_state_machine_as_test

from support import history, oracle
from support.logs import Log
from support.machine import Storm, pick_from, picks
from support.redis_server import RedisServer
from wordstorm.store.durability import DiskSync
from wordstorm.store.segments import SegmentSource

lines = st.lists(st.sampled_from(["ant ", "bee\n", "cat ", "émeu\n", "fox "]), max_size=7)


class Edits(Storm):
    """Files are written, edited, moved and deleted. support/history.py says what may count."""

    @initialize(mirror=st.booleans(), compact=st.booleans(), files=st.lists(lines, max_size=4))
    def begin(self, mirror, compact, files):
        self.start(compact=compact, events=False, mirror=mirror)
        self.history, self.known = history.History(mirror), {}
        for number, some in enumerate(files):
            self.create(some, records=number % 2)
        if files:
            self.race_for_the_first_block()
        self.become_quiet()
        self.save()

    def note_quiet(self):
        self.known |= self.history.floors()

    def check(self, postings):
        self.history.check(postings, self.known)
        counted = {it.path for it in self.pipeline.index.files("counted")}
        assert counted == {it.name for it in self.history.present()}

    def put(self, file):
        self.pipeline.write({file.name: history.content(file.name, file.versions[-1])})

    @rule(some=lines, records=st.booleans())
    def create(self, some, records):
        number = next(self.numbers)
        file = history.File(
            f"f{number}.{'jsonl' if records else 'txt'}", [[f"mark{number} ", *some]]
        )
        self.history.files.append(file)
        self.put(file)

    @rule(pick=picks, some=lines, appended=st.booleans(), progress=st.integers(0, 3))
    def edit(self, pick, some, appended, progress):
        if file := pick_from(self.history.present(), pick):
            file.versions.append(file.versions[-1][: None if appended else 1] + some)
            self.put(file)
            self.work(progress)

    @rule(pick=picks)
    def move(self, pick):
        if file := pick_from(self.history.present(), pick):
            name = f"f{next(self.numbers)}{Path(file.name).suffix}"
            (self.pipeline.folder / file.name).rename(self.pipeline.folder / name)
            file.is_present, file.was_moved = False, True
            self.history.files.append(history.File(name, file.versions[-1:]))

    @rule(pick=picks)
    def delete(self, pick):
        if file := pick_from(self.history.present(), pick):
            (self.pipeline.folder / file.name).unlink()
            file.is_present = False

    @rule(pick=picks, some=lines, reads=st.integers(0, 2))
    def ask_in_the_middle_of_an_edit(self, pick, some, reads):
        def edit():
            self.edit(pick, some, appended=False, progress=0)
            self.become_quiet()

        before = self.pipeline.answered_postings()
        # Segments this small would be read whole as they are opened, and leave no middle.
        with (
            mock.patch("wordstorm.segment.reader.HEAD_BYTES", 8),
            self.racing("an edit and a query", SegmentSource, "__call__", edit, skip=reads),
        ):
            found = self.pipeline.answered_postings()
        assert found in (before, self.pipeline.answered_postings())

    @invariant()
    def answers_are_always_those_of_whole_versions(self):
        totals = Counter({it.word: it.count for it in self.pipeline.index.top(0)})
        assert self.history.totals_allowed(totals)
        ranked = sorted(totals.items(), key=lambda it: (-it[1], it[0]))
        assert [(it.word, it.count) for it in self.pipeline.index.top(2)] == ranked[:2]


class Logs(Storm):
    """A log grows, and is rotated, compressed, moved and forgotten. No word is written twice."""

    @initialize(mirror=st.booleans(), events=st.booleans(), days=st.integers(0, 3))
    def begin(self, mirror, events, days):
        self.start(compact=False, events=events, mirror=mirror)
        self.mirror, self.written, self.log = mirror, set(), Log(self.folder / "logs/app.log")
        self.known = {"counted": set(), "forgotten": set()}
        for _ in range(days):
            self.append(1, 0)
            self.log.rotate()
        self.append(2, 0)
        self.race_for_the_first_block()
        self.become_quiet()
        self.save()

    def new_lines(self, count):
        words = [f"cat{next(self.numbers)}" for _ in range(count)]
        self.written.update(words)
        return "".join(f"{word}\n" for word in words)

    @rule(count=st.sampled_from([1, 1, 3, 40]), progress=st.integers(0, 3))
    def append(self, count, progress):
        self.log.append(self.new_lines(count))
        self.work(progress)

    @rule(
        times=st.integers(1, 4), copying=st.booleans(), compress=st.booleans(), busy=st.booleans()
    )
    def rotate(self, times, copying, compress, busy):
        for _ in range(times):
            self.log.append(self.new_lines(1))
            for _ in self.log.rotation(copying=copying, compress=compress, kept=2):
                self.tasks += self.pipeline.step() if busy else []

    @rule(progress=st.integers(0, 3))
    def close_and_compress_another(self, progress):
        day = Log(self.folder / f"day{next(self.numbers)}.log")
        day.append(self.new_lines(1))
        self.work(progress)
        day.append(self.new_lines(1))
        day.compress()

    @rule()
    def move_the_directory(self):
        was = self.log.path.parent
        self.log.move_directory(self.folder / f"logs{next(self.numbers)}")
        if self.mirror:
            was.mkdir()  # or, with no events, what was rotated out of it is held as by an outage

    @rule()
    def forget_what_is_gone(self):
        self.become_quiet()
        if gone := [it.path for it in self.pipeline.index.files("gone")]:
            assert self.settle(forget=gone).forgotten == gone
            self.known["forgotten"] |= self.known["counted"] - self.in_folder().keys()
            self.known["counted"] -= self.known["forgotten"]

    def in_folder(self):
        return dict(oracle.postings_of(oracle.texts_in(self.folder)).keys())

    def note_quiet(self):
        self.known["counted"] |= self.in_folder().keys()

    def check(self, postings):
        totals, present = oracle.totals_of(postings), self.in_folder()
        assert set(totals.values()) <= {1}, "a word counts twice"
        assert present.items() <= postings.keys()
        if self.mirror:
            assert totals.keys() == present.keys()
        else:
            assert self.known["counted"] <= totals.keys() <= self.written - self.known["forgotten"]


class Drops(Storm):
    """Files are dropped for --done-dir, under a few names, and their directory is moved."""

    @initialize(events=st.booleans())
    def begin(self, events):
        self.start(compact=False, events=events, collecting=True)
        self.dropped, self.directory = [], self.folder / "in"
        self.directory.mkdir()
        self.drop("a.txt", [], 0)
        self.race_for_the_first_block()
        self.save()

    def note_quiet(self):
        pass

    @rule()
    def save(self):
        self.become_quiet()
        super().save()
        DiskSync._sync.reset_mock()

    @rule()
    def lose_all_since_the_save(self):
        if not DiskSync._sync.called:  # what has been synced cannot be lost
            super().lose_all_since_the_save()

    @rule(name=st.sampled_from(["a.txt", "b.txt"]), some=lines, progress=st.integers(0, 4))
    def drop(self, name, some, progress):
        if not (self.directory / name).exists():
            self.dropped.append("".join(["ant ", *some]))
            (self.folder / ".new").write_text(self.dropped[-1], encoding="utf-8")
            (self.folder / ".new").rename(self.directory / name)
            self.work(progress)

    @rule()
    def move_the_directory(self):
        self.directory = self.directory.rename(self.folder / f"in{next(self.numbers)}")

    def check(self, postings):
        moved = oracle.texts_in(self.done)
        assert (sorted(moved.values()), oracle.texts_in(self.folder)) == (sorted(self.dropped), {})
        assert postings == oracle.postings_of(moved)


@pytest.mark.slow
@pytest.mark.parametrize(("machine", "examples"), [(Edits, 80), (Logs, 60)])
def test_any_interleaving_ends_in_a_plain_recount(redis, machine, examples):
    machine.redis, machine.races = redis, set()
    run_state_machine_as_test(
        machine, settings=settings(max_examples=examples, stateful_step_count=30)
    )
    assert {"two attempts", "two updates"} <= machine.races
    assert machine is Logs or "an edit and a query" in machine.races


@pytest.mark.slow
def test_any_interleaving_counts_and_moves_each_dropped_file_once(tmp_path):
    with (
        RedisServer(tmp_path, "--appendonly", "yes", "--appendfsync", "always") as Drops.redis,
        mock.patch.object(DiskSync, "_sync", autospec=True, side_effect=DiskSync._sync),
    ):
        Drops.races = set()
        run_state_machine_as_test(Drops, settings=settings(max_examples=30, stateful_step_count=30))
    assert "two attempts" in Drops.races
