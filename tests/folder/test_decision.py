"""What becomes of departed text, as a table. There is no folder and no Redis."""

import itertools

import pytest

from wordstorm.identity.decision import Folder, decide, may_be_kept
from wordstorm.identity.heirs import as_heir
from wordstorm.identity.successors import sample_of
from wordstorm.model.versions import Arrival, Content, Departure, Version

LONG = "a long line\n" * 30
NOW = 1000  # when files depart, unless a row says otherwise
_inodes = itertools.count(100)


def file(path, text, came=0, *, inode=None, modified=None, **more):
    """A file that an event reported at `came`. Its text stands for its digest."""
    data, inode = text.encode(), inode or next(_inodes)
    content = Content(data, len(data), sample=sample_of(data, data))
    arrival, prefixes = (
        Arrival(path.encode(), came - 1, came),
        tuple(data[:n] for n in range(1, len(data))),
    )
    id = f"{path}@{came}".encode()
    return Version(
        id,
        path.encode(),
        content,
        inode,
        modified or inode,
        came,
        arrival,
        prefixes=prefixes,
        **more,
    )


def left(path, text, came=0, *, at=NOW, inode=None, modified=None, **how):
    how = {name: it.encode() if name == "renamed_to" else it for name, it in how.items()}
    departure = Departure(at - 1, at, due_at=at + 2, **how)
    return file(path, text, came, inode=inode, modified=modified, departure=departure)


def replaced(path, text, came=0, *, by="other bytes", **more):
    return left(path, text, came, successor=by, **more)


def outcomes(versions):
    """For each departed version in turn: its fate, or the path of its heir."""
    present = {it.path for it in versions if not it.departure}
    found = decide(versions, Folder(present, rotated(versions)))
    return [it if isinstance(it, str) else it.path.decode() for it in found.values()]


def rotated(versions):
    generations = (it.path for it in versions if not it.departure and it.path[-1:].isdigit())
    return {it.rstrip(b"0123456789").rstrip(b".-") for it in generations}


