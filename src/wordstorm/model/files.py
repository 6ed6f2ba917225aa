"""What do the private keys hold? Changing a structure here changes the storage format.

A file's id is a number. A piece's is `FILE.NUMBER`. A document's is its file's or, for one record
of many, `FILE.NUMBER.POSITION`.
"""

from typing import Literal, get_args

import msgspec

from wordstorm.model.receipts import PieceReport

State = Literal["waiting", "counted", "gone", "skipped", "failed"]
STATES: tuple[State, ...] = get_args(State)


def piece_id(file: str, number: int) -> str:
    return f"{file}.{number}"


def file_of(piece_or_document: str) -> str:
    return piece_or_document.partition(".")[0]


class FileRecord(msgspec.Struct, array_like=True, eq=False, gc=False):
    id: str
    path: bytes  # where it is looked for
    name: bytes  # what it is called: the path, except under --done-dir
    state: State = "waiting"
    reason: str | None = None
    tracked: bool = True  # false once it is known to have left the folder
    leaving: bool = False  # its counts are being taken out, after which the record goes too
    signature: tuple[int, int, int, int] | None = None  # None: read it again to be sure
    content: bytes = b""
    modified: float = 0.0
    encoding: str | None = None
    many_documents: bool = False
    words: int = 0
    pieces: int = 0


class PieceRecord(msgspec.Struct, array_like=True, gc=False):
    blocks: tuple[str, ...]  # every block whose segments may hold this piece's counts
    size: int
    digest: bytes = b""  # empty until every shard has applied the last of `blocks`
    report: PieceReport = msgspec.field(default_factory=PieceReport)


class Entry(msgspec.Struct, array_like=True, gc=False):
    """A piece in the catalog."""

    arrived: float
    lengths: tuple[int, ...]  # each document's words in this piece
    dates: tuple[float | None, ...] | None  # for records; None if the file is the document

    def documents(self, piece: str) -> list[str]:
        if self.dates is None:
            return [file_of(piece)]
        return [f"{piece}.{position}" for position in range(len(self.lengths))]


class Lease(msgspec.Struct):
    """Who owns the index, and how it is doing."""

    owner: str  # one `run`, or one submitted topology
    process: str = ""  # the owner's spout; empty while Storm is starting
    token: str = ""
    number: int = 0  # raised by every write
    sees_folder: bool | None = None  # None until the first scan
    backlog: int = 0
    oldest_waiting: float | None = None
    problems: list[str] = []


class Request(msgspec.Struct):
    """Asks the spout to catch up with the folder, and then to forget some files."""

    forget: list[str] = []


class Answer(msgspec.Struct):
    error: str | None = None
    forgotten: list[str] = []
    blocking_problems: list[str] = []  # what could not be dealt with
