"""What does a file's receipt say, given the reports on its pieces?"""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, Self

import msgspec

from wordstorm.model.errors import BadFileError, MustBeCutError, NotTextError, PassingError

LISTED_BAD_LINES = 10


class Note(NamedTuple):
    """Something that was left out or not understood, and that makes no line a bad one."""

    what: str  # with {n} for how many times, {s} for a plural, and {line}
    times: int
    line: int  # of the first time

    def __str__(self) -> str:
        said = self.what.replace("{n}", f"{self.times:,}").replace("{line}", str(self.line))
        return said.replace("{s}", "s" * (self.times > 1))


class PieceReport(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What splitting a piece found. It is stored, so it is part of the storage format."""

    words: int = 0
    documents: int = 0
    empty_documents: int = 0
    notes: tuple[Note, ...] = ()
    bad_lines: int = 0
    first_bad_lines: tuple[tuple[int, str], ...] = ()
    has_expired: bool = False  # in whole or in part

    @property
    def is_all_expired(self) -> bool:
        return self.has_expired and not self.documents


class Opened(msgspec.Struct, array_like=True, gc=False):
    """What a split bolt found a short file to be, with the size and digest of its one piece."""

    format: str
    encoding: str | None
    decoding: PieceReport
    size: int
    digest: bytes


class PieceError(msgspec.Struct, array_like=True):
    """Why nothing came of a piece, on its way from one process to another."""

    reason: str
    verdict: Literal["skip", "fail", "pass", "cut"] = "fail"

    @classmethod
    def of(cls, error: BadFileError | PassingError) -> Self:
        if isinstance(error, MustBeCutError):
            return cls(str(error), "cut")
        if isinstance(error, PassingError):
            return cls(str(error), "pass")
        return cls(str(error), "skip" if isinstance(error, NotTextError) else "fail")

    @property
    def may_pass(self) -> bool:
        """Could another try go better?"""
        return self.verdict in ("pass", "cut")

    def exception(self) -> Exception:
        kinds = {
            "skip": NotTextError,
            "fail": BadFileError,
            "pass": PassingError,
            "cut": MustBeCutError,
        }
        return kinds[self.verdict](self.reason)


def combined(reports: Sequence[PieceReport]) -> PieceReport:
    """Return the report on pieces that follow each other."""
    if len(reports) == 1:
        return reports[0]
    return PieceReport(
        sum(it.words for it in reports),
        sum(it.documents for it in reports),
        sum(it.empty_documents for it in reports),
        _summed(note for it in reports for note in it.notes),
        sum(it.bad_lines for it in reports),
        tuple(line for it in reports for line in it.first_bad_lines)[:LISTED_BAD_LINES],
        any(it.has_expired for it in reports),
    )


def _summed(notes: Iterable[Note]) -> tuple[Note, ...]:
    sums: dict[str, Note] = {}
    for note in notes:
        first = sums.get(note.what)
        sums[note.what] = first._replace(times=first.times + note.times) if first else note
    return tuple(sums.values())


def remarks(report: PieceReport) -> list[str]:
    """Say what was left out of a whole file. Raise BadFileError if bad lines are all of it."""
    found = [*map(str, report.notes)]
    found += [f"line {number}: {why}" if number else why for number, why in report.first_bad_lines]
    if more := report.bad_lines - len(report.first_bad_lines):
        found.append(f"and {more:,} more bad lines")
    if report.bad_lines and not (report.notes or report.words or report.has_expired):
        raise BadFileError(as_reason(found))
    return found


def as_reason(remarks: list[str]) -> str | None:
    return "; ".join(remarks) or None
