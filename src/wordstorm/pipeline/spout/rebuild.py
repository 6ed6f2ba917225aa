"""How are public keys taken out, or made anew from the segments?

This is all that `--compact`, `--no-compact`, a repair and a migration need of them. No file may be
published meanwhile. If it is cut short, the index's next owner starts it again.
"""

from collections import defaultdict
from collections.abc import Iterator

from wordstorm.model.ids import FileId
from wordstorm.pipeline.spout.project import Change, Projector
from wordstorm.store import updates
from wordstorm.store.client import batches
from wordstorm.store.ledger import Ledger
from wordstorm.store.manifest import Location, Manifest
from wordstorm.store.updates import Public
from wordstorm.store.writer import Writer

_FILES_AT_ONCE = 5000


def rebuild(
    writer: Writer, ledger: Ledger, manifest: Manifest, projector: Projector, wanted: Public
) -> Iterator[None]:
    """Commit at each yield. The keys are `wanted` once the updates that this leaves are applied."""
    totals, postings = projector.public == "none", wanted == "all"
    if totals:
        projector.cancel_all()
    while len(projector):
        yield
    projector.set_public("none" if totals else "partial")
    yield from updates.clear_public(writer, totals=totals)
    pieces: defaultdict[FileId, list[Change]] = defaultdict(list)
    for segment in list(manifest.segments.values()) if totals or postings else ():
        places = segment.live.nonzero()[0]
        for file, place in zip(
            segment.pieces["file"][places].tolist(), places.tolist(), strict=True
        ):
            pieces[file].append(("added", Location(segment, place)))
        yield
    records = {record.id: record for record in ledger.files.values()}
    for files in batches((file for file in pieces if file in records), _FILES_AT_ONCE):
        for file in files:
            projector.owe(records[file], pieces[file], is_new=True, to=(totals, postings))
        yield
    projector.set_public(wanted)
