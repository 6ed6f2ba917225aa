"""Crawl dumps: on each line a URL, a tab and a page."""

import re
from urllib.parse import urlsplit

from wordstorm.formats.interface import FormatMatch, Head
from wordstorm.formats.lines import LineFormat
from wordstorm.model.documents import Parsed
from wordstorm.model.errors import BadFileError
from wordstorm.model.settings import Settings

DROPPED = "dropped {n} .pdf URL{s}"

_HEADER_LINES = 5  # a title, a blank row or column names above a dump
_URL = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
# A spreadsheet may have saved the dump with commas or semicolons.
_DELIMITER = re.compile(r"[,;]")
_URL_AND_PAGE = re.compile(rb'\s*"?[a-z][a-z0-9+.-]*://(?:[^\t]*\t|[^\s,;]*[,;])', re.I)
_HINT = re.compile(rb'://[^\t\n,;]*+(?:[,;]"?<|[^\t\n]*+\t)')
_TAG = re.compile(rb"<[a-z!/?][^<>]*>", re.IGNORECASE)


class Crawl(LineFormat):
    name, version = "crawl", 2

    def match(self, head: Head) -> FormatMatch:
        names_a_column = head.settings.text_fields and head.suffix in {"csv", "tsv", "tab"}
        return (
            FormatMatch.SIGNATURE
            if not names_a_column and _is_crawl(head.data)
            else FormatMatch.NONE
        )

    def add_line(self, parsed: Parsed, line: str, number: int, settings: Settings) -> None:
        from wordstorm.formats.pages import page_document

        first, *rest = line.split("\t", 1) if "\t" in line else _DELIMITER.split(line, 1)
        url, page = _unquoted(first), "".join(rest)
        if not _URL.match(url):
            if number > _HEADER_LINES or "<" in line or parsed.documents or parsed.notes:
                raise BadFileError("no URL before the first tab")
        elif any(part.lower().endswith(".pdf") for part in (url, _path_of(url))):
            parsed.note(DROPPED)
        else:
            markup = _unquoted(page).replace(":nl:", "\n")
            parsed.documents.append(page_document(parsed, markup, settings, url))


def _is_crawl(head: bytes) -> bool:
    """Do most of the first lines, a header aside, hold a URL and a tab, and some then markup?"""
    if not _HINT.search(head):
        return False
    lines = [line for line in head.split(b"\n", 200)[:200] if line.strip()][:50]
    starts = [(line, _URL_AND_PAGE.match(line)) for line in lines]
    pages = [line[start.end() :] for line, start in starts if start]
    return 2 * len(pages) >= len(lines) - 1 and any(map(_TAG.search, pages))


def _unquoted(cell: str) -> str:
    """Undo the quoting that a spreadsheet adds on saving."""
    cell = cell.strip()
    return cell[1:-1].replace('""', '"') if cell[:1] == cell[-1:] == '"' else cell


def _path_of(url: str) -> str:
    try:
        return urlsplit(url).path
    except ValueError:
        return url


FORMATS = [Crawl()]
