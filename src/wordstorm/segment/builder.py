"""How do parsed pieces become a segment's contents?"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec
import numpy as np

from wordstorm.analysis.spellings import Spellings, ranked
from wordstorm.analysis.tokenizer import Tokenizer
from wordstorm.model.documents import BOUNDARY, Document, Parsed
from wordstorm.model.ids import FileId
from wordstorm.model.receipts import PieceReport
from wordstorm.segment.layout import PIECE, ROW_BYTES, Column, Contents, Field

_FEW_WORDS = 4096
_encode = msgspec.json.Encoder().encode


class ParsedPiece(NamedTuple):
    file: FileId
    number: int
    first_document: int
    arrived: float
    parsed: Parsed


class SegmentBuilder:
    def __init__(
        self,
        tokenizer: Tokenizer,
        pause: Callable[[], None] = lambda: None,
        *,
        is_small: bool = False,
    ) -> None:
        self._tokenizer, self._pause = tokenizer, pause
        self._pieces: list[tuple[float, ...]] = []
        self._documents: list[Document] = []
        self._lengths: list[int] = []
        self._spellings = Spellings(_FEW_WORDS) if is_small else Spellings()
        self._numbers = [np.empty(0, np.int32)]  # of the spellings of all words
        self.text_bytes = 0

    def add(self, pieces: Sequence[ParsedPiece]) -> list[PieceReport]:
        """Add all of `pieces` and report on each, or raise and add none."""
        documents = [document for piece in pieces for document in piece.parsed.documents]
        text = BOUNDARY.join([*(document.text for document in documents), b""])
        sizes = [len(document.text) for document in documents]
        row_ends = (np.array(sizes, np.int64) + 1).cumsum()
        words_before, numbers = np.zeros_like(row_ends), []
        for found in self._tokenizer.slices(text):
            words_before += found.starts.searchsorted(row_ends - found.offset)
            numbers.append(self._spellings.add(found.text, found.starts, found.ends))
            self._pause()
        lengths = np.diff(words_before, prepend=0).tolist()
        reports, first, start = [], 0, 0
        for file, number, first_document, arrived, parsed in pieces:
            rows = len(parsed.documents)
            reports.append(parsed.report(lengths[first : first + rows]))
            size = sum(sizes[first : first + rows])
            lines, start = text.count(b"\n", start, start + size + rows), start + size + rows
            counts = rows, reports[-1].words, lines, size + ROW_BYTES * rows
            self._pieces.append((file, number, first_document, *counts, arrived))
            first += rows
        self._documents += documents
        self._lengths += lengths
        self._numbers += numbers
        self.text_bytes += len(text)
        return reports

    def contents(self) -> Contents:
        spellings, places = self._spellings.of(np.concatenate(self._numbers))
        self._pause()
        terms = self._tokenizer.terms(spellings)
        self._pause()
        terms, tokens = ranked(terms, places, self._pause)
        self._pause()
        columns: dict[str, Column] = {"length": np.array(self._lengths, np.int64)}
        columns |= _columns(self._documents)
        return Contents(
            np.array(self._pieces, PIECE), columns, terms, tokens, _fields(self._documents)
        )


def _columns(documents: list[Document]) -> dict[str, Column]:
    columns: dict[str, Column] = {"text": [it.text for it in documents]}
    if any(it.name for it in documents):
        columns["name"] = [(it.name or "").encode() for it in documents]
    if any(it.line for it in documents):
        columns["line"] = np.array([it.line or 0 for it in documents], np.int64)
    if any(it.date is not None for it in documents):
        columns["date"] = np.array([it.date for it in documents], np.float64)
    if any(it.records for it in documents):
        columns["records"] = [_encode(it.records) if it.records else b"" for it in documents]
    return columns


def _fields(documents: list[Document]) -> dict[str, Field]:
    rows, values = defaultdict[str, list[int]](list), defaultdict[str, list[str]](list)
    for row, document in enumerate(documents):
        if document.fields:
            for name, value in document.fields.items():
                rows[name].append(row)
                values[name].append(value)
    return {name: (np.array(rows[name]), values[name]) for name in rows}
