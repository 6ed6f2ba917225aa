"""Which files does `forget` mean, and how are they removed?"""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import TypeVar

from wordstorm.model.errors import WordstormError
from wordstorm.model.files import FileRecord
from wordstorm.model.ids import FileId
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.source.paths import display
from wordstorm.store.connection import batches
from wordstorm.store.ledger import Ledger

T = TypeVar("T")

_FILES_AT_ONCE = 500


def forget(
    owner: Owner, wanted: list[str], forgotten: list[str], *, lenient: bool = False
) -> Iterator[None]:
    """Remove the departed files that `wanted` names, in slices, and list them in `forgotten`.

    Unless it is `lenient`, a name that means none of them is an error, and nothing is removed.
    """
    if not wanted:
        return
    yield from owner.ledger.recall(lambda it: may_mean(wanted, display(it.name)))
    records = _to_forget(owner.ledger, wanted, lenient)
    for some in batches(sorted(records, key=lambda it: display(it.name)), _FILES_AT_ONCE):
        for record in some:
            # It may have come back since the first slice.
            if not record.is_in_place and owner.ledger.files.get(record.path) is record:
                owner.lifecycle.remove(record)
                forgotten.append(display(record.name))
        yield


def _to_forget(ledger: Ledger, wanted: list[str], lenient: bool) -> list[FileRecord]:
    named = [(display(record.name), record) for record in ledger.files.values()]
    chosen: dict[FileId, FileRecord] = {}
    for path in wanted:
        found = meant_by(path, named)
        if not lenient and all(record.is_in_place for record in found):
            raise refusal(path, exists=bool(found))
        chosen |= {record.id: record for record in found if not record.is_in_place}
    return list(chosen.values())


def meant_by(path: str, named: list[tuple[str, T]]) -> list[T]:
    """A path means the file of just that name, or else a folder or a glob."""
    exact = [it for name, it in named if name == path]
    return exact or [it for name, it in named if may_mean([path], name)]


def may_mean(paths: list[str], name: str) -> bool:
    """Is any of `paths` that name, a folder above it, or a glob that matches it?"""
    return any(
        name == path or name.startswith(path.rstrip("/") + "/") or fnmatchcase(name, path)
        for path in paths
    )


def refusal(path: str, *, exists: bool) -> WordstormError:
    if exists:
        return WordstormError(f"'{path}' is not gone; take it out of the folder first")
    return WordstormError(f"there is no file '{path}'; `wordstorm files` lists them")
