"""An index in several partitions answers as one does, whichever way its files move between them."""

import dataclasses
import gzip
import json
import os
import random
import re
import shutil
import subprocess
import sys
import time
from itertools import count
from pathlib import Path

import psutil
import pytest
import requests

from support import oracle
from support.commands import EXAMPLES, ROOT, descendants, is_over, serving
from support.pipeline import SMALL
from support.waiting import until
from wordstorm.admin.verify.partitions import verify_all
from wordstorm.model.errors import StoreError, WordstormError
from wordstorm.query.forgetting import forget
from wordstorm.runtime.programs import redis_server
from wordstorm.source.routing import partition_of
from wordstorm.store import indexes
from wordstorm.store.durability import DiskSync

PARTITIONS = 3
LONG = "".join(f"line number{n} of many\n" for n in range(20))


def name_in(partition, spelling="f{}.txt"):
    names = map(spelling.format, count())
    return next(it for it in names if partition_of(it.encode(), PARTITIONS) == partition)


A, B, C = map(name_in, range(PARTITIONS))


@pytest.fixture(params=["events", "scans alone", "stopped"])
def watching(request):
    return request.param


@pytest.fixture
def divided(start):
    return start(partitions=PARTITIONS, tuning=SMALL)


@pytest.fixture
def watched(start, watching):
    pipeline = start(partitions=PARTITIONS, tuning=SMALL, events=watching == "events")

    def catch_up():
        if watching == "stopped":
            pipeline.close()
            pipeline.restart()
        pipeline.settle()
        assert pipeline.postings() == pipeline.answered_postings()
        return pipeline.postings()

    pipeline.catch_up = catch_up
    return pipeline


def test_every_answer_is_that_of_one_partition(start):
    """Most counts and scores tie here, and records share their names."""
    chance, words = random.Random(1), ["ant", "bee", "cat", "dog", "Émeu", "fox", "foxes"]
    texts = {f"d{n % 3}/{n}.txt": " ".join(chance.choices(words, k=6)) for n in range(20)}
    for n in range(6):
        records = (
            {"id": it, "kind": n % 2, "text": chance.choice([*texts.values()][:5])} for it in "xyz"
        )
        texts[f"{n}.jsonl"] = "".join(json.dumps(it) + "\n" for it in records)
    one, several = start(), start(partitions=5)
    for pipeline, order in [(one, texts), (several, reversed(texts))]:
        for name in order:
            pipeline.write({name: texts[name]})
            os.utime(pipeline.folder / name, (0, len(texts[name]) * 10**7))
        pipeline.settle()
        pipeline.index.fields(from_names="{side}/*.txt")
    assert all(it.words for it in several.index.status().partitions)
    for ask in [
        lambda it: it.top(3),
        lambda it: it.top(2, group="side", match="stem"),
        lambda it: it.count("ant", "fox*", "ant *", group="kind"),
        lambda it: it.docs("cat", 5),
        lambda it: it.search('emeu OR "ant bee" OR x', 12),
        lambda it: it.kwic("dog"),
        lambda it: it.kwic("*", sample=9, sort="R1"),
        lambda it: it.ngrams(2, 7),
        lambda it: it.collocates("bee", measure="log-likelihood"),
        lambda it: it.compare("d1"),
        lambda it: it.trend("cat", by="date"),
        lambda it: it.rising(by="date"),
        lambda it: it.summary("format"),
        lambda it: it.fields(),
        lambda it: it.duplicates(),
        lambda it: it.overlap(["ant bee cat dog"], 2),
        lambda it: it.text("x"),
        lambda it: list(it.export("inverted")),
        lambda it: it.files(),
    ]:
        assert ask(several.index) == ask(one.index)
        assert ask(one.index)
    ours, theirs = (dataclasses.asdict(it.index.status()) for it in (several, one))
    for fact in ("words", "distinct_words", "documents", "files", "fingerprint"):
        assert ours[fact] == theirs[fact]
    assert several.postings() == one.postings()


