"""PDF: the text of its pages, by PDFium."""

import math
import re
from bisect import bisect_left
from ctypes import c_double
from typing import TYPE_CHECKING

from wordstorm.formats.fields import short_fields
from wordstorm.formats.hyphens import dehyphenated
from wordstorm.formats.interface import Format, FormatMatch, Head, RawPiece
from wordstorm.model import limits
from wordstorm.model.documents import UNDECODABLE, Document, Parsed, utf8
from wordstorm.model.errors import BadFileError, NotTextError
from wordstorm.model.settings import Settings

if TYPE_CHECKING:
    from pypdfium2 import PdfDocument, PdfPage, PdfTextPage

_HYPHEN = "\ufffe"  # how PDFium gives one, with the line's end after it
# A font with no table of what its glyphs mean gives these.
_UNMAPPED = re.compile(r"[\x00-\x08\x0e-\x1f\ufffd]")
_LETTER, _WIDE = re.compile(r"[^\W\d]"), re.compile("[\U00010000-\U0010ffff]")
# Of up to three digits, with a letter before or after it. The digit stands first for speed.
_NUMBER = re.compile(
    r"[0-9](?:(?<=[^\W\d_].)[0-9]{0,2}+(?![0-9])|(?<![0-9].)[0-9]{0,2}+(?=[^\W\d_]))"
)
_ANGLE_SAMPLES = 5
_PROPERTIES = ("Title", "Author", "Subject", "Keywords")
_CREATED = re.compile(r"(?:D:)?(\d{4})(\d\d)(\d\d)")
_SCANNED = "{n} page{s} with a picture and no text, first page {line}"


class Pdf(Format):
    name, suffixes, signature = "pdf", ("pdf",), re.compile(rb"%PDF-")
    is_text, is_binary, most_bytes = False, True, limits.PACKAGE_BYTES

    def match(self, head: Head) -> FormatMatch:
        starts_late = head.suffix in self.suffixes and b"%PDF-" in head.data[:1024]
        return FormatMatch.SIGNATURE if starts_late else super().match(head)

    def parse(self, piece: RawPiece, settings: Settings) -> Parsed:
        import pypdfium2

        parsed = Parsed()
        try:
            with pypdfium2.PdfDocument(piece.data) as pdf:
                pages = [_page_text(parsed, pdf, number) for number in range(len(pdf))]
                about = pdf.get_metadata_dict()
        except pypdfium2.PdfiumError as error:
            if error.err_code in {pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY}:
                raise NotTextError("a locked PDF; save a copy with no password") from None
            raise BadFileError("a PDF that is damaged or cut short") from None
        text = "\n".join(filter(None, pages)).replace("\r\n", "\n")
        if not text:
            raise NotTextError("a PDF with no text, such as a scan; run OCR on it")
        created = _CREATED.match(about.get("CreationDate", ""))
        values = [(name.lower(), about.get(name)) for name in _PROPERTIES]
        values += [("created", created and "-".join(created.groups())), ("pages", len(pages))]
        text = _UNMAPPED.sub(UNDECODABLE.decode(), dehyphenated(text.replace(_HYPHEN, "-\n")))
        parsed.documents.append(Document(utf8(text), fields=short_fields(parsed, values)))
        return parsed


def _page_text(parsed: Parsed, pdf: "PdfDocument", number: int) -> str:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    page = pdf[number]
    text = _with_marks_apart(*_upright(page)).strip()
    # A scan may have been given page numbers.
    if not _LETTER.search(text) and any(True for _ in page.get_objects([FPDF_PAGEOBJ_IMAGE])):
        parsed.note(_SCANNED, number + 1)
        text = ""
    page.close()
    return text


def _upright(page: "PdfPage") -> tuple["PdfTextPage", int]:
    """PDFium orders text as the page is shown. Also return the text's angle, in degrees."""
    from pypdfium2 import raw

    text = page.get_textpage()
    size = text.count_chars()
    samples = range(0, size, size // _ANGLE_SAMPLES + 1)
    angles = (math.degrees(raw.FPDFText_GetCharAngle(text.raw, at)) for at in samples)
    turns = [*(round(it / 90) * 90 % 360 for it in angles), 0]
    turned = max(turns, key=turns.count)
    if page.get_rotation() != -turned % 360:
        page.set_rotation(-turned % 360)
        text = page.get_textpage()
    return text, turned


def _with_marks_apart(page: "PdfTextPage", turned: int) -> str:
    """Put a space between a word and a raised number, such as the mark of a footnote."""
    from pypdfium2 import raw

    text: str = page.get_text_range()
    x, y, box = c_double(), c_double(), raw.FS_RECTF()
    # PDFium counts each of these as two.
    has_wide = len(text.encode("utf-16-le", "replace")) > 2 * len(text)
    wide = [it.start() for it in _WIDE.finditer(text)] if has_wide else []

    def place_of(at: int) -> int:
        return int(raw.FPDFText_GetCharIndexFromTextIndex(page.raw, at + bisect_left(wide, at)))

    def baseline(at: int) -> float:
        raw.FPDFText_GetCharOrigin(page.raw, place_of(at), x, y)
        return (x if turned % 180 else y).value * (-1 if turned >= 180 else 1)

    def is_raised(digit: int, letter: int) -> bool:
        is_letter = 0 <= letter < len(text) and text[letter].isalpha()
        if not is_letter or (rise := baseline(digit) - baseline(letter)) <= 0:
            return False
        raw.FPDFText_GetLooseCharBox(page.raw, place_of(letter), box)
        # In a label that runs upwards, the next letter is a whole letter higher.
        height = box.right - box.left if turned % 180 else box.top - box.bottom
        return bool(0.15 * height < rise < 0.7 * height)

    def spaced(found: re.Match[str]) -> str:
        start, end = found.span()
        return " " * is_raised(start, start - 1) + found[0] + " " * is_raised(end - 1, end)

    return _NUMBER.sub(spaced, text)


FORMATS = [Pdf()]
