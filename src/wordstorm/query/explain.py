"""How would one file be read and split into words? This needs no server."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from wordstorm.analysis.tokenizer import Tokenizer
from wordstorm.analysis.undecodable import leave_out_damaged_words
from wordstorm.analysis.words import WordRule
from wordstorm.formats.sandbox import parse_each
from wordstorm.model.documents import Document, Fields
from wordstorm.model.errors import BadFileError, PassingError, WordstormError
from wordstorm.model.fields import standard_fields
from wordstorm.model.ids import FileId
from wordstorm.model.receipts import as_reason, combined, remarks
from wordstorm.model.settings import Settings
from wordstorm.segment.builder import ParsedPiece, SegmentBuilder
from wordstorm.source.paths import display
from wordstorm.source.reading import Reading


@dataclass(frozen=True, slots=True)
class DocumentWords:
    document: str
    words: list[str]


@dataclass(frozen=True, slots=True)
class Explained(DocumentWords):
    date: str  # ISO 8601, in UTC. It is the file's time, if the document has none
    fields: Fields


@dataclass(frozen=True, slots=True)
class Explanation:
    format: str
    encoding: str | None
    reason: str | None  # as on the file's receipt
    remarks: list[str]  # the same, one by one
    documents: list[Explained]
    records: list[tuple[str, str]]


@contextmanager
def _reading(path: Path, settings: Settings) -> Iterator[Reading]:
    try:
        with Reading(os.fsencode(path.resolve()), settings) as reading:
            yield reading
    except OSError as error:
        raise WordstormError(f"cannot read '{path}': {error.strerror}") from None
    except (BadFileError, PassingError) as error:
        raise type(error)(f"'{path}' would not be counted: {error}") from None


def explain(path: Path, settings: Settings) -> Explanation:
    with _reading(path, settings) as reading:
        return _explain(reading, display(os.fsencode(path.name)), settings)


def parsed_documents(
    path: Path, settings: Settings, said: list[str]
) -> Iterator[tuple[str | None, str]]:
    """Yield each record's name and text, or else the file's text in parts, with no name.

    What the file's receipt would say is added to `said`.
    """
    with _reading(path, settings) as reading:
        cutter, rule, reports = reading.cutter(), WordRule(settings), []
        for parse in parse_each(cutter.pieces(), settings):
            parsed = leave_out_damaged_words(parse(), rule)
            reports.append(parsed.report([len(it.text) for it in parsed.documents]))
            for it in parsed.documents:
                yield it.name_in(path.name) if cutter.has_records else None, it.text.decode()
        said += remarks(combined([*reports, reading.decoding.report()]))


def _explain(reading: Reading, name: str, settings: Settings) -> Explanation:
    tokenizer, cutter, reports = Tokenizer(WordRule(settings)), reading.cutter(), []
    documents: list[Explained] = []
    records: list[tuple[str, str]] = []
    format, modified = cutter.format.name, reading.status.st_mtime
    for parse in parse_each(cutter.pieces(), settings):
        parsed = leave_out_damaged_words(parse(), tokenizer.rule)
        builder = SegmentBuilder(tokenizer)
        reports += builder.add([ParsedPiece(FileId(0), 0, 0, 0, parsed)])
        contents = builder.contents()
        words = map(
            [term.decode() for term in contents.terms].__getitem__, contents.tokens.tolist()
        )
        for document, length in zip(parsed.documents, contents.columns["length"], strict=True):
            if cutter.has_records or not documents:
                own_name = document.name_in(name) if cutter.has_records else name
                documents.append(_described(document, own_name, name, format, modified))
            documents[-1].words.extend(islice(words, int(length)))
            records += document.records or []
    said = remarks(combined([*reports, reading.decoding.report()]))
    return Explanation(format, reading.decoding.encoding, as_reason(said), said, documents, records)


def _described(document: Document, name: str, file: str, format: str, modified: float) -> Explained:
    date = modified if document.date is None else document.date
    fields = standard_fields(file, format, name, date) | (document.fields or {})
    return Explained(name, [], datetime.fromtimestamp(date, UTC).isoformat(), fields)
