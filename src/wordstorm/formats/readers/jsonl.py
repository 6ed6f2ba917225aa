"""JSON Lines: a record on each line."""

import json
import re
from collections.abc import Collection

from wordstorm.formats.interface import FormatMatch, Head
from wordstorm.formats.lines import LineFormat
from wordstorm.formats.records import TEXT_FIELDS, add_record, has_text
from wordstorm.model.documents import Parsed
from wordstorm.model.errors import BadFileError
from wordstorm.model.settings import Settings

DECODER = json.JSONDecoder(strict=False)
_HEAD_LINES = 20


class JsonLines(LineFormat):
    name, version = "jsonl", 2
    suffixes: Collection[str] = ("jsonl", "ndjson")
    is_sandboxed, has_cells = False, True

    def match(self, head: Head) -> FormatMatch:
        is_disguised = head.suffix == "json" and _has_records(head)
        return FormatMatch.SIGNATURE if is_disguised else super().match(head)

    def add_line(self, parsed: Parsed, line: str, number: int, settings: Settings) -> None:
        if line.startswith("["):
            raise BadFileError("a JSON array, not an object; try --read-as json")
        try:
            add_record(parsed, DECODER.decode(line), number, settings)
        except RecursionError:
            raise BadFileError("nested too deeply") from None
        except ValueError as error:
            raise BadFileError(f"not JSON: {getattr(error, 'msg', error)}") from None


def names_text(data: bytes, settings: Settings) -> bool:
    """For a record that is longer than the head: does it seem to have a text field?"""
    keys = (path.partition(".")[0] for path in settings.text_fields or TEXT_FIELDS)
    pattern = rf'"(?:{"|".join(map(re.escape, keys))})(?:\.[^"]*)?"\s*:'
    return bool(re.search(pattern, data.decode(errors="ignore"), re.IGNORECASE))


def _has_records(head: Head) -> bool:
    data = head.data.lstrip()
    if not data.startswith(b"{"):
        return False
    for place, line in enumerate(filter(bytes.strip, data.split(b"\n")[:_HEAD_LINES])):
        try:
            if has_text(DECODER.decode(line.decode(errors="ignore")), head.settings):
                return True
        except (ValueError, RecursionError):
            if not place:
                return b"\n" not in data and names_text(data, head.settings)
    return False


FORMATS = [JsonLines()]
