"""What does a file's receipt say, given the reports on its pieces?"""

from collections.abc import Sequence

import msgspec

from wordstorm.model.errors import BadFileError

LISTED_BAD_LINES = 10


class PieceReport(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """What splitting a piece found. It is stored, so it is part of the storage format."""

    words: int = 0
    documents: int = 0
    empty_documents: int = 0
    dropped: int = 0
    bad_lines: int = 0
    first_bad_lines: tuple[tuple[int, str], ...] = ()


def combined(reports: Sequence[PieceReport]) -> PieceReport:
    """Return the report on pieces that follow each other."""
    if len(reports) == 1:
        return reports[0]
    return PieceReport(
        sum(it.words for it in reports),
        sum(it.documents for it in reports),
        sum(it.empty_documents for it in reports),
        sum(it.dropped for it in reports),
        sum(it.bad_lines for it in reports),
        tuple(line for it in reports for line in it.first_bad_lines)[:LISTED_BAD_LINES],
    )


def remarks(report: PieceReport) -> str | None:
    """Say what was left out of a whole file. Raise BadFileError if that is all of it."""
    found = []
    if dropped := report.dropped:
        found.append(f"dropped {dropped:,} .pdf URL{'s' * (dropped > 1)}")
    if report.bad_lines:
        found += [f"line {number}: {reason}" for number, reason in report.first_bad_lines]
        if more := report.bad_lines - len(report.first_bad_lines):
            found.append(f"and {more:,} more bad lines")
        if not dropped and not report.words:
            raise BadFileError("; ".join(found))
    return "; ".join(found) or None
