"""Events, spelled as macOS spells them."""

import os
import time
import unicodedata

import pytest
from watchdog import events

from wordstorm.model.settings import Settings
from wordstorm.source.selection import Selection
from wordstorm.source.watch import Watch

ROOT = "/Users/zoé/Bücher"


def hints(*told):
    watch = Watch(os.fsencode(ROOT), Selection(os.fsencode(ROOT), Settings()), time.monotonic)
    watch.spells_exactly = False
    for event in told:
        watch.dispatch(event)
    return [(it.kind, it.path, it.other_path) for it in watch.hints()]


@pytest.mark.parametrize("root", [ROOT, unicodedata.normalize("NFD", ROOT), ROOT.upper()])
def test_an_events_path_is_right_however_the_root_is_spelled(root):
    assert hints(
        events.FileCreatedEvent(f"{root}/a.txt"),
        events.FileMovedEvent(f"{root}/a.txt", f"{root}/sub/b.txt"),
        events.DirMovedEvent(f"{root}/sub", f"{root}/other"),
        events.DirDeletedEvent(root),
    ) == [
        ("written", b"a.txt", None),
        ("moved", b"a.txt", b"sub/b.txt"),
        ("renamed in", b"sub/b.txt", b"a.txt"),
        ("folder left", b"sub", b"other"),
        ("scan", b"", None),
    ]


def test_an_accented_name_is_taken_from_a_scan_and_not_from_its_event():
    path = unicodedata.normalize("NFD", f"{ROOT}/été.txt")
    assert hints(events.FileCreatedEvent(path)) == [("scan", b"", None)]
