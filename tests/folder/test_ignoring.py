"""Ignore files, and changing --include and --exclude on an index."""

import subprocess

import pytest

from wordstorm.admin.verify.run import verify

RULES = {
    ".gitignore": "# build\n*.log\n!keep.log\nbuild/\n/top.txt\ndocs/**/draft?.txt\n\\#x\n[\nout\n",
    "sub/.gitignore": "!*.log\n/only.txt\n",
    "out/.gitignore": "!*\n",
}
PATHS = [
    *("a.log", "keep.log", "build/a.txt", "build/keep.log", "top.txt", "sub/top.txt", "#x"),
    *("docs/a/b/draft1.txt", "docs/draft12.txt", "sub/b.log", "sub/only.txt", "sub/in/only.txt"),
    *("sub/build", "sub/in/build/c.log", "out/a.txt", "A.LOG", "é.log", "é.txt"),
]


def test_a_gitignore_means_what_it_does_to_git(pipeline):
    pipeline.settle(RULES | dict.fromkeys(PATHS, "word"))
    subprocess.run(["git", "init", "-q"], cwd=pipeline.folder, check=True)
    listing = ["git", "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"]
    listed = subprocess.check_output(listing, cwd=pipeline.folder, encoding="utf-8").split("\0")
    assert set(pipeline.states()) == set(listed) & set(PATHS)
    assert 0 < len(pipeline.states()) < len(PATHS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_wordstormignore_outranks_a_gitignore_however_it_was_saved(pipeline, encoding):
    own = "!*.txt\r\nnotes.md\r\n".encode(encoding)
    pipeline.write({".gitignore": "*\n", ".wordstormignore": own})
    assert pipeline.settle({"a.txt": "a", "b.csv": "b", "notes.md": "c"}).ignored == 2
    pipeline.check({"a.txt": "a"})


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("events", [True, False])
def test_a_file_that_becomes_ignored_loses_its_counts_unless_it_is_gone(start, mirror, events):
    pipeline, texts = start(mirror=mirror, events=events), {"old/a.txt": "a", "b.txt": "b"}
    pipeline.settle(texts | {"old/gone.txt": "gone"})
    (pipeline.folder / "old/gone.txt").unlink()
    pipeline.settle()
    gone = {} if mirror else {"old/gone.txt": "gone"}
    pipeline.write({".wordstormignore": "old/\n", "old/new.txt": "new"})
    assert not verify(pipeline.store, pipeline.keys, repair=False).ok
    pipeline.run_for(15)
    assert pipeline.states().keys() == {"b.txt", *gone}
    pipeline.check({"b.txt": "b"} | gone)
    pipeline.restart(ignore=False)
    pipeline.check(texts | gone | {"old/new.txt": "new"})


def test_include_and_exclude_can_be_changed(pipeline):
    texts = {"a.txt": "a", "b.md": "b", "sub/c.txt": "c"}
    pipeline.settle(texts)
    for options, counted in [
        ({"include": ["*.txt"]}, ["a.txt", "sub/c.txt"]),
        ({"exclude": ["sub"]}, ["a.txt"]),
        ({"include": [""], "exclude": [""]}, texts),
    ]:
        pipeline.restart(**options)
        pipeline.check({path: texts[path] for path in counted})
