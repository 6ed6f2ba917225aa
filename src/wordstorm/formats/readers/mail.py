"""Mail: a message in a file, or many in an mbox. The subject and the decoded body count."""

import contextlib
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from wordstorm.formats import charsets, dates
from wordstorm.formats.decoder import decoded
from wordstorm.formats.embedded import without_armour, without_data_urls
from wordstorm.formats.encoding import codec_named
from wordstorm.formats.fields import short_fields
from wordstorm.formats.interface import LOOKAHEAD_BYTES, Format, FormatMatch, Head, Layout, RawPiece
from wordstorm.model import limits
from wordstorm.model.documents import Document, Parsed, utf8
from wordstorm.model.errors import BadFileError, NotTextError
from wordstorm.model.settings import Settings

if TYPE_CHECKING:
    from email.message import Message

_START = rb"(?:\xef\xbb\xbf)?\s*+"
# A body's own line can start with "From", but it is not followed by a time and a header.
_FROM_LINE = rb"From [^\n]{0,900}\d:\d\d[^\n]{0,80}\n>?[!-9;-~]{1,80}:"
_SEPARATOR = re.compile(rb"^(?:\xef\xbb\xbf)?(?=%b)" % _FROM_LINE, re.MULTILINE)
_MESSAGE_END = re.compile(rb"\n(?=(?:\r?\n){0,9}%b)" % _FROM_LINE)
_NEXT_MESSAGE = re.compile(rb"\n(?=%b)" % _FROM_LINE)
_HEADERS = re.compile(_START + rb"(?:[!-9;-~]++:[^\n]*+\n(?:[ \t][^\n]*+\n)*+){3,}+")
_APPLE_SIZE = re.compile(rb"(\d{1,10}) *\n")  # of the message, before a list of its properties
_TELLING = re.compile(rb"^(from|message-id|mime-version|received):", re.IGNORECASE | re.MULTILINE)
_FIELDS = ("from", "to", "cc", "subject", "date", "message-id", "list-id", "newsgroups")
_ATTACHED = "left out {n} attachment{s}"
_ENCRYPTED = "left out {n} encrypted message{s}"


class Mail(Format):
    """A Maildir's files have no suffix, and are known by their headers."""

    name, suffixes = "mail", ("eml", "emlx", "mht", "mhtml")
    is_text, most_bytes = False, limits.PACKAGE_BYTES

    def match(self, head: Head) -> FormatMatch:
        headers = _HEADERS.match(head.data)
        found = {it.lower() for it in _TELLING.findall(headers[0])} if headers else set()
        is_mail = b"from" in found and len(found) > 1
        return max(super().match(head), FormatMatch.OPENING if is_mail else FormatMatch.NONE)

    def parse(self, piece: RawPiece, settings: Settings) -> Parsed:
        parsed, data = Parsed(), piece.data
        if size := _APPLE_SIZE.match(data):
            data = data[size.end() : size.end() + int(size[1])]
        parsed.documents.append(_document(parsed, data, 1))
        return parsed


class Mbox(Format):
    name, suffixes, signature = "mbox", ("mbox", "mbx"), re.compile(_START + _FROM_LINE)
    is_text, can_grow, looks_ahead, most_bytes = False, True, True, limits.PACKAGE_BYTES
    too_large = "line {line} starts a message of over {size}"

    def match(self, head: Head) -> FormatMatch:
        return FormatMatch.NONE if head.suffix in {"eml", "patch", "diff"} else super().match(head)

    def has_records(self, layout: Layout, settings: Settings) -> bool:
        return True

    def most_records(self, data: bytes) -> int:
        return data.count(b"From ") + 1

    def last_cut(
        self, buffer: bytearray, window: int, context: bytes, layout: Layout, settings: Settings
    ) -> int:
        if window and _MESSAGE_END.match(buffer, window - 1):
            return window
        last = 0
        for found in _NEXT_MESSAGE.finditer(buffer, 1, window + LOOKAHEAD_BYTES):
            if found.start() + len(b"\nFrom ") <= window:
                last = found.start() + 1
        return last

    def parse(self, piece: RawPiece, settings: Settings) -> Parsed:
        parsed, line = Parsed(), piece.first_line
        data = piece.data if b"\n" in piece.data else piece.data.replace(b"\r", b"\n")
        for message in _SEPARATOR.split(data):
            try:
                if message.strip():
                    parsed.documents.append(_document(parsed, message, line))
                    parsed.documents[-1].line = line
            except (BadFileError, RecursionError, ValueError) as error:
                is_named = isinstance(error, BadFileError)
                parsed.bad_lines.append((line, str(error) if is_named else "a damaged message"))
            line += message.count(b"\n")
        return parsed


