"""Web pages, in HTML or XHTML."""

import re

from wordstorm.formats import charsets
from wordstorm.formats.interface import Format, FormatMatch, Head, Layout, RawPiece
from wordstorm.model.documents import Parsed
from wordstorm.model.settings import Settings

PAGE_START = re.compile(
    rb"\s*+(?:<\?[^>]*>\s*+|<!--.*?-->\s*+)*+<(?:!doctype\s+html|html[\s>])", re.I | re.DOTALL
)
_XHTML = b"xhtml"


class Html(Format):
    name, version, opening = "html", 2, PAGE_START
    suffixes = ("html", "htm", "xhtml", "xht", "shtml")
    too_large = "a page of more than {size}"

    def match(self, head: Head) -> FormatMatch:
        is_disguised = head.suffix == "xml" and PAGE_START.match(head.data)
        return FormatMatch.SIGNATURE if is_disguised else super().match(head)

    def declared_encoding(self, head: bytes) -> str | None:
        return charsets.of_page(head)

    def layout(self, head: Head) -> Layout:
        return Layout(self.name, _XHTML if head.suffix in {"xhtml", "xht", "xml"} else None)

    def parse(self, piece: RawPiece, settings: Settings) -> Parsed:
        from wordstorm.formats.pages import page_document

        parsed, is_xhtml = Parsed(), piece.layout.details == _XHTML
        document = page_document(parsed, piece.data.decode(), settings, is_xhtml=is_xhtml)
        parsed.documents.append(document)
        return parsed


FORMATS = [Html()]