def test_a_word_that_leads_in_no_partition_can_lead_in_all(divided):
    each = [" ".join(f"own{it}x{n} " * 3 for n in range(70)) + "shared shared" for it in range(3)]
    divided.settle(dict(zip((A, B, C), each, strict=True)))
    assert [(it.word, it.count) for it in divided.index.top(2)] == [("shared", 6), ("own0x0", 3)]
    assert not divided.client.exists(f"wordstorm:{{{divided.name}}}:counts")


@pytest.mark.slow
@pytest.mark.parametrize("way", ["rename", "copy and delete", "compress", "rename and grow"])
def test_a_file_that_moves_to_another_partition_counts_once_and_keeps_its_arrival(watched, way):
    watched.settle({A: LONG})
    source, name, text = watched.folder / A, B, LONG + "more\n" * (way == "rename and grow")
    moved_at = (
        time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(now := time.time())) + f"{now % 1:.6f}"[1:]
    )
    if way == "compress":
        watched.write({(name := f"{B}.gz"): gzip.compress(LONG.encode())})
    else:
        (shutil.copy if way == "copy and delete" else os.rename)(source, watched.folder / B)
    source.unlink(missing_ok=True)
    if text != LONG:
        with (watched.folder / B).open("a") as file:
            file.write("more\n")
    assert watched.catch_up() == oracle.postings_of({name: text})
    assert watched.states() == {name: "counted"}
    assert [it.word for it in watched.index.top(since=moved_at)] == ["more"] * (text != LONG)


@pytest.mark.slow
def test_a_directory_that_moves_takes_its_files_to_other_partitions(watched):
    texts = {f"{n}.txt": f"word{n % 4}" for n in range(12)}
    watched.settle({f"old/{name}": text for name, text in texts.items()})
    for before, after in [("old", "new"), ("new", "old")]:
        (watched.folder / before).rename(watched.folder / after)
        assert watched.catch_up() == oracle.postings_of(
            {f"{after}/{name}": it for name, it in texts.items()}
        )
        assert set(watched.states().values()) == {"counted"}


def test_a_gone_file_stays_until_its_bytes_turn_up_in_any_partition(watched):
    watched.settle({A: "rain", B: "gale", C: "gale"})
    for name in (A, B, C):
        (watched.folder / name).unlink()
    assert watched.catch_up() == oracle.postings_of({A: "rain", B: "gale", C: "gale"})
    watched.write({(name := name_in(1, "back{}.txt")): "rain"})
    assert watched.catch_up() == oracle.postings_of({name: "rain", B: "gale", C: "gale"})


def test_a_copy_that_is_counted_already_takes_over_when_its_original_goes(watched):
    watched.settle({A: "rain"})
    watched.settle({B: "rain"})
    (watched.folder / A).unlink()
    assert watched.catch_up() == oracle.postings_of({B: "rain"})


@pytest.mark.slow
def test_two_files_can_swap_names_and_a_name_can_be_taken_again(watched):
    watched.settle({A: "rain", B: "gale"})
    for old, new in [(A, ".aside"), (B, A), (".aside", B)]:
        (watched.folder / old).rename(watched.folder / new)
    assert watched.catch_up() == oracle.postings_of({A: "gale", B: "rain"})
    (watched.folder / A).rename(watched.folder / C)
    watched.write({A: "snow"})
    assert watched.catch_up() == oracle.postings_of({A: "snow", B: "rain", C: "gale"})


def test_events_tell_a_renamed_and_edited_file_and_one_that_was_succeeded(divided):
    divided.settle({A: "rain", C: "gale"})
    (divided.folder / A).rename(divided.folder / B)
    divided.settle({B: "snow"})
    assert divided.postings() == oracle.postings_of({B: "snow", C: "gale"})
    (divided.folder / B).unlink()
    (divided.folder / C).rename(divided.folder / B)
    divided.settle()
    assert divided.postings() == oracle.postings_of({f"{B}~1": "snow", B: "gale"})


