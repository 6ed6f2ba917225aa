"""How are public keys taken out, or made anew from the segments?

This is all that `--compact`, `--no-compact`, a repair and a migration need of them. No file may be
published meanwhile. If it is cut short, the index's next owner starts it again.
"""

from collections.abc import Iterator

from wordstorm.pipeline.commit.project import Change, Projector, Targets
from wordstorm.store import updates
from wordstorm.store.connection import batches
from wordstorm.store.ledger import Ledger
from wordstorm.store.manifest import Manifest
from wordstorm.store.updates import Public
from wordstorm.store.writer import Writer

_FILES_AT_ONCE = 5000


def rebuild(
    writer: Writer, ledger: Ledger, manifest: Manifest, projector: Projector, wanted: Public
) -> Iterator[None]:
    """Commit at each yield. The keys are `wanted` once the updates that this leaves are applied."""
    while projector.public != "none" and projector.can_go_on():
        yield
    if projector.public == "none" or len(projector):  # those that are left have no room
        projector.start_afresh()
    totals, postings = projector.public == "none", wanted == "all"
    projector.set_public("none" if totals else "partial")
    yield from updates.clear_public(writer, totals=totals)
    if totals or postings:
        yield from ledger.recall(lambda _: True)
    pieces = manifest.live_by_file() if totals or postings else {}
    records = {record.id: record for record in ledger.files.values()}
    for files in batches((file for file in pieces if file in records), _FILES_AT_ONCE):
        for file in files:
            added: list[Change] = [("added", it) for it in pieces[file]]
            projector.owe(records[file], added, is_new=True, to=Targets(totals, postings))
        yield
    projector.set_public(wanted)
