"""Names that never count, ignore files, and changing --include and --exclude on an index."""

import os
import random
import subprocess
import sys

import pytest

from wordstorm.admin.verify.run import verify
from wordstorm.model.settings import Settings
from wordstorm.source.scan import Scan
from wordstorm.source.selection import Selection

RULES = {
    ".gitignore": "# build\n*.log\n!keep.log\nbuild/\n/top.txt\ndocs/**/draft?.txt\n\\#x\n[\nout\n",
    "sub/.gitignore": "!*.log\n/only.txt\n",
    "out/.gitignore": "!*\n",
}
PATHS = [
    *("a.log", "keep.log", "build/a.txt", "build/keep.log", "top.txt", "sub/top.txt", "#x"),
    *("docs/a/b/draft1.txt", "docs/draft12.txt", "sub/b.log", "sub/only.txt", "sub/in/only.txt"),
    *("sub/build", "sub/in/build/c.log", "out/a.txt", "A.LOG", "é.log", "é.txt"),
    *("data/keep.txt", "data/a.txt", "data/in/keep.txt", "sub/docs/a.key", "sub/docs/a.txt"),
]

# What random trees and rules are made of.
DIRECTORIES = ["a", "b", "ab", "a b"]
FILES = ["c", "a.txt", "b.key", "C.TXT", "ж", "c ", "#c", "!c", "[c]", "*", "c\\", "-", "c\nc"]
GLOBS = [
    *DIRECTORIES * 3,
    *["*", "**"] * 5,
    *("c", "a.txt", "*.txt", "*.key", "a*", "*b", "*a*t", "?", "??", "ж", "[ж]", "***", "**b", ""),
    *(
        "[ab]",
        "[!a]",
        "[^a-b]*",
        "[b-a]",
        "[]c[]*",
        "[[:upper:]]*",
        "[[:no:]]",
        "[a-]",
        "[",
        "[/a]",
    ),
    *("c\\ ", "c ", " c", "#c", "\\#c", "!c", "\\!c", "\\[c]", "\\*", "c\\\\", "c\\", "\\a", "."),
]
JUNK_FILES = [
    *("#note.txt#", ".#note.txt", "note.txt~", "note.txt.swo", "note.txt.autosave", "~$note.docx"),
    *("note.txt___jb_tmp___", "note.txt.crswap", "AutoRecovery save of note.asd", "Thumbs.db"),
]
JUNK_FOLDERS = [
    *("@eaDir", "#recycle", "#snapshot", "@Recycle", "@Recently-Snapshot", "~snapshot"),
    *("$RECYCLE.BIN", "$Recycle.Bin", "RECYCLER", "System Volume Information", "lost+found"),
    *("Network Trash Folder", "__MACOSX", ".Trash-1000", "note.txt.sb-0123abcd-Ab12Cd"),
]
LOOK_ALIKES = ["#general.txt", "C#", "@ada/a.txt", "recycler/a.txt", "snapshot/a.txt", "$5.txt"]


def taken_by_git(folder):
    """Return the files that git would add, less the hidden ones."""
    if not (folder / ".git").exists():
        subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    git = ["git", "-c", "core.ignoreCase=false"]
    listing = [*git, "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore"]
    listed = subprocess.check_output(listing, cwd=folder, encoding="utf-8").split("\0")
    return {it for it in listed if it and not os.path.basename(it).startswith(".")}


def random_ignore_file(chance):
    lines = []
    for _ in range(chance.randint(1, 5)):
        glob = "/".join(chance.choices(GLOBS, k=chance.choice([1, 1, 1, 2, 2, 3])))
        start = chance.choice(["", "", "", "!", "!", "/", "!/"])
        end = chance.choice(["", "", "", "/", "/", " ", "/ ", "\r", "\t"])
        lines.append(start + glob + end)
    return "\n".join(lines) + chance.choice(["", "\n"])


