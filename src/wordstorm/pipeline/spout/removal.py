"""How are a file's counts taken out again?"""

from fnmatch import fnmatchcase

from wordstorm.model.errors import WordstormError
from wordstorm.model.files import FileRecord, State
from wordstorm.pipeline.spout.dispatch import Dispatcher
from wordstorm.pipeline.spout.jobs import Wait, Work
from wordstorm.source.paths import display
from wordstorm.store.ledger import Ledger


class Remover:
    def __init__(self, ledger: Ledger, dispatcher: Dispatcher) -> None:
        self._ledger, self._dispatcher = ledger, dispatcher

    def truncate(self, record: FileRecord, pieces: int) -> Work:
        """Retract all but the first `pieces`, and wait until nothing of the file is on its way."""
        for number in range(pieces, record.pieces):
            while not self._dispatcher.has_room():
                yield Wait.TURN
            self._dispatcher.retract(record, number)
        yield record.id
        record.pieces = pieces

    def refuse(self, record: FileRecord, state: State, reason: str) -> Work:
        """Leave the file with no counts and a reason."""
        yield record.id
        record.state, record.content = "waiting", b""
        yield from self.truncate(record, 0)
        record.state, record.reason, record.words = state, reason, 0
        self._ledger.save(record)

    def remove(self, record: FileRecord) -> Work:
        """Leave no trace of the file. If this is cut short, `leaving` has the next spout go on."""
        if self._ledger.files.get(record.path) is record:
            record.leaving = True
            self._ledger.save(record)
            yield from self.truncate(record, 0)
            self._ledger.remove(record)

    def forget(self, record: FileRecord) -> Work:
        if not record.tracked and not record.leaving:  # it may have come back while this job waited
            yield from self.remove(record)


def to_forget(ledger: Ledger, wanted: list[str]) -> list[FileRecord]:
    """Find the departed files that `wanted` names: each exactly, or else as a folder or a glob."""
    named = [(display(record.name), record) for record in ledger.files.values()]
    chosen: dict[str, FileRecord] = {}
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
