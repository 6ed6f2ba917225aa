"""What is on record about a file and its pieces? These are part of the storage format."""

import hashlib

import msgspec

from wordstorm.model.ids import FileId
from wordstorm.model.receipts import PieceReport
from wordstorm.model.states import IN_PLACE, ON_RECEIPT, ReceiptState, State

# Size, mtime, ctime and inode: enough to tell which files to read again, never which file is which.
Signature = tuple[int, int, int, int]
_DIGEST_OF_NOTHING = hashlib.sha256().digest()[:16]


class Content(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A file's bytes, after decompression. source/content.py works these out."""

    digest: bytes = b""  # empty if they cannot be counted
    size: int = 0  # 0 too if it is not known, as after a migration
    opening: bytes = b""  # the digest of the first quarter to half, unless the file is short

    @property
    def has_bytes(self) -> bool:
        return self.digest not in (b"", _DIGEST_OF_NOTHING)


class FileRecord(msgspec.Struct, array_like=True, eq=False, gc=False):
    id: FileId
    path: bytes  # where it is looked for
    name: bytes  # what it is called: the path, except under --done-dir
    state: State = "waiting"
    reason: str | None = None
    signature: Signature | None = None
    is_checked: bool = False  # if not, the bytes may differ although the signature does not
    left_at: float = 0.0  # the earliest time at which it can have left its place
    # These describe the version that is published, or until there is one, the one on its way.
    content: Content = Content()
    arrived: float = 0.0  # when its first line did
    modified: float = 0.0
    # These change only when a version is published.
    has_counts: bool = False
    format: str = ""  # empty if it is not known, as after a migration
    reader_version: int = 0  # of the readers that last read it; see formats/registry.py
    encoding: str | None = None
    many_documents: bool = False
    words: int = 0
    documents: int = 0
    empty_documents: int = 0
    bad_lines: int = 0
    expired_at: float = 0.0  # when `--keep` last took any of its text out
    missed_at: float = 0.0  # when it was last found to have left its place
    renewed_at: float = 0.0  # when its file was last identified, or it took another record's place

    @property
    def is_document(self) -> bool:
        """Is the file itself a document of the index?"""
        return self.documents > 0 and not self.many_documents

    @property
    def is_in_place(self) -> bool:
        return self.state in IN_PLACE

    @property
    def receipt_state(self) -> ReceiptState:
        return "waiting" if self.state == "left" and not self.has_counts else ON_RECEIPT[self.state]

    @property
    def receipt_reason(self) -> str | None:
        share = "some" if self.documents else "all"
        expiry = self.expired_at and f"{share} of its text has expired, under --keep"
        return "; ".join(it for it in (expiry, self.reason) if it) or None

    @property
    def inode(self) -> int | None:
        return self.signature[3] if self.signature else None


class PieceRecord(msgspec.Struct, array_like=True, gc=False):
    """A stretch of a file's text that is stored. It may cover several small pieces in a row.

    It stays when they expire, and its report is then of those that are left.
    """

    number: int  # of its first piece. Numbers rise along the file, and may have gaps
    end: int  # one more than the number of its last
    size: int
    digest: bytes  # empty if the text must be split again
    arrived: float
    report: PieceReport = PieceReport()
