"""Plain text, which is what a file is read as if it is nothing else."""

from wordstorm.formats.interface import Enclosed, Format, FormatMatch, Head, Layout, RawPiece
from wordstorm.model.documents import Document, Parsed
from wordstorm.model.settings import Settings

# Where a long line can be cut without changing its words.
BLANKS = {"unicode": b" \t", "whitespace": b" \t", "tab": b"\t"}


class Text(Format):
    name = "text"
    is_sandboxed, can_grow = False, True
    too_large = "holds a run of more than {size} with no space or line end to cut at"

    def match(self, head: Head) -> FormatMatch:
        return FormatMatch.FALLBACK

    def last_cut(
        self, buffer: bytearray, window: int, context: bytes, layout: Layout, settings: Settings
    ) -> int:
        blanks = (buffer.rfind(it, 0, window) for it in BLANKS.get(settings.words, b""))
        return buffer.rfind(b"\n", 0, window) + 1 or max(blanks, default=-1) + 1

    def enclose(self, text: bytes, context: bytes, layout: Layout, has_more: bool) -> Enclosed:
        """Lines are not counted, so that adding one changes no other piece."""
        return Enclosed(text, 0)

    def parse(self, piece: RawPiece, settings: Settings) -> Parsed:
        return Parsed([Document(piece.data)])


FORMATS = [Text()]
