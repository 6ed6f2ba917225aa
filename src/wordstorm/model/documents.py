"""What does parsing a piece give?"""

import msgspec

from wordstorm.model.receipts import LISTED_BAD_LINES, Note, PieceReport

# Never part of UTF-8, so it can end each of several texts that are laid end to end.
BOUNDARY = b"\xff"
# Stands for bytes that could not be decoded. It is a noncharacter, which no text should hold.
UNDECODABLE = "\ufdd0".encode()

Fields = dict[str, str]


class Document(msgspec.Struct, array_like=True, gc=False):
    """A record's text, or this piece's share of a file's. A record has a name or a line."""

    text: bytes
    name: str | None = None
    line: int | None = None
    date: float | None = None
    records: list[tuple[str, str]] | None = None  # the keys and values that `--record` found
    fields: Fields | None = None  # its own; model/fields.py has those of every document

    def name_in(self, file_name: str) -> str:
        return self.name or line_name(file_name, self.line or 0)


def utf8(text: str) -> bytes:
    return text.encode(errors="replace")  # JSON can spell half of a surrogate pair


def line_name(file_name: str, line: int) -> str:
    """Name a record that has no name of its own."""
    return f"{file_name}:{line}"


class Parsed(msgspec.Struct, array_like=True):
    documents: list[Document] = []
    bad_lines: list[tuple[int, str]] = []
    notes: dict[str, Note] = {}
    has_expired: bool = False  # `--keep` has left some documents out

    def note(self, what: str, line: int = 0, times: int = 1) -> None:
        """Have the receipt say `what`. See Note for its blanks."""
        earlier = self.notes.get(what) or Note(what, 0, line)
        self.notes[what] = earlier._replace(times=earlier.times + times)

    def report(self, lengths: list[int]) -> PieceReport:
        """Sum the piece up, given how many words each of its documents has."""
        bad, notes = self.bad_lines, tuple(self.notes.values())
        sizes = sum(lengths), len(lengths), lengths.count(0)
        return PieceReport(*sizes, notes, len(bad), tuple(bad[:LISTED_BAD_LINES]), self.has_expired)