def test_a_moved_file_is_never_in_no_partition(divided):
    """Not even if the new partition loses it, and the old one forgets that it had let go."""
    divided.settle({A: "rain"})
    earlier = divided.snapshot(0), divided.snapshot(1)
    (divided.folder / A).rename(divided.folder / B)
    divided.stalled = {1}
    divided.run_for(5)
    assert divided.totals() == {"rain": 1}
    divided.stalled = set()
    for lost in (None, 0, 1):
        if lost is not None:
            divided.go_back_to(earlier[lost], lost)
        divided.settle()
        assert divided.postings() == oracle.postings_of({B: "rain"})


def test_a_file_that_moves_and_is_deleted_while_its_old_spout_is_down_counts_once(divided):
    divided.settle({A: LONG})
    divided.stalled = {0}
    (divided.folder / A).rename(divided.folder / B)
    with (divided.folder / B).open("a") as file:
        file.write("more\n")
    until(lambda: divided.run_for(0.5) or "more" in divided.totals())
    (divided.folder / B).unlink()
    divided.restart()
    divided.stalled = set()
    divided.settle()
    assert divided.postings() == oracle.postings_of({B: LONG + "more"})


def test_a_file_that_moves_there_and_back_and_is_deleted_still_counts(divided, monkeypatch):
    """Each partition has claimed the other's record, and neither claim has been sent."""
    here, there = (name_in(it, "d{}/a.txt") for it in (0, 1))
    divided.settle({here: LONG})
    with monkeypatch.context() as slow_disk:
        slow_disk.setattr(DiskSync, "has_saved", lambda *_: False)
        for old, new in ((here, there), (there, here)):
            (divided.folder / old).parent.rename((divided.folder / new).parent)
            time.sleep(0.3)
            divided.run_for(3)
            divided.stalled = {1}
        (divided.folder / here).unlink()
    divided.stalled = set()
    divided.settle()
    assert divided.totals() == oracle.totals_of(oracle.postings_of({here: LONG}))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_files_that_wander_and_are_deleted_once_they_show_count_once(start, seed):
    pipeline, chance = start(partitions=PARTITIONS, events=seed % 2), random.Random(seed)
    (directory := pipeline.folder / "d").mkdir()
    written = {}
    for number in range(100):
        paths = sorted(directory.glob("*.txt"))
        match chance.choice(["new", "move", "move all", "delete"]) if paths else "new":
            case "new":
                written[f"w{number}"] = times = chance.choice([1, 90])
                (directory / f"{number}.txt").write_text(f"w{number} " * times)
            case "move":
                chance.choice(paths).rename(directory / f"{number}.txt")
            case "move all":
                directory = directory.rename(pipeline.folder / f"d{number}")
            case "delete" if paths[0].read_text().split()[0] in pipeline.totals():
                paths[0].unlink()
        if chance.random() < 0.04:
            pipeline.restart()
        pipeline.run_for(chance.choice([0, 0, 0, 0, 0.1, 0.3, 0.3, 1, 3]))
    pipeline.settle()
    assert pipeline.totals() == written


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_files_that_wander_and_grow_count_once_through_stalls_crashes_and_rollbacks(start, seed):
    chance, numbers = random.Random(seed), count()
    pipeline = start(partitions=PARTITIONS, events=seed % 2, mirror=seed % 4 == 3)
    pipeline.settle({f"d/{it}.txt": f"first{it}\n{LONG}" for it in range(4)})
    saved = [pipeline.snapshot(it) for it in range(PARTITIONS)]
    for _ in range(60):
        path, partition = (
            chance.choice(sorted(pipeline.folder.rglob("*.txt"))),
            chance.randrange(PARTITIONS),
        )
        match chance.choice(["move", "move", "move all", "grow", "stall", "crash", "save", "lose"]):
            case "move":
                path.rename(path.with_name(f"n{next(numbers)}.txt"))
            case "move all" if seed % 4 != 3:
                path.parent.rename(path.parent.with_name(f"d{next(numbers)}"))
            case "grow":
                with path.open("a") as file:
                    file.write(f"word{next(numbers)}\n")
            case "stall":
                pipeline.stalled ^= {partition}
            case "crash":
                pipeline.restart(partition)
            case "save":
                saved[partition] = pipeline.snapshot(partition)
            case "lose":
                pipeline.go_back_to(saved[partition], partition)
        pipeline.run_for(chance.choice([0, 0.3, 1, 3]))
    pipeline.stalled = set()
    pipeline.check(oracle.texts_in(pipeline.folder))
    assert verify_all(pipeline.index.reader.parts, repair=False).differences == []


