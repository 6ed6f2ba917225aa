"""JSON: an array of records, or else anything, which counts by its string values."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

from wordstorm.formats.embedded import without_data_urls
from wordstorm.formats.interface import Enclosed, Format, Head, Layout, RawPiece
from wordstorm.formats.readers.jsonl import DECODER, names_text
from wordstorm.formats.records import add_record, has_text
from wordstorm.model.documents import Document, Parsed, utf8
from wordstorm.model.errors import BadFileError, NotTextError
from wordstorm.model.settings import Settings

if TYPE_CHECKING:
    from wordstorm.model.arrays import Array

_HEAD_RECORDS = 20
# A layout's details. With neither, the file is not an array.
_RECORDS, _VALUES = b"records", b"values"
_BETWEEN = re.compile(r"[\s,]*")
# Comments are not JSON, but configuration files have them.
_STRING = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|//[^\n]*+|/\*.*?(?:\*/|\Z)', re.DOTALL)
_WRAPPING = re.compile(rb"(?:\s*+(?:(?://|#|```)[^\n]*+|/\*.*?(?:\*/|\Z)))++", re.DOTALL)
_ALL_STRINGS = "its records have no text field, so all their strings count; see --text-field"
_OF_OBJECTS = re.compile(rb"\s*\[\s*\{")


class Json(Format):
    """In an array, records are numbered by their place in it, since one line may hold them all."""

    name, suffixes = "json", ("json", "jsonc", "geojson")
    has_cells = True
    too_large = "a JSON value of more than {size}; only an array or JSON Lines can be longer"

    def layout(self, head: Head) -> Layout:
        data = _unwrapped(head.data)
        text = data.decode(errors="ignore").lstrip()
        if not text.startswith("["):
            return Layout(self.name)
        found: list[object] = []
        try:
            found += islice(_values(text, 1), _HEAD_RECORDS)
        except BadFileError:  # the head has ended
            if not found and _OF_OBJECTS.match(data) and names_text(data, head.settings):
                return Layout(self.name, _RECORDS)
        if any(has_text(it, head.settings) for it in found):
            return Layout(self.name, _RECORDS)
        _refuse_if_fields_are_named(head.settings)
        return Layout(self.name, _VALUES)

    def has_records(self, layout: Layout, settings: Settings) -> bool:
        return layout.details == _RECORDS or bool(settings.text_fields)

    def most_records(self, data: bytes) -> int:
        return data.count(b"{") + 1

    def last_cut(
        self, buffer: bytearray, window: int, context: bytes, layout: Layout, settings: Settings
    ) -> int:
        if layout.details is None:
            return 0
        commas = _commas(context + buffer[:window])
        return int(commas[-1]) + 1 - len(context) if len(commas) else 0

    def enclose(self, text: bytes, context: bytes, layout: Layout, has_more: bool) -> Enclosed:
        if not has_more:
            return Enclosed(context + text, 0)
        return Enclosed(context + text + b"]", len(_commas(context + text)), b"[")

    def parse(self, piece: RawPiece, settings: Settings) -> Parsed:
        parsed, data, details = Parsed(), _unwrapped(piece.data), piece.layout.details
        text = data.decode().lstrip()
        if not self.has_records(piece.layout, settings):
            if details and piece.first_line == 1 and _OF_OBJECTS.match(data):
                parsed.note(_ALL_STRINGS)
            parsed.documents.append(Document(utf8(_strings(text))))
            return parsed
        number = piece.first_line - 1
        try:
            for number, record in enumerate(_values(text, bool(details)), piece.first_line):
                try:
                    add_record(parsed, record, number, settings)
                except BadFileError as error:
                    parsed.bad_lines.append((number, str(error)))
        except BadFileError as error:
            if details:
                raise BadFileError(f"record {number + 1:,} is {error}") from None
            parsed.bad_lines.append((number + 1, str(error)))
        if not details and not parsed.documents:
            _refuse_if_fields_are_named(settings)
        return parsed


def _unwrapped(data: bytes) -> bytes:
    """Put spaces for the comments or the Markdown fence that `data` starts with."""
    found = _WRAPPING.match(data)
    return data[found.end() :].rjust(len(data)) if found else data


def _refuse_if_fields_are_named(settings: Settings) -> None:
    if settings.text_fields:
        raise NotTextError(f"JSON with no '{settings.text_fields[0]}' field")


def _values(text: str, depth: int) -> Iterator[object]:
    """Yield the values that stand side by side: in the file, or at a depth of 1, in its array."""
    at = depth
    while True:
        at = found.end() if (found := _BETWEEN.match(text, at)) else at
        if depth and text.startswith("]", at):
            if _unwrapped(text[at + 1 :].encode()).strip():
                raise BadFileError("outside the array")
            return
        if at == len(text) and not depth:
            return
        try:
            value, at = DECODER.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            raise BadFileError(f"not JSON: {getattr(error, 'msg', 'too deep or long')}") from None
        yield value


def _commas(data: bytes) -> "Array":
    """Return where the commas of the outermost array are."""
    import numpy as np

    unescaped = _unwrapped(data).replace(b"\\\\", b"..").replace(b'\\"', b"..")
    codes = np.frombuffer(unescaped, np.uint8)
    is_mark, steps = np.zeros(256, np.bool_), np.zeros(256, np.int8)
    is_mark[[*b'",[]{}']], steps[[*b"[{"]], steps[[*b"]}"]] = True, 1, -1
    places = is_mark[codes].nonzero()[0]
    places = places[~np.logical_xor.accumulate(codes[places] == ord('"'))]
    marks = codes[places]
    found: Array = places[(marks == ord(",")) & (steps[marks].cumsum(dtype=np.int32) == 1)]
    return found


def _strings(text: str) -> str:
    values = (it[1] for it in _STRING.finditer(text) if it[1] and not it[2])
    lines = (_unescaped(it) if "\\" in it else it[1:-1] for it in values)
    return without_data_urls("".join(f"{it}\n" for it in lines if it))


def _unescaped(string: str) -> str:
    try:
        return str(DECODER.decode(string)).replace("\r\n", "\n").replace("\r", "\n")
    except ValueError:  # a lone backslash, as in a Windows path
        return string[1:-1]


FORMATS = [Json()]
