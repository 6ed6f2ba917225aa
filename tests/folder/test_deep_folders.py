"""Folders that are nested deeper than Python recurses, or than a path may be long."""

import os
import subprocess

import pytest

from support.waiting import until
from wordstorm.pipeline.tuning import Tuning

TOO_LONG = "its path is too long"


@pytest.fixture
def pipeline(start):
    """No timer starts a scan, which would hide a dead watcher."""
    return start(tuning=Tuning(scan_seconds=3600))


@pytest.fixture(autouse=True)
def remove_the_trees(tmp_path):
    """pytest's own clearing up recurses."""
    yield
    subprocess.run(["rm", "-rf", *tmp_path.glob("texts*/*"), tmp_path / "d"], check=True)


def write_below(top, folders, files):
    """Write `files` in the last of some nested `folders`, and return that one's relative path."""
    here = os.open(top, os.O_RDONLY)
    for folder in folders:
        os.mkdir(folder, dir_fd=here)
        above, here = here, os.open(folder, os.O_RDONLY, dir_fd=here)
        os.close(above)
    for name, text in files.items():
        with open(os.open(name, os.O_CREAT | os.O_WRONLY, 0o600, dir_fd=here), "w") as file:
            file.write(text)
    os.close(here)
    return "/".join(folders)


def fits(folder, path):
    return len(os.fsencode(folder / path)) < os.pathconf(folder, "PC_PATH_MAX")


def count_by_events(pipeline, word):
    with pipeline.running():
        pipeline.write({f"{word}.txt": word})
        until(lambda: pipeline.client.zscore(pipeline.keys.counts, word))


@pytest.mark.parametrize(
    "depth", [520, *(pytest.param(it, marks=pytest.mark.slow) for it in (1500, 2500))]
)
@pytest.mark.parametrize("arrival", ["at the start", "made", "moved in"])
def test_a_deep_file_counts_or_has_a_reason_and_the_rest_go_on(pipeline, tmp_path, depth, arrival):
    folders, files = ["d"] * depth, {"deep.txt": "deep", "a.key": "key"}
    pipeline.settle({"ok.txt": "ok", ".gitignore": "*.key"})
    if arrival == "at the start":
        with pipeline.stopped():
            path = write_below(pipeline.folder, folders, files)
    elif arrival == "made":
        path = write_below(pipeline.folder, folders, files)
    else:
        path = write_below(tmp_path, folders, files)
        (tmp_path / "d").rename(pipeline.folder / "d")
    count_by_events(pipeline, "first")
    count_by_events(pipeline, "second")
    texts = {"ok.txt": "ok", "first.txt": "first", "second.txt": "second"}
    if fits(pipeline.folder, f"{path}/deep.txt"):
        pipeline.check(texts | {f"{path}/deep.txt": "deep"})
        assert pipeline.index.status().problems == []
    else:
        pipeline.check(texts)
        (problem,) = pipeline.index.status().problems
        assert TOO_LONG in problem


@pytest.mark.slow
def test_a_deep_tree_can_be_renamed_and_verified(pipeline, asking):
    path = write_below(pipeline.folder, ["d"] * 1500, {"deep.txt": "deep"})
    pipeline.settle({"ok.txt": "ok"})
    (pipeline.folder / "d").rename(pipeline.folder / "e")
    count_by_events(pipeline, "later")
    texts = {"ok.txt": "ok", "later.txt": "later"}
    if fits(pipeline.folder, f"{path}/deep.txt"):
        texts[f"e{path[1:]}/deep.txt"] = "deep"
    pipeline.check(texts)
    pipeline.close()
    asking(pipeline)("verify")


def test_a_file_whose_path_is_too_long_does_not_hide_those_beside_it(pipeline):
    room = os.pathconf(pipeline.folder, "PC_PATH_MAX") - len(os.fsencode(pipeline.folder))
    short = {f"{number}.txt": "short" for number in range(20)}
    folders = ["d" * 99] * (room // 100 - 1)
    path = write_below(pipeline.folder, folders, short | {"n" * 250: "long"})
    pipeline.check({f"{path}/{name}": text for name, text in short.items()})
    (problem,) = pipeline.index.status().problems
    assert "nnn' cannot be read" in problem
    assert TOO_LONG in problem
    assert len(problem) < 300
