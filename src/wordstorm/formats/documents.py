"""Which documents does a piece hold, and what is their text?"""

import json
import re
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlsplit

from wordstorm.formats import tables
from wordstorm.formats.pages import Page, xml_text
from wordstorm.formats.registry import Layout
from wordstorm.model.documents import Document, Parsed
from wordstorm.model.errors import BadFileError
from wordstorm.model.settings import Settings

_TEXT_FIELDS = ("text", "content", "body")
_NAME_FIELDS = ("url", "id")
_DATE_FIELDS = ("date", "timestamp", "published", "created_at")
_HEADER_LINES = 5  # a title, a blank row or column names above a dump
_COLOUR_CODES = re.compile(rb"\x1b\[[0-9;]*[mK]")
_URL = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)


def parse(text: bytes, first_line: int, layout: Layout, settings: Settings) -> Parsed:
    """Parse one piece. A bad record is listed by its line; anything worse raises BadFileError."""
    parsed = Parsed()
    if layout.format == "text":
        parsed.documents.append(Document(text))
    elif layout.format == "html":
        _add_page(parsed, text.decode(), None, settings)
    elif layout.format == "xml":
        parsed.documents.append(Document(_utf8(xml_text(text.decode()))))
    elif layout.table:
        _add_table(parsed, text.decode(), first_line, layout.table)
    else:
        add = _add_crawled if layout.format == "crawl" else _add_json
        for number, line in enumerate(text.decode().split("\n"), first_line):
            try:
                # Files joined with `cat` have a byte-order mark wherever one of them began.
                if line := line.lstrip("\ufeff").strip():
                    add(parsed, line, number, settings)
            except BadFileError as error:
                parsed.bad_lines.append((number, str(error)))
    for document in parsed.documents:
        # Left in, a terminal's colour codes would fuse with the words that they colour.
        if b"\x1b" in document.text:
            document.text = _COLOUR_CODES.sub(b"", document.text)
    return parsed


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")  # JSON can spell half of a surrogate pair


def _add_page(parsed: Parsed, markup: str, name: str | None, settings: Settings) -> None:
    page, records = Page(markup), None
    if settings.record and settings.key and settings.value:
        records = list(page.records(settings.record, settings.key, settings.value)) or None
    parsed.documents.append(Document(_utf8(page.text(settings.select)), name, records=records))


def _add_table(parsed: Parsed, text: str, first_line: int, table: tables.Table) -> None:
    kept: list[str] = []
    for offset, _, cells in tables.rows(text, table.delimiter):
        line = first_line + offset
        if line <= table.skip_lines or not any(map(str.strip, cells)):
            continue
        if table.column is None:
            kept += cells
        elif table.width == 1:  # a lone column's commas are part of its text
            kept.append(table.delimiter.join(cells))
        elif len(cells) <= table.column or any(map(str.strip, cells[table.width :])):
            parsed.bad_lines.append((line, f"{len(cells)} cells under a header of {table.width}"))
        else:
            kept.append(cells[table.column])
    parsed.documents.append(Document(_utf8("\n".join([*filter(None, kept), ""]))))


def _unquoted(cell: str) -> str:
    """Undo the quoting that a spreadsheet adds on saving."""
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if cell[:1] == cell[-1:] == '"' else cell


def _add_crawled(parsed: Parsed, line: str, number: int, settings: Settings) -> None:
    first, _, page = line.partition("\t")
    url = _unquoted(first)
    if not _URL.match(url):
        if number <= _HEADER_LINES and "<" not in line and not (parsed.documents or parsed.dropped):
            return
        raise BadFileError("no URL before the first tab")
    if any(part.lower().endswith(".pdf") for part in (url, _path_of(url))):
        parsed.dropped += 1
    else:
        _add_page(parsed, _unquoted(page).replace(":nl:", "\n"), url, settings)


def _path_of(url: str) -> str:
    try:
        return urlsplit(url).path
    except ValueError:
        return url


def _add_json(parsed: Parsed, line: str, number: int, settings: Settings) -> None:
    if line.startswith("["):
        raise BadFileError("a JSON array, not an object; convert the file with: jq -c '.[]'")
    try:
        record = json.loads(line, strict=False)
    except RecursionError:
        raise BadFileError("nested too deeply") from None
    except ValueError as error:
        raise BadFileError(f"not JSON: {getattr(error, 'msg', error)}") from None
    if not isinstance(record, dict):
        raise BadFileError("not a JSON object")
    fields = (settings.text_field,) if settings.text_field else _TEXT_FIELDS
    texts = _values(record, fields)
    if not texts:
        raise BadFileError(f"no '{fields[0]}' field; name the right one with --text-field")
    text = next((text for text in texts if text is not None), "")
    parts = text if isinstance(text, list) else [text]
    if any(isinstance(part, dict | list) for part in parts):
        raise BadFileError("the text field is not text; reach inside it with --text-field a.b")
    names = [
        _utf8(str(name)).decode() for name in _values(record, _NAME_FIELDS) if name is not None
    ]
    name = next(filter(None, names), None)
    dates = (date for date in map(_seconds, _values(record, _DATE_FIELDS)) if date is not None)
    joined = "\n".join(str(part) for part in parts if part is not None)
    lines = _utf8(joined).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    parsed.documents.append(Document(lines, name, None if name else number, next(dates, None)))


def _values(record: dict[str, Any], fields: tuple[str, ...]) -> list[Any]:
    """Return the values of those `fields` that exist, in any letter case. `a.b` reaches inside."""
    folded = {key.casefold(): value for key, value in record.items()}
    found = []
    for name in fields:
        outer, _, inner = name.casefold().partition(".")
        if name in record or name.casefold() in folded:
            found.append(record.get(name, folded[name.casefold()]))
        elif isinstance(folded.get(outer), dict):
            found += _values(folded[outer], (inner,))
    return found


def _seconds(date: object) -> float | None:
    """Read an ISO 8601 date (UTC unless it says otherwise), or seconds or ms since 1970."""
    try:
        if isinstance(date, int | float) and date >= 1e8:
            moment = datetime.fromtimestamp(date / 1000 if date > 1e11 else date, UTC)
        else:
            text = str(date).strip()
            moment = datetime.fromisoformat(text + {4: "-01-01", 7: "-01"}.get(len(text), ""))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError, OSError):
        return None
