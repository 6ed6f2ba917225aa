"""How do rows become JSON, CSV or TSV in which users' text stays text?"""

import csv
import dataclasses
import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

# Control characters, line separators, and the marks that reorder the text around them.
_UNSAFE = "\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff"
_NOT_INERT = re.compile(f"[{_UNSAFE}]")
_NOT_TSV = re.compile(f"[\\\\{_UNSAFE}]")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_NOT_TABULAR = {("Hit", "highlights"), ("Spelling", "words")}


def _escaped(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()


def inert(text: str) -> str:
    """Spell out, as `\\n` or `\\x1b`, whatever a terminal would act on."""
    return _NOT_INERT.sub(_escaped, text)


def tsv_cell(text: str) -> str:
    return _NOT_TSV.sub(_escaped, text)


def columns(kind: type) -> list[str]:
    names = [
        field.name
        for field in dataclasses.fields(kind)
        if (kind.__name__, field.name) not in _NOT_TABULAR
    ]
    return sorted(names, key="group".__ne__)


def plain(value: Any) -> str:
    if isinstance(value, dict):
        return " ".join(f"{name}-->{count}" for name, count in value.items())
    if isinstance(value, list):
        return " ".join(value)
    return "" if value is None else str(value)


def json_text(value: Any) -> str:
    text = msgspec.json.encode(value, enc_hook=str).decode()
    return _NOT_INERT.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def json_lines(rows: Iterable[Any]) -> Iterator[str]:
    """Yield one JSON array, a row to a line."""
    opening = "[\n"
    for row in rows:
        yield opening + json_text(row)
        opening = ",\n"
    yield "[]\n" if opening == "[\n" else "\n]\n"


def tsv_lines(rows: Iterable[Any], kind: type, *, header: bool) -> Iterator[str]:
    names = columns(kind)
    if header:
        yield "\t".join(names) + "\n"
    for row in rows:
        yield "\t".join([tsv_cell(plain(getattr(row, name))) for name in names]) + "\n"


def csv_lines(rows: Iterable[Any], kind: type) -> Iterator[str]:
    """Yield CSV for Excel, which takes a file for UTF-8 only if it has a byte-order mark."""
    names, line = columns(kind), io.StringIO()
    # Text is always quoted, so that a `;` cannot start a new cell where Excel splits on that.
    writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC)
    yield "\ufeff" + ",".join(names) + "\r\n"
    for row in rows:
        line.seek(0)
        line.truncate()
        writer.writerow([_csv_cell(getattr(row, name)) for name in names])
        yield line.getvalue()


def _csv_cell(value: Any) -> str | float:
    if isinstance(value, int | float):
        return value
    text = inert(plain(value))
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text
