"""Web archives, WARC and WET: a document for each page, named by its URL."""

import contextlib
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from wordstorm.formats import charsets, dates
from wordstorm.formats.decoder import decoded
from wordstorm.formats.encoding import codec_named
from wordstorm.formats.fields import short_fields
from wordstorm.formats.interface import Enclosed, Format, Layout, RawPiece
from wordstorm.formats.readers.html import PAGE_START
from wordstorm.model import limits
from wordstorm.model.documents import Document, Parsed, utf8
from wordstorm.model.errors import BadFileError
from wordstorm.model.settings import Settings

_HEADER = re.compile(rb"WARC/[01]\.\d+\r?\n(?:[^\r\n]{1,9000}+\r?\n){1,200}+\r?\n")
_LENGTH = re.compile(rb"\ncontent-length:[ \t]*(\d{1,15})", re.IGNORECASE)
_HAS_CONTENT = re.compile(rb"\nwarc-type:[ \t]*(?:response|conversion|resource)", re.IGNORECASE)
_CHARSET = re.compile(r"""charset\s*=\s*["']?([\w:.-]+)""")
_PAGES = ("text/html", "application/xhtml+xml")
_LARGEST_BYTES = limits.UNCUT_BYTES // 2
_TOO_LARGE = f"left out {{n}} record{{s}} of over {_LARGEST_BYTES // limits.MIB} MiB"
_NOT_A_PAGE = "left out {n} response{s} that held no page or text"
_UNSUCCESSFUL = "left out {n} error page{s} or redirect{s}"
_DAMAGED = "a record is damaged or cut short"


class _Record(NamedTuple):
    start: int
    block: int
    end: int  # which may be past the bytes at hand


class Warc(Format):
    """A record that is too large is cut after its header. The context is how much of it is left."""

    name, suffixes = "warc", ("warc", "wet")
    signature = re.compile(rb"\s*WARC/[01]\.\d+\r?\n")
    is_text, too_large = False, "has no WARC record in {size}"

    def has_records(self, layout: Layout, settings: Settings) -> bool:
        return True

    def most_records(self, data: bytes) -> int:
        return data.count(b"WARC/") + 1

    def last_cut(
        self, buffer: bytearray, window: int, context: bytes, layout: Layout, settings: Settings
    ) -> int:
        if context:
            return min(int(context), window)
        if not _LENGTH.search(buffer, 0, window):
            return 0
        last = 0
        for record in _records(buffer, window):
            if record.end - record.block > _LARGEST_BYTES:
                return record.block
            last = record.end if record.end <= window else last
        return last

    def enclose(self, text: bytes, context: bytes, layout: Layout, has_more: bool) -> Enclosed:
        end = int(context or 0)
        data = text[end:]
        if has_more and not context:
            end = max((it.end for it in _records(text, len(text))), default=0)
        return Enclosed(data, 0, b"%d" % (end - len(text)) if end > len(text) else b"")

    def parse(self, piece: RawPiece, settings: Settings) -> Parsed:
        parsed, data, done = Parsed(), piece.data, 0
        for start, block, end in _records(data, len(data)):
            if data[done:start].strip() or len(data) < end <= block + _LARGEST_BYTES:
                _note_damage(parsed)
            if end - block > _LARGEST_BYTES:
                parsed.note(_TOO_LARGE)
            elif end <= len(data) and _HAS_CONTENT.search(data, start, block):
                try:
                    _add(parsed, data[start:end], settings)
                except (BadFileError, OSError, ValueError):
                    _note_damage(parsed)
            done = end
        if data[done:].strip():
            if not done and not piece.data.lstrip().startswith(b"WARC/"[: len(data.strip())]):
                raise BadFileError("not a WARC file")
            _note_damage(parsed)
        return parsed


def _note_damage(parsed: Parsed) -> None:
    parsed.bad_lines.append((0, _DAMAGED))


def _records(data: bytes | bytearray, window: int) -> Iterator[_Record]:
    """Whatever is not a record is passed over."""
    at = 0
    while at < window and (header := _HEADER.search(data, at, window)):
        at = header.end()
        if length := _LENGTH.search(data, *header.span()):
            yield _Record(header.start(), at, at := at + int(length[1]))


def _add(parsed: Parsed, data: bytes, settings: Settings) -> None:
    from fastwarc.warc import ArchiveIterator

    from wordstorm.formats.pages import page_document

    stream = io.BytesIO(data + b"\r\n\r\n")
    for record in ArchiveIterator(stream, auto_decode="all", quirks_mode=True):
        headers = record.http_headers if record.is_http else record.headers
        url = (record.headers.get("WARC-Target-URI") or "").strip("<>")
        kind = (headers.get("Content-Type") or "").strip().lower()
        if not url or url.startswith(("metadata:", "dns:", "urn:")):  # the crawler's own
            return
        if record.is_http and not 200 <= (headers.status_code or 200) < 300:
            parsed.note(_UNSUCCESSFUL)
            return
        body = record.reader.read() if not kind or kind.startswith((*_PAGES, "text/plain")) else b""
        charset = _CHARSET.search(kind)
        codec = codec_named(charset[1]) if charset else None
        if kind.startswith(_PAGES) or (not kind and PAGE_START.match(body)):
            markup = decoded(body, codec or charsets.of_page(body[:65_536]))
            document = page_document(parsed, markup, settings, url, is_xhtml="xhtml" in kind)
        elif kind.startswith("text/plain"):
            is_wet = record.headers.get("WARC-Type") == "conversion"
            document = Document(utf8(decoded(body, "utf-8" if is_wet else codec)), url)
        else:
            parsed.note(_NOT_A_PAGE)
            return
        with contextlib.suppress(ValueError):
            document.date = dates.seconds(record.headers.get("WARC-Date") or "")
        language = record.headers.get("WARC-Identified-Content-Language")
        own = [*(document.fields or {}).items(), ("language", language)]
        document.fields = short_fields(parsed, own)
        parsed.documents.append(document)


FORMATS = [Warc()]
