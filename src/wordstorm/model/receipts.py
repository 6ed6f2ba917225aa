"""What does a file's receipt say, given the reports on its pieces?"""

import msgspec

from wordstorm.model.errors import BadFileError

LISTED_BAD_LINES = 10


class PieceReport(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """What splitting a piece found. It is stored, so it is part of the storage format."""

    words: int = 0
    documents: int = 0
    dropped: int = 0
    bad_lines: int = 0
    first_bad_lines: tuple[tuple[int, str], ...] = ()
    error: str | None = None


def remarks(reports: list[PieceReport]) -> str | None:
    """Say what was left out of a file. Raise BadFileError if it cannot count at all."""
    for report in reports:
        if report.error:
            raise BadFileError(report.error)
    found = []
    if dropped := sum(report.dropped for report in reports):
        found.append(f"dropped {dropped:,} .pdf URL{'s' * (dropped > 1)}")
    if bad := sum(report.bad_lines for report in reports):
        lines = [line for report in reports for line in report.first_bad_lines][:LISTED_BAD_LINES]
        found += [f"line {number}: {reason}" for number, reason in lines]
        if bad > len(lines):
            found.append(f"and {bad - len(lines):,} more bad lines")
        if not dropped and not any(report.words for report in reports):
            raise BadFileError("; ".join(found))
    return "; ".join(found) or None
