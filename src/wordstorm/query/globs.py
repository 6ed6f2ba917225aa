"""Which documents does a glob or a name mean?"""

import fnmatch
import re
from collections.abc import Callable

import numpy as np

from wordstorm.model.arrays import Mask
from wordstorm.model.documents import BOUNDARY
from wordstorm.query.snapshot import Snapshot
from wordstorm.segment.columns import prefetch

# A set is cut out with all that follows its bracket: leaving too much out only costs time.
_WILD = re.compile(r"[*?]|\[.*", re.DOTALL)
_LINE = re.compile(r"[:0-9]")


def matching(snapshot: Snapshot, globs: list[str]) -> Mask:
    """Return the live rows whose document or file has one of `globs` as its name, or matches it."""
    pattern = re.compile("|".join(map(fnmatch.translate, globs)))

    def matches(name: str) -> bool:
        return name in globs or bool(pattern.match(name))

    files = of_files(snapshot, matches)
    literals = [_WILD.split(glob) for glob in globs]
    return snapshot.by_row(files) | _of_records(snapshot, ~files, matches, literals)


def named(snapshot: Snapshot, name: str) -> Mask:
    """Return the rows of the documents with this very name, or else of the file that has it."""
    files, is_whole = of_files(snapshot, name.__eq__), snapshot.pieces["first_document"] == 0
    records = _of_records(snapshot, ~is_whole, name.__eq__, [[name]])
    documents: Mask = snapshot.by_row(files & is_whole) | records
    return documents if documents.any() else snapshot.by_row(files)


def of_files(snapshot: Snapshot, matches: Callable[[str], bool]) -> Mask:
    """Say of each piece whether it is live and its file's name matches."""
    live = snapshot.live_pieces.nonzero()[0]
    labels, places = snapshot.labels(live)
    found = np.zeros(len(snapshot.pieces), np.bool_)
    found[live] = np.array([matches(label.name) for label in labels], np.bool_)[places]
    return found


def _of_records(
    snapshot: Snapshot, pieces: Mask, matches: Callable[[str], bool], literals: list[list[str]]
) -> Mask:
    """A name can match only if it holds all of one list of `literals`. Others are passed over."""
    pieces = pieces & snapshot.live_pieces & (snapshot.pieces["first_document"] > 0)
    rows, found = snapshot.by_row(pieces), np.zeros(snapshot.row_count, np.bool_)
    if not pieces.any():
        return found
    # What a name of the form PATH:LINE needs its path to hold.
    in_paths = [[it for literal in some for it in _LINE.split(literal)] for some in literals]
    by_line = snapshot.by_row(
        of_files(snapshot, lambda path: any(all(it in path for it in some) for some in in_paths))
    )
    longest = [max(some, key=len).encode(errors="replace") for some in literals]
    places = snapshot.segments_with(rows)
    prefetch((snapshot.segments[at], "name", None) for at in places)
    for at in places:
        segment, own = snapshot.segments[at], snapshot.rows_of(at)
        possible = (
            by_line[own] & (segment.numbers("line") > 0)
            if segment.has("line")
            else found[own].copy()
        )
        if segment.has("name"):
            names = segment.read("name")
            for literal in longest:
                possible |= _holding(names, literal, segment.row_count)
        candidates = (possible & rows[own]).nonzero()[0] + own.start
        if len(candidates):
            found[candidates] = list(map(matches, snapshot.names(candidates)))
    return found


def _holding(column: bytes, literal: bytes, rows: int) -> Mask:
    """Say of each value of a text column whether it holds `literal`."""
    holds = np.full(rows, not literal)
    if literal and literal in column:
        starts = [found.start() for found in re.finditer(re.escape(literal), column)]
        ends = (np.frombuffer(column, np.uint8) == BOUNDARY[0]).nonzero()[0]
        holds[ends.searchsorted(starts)] = True
    return holds
