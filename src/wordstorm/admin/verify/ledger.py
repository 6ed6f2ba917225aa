"""Do the ledger, the manifest, the labels and the sums tell of the same files?"""

from bisect import bisect_left
from collections.abc import Iterator

from wordstorm.admin.verify.findings import Findings
from wordstorm.model.errors import StoreError
from wordstorm.model.files import FileRecord, PieceRecord
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.source.paths import display
from wordstorm.store.labels import Labels
from wordstorm.store.ledger import SUMS
from wordstorm.store.manifest import Location
from wordstorm.store.reads import Reader


def check_ledger(owner: Owner, findings: Findings) -> None:
    ledger, live = owner.ledger, owner.manifest.live_by_file()
    for record in ledger.files.values():
        if not agrees(record, ledger.pieces_of(record), live.pop(record.id, [])):
            findings.damage(
                f"the stored pieces of '{display(record.name)}' are not those on record"
            )
    for file in live:
        findings.damage(f"text is stored for file {file}, which is not on record")
    view = Reader(owner.writer.client, owner.writer.keys).view()
    for name in SUMS:
        if (found := view.stats(name)) != ledger.sums[name]:
            findings.damage(f"the sum '{name}': Redis has {found}, a recount {ledger.sums[name]}")
    if view.stats("torn"):
        findings.damage("Redis has replayed half a transaction")
    try:
        labels = Labels(view.labels).all()
    except StoreError:
        labels = None
    if labels != {id: label for page in ledger.labels.values() for id, label in page.items()}:
        findings.damage("the stored names of files are not those on record")


def agrees(record: FileRecord, pieces: list[PieceRecord], live: list[Location]) -> bool:
    rows = sum(it.piece["rows"] for it in live)
    described = [known for known, _ in matched(pieces, live)]
    return (
        len({int(it.piece["number"]) for it in live}) == len(live)
        and described == pieces
        and record.words == sum(it.piece["words"] for it in live)
        and record.documents == (rows if record.many_documents else min(rows, 1))
    )


def matched(
    pieces: list[PieceRecord], live: list[Location]
) -> Iterator[tuple[PieceRecord | None, list[Location]]]:
    """Group a file's live pieces under the records that rightly describe them, or else None."""
    numbers, at = [int(it.piece["number"]) for it in live], 0
    for known in pieces:
        start, end = (max(bisect_left(numbers, it), at) for it in (known.number, known.end))
        yield from ((None, [it]) for it in live[at:start])
        some, report, at = live[start:end], known.report, end
        sizes = [sum(it.piece[size] for it in some) for size in ("words", "rows")]
        has_its_start = report.has_expired or numbers[start:end][:1] == [known.number]
        if has_its_start and [report.words, report.documents] == sizes:
            yield known, some
        elif some:
            yield None, some
    yield from ((None, [it]) for it in live[at:])