def test_done_dir_counts_each_drop_once_though_its_directory_moves(start, tmp_path):
    pipeline = start(partitions=PARTITIONS, done_dir=str(tmp_path / "done"))
    pipeline.settle()
    pipeline.write({f"in/{n}.txt": "rain" for n in range(9)})
    until(lambda: pipeline.run_for(0.1) or pipeline.totals()["rain"] == 9)
    (pipeline.folder / "in").rename(pipeline.folder / "moved")
    pipeline.settle()
    assert pipeline.totals() == {"rain": 9}
    assert len(oracle.texts_in(tmp_path / "done")) == 9


@pytest.mark.slow
@pytest.mark.parametrize("is_running", [True, False])
def test_forget_finds_its_files_in_any_partition(divided, is_running):
    bracketed = next(
        it
        for it in map("r[{}].txt".format, count())
        if partition_of(it.encode(), 3)
        != partition_of(it.replace("[", "").replace("]", "").encode(), 3)
    )
    plain = bracketed.replace("[", "").replace("]", "")
    divided.settle({A: "a", B: "b", C: "c", bracketed: "d", plain: "e"})
    for name in (A, B, bracketed, plain):
        (divided.folder / name).unlink()
    divided.settle()
    reader = divided.index.reader
    with divided.running() if is_running else divided.stopped():
        assert forget(reader, [bracketed]) == [bracketed]
        assert forget(reader, ["f*"]) == sorted([A, B])
        for path, said in [(C, "is not gone"), ("z*", "there is no file")]:
            with pytest.raises(WordstormError, match=said):
                forget(reader, [path])
    assert divided.totals() == {"c": 1, "e": 1}


def test_verify_checks_and_repairs_each_partition_and_a_move_that_is_half_done(divided):
    divided.settle({A: "rain", B: "gale"})
    divided.client.zincrby(divided.partitions[1].counts, 1, "gale")
    parts = divided.index.reader.parts
    (difference,) = verify_all(parts, repair=True).differences
    assert difference == "partition 1: 'gale' in all: Redis has 2, a recount 1"
    assert verify_all(parts, repair=False).files_checked == 2
    divided.settle()
    (divided.folder / A).rename(divided.folder / C)
    divided.stalled = {1, 2}
    until(lambda: divided.run_for(1) or divided.states()[A] == "gone")
    gone, divided.stalled = divided.snapshot(0), set()
    divided.settle()
    divided.go_back_to(gone, 0)
    assert verify_all(parts, repair=False).differences == [
        f"'{A}' is now '{C}', and still counts as both"
    ]


def test_a_partition_that_has_lost_its_keys_fails_questions_until_it_is_counted_again(divided):
    divided.settle({A: "rain", B: "rain"})
    divided.go_back_to({}, 1)
    for ask in (divided.index.top, divided.index.status, divided.index.files):
        with pytest.raises(StoreError, match=r"partition 1 .* does not hold it"):
            ask()
    divided.run_for(2)
    divided.check({A: "rain", B: "rain"})


