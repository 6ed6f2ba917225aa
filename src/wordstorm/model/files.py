"""What is on record about a file and its pieces? These are part of the storage format."""

import msgspec

from wordstorm.model.ids import FileId
from wordstorm.model.receipts import PieceReport
from wordstorm.model.states import IN_PLACE, ON_RECEIPT, ReceiptState, State
from wordstorm.model.versions import Content, Version

# Size, mtime, ctime and inode: enough to tell which files to read again, never which file is which.
Signature = tuple[int, int, int, int]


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


class FileRecord(msgspec.Struct, array_like=True, eq=False, gc=False, tag="3"):
    """The tag tells it from a record of format 2, which store/format2.py reads."""

    id: FileId
    path: bytes  # where it is looked for, with `~1` added once another file has taken its name
    name: bytes  # what it is called: the path, except under --done-dir
    version: Version  # the one that is published, or until there is one, the one on its way
    state: State = "waiting"
    reason: str | None = None
    signature: Signature | None = None
    is_checked: bool = False  # if not, the bytes may differ although the signature does not
    history: str | None = None  # which rule last applied to it, such as "moved from a.txt"
    inherited: list[PieceRecord] | None = None  # an ancestor's, whose times it has yet to take
    arrived: float = 0.0  # when its first line did
    # These change only when a version is published.
    has_counts: bool = False
    format: str = ""  # empty if it is not known, as after a migration
    reader_version: int = 0  # see formats/registry.py
    encoding: str | None = None
    many_documents: bool = False
    words: int = 0
    documents: int = 0
    empty_documents: int = 0
    bad_lines: int = 0
    expired_at: float = 0.0  # when `--keep` last took any of its text out

    @property
    def content(self) -> Content:
        return self.version.content

    @property
    def candidate(self) -> Version:
        """Its version, as the package `identity` must see it."""
        if self.has_counts:
            return self.version
        return msgspec.structs.replace(self.version, is_counted=False)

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
        return "; ".join(it for it in (expiry, self.reason, self.history) if it) or None


class Replaced(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A departed version whose counts have gone already. It is remembered until it is judged."""

    version: Version
    pieces: list[PieceRecord]  # for their times of arrival, should it have an heir
