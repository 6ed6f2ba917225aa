"""What are the text, the name, the date and the fields of a record or a row?

Keys match in any letter case. A path such as `a.b` reaches into objects, and through arrays.
"""

import contextlib
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from wordstorm.formats import dates
from wordstorm.formats.fields import short_fields
from wordstorm.model.documents import Document, Parsed, utf8
from wordstorm.model.errors import BadFileError
from wordstorm.model.settings import Settings

Record = dict[str, Any]

TEXT_FIELDS = ("text", "content", "body")
_NAME_FIELDS = ("url", "id")
_DATE_FIELDS = (
    *("date", "timestamp", "published", "createdat", "publishedat", "publicationdate", "pubdate"),
    *("datepublished", "createdutc", "created", "datetime", "year"),
)
_TIME_FIELDS = ("time", "ts")  # which are as often durations
_LISTED_KEYS = 12
_SPACING = re.compile(r"[\s_@-]")
_AMBIGUOUS = "{n} date{s} could be read in two ways, first on line {line}; give --date-format"
_UNREADABLE = (
    "{n} date{s} could not be read, first on line {line}; give --date-format or --date-field"
)


class _Keys(NamedTuple):
    """What follows from a record's keys, which most of a file's records share."""

    by_folded: dict[str, str]
    texts: tuple[str, ...]
    names: tuple[str, ...]
    dates: tuple[str, ...]
    times: tuple[str, ...]


def folded(key: str) -> str:
    return key.strip().casefold()


@lru_cache(256)
def _keys(keys: tuple[str, ...]) -> _Keys:
    def among(wanted: Iterable[str], found: dict[str, str]) -> tuple[str, ...]:
        return tuple(found[it] for it in wanted if it in found)

    by_folded = {folded(it): it for it in reversed(keys)} | {it: it for it in keys}
    by_letters = {_SPACING.sub("", folded(it)): it for it in reversed(keys)}
    named = among(TEXT_FIELDS, by_folded), among(_NAME_FIELDS, by_folded)
    return _Keys(
        by_folded, *named, among(_DATE_FIELDS, by_letters), among(_TIME_FIELDS, by_letters)
    )


def has_text(record: object, settings: Settings) -> bool:
    if not isinstance(record, dict):
        return False
    paths = settings.text_fields or TEXT_FIELDS
    return any(reach(record, path) is not None for path in paths)


def reach(value: object, path: str) -> list[object] | None:
    """Return what is at `path`, with arrays spread out, or None if there is no such path."""
    if isinstance(value, list):
        found = [it for it in (reach(each, path) for each in value) if it is not None]
        return [it for some in found for it in some] if found or not value else None
    if not path:
        return [value]
    if isinstance(value, dict):
        keys = _keys(tuple(value)).by_folded
        outer, _, inner = path.partition(".")
        for key, rest in ((path, ""), (outer, inner)):
            if (own := keys.get(key) or keys.get(folded(key))) is not None:
                return reach(value[own], rest)
    return None


def add_record(parsed: Parsed, record: object, line: int, settings: Settings) -> None:
    """Raise BadFileError if it has no text."""
    if not isinstance(record, dict):
        raise BadFileError("not a JSON object")
    keys = _keys(tuple(record))
    if paths := settings.text_fields:
        text = _chosen_text(parsed, record, paths, line)
    elif keys.texts:
        paths = (_first_given(record, keys.texts),)
        value = record[paths[0]]
        text = value if isinstance(value, str) else _joined(reach(value, "") or [])
    else:
        raise _no_text(parsed, record, TEXT_FIELDS[0])
    name, lines = _name(record, keys), utf8(text)
    if b"\r" in lines:
        lines = lines.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    date = _date(parsed, record, keys, line, settings)
    fields = short_fields(parsed, _values(record, paths, ""))
    parsed.documents.append(Document(lines, name, None if name else line, date, None, fields))


def _first_given(record: Record, keys: tuple[str, ...]) -> str:
    for key in keys:
        if record[key] is not None:
            return key
    return keys[0]


def _name(record: Record, keys: _Keys) -> str | None:
    for key in keys.names:
        if record[key] is not None and (name := str(record[key])):
            return name if name.isascii() else utf8(name).decode()
    return None


def _chosen_text(parsed: Parsed, record: Record, paths: tuple[str, ...], line: int) -> str:
    found = {path: reach(record, path) for path in paths}
    if all(it is None for it in found.values()):
        raise _no_text(parsed, record, paths[0])
    parts = []
    for path, values in found.items():
        if values is None:
            parsed.note(f"no '{path}' field in {{n}} record{{s}}, first on line {{line}}", line)
        elif any(other.startswith(f"{path}.") for other in paths):
            parts += [it for it in values if not isinstance(it, dict)]
        else:
            parts += values
    return _joined(parts)


def _no_text(parsed: Parsed, record: Record, wanted: str) -> BadFileError:
    keys = utf8(", ".join(key[:40] for key in islice(record, _LISTED_KEYS))).decode()
    known = f" (it has {keys})" if keys and not parsed.bad_lines else ""
    return BadFileError(f"no '{wanted}' field{known}; name the right one with --text-field")


def _joined(parts: list[object]) -> str:
    if any(isinstance(part, dict) for part in parts):
        raise BadFileError("the text field is not text; reach inside it with --text-field a.b")
    return "\n".join(str(part) for part in parts if part is not None)


def _date(
    parsed: Parsed, record: Record, keys: _Keys, line: int, settings: Settings
) -> float | None:
    if settings.date_field is None:
        values: Iterable[object] = map(record.__getitem__, keys.dates)
    elif (found := reach(record, settings.date_field)) is None:
        parsed.note("no --date-field in {n} record{s}, first on line {line}", line)
        return None
    else:
        values = found[:1]
    is_first = True
    for value in values:
        if value is None or value == "":
            continue
        try:
            return dates.seconds(str(value), settings.date_format)
        except ValueError as error:
            if is_first:
                is_ambiguous = isinstance(error, dates.AmbiguousDateError)
                parsed.note(_AMBIGUOUS if is_ambiguous else _UNREADABLE, line)
            is_first = False
    for key in () if settings.date_field else keys.times:
        with contextlib.suppress(ValueError):
            if len(str(record[key])) >= len("2001-02-03"):
                return dates.seconds(str(record[key]), settings.date_format)
    return None


def _values(record: Record, texts: tuple[str, ...], prefix: str) -> list[tuple[str, object]]:
    """Return the path and the value of all but the text fields."""
    found: list[tuple[str, object]] = []
    for key, path in _paths(tuple(record), texts, prefix):
        if isinstance(value := record[key], dict):
            found += _values(value, texts, path + ".")
        else:
            found.append((path, value))
    return found


@lru_cache(1024)
def _paths(keys: tuple[str, ...], texts: tuple[str, ...], prefix: str) -> list[tuple[str, str]]:
    left_out = set(map(folded, texts))
    return [(key, prefix + key) for key in keys if folded(prefix + key) not in left_out]
