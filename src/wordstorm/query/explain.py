"""How would one file be read and split into words? This needs no server."""

import os
from dataclasses import dataclass
from pathlib import Path

from wordstorm.analysis.tokenizer import BOUNDARY, Tokenizer
from wordstorm.analysis.words import WordRule
from wordstorm.formats.documents import parse, report_on
from wordstorm.model.errors import BadFileError, WordstormError
from wordstorm.model.receipts import remarks
from wordstorm.model.settings import Settings
from wordstorm.source.paths import display
from wordstorm.source.reading import Reading


@dataclass(frozen=True, slots=True)
class Explained:
    document: str
    words: list[str]


@dataclass(frozen=True, slots=True)
class Explanation:
    format: str
    encoding: str | None
    reason: str | None  # as on the file's receipt
    documents: list[Explained]
    records: list[tuple[str, str]]


def explain(path: Path, settings: Settings) -> Explanation:
    try:
        with Reading(os.fsencode(path.resolve()), settings) as reading:
            return _explain(reading, display(os.fsencode(path.name)), settings)
    except OSError as error:
        raise WordstormError(f"cannot read '{path}': {error.strerror}") from None
    except BadFileError as error:
        raise BadFileError(f"'{path}' would not be counted: {error}") from None


def _explain(reading: Reading, name: str, settings: Settings) -> Explanation:
    tokenizer, reports = Tokenizer(WordRule(settings)), []
    documents: list[Explained] = []
    records: list[tuple[str, str]] = []
    for piece in reading.pieces():
        parsed = parse(piece.text, piece.first_line, reading.layout, settings)
        streams = tokenizer.stream(parsed.text()).split(BOUNDARY + b"\n")
        for document, stream in zip(parsed.documents, streams, strict=False):
            if reading.layout.many_documents:
                documents.append(Explained(document.name_in(name), []))
            elif not documents:
                documents.append(Explained(name, []))
            documents[-1].words.extend(stream.decode().split("\n")[:-1])
        records += [(key, value) for _, key, value in parsed.records]
        reports.append(report_on(parsed, sum(stream.count(b"\n") for stream in streams)))
    return Explanation(
        reading.layout.format, reading.encoding, remarks(reports), documents, records
    )