def _document(parsed: Parsed, data: bytes, line: int) -> Document:
    from email import message_from_bytes

    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = decoded(data).encode()
    message = message_from_bytes(data.removeprefix(b"\xef\xbb\xbf").lstrip())
    if not len(message):
        raise BadFileError("not a mail message: it has no headers")
    fields = short_fields(parsed, ((name, _header(message, name)) for name in _FIELDS))
    date = None
    try:
        date = dates.seconds(sent) if (sent := _header(message, "date")) else None
    except ValueError:
        parsed.note("{n} date{s} could not be read, first in the message on line {line}", line)
    text = "\n".join(filter(None, map(str.strip, _texts(parsed, message))))
    return Document(utf8(text), date=date, fields=fields)


def _header(message: "Message", name: str) -> str:
    from email.headerregistry import HeaderRegistry

    raw = next((it for key, it in message.raw_items() if key.lower() == name), "")
    text = " ".join(_decoded(raw.encode("ascii", "surrogateescape"), None).split())
    # As unstructured text, whose parser decodes encoded words and never raises.
    return str(HeaderRegistry(use_default_map=False)(name, text)) if "=?" in text else text


def _texts(parsed: Parsed, message: "Message") -> Iterator[str]:
    yield _header(message, "subject")
    yield from _bodies(parsed, message)


def _bodies(parsed: Parsed, part: "Message") -> Iterator[str]:
    kind = part.get_content_type()
    parts = cast("list[Message]", part.get_payload()) if part.is_multipart() else []
    if kind in {"multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime"}:
        parsed.note(_ENCRYPTED)
    elif kind == "message/rfc822" and parts:
        yield from _texts(parsed, parts[0])
    elif part.get_content_disposition() == "attachment":
        if not kind.endswith("-signature"):
            parsed.note(_ATTACHED)
    elif kind == "multipart/alternative" and parts:
        # They say the same, and mail programs show the last that they can.
        shown = (it for it in reversed(parts) if it.is_multipart() or _is_text(it))
        yield next(filter(str.strip, ("\n".join(_bodies(parsed, it)) for it in shown)), "")
    elif kind.startswith("multipart/") and parts:
        for each in parts[:1] if kind in {"multipart/related", "multipart/signed"} else parts:
            yield from _bodies(parsed, each)
    elif _is_text(part):
        yield _body(part)
    else:
        parsed.note(_ATTACHED)


def _is_text(part: "Message") -> bool:
    return part.get_content_type() in {"text/plain", "text/html", "text/markdown"}


def _body(part: "Message") -> str:
    from wordstorm.formats.pages import Page

    if how := part["Content-Transfer-Encoding"]:  # with a space after it, it would be ignored
        part.replace_header("Content-Transfer-Encoding", str(how).strip())
    data, charset = part.get_payload(decode=True), part.get_content_charset()
    assert isinstance(data, bytes)
    codec = None if charset in {"us-ascii", "ascii"} else codec_named(charset)
    if part.get_content_subtype() == "html":
        return Page(_decoded(data, codec or charsets.of_page(data))).text()
    text = _decoded(data, codec)
    if str(part.get_param("delsp")).lower() == "yes":  # a line may break inside a word
        text = re.sub(r" \n(?:>+ ?)?", "", text)
    return without_armour(without_data_urls(text))


def _decoded(data: bytes, codec: str | None) -> str:
    with contextlib.suppress(NotTextError):
        return decoded(data, codec)
    raise BadFileError("a message whose text is binary")


FORMATS = [Mail(), Mbox()]
