"""Is what is stored of each file that of the file in the folder?"""

import os
import time
from collections.abc import Iterator

import msgspec
import zstandard

from wordstorm.admin.verify.inquiry import Inquiry
from wordstorm.formats.documents import parse
from wordstorm.model.errors import BadFileError
from wordstorm.model.files import FileRecord, piece_id
from wordstorm.pipeline.split import catalog_piece
from wordstorm.source.paths import Selection, display
from wordstorm.source.reading import Reading
from wordstorm.source.scan import Scan
from wordstorm.store.catalog import CatalogPiece


def check_files(inquiry: Inquiry, folder: bytes, piece_bytes: int) -> None:
    """Files that change during the check, or that this machine cannot see, are passed over."""
    root, ledger = os.path.realpath(folder), inquiry.audit.ledger
    scan = Scan(root, Selection(root, inquiry.settings), ledger.mount_ids)
    for _ in scan.slices():
        pass
    for done, (path, (_, _, changed_ns, _)) in enumerate(scan.files.items()):
        inquiry.progress(done, 2 * len(scan.files))
        record = ledger.files.get(path)
        if inquiry.began_ns <= changed_ns <= time.time_ns():
            continue
        if record is None or record.state in {"waiting", "gone"}:
            _behind(inquiry, path, "is not counted yet")
        elif record.state == "counted":
            _check_file(inquiry, root, record, piece_bytes)
    for path, record in ledger.files.items():
        removable = inquiry.settings.mirror or record.state == "waiting"
        if removable and record.tracked and scan.lacks(path):
            _behind(inquiry, path, "has left the folder, and still has counts")


def _behind(inquiry: Inquiry, path: bytes, what: str) -> None:
    inquiry.differs(f"'{display(path)}' {what}")
    inquiry.verdict.files_behind += 1
    inquiry.audit.read_again(path)


def _check_file(inquiry: Inquiry, root: bytes, record: FileRecord, piece_bytes: int) -> None:
    try:
        with Reading(os.path.join(root, record.path), inquiry.settings) as reading:
            for _ in reading.chunks():
                pass
            same = reading.content == record.content
            pieces = list(_described(inquiry, record, reading, piece_bytes)) if same else []
    except OSError:
        return
    except BadFileError:
        pieces = []
    # The hash is made again by the second pass, since the file may have changed after the first.
    if pieces and reading.content == record.content:
        inquiry.verdict.files_checked += 1
        for piece in pieces:
            _check_piece(inquiry, piece)
    else:
        _behind(inquiry, record.path, "has changed since it was counted")


def _described(
    inquiry: Inquiry, record: FileRecord, reading: Reading, piece_bytes: int
) -> Iterator[CatalogPiece]:
    """Yield the file's pieces, each with its text only if that differs from what is stored."""
    for number, piece in enumerate(reading.pieces(piece_bytes)):
        parsed = parse(piece.text, piece.first_line, reading.layout, inquiry.settings)
        id, text = piece_id(record.id, number), parsed.text()
        packed = b"" if inquiry.text(id) == text else zstandard.compress(text)
        yield catalog_piece(id, parsed, reading.layout, display(record.name), 0, packed)


def _check_piece(inquiry: Inquiry, piece: CatalogPiece) -> None:
    audit, keys, name = inquiry.audit, inquiry.keys, inquiry.file_name(piece.id)
    if piece.text:
        inquiry.differs(f"the stored text of '{name}' is not that of the file")
        inquiry.correct_text(piece.id, piece.text)
    records = msgspec.msgpack.encode(piece.records) if piece.records else None
    if audit.get(keys.records, piece.id) != records:
        inquiry.differs(f"the records of '{name}' are not those of the file")
        audit.put(keys.records, piece.id, records)
    inquiry.entries[piece.id] = piece.entry
    inquiry.names.update(zip(piece.entry.documents(piece.id), piece.names, strict=False))
