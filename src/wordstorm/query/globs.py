"""Which documents does a glob or a name mean?"""

import fnmatch
import re
from collections.abc import Callable, Collection, Iterator

import numpy as np

from wordstorm.model.arrays import Mask
from wordstorm.model.documents import BOUNDARY
from wordstorm.model.errors import UsageError
from wordstorm.query.snapshot import Snapshot
from wordstorm.segment.columns import prefetch
from wordstorm.source.paths import display

# A set is cut out with all that follows its bracket: leaving too much out only costs time.
_WILD = re.compile(r"[*?]|\[.*", re.DOTALL)
_LINE = re.compile(r"[:0-9]")


def matching(snapshot: Snapshot, glob: str) -> Mask:
    """Return the live rows that `glob` means."""
    for matches, literals in _readings(glob):
        if (found := _where(snapshot, matches, literals)).any():
            break
    return found


def paths_matching(paths: Collection[str], glob: str) -> set[str]:
    return next(filter(None, (set(filter(it, paths)) for it, _ in _readings(glob))), set())


def _readings(glob: str) -> Iterator[tuple[Callable[[str], bool], list[str]]]:
    """It is a very name, or else a subfolder, or else a glob. Each comes with its literal parts."""
    name = glob.removeprefix("./")
    folder = name.rstrip("/") + "/"
    yield {glob, name}.__contains__, [name]
    yield lambda it: it.startswith(folder), [folder]
    match = re.compile(fnmatch.translate(f"{name}*" if name.endswith("/") else name)).match
    yield lambda it: bool(match(it)), _WILD.split(name)


def _where(snapshot: Snapshot, matches: Callable[[str], bool], literals: list[str]) -> Mask:
    files = of_files(snapshot, matches)
    return snapshot.by_row(files) | _of_records(snapshot, ~files, matches, literals)


def named(snapshot: Snapshot, name: str, id: int | None = None) -> Mask:
    """Return the rows of the documents with this very name, or else of the file that has it.

    `id` chooses among documents that share the name. An edit renumbers records, so it may miss.
    """
    files, is_whole = of_files(snapshot, name.__eq__), snapshot.pieces["first_document"] == 0
    records = _of_records(snapshot, ~is_whole, name.__eq__, [name])
    found: Mask = snapshot.by_row(files & is_whole) | records
    if not found.any() and not (found := snapshot.by_row(files)).any():
        receipts = (it for it in snapshot.reader.files() if display(it.name) == name)
        why = next((f" ({it.receipt_reason})" for it in receipts if it.receipt_reason), "")
        raise UsageError(f"there is no document '{name}'{why}")
    if id is not None and (is_it := snapshot.ids(found.nonzero()[0]) == id).any():
        found[found.copy()] = is_it
    return found


def of_files(snapshot: Snapshot, matches: Callable[[str], bool]) -> Mask:
    """Say of each piece whether it is live and its file's name matches."""
    labels, places = snapshot.files
    found: Mask = np.array([matches(label.name) for label in labels], np.bool_)[places]
    return found & snapshot.live_pieces


def _of_records(
    snapshot: Snapshot, pieces: Mask, matches: Callable[[str], bool], literals: list[str]
) -> Mask:
    """A name can match only if it holds all of `literals`. Others are passed over."""
    pieces = pieces & snapshot.live_pieces & (snapshot.pieces["first_document"] > 0)
    rows, found = snapshot.by_row(pieces), np.zeros(snapshot.row_count, np.bool_)
    if not pieces.any():
        return found
    # What a name of the form PATH:LINE needs its path to hold.
    in_path = [it for literal in literals for it in _LINE.split(literal)]
    by_line = snapshot.by_row(of_files(snapshot, lambda path: all(it in path for it in in_path)))
    longest = max(literals, key=len).encode(errors="replace")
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
            possible |= _holding(segment.read("name"), longest, segment.row_count)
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
