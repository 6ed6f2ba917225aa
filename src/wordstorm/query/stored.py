"""What else was kept of the documents? Their text, and the records pulled out of pages."""

from collections.abc import Collection, Iterator
from itertools import groupby

from wordstorm.model.errors import UsageError
from wordstorm.model.files import file_of
from wordstorm.query.passages import Passages, in_stored_order
from wordstorm.query.rows import Record, Text
from wordstorm.query.scope import Scope, slot_key
from wordstorm.source.paths import display
from wordstorm.store.sorting import sorted_rows


def records(scope: Scope, key: str | None = None) -> Iterator[Record]:
    """Yield the records by key. A key's values go by document name, and then by position."""
    with sorted_rows(_record_rows(scope, key), 7) as rows:
        for found, group in groupby(rows, lambda row: row[0]):
            yield Record(found, [row[-1] for row in group if row[-1]])


def _record_rows(scope: Scope, wanted: str | None) -> Iterator[tuple[str | int, ...]]:
    in_scope = None if scope.is_whole else {slot.key for slot in scope.slots}
    for piece, found in scope.reader.records():
        file, number = file_of(piece), int(piece.partition(".")[2])
        names = scope.reader.names([file, *{f"{piece}.{position}" for position, _, _ in found}])
        for order, (position, key, value) in enumerate(found):
            document = file if file in names else f"{piece}.{position}"
            chosen = in_scope is None or slot_key(piece, document) in in_scope
            if chosen and document in names and wanted in {None, key}:
                yield key, names[document], int(file), number, position, order, value


def _records(scope: Scope, file_name: str, documents: Collection[str]) -> list[str]:
    """Return the documents of a file that holds many."""
    files = scope.reader.files({file_of(id) for id in documents if "." in id})
    named = {id for id, record in files.items() if display(record.name) == file_name}
    return [id for id in documents if file_of(id) in named]


def text(scope: Scope, name: str, part: int) -> Text:
    names = scope.reader.names()
    documents = in_stored_order(
        [id for id, it in names.items() if it == name] or _records(scope, name, names)
    )
    passages = Passages(scope)
    pieces = list(passages.pieces(documents))
    if not pieces:
        raise UsageError(f"there is no document '{name}'")
    if not 1 <= part <= len(pieces):
        raise UsageError(f"'{name}' has parts 1 to {len(pieces)}")
    found = b"".join(text for _, _, text in passages.texts(pieces[part - 1 : part]))
    words = sum(scope.reader.lengths(documents).values())
    return Text(name, words, part, len(pieces), found.decode())