@pytest.mark.parametrize("lost", ["meta", "listing"])
def test_an_index_whose_own_keys_are_lost_is_put_on_record_again(divided, lost):
    divided.settle({A: "rain", B: "rain"})
    if lost == "meta":
        divided.client.delete(f"wordstorm:{{{divided.name}}}:meta")
    else:
        divided.client.zrem("wordstorm:indexes", divided.name)
    until(lambda: divided.run_for(1) or divided.name in indexes.names(divided.store))
    divided.check({A: "rain", B: "rain"})


def test_status_says_which_partitions_have_no_spout(divided, asking):
    divided.settle({A: "rain"})
    divided.spouts[1].pause()
    divided.client.delete(divided.partitions[1].lease)
    said = asking(divided)("status").stdout
    assert "(partly running)" in said
    assert "no spout is counting partition 1\n" in said


def test_drop_leaves_no_key_of_any_partition(divided):
    divided.settle({A: "rain", B: "rain", C: "rain"})
    indexes.drop(divided.store, divided.keys)
    divided.run_for(3)
    assert divided.client.keys(f"*{{{divided.name}*") == []


def test_a_wrong_number_of_partitions_changes_nothing(divided, start, asking):
    divided.settle({A: "rain"})
    divided.close()
    start().settle()
    wordstorm, before = (
        asking(divided),
        divided.client.zrange("wordstorm:indexes", 0, -1, withscores=True),
    )
    for number, said in [
        (2, "a different --partitions (3)"),
        (0, "from 1 to 64"),
        (65, "from 1 to 64"),
    ]:
        assert said in wordstorm.refusal("run", divided.folder, "--partitions", number, status=2)
    assert divided.client.zrange("wordstorm:indexes", 0, -1, withscores=True) == before


def test_a_url_that_repeats_its_scheme_is_refused(wordstorm):
    url = "redis://127.0.0.1:1,redis://127.0.0.1:2"
    assert "two schemes" in wordstorm.refusal("top", "--redis", url, status=2)


@pytest.mark.slow
def test_a_local_run_has_a_spout_and_a_redis_for_each_partition(wordstorm, tmp_path):
    """On real Storm."""

    def servers():
        ports = {it["node"].rpartition(":")[2] for it in wordstorm.json("status")["partitions"]}
        files = (wordstorm.home / "redis").glob("partitions/*/*/redis.pid")
        assert len(ports) == PARTITIONS
        return [psutil.Process(int(it.read_text())) for it in sorted(files)]

    folder = shutil.copytree(EXAMPLES / "hello", tmp_path / "texts")
    with serving(wordstorm, "run", folder, "--partitions", PARTITIONS, "--web") as run:
        wordstorm("wait", "--timeout", 180)
        assert "no spout" not in run.said()
        assert len(descendants(run, "FolderSpout")) == len(servers()) == PARTITIONS
        assert wordstorm("status").stdout.count("wordstorm:{texts/") == PARTITIONS
        run.suspend()  # or it would start that Redis again
        servers()[1].kill()
        url = wordstorm("url").stdout.strip()
        assert "partition 1 of 'texts'" in wordstorm.refusal("top", "--redis", url)
        run.resume()
        for number, path in enumerate(list(folder.iterdir())):
            path.rename(folder / name_in(number, "moved{}.txt"))
        wordstorm("wait", "--timeout", 180, "--redis", url)
        assert requests.get(f"{run.address}/api/count?word=hello").json()[0]["count"] == 7
        assert wordstorm.json("verify")["files_checked"] == 3
        recipe = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/partitions.md").read_text(), re.S)[-1]
        programs = [Path(sys.executable).parent, redis_server(print).parent, os.environ["PATH"]]
        environment = wordstorm.environment | {"PATH": os.pathsep.join(map(str, programs))}
        assert subprocess.check_output(["sh", "-c", recipe], env=environment) == b"7\n"
    stopped = servers()
    wordstorm("drop", "--yes")
    until(lambda: all(map(is_over, stopped)))
