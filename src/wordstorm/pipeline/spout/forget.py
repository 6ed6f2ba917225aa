"""Which files does `forget` mean, and how are they removed?"""

from fnmatch import fnmatchcase

from wordstorm.model.errors import WordstormError
from wordstorm.model.files import FileRecord
from wordstorm.model.ids import FileId
from wordstorm.pipeline.spout.jobs import Work
from wordstorm.pipeline.spout.owner import Owner
from wordstorm.source.paths import display
from wordstorm.store.ledger import Ledger


def start_forgetting(owner: Owner, wanted: list[str], since: float) -> list[str]:
    """Start a job for each departed file that `wanted` names, and return their names."""

    def forget(record: FileRecord) -> Work:
        if not record.tracked:  # it may have come back while this job waited
            yield from owner.publisher.remove(record)

    records = _to_forget(owner.ledger, wanted) if wanted else []
    for record in records:
        owner.jobs.start(record.path, "forget", forget(record), since)
    return sorted(display(record.name) for record in records)


def _to_forget(ledger: Ledger, wanted: list[str]) -> list[FileRecord]:
    """Find the departed files that `wanted` names: each exactly, or else as a folder or a glob."""
    named = [(display(record.name), record) for record in ledger.files.values()]
    chosen: dict[FileId, FileRecord] = {}
    for path in wanted:
        found = [record for name, record in named if name == path] or [
            record
            for name, record in named
            if name.startswith(path.rstrip("/") + "/") or fnmatchcase(name, path)
        ]
        if not found:
            raise WordstormError(f"there is no file '{path}'; `wordstorm files` lists them")
        if all(record.tracked for record in found):
            raise WordstormError(f"'{path}' is not gone; take it out of the folder first")
        chosen |= {record.id: record for record in found if not record.tracked}
    return list(chosen.values())
