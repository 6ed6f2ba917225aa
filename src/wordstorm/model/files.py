"""What is on record about a file and its pieces? These are part of the storage format."""

from typing import Literal, get_args

import msgspec

from wordstorm.model.ids import FileId
from wordstorm.model.receipts import PieceReport

State = Literal["waiting", "counted", "gone", "skipped", "failed"]
STATES: tuple[State, ...] = get_args(State)


class FileRecord(msgspec.Struct, array_like=True, eq=False, gc=False):
    id: FileId
    path: bytes  # where it is looked for
    name: bytes  # what it is called: the path, except under --done-dir
    state: State = "waiting"
    reason: str | None = None
    tracked: bool = True  # false once it is known to have left the folder
    signature: tuple[int, int, int, int] | None = None  # None: read it again to be sure
    # The rest describe the version that is published, and change only together with it.
    content: bytes = b""
    modified: float = 0.0
    encoding: str | None = None
    many_documents: bool = False
    words: int = 0
    documents: int = 0
    empty_documents: int = 0

    @property
    def is_document(self) -> bool:
        """Is the file itself a document of the index?"""
        return self.documents > 0 and not self.many_documents


class PieceRecord(msgspec.Struct, array_like=True, gc=False):
    """A stretch of a file's text that is stored. It may cover several small pieces in a row."""

    number: int  # of its first piece. Numbers rise along the file, and may have gaps
    end: int  # one more than the number of its last
    size: int
    digest: bytes  # empty if the text must be split again
    arrived: float
    report: PieceReport = PieceReport()