@pytest.mark.parametrize(
    "rules",
    [
        RULES,
        {".gitignore": "*\n!*/\n!*.txt\n"},
        {".gitignore": "data/**\n!data/keep.txt\n"},
        {".gitignore": "*.key\n", "sub/.gitignore": "!docs/\n"},
        {".gitignore": "\ufeff*.txt\r\n!\\/top.txt\nsub\\/b.log\n*.key\0more\n"},
        {".gitignore": b"\xe9.txt\n*.log\n"},
    ],
)
def test_a_gitignore_means_what_it_does_to_git(pipeline, rules):
    pipeline.settle(rules | dict.fromkeys(PATHS, "word"))
    assert set(pipeline.states()) == taken_by_git(pipeline.folder)
    assert 0 < len(pipeline.states()) < len(PATHS)


@pytest.mark.parametrize("seed", range(3))
def test_random_gitignores_mean_what_they_do_to_git(tmp_path, seed):
    chance, paths, rules = random.Random(seed), set(), {}
    for tree in range(60):
        for _ in range(25):
            folders = chance.choices(DIRECTORIES, k=chance.randint(0, 3))
            paths.add("/".join([str(tree), *folders, chance.choice(FILES)]))
        for folder in ["", *chance.sample(DIRECTORIES, 2)]:
            rules[os.path.join(str(tree), folder, ".gitignore")] = random_ignore_file(chance)
    for path in [*paths, *rules]:
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_bytes(rules.get(path, "").encode())
    root, expected = os.fsencode(tmp_path), taken_by_git(tmp_path)
    assert 0.2 < len(expected) / len(paths) < 0.9

    selection = Selection(root, Settings())
    assert {it for it in paths if selection.counts(it.encode())} == expected
    scan = Scan(root, selection, {})
    list(scan.slices())
    assert {it.decode() for it in scan.files} == expected


def test_a_glob_with_many_stars_does_not_stall_the_scan(pipeline):
    name = "a" * 200
    pipeline.settle({".gitignore": "*a" * 12 + "*b", name: "kept", name + "b": "ignored"})
    pipeline.check({name: "kept"})


def test_a_gitignore_that_is_a_link_is_not_followed(pipeline):
    (pipeline.folder / ".gitignore").symlink_to(".rules")
    pipeline.settle({".rules": "*.txt", "a.txt": "a"})
    pipeline.check({"a.txt": "a"})


def test_a_folder_with_no_ignore_file_does_not_load_the_library(tmp_path):
    script = (
        "import os, sys\n"
        "from wordstorm.model.settings import Settings\n"
        "from wordstorm.source.selection import Selection\n"
        "assert Selection(os.getcwdb(), Settings()).counts(b'sub/a.txt')\n"
        "assert 'dulwich' not in sys.modules\n"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.parametrize("ignore", [True, False])
def test_autosaves_trash_and_metadata_never_count(start, ignore):
    pipeline, texts = start(ignore=ignore), dict.fromkeys(LOOK_ALIKES, "text")
    junk = [*JUNK_FILES, *(f"{it}/in/a.txt" for it in JUNK_FOLDERS)]
    pipeline.settle({".wordstormignore": "!*"})
    pipeline.write(texts | {above + it: "junk" for above in ("", "sub/") for it in junk})
    pipeline.check(texts)
    assert pipeline.states().keys() == texts.keys()


def test_an_autosave_leaves_nothing_behind(pipeline):
    pipeline.settle({"note.txt": "old", "#note.txt#": "old draft"})
    pipeline.write({"note.txt": "new"})
    (pipeline.folder / "#note.txt#").unlink()
    pipeline.check({"note.txt": "new"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_wordstormignore_outranks_a_gitignore_however_it_was_saved(pipeline, encoding):
    own = "!*.txt\r\nnotes.md\r\n".encode(encoding)
    pipeline.write({".gitignore": "*\n", ".wordstormignore": own})
    assert pipeline.settle({"a.txt": "a", "b.csv": "b", "notes.md": "c"}).ignored == 2
    pipeline.check({"a.txt": "a"})


@pytest.mark.slow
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