TABLE = {
    "deleted": ([left("a", "x")], ["gone"]),
    "edited": ([replaced("a", "x"), file("a", "y", NOW)], ["edited"]),
    "ignored": ([left("a", "x", how="ignored")], ["edited"]),
    "saved with more": ([replaced("a", "x"), file("a", "xy", NOW)], ["a"]),
    "moved": ([left("a", "x"), file("b", "x", NOW)], ["b"]),
    "moved twice": (
        [left("a", "x"), left("b", "x", NOW, at=NOW + 0.1), file("c", "x", NOW + 0.1)],
        ["b", "c"],
    ),
    "moved over another": (
        [left("a", "x"), replaced("b", "y"), file("b", "x", NOW)],
        ["b", "edited"],
    ),
    "renamed and edited": (
        [left("a", "x", how="renamed", renamed_to="b"), file("b", "y", NOW)],
        ["edited"],
    ),
    "renamed and edited unseen": ([left("a", "x"), file("b", "y", NOW)], ["gone"]),
    "copied a little earlier": ([left("a", "x"), file("b", "x", NOW - 50)], ["b"]),
    "copied long before": ([left("a", "x"), file("b", "x", NOW - 70)], ["gone"]),
    "copied long before, with its name": ([left("d/a", "x"), file("e/a", "x", NOW - 70)], ["e/a"]),
    "the copy is deleted": ([file("a", "x", NOW - 20), left("b", "x", NOW - 10)], ["gone"]),
    "moved as soon as it came": ([left("a", "x", NOW - 0.1), file("b", "x", NOW)], ["b"]),
    "twins": ([left("a", "x", NOW - 9), file("b", "x", NOW - 8.99)], ["gone"]),
    "a slow run of twins": (
        [left("a", "x", NOW - 9), *(file(f"b{n}x", "x", NOW - 9 + n / 2) for n in range(1, 9))],
        ["gone"],
    ),
    "one heir for two twins": (
        [left("a", "x", inode=1), left("b", "x"), file("c", "x", NOW, inode=1)],
        ["c", "gone"],
    ),
    "the longest text first": (
        [left("a", LONG), left("b", LONG + "x"), file("c", LONG + "xy", NOW)],
        ["gone", "c"],
    ),
    "long, and grown": ([left("a", LONG), file("b", LONG + "x", NOW)], ["b"]),
    "short, and grown": ([left("a", "x"), file("b", "xy", NOW)], ["gone"]),
    "short, and grown with its inode": (
        [left("a", "x", inode=1), file("b", "xy", NOW, inode=1)],
        ["b"],
    ),
    "short, and its inode was freed": (
        [left("a", "x", inode=1, how="deleted"), file("b", "xy", NOW, inode=1)],
        ["gone"],
    ),
    "the same bytes much later": (
        [left("a", "x", outcome="gone"), file("b", "x", NOW + 70)],
        ["gone"],
    ),
    "restored much later": ([left("a", "x", outcome="gone"), file("d/a", "x", NOW + 70)], ["d/a"]),
    "the very file much later": (
        [left("a", "x", inode=1, outcome="gone"), file("b", "x", NOW + 70, inode=1)],
        ["b"],
    ),
    "more under a gone file's name": (
        [left("a", LONG, outcome="gone"), file("a", LONG + "x", NOW + 9)],
        ["gone"],
    ),
    "gone files stay apart": (
        [left("d/a", "x", outcome="gone"), left("e/a", "x", 500, outcome="gone")],
        ["gone", "gone"],
    ),
    "compressed": ([left("a", "x"), file("a.gz", "x")], ["a.gz"]),
    "a save's backup": ([left("a.bak", "x"), file("a", "y")], ["edited"]),
    "a log's backup": ([left("a.log.bak", "x"), file("a.log", "y")], ["gone"]),
    "deleted for another": (
        [replaced("a", "x", by="a renamed file"), left("b", "y"), file("a", "y", NOW)],
        ["gone", "a"],
    ),
    "deleted for its draft": (
        [replaced("a", "x", by="a renamed file"), left("a.new", "y"), file("a", "y", NOW)],
        ["edited", "a"],
    ),
    "rotated": (
        [replaced("a.log", "x"), file("a.log.1", "xy", NOW), file("a.log", "xz", NOW)],
        ["a.log.1"],
    ),
    "copied, emptied and compressed": (
        [replaced("a.log", "x"), left("a.log.1", "x", NOW - 1), file("a.log.1.gz", "x", NOW)],
        ["a.log.1", "a.log.1.gz"],
    ),
    "copied, and then given a line": (
        [replaced("a.log", "x\ny\n"), file("a.log.1", "x\n", NOW)],
        ["a.log.1"],
    ),
    "rotated past its last copy": (
        [replaced("a.log", "x"), file("a.log.1", "y", NOW)],
        ["rotated away"],
    ),
    "rotated out of the folder": ([replaced("a.log", "x", how="moved out")], ["rotated away"]),
    "a lone log is overwritten": ([replaced("a.log", "x"), file("a.log", "y", NOW)], ["edited"]),
    "a log is rewritten": (
        [replaced("a.log", "x", by="a rewrite"), file("a.log.1", "y")],
        ["edited"],
    ),
    "no log, and moved out": ([replaced("travel-log.md", "x", how="moved out")], ["edited"]),
    "no log, beside a numbered name": ([replaced("a", "x"), file("a.1", "y")], ["edited"]),
    "a log by its rotation": (
        [replaced("a", "x"), file("a.1", "y", has_rotated=True)],
        ["rotated away"],
    ),
    "the oldest is pushed out": (
        [replaced("a.log.1", "x", by="a younger generation"), file("a.log.1", "xy", NOW)],
        ["rotated away"],
    ),
    "a generation alone is edited": ([replaced("a.log.1", "x"), file("a.log", "y")], ["edited"]),
    "all generations have moved on": (
        [replaced("a.log.1", "x"), file("a.log", "y", NOW)],
        ["rotated away"],
    ),
    "a dated file is overwritten": (
        [replaced("a-20260101.log", "x"), file("a.log", "y", NOW)],
        ["edited"],
    ),
    "rotation goes one way": ([left("a.log.1", "x"), file("a.log", "x", NOW)], ["rotated away"]),
    "a date is used once": (
        [left("a-20260101.log", "x"), file("a-20260102.log", "x", NOW)],
        ["rotated away"],
    ),
    "another log with its header": (
        [left("a.log.1", LONG), file("b.log", LONG + "x", NOW)],
        ["rotated away"],
    ),
    "a log turns up late": (
        [left("a.log", LONG, outcome="gone"), file("a.log.2.gz", LONG + "x", NOW + 9000)],
        ["a.log.2.gz"],
    ),
    "a banner turns up late": (
        [left("a.log", "x", outcome="gone"), file("a.log.2", "xy", NOW + 9000)],
        ["gone"],
    ),
    "there and back unseen": ([file("a", "xy", inode=1), left("b", "x", NOW - 9, inode=1)], ["a"]),
    "to and fro for minutes": ([left("a", "x", inode=1), file("b", "xy", 5, inode=1)], ["b"]),
    "an heir that was never counted": (
        [left("a", "x"), file("b", "x", NOW, is_counted=False)],
        ["gone"],
    ),
}


@pytest.mark.parametrize("history", TABLE)
def test_departed_text_meets_its_fate_in_whatever_order_the_versions_are_listed(history):
    versions, expected = TABLE[history]
    assert outcomes(versions) == expected
    assert outcomes(versions[::-1]) == expected[::-1]


@pytest.mark.parametrize("history", TABLE)
def test_text_that_is_kept_is_never_dropped_early(history):
    versions, expected = TABLE[history]
    for version, fate in zip((it for it in versions if it.departure), expected, strict=True):
        if fate in ("gone", "rotated away"):
            assert may_be_kept(version, rotated(versions))


def test_an_heir_has_one_ancestor_however_often_it_is_asked():
    first, twin, copy = left("a", "x"), left("b", "x", 0.01, outcome="gone"), file("c", "x", NOW)
    assert outcomes([twin, copy]) == ["c"]
    assert outcomes([twin, as_heir(copy, first)]) == ["gone"]


def test_any_number_of_identical_files_can_move_or_be_deleted():
    old = [left(f"old/{n}x", "x", n / 1e4) for n in range(5000)]
    new = [file(f"new{n}x", "x", NOW + n / 1e5) for n in range(4000)]
    found = outcomes([*old, *new, *(file(f"{n}x", "x", n / 1e4) for n in range(5000))])
    assert (found.count("gone"), len(set(found))) == (1000, 4001)
