"""Where are the words in the stored text?

A document is read a piece at a time. Each *passage* is a piece with the end of the text before it
in front, so a sequence of words that crosses pieces is found in the one where it ends.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby, pairwise

import numpy as np
import zstandard
from numpy.typing import NDArray

from wordstorm.analysis.tokenizer import BOUNDARY, Tokenizer
from wordstorm.analysis.words import WordRule
from wordstorm.model.files import piece_id
from wordstorm.query.scope import Scope, slot_key
from wordstorm.store.reads import batches

_CONTEXT_BYTES = 2000
# Stretches that can be split into words alone: they end at a blank, or else at a line's end.
_TO_BLANK = re.compile(rb".{1,200}[^ \n]*", re.DOTALL)
_TO_LINE_END = re.compile(rb".{1,200}[^\n]*", re.DOTALL)


class Passage:
    def __init__(self, finder: "Passages", document: str, lead: bytes, text: bytes) -> None:
        self._tokenizer, self._rule, self._stretch = finder.tokenizer, finder.rule, finder.stretch
        self.document, self.text = document, lead + text
        self.lead_words = self._tokenizer.stream(lead).count(b"\n") if lead else 0
        self.following = b""  # the start of the next piece, for context only
        self._spans: dict[int, list[tuple[int, int]]] = {}

    @cached_property
    def stream(self) -> bytes:
        return b"\n" + self._tokenizer.stream(self.text)

    def keys(self) -> list[bytes]:
        return self.stream.split(b"\n")[1:-1]

    def find(self, needle: bytes, words: int = 1) -> Iterator[int]:
        """Yield the number of the first word of each occurrence that ends in this piece."""
        stream, number, counted = self.stream, 0, 0
        place = stream.find(needle)
        while place >= 0:
            number += stream.count(b"\n", counted, place)
            if number + words > self.lead_words:
                yield number
            counted, place = place, stream.find(needle, place + 1)

    def span(self, number: int) -> tuple[int, int]:
        """Return where word `number` starts and ends in `text`."""
        offsets, words_before = self._stretches
        stretch = int(words_before.searchsorted(number, "right")) - 1
        if stretch not in self._spans:
            text = self.text[offsets[stretch] : offsets[stretch + 1]].decode()
            self._spans = {stretch: _byte_spans(text, offsets[stretch], self._rule)}
        return self._spans[stretch][number - int(words_before[stretch])]

    @cached_property
    def _stretches(self) -> tuple[list[int], NDArray[np.int64]]:
        """Return where each stretch starts, and how many words come before it."""
        parts = self._stretch.findall(self.text)
        stream = np.frombuffer(self._tokenizer.stream(BOUNDARY.join([b"", *parts])), np.uint8)
        keys_before = (stream == ord("\n")).nonzero()[0].searchsorted((stream == 0xFF).nonzero()[0])
        offsets = np.cumsum([0, *map(len, parts)]).tolist()
        return offsets, keys_before - np.arange(len(parts))

    def before(self, place: int, characters: int) -> str:
        text = self.text[max(0, place - _CONTEXT_BYTES) : place]
        return one_line(text)[-characters:].lstrip()

    def after(self, place: int, characters: int) -> str:
        text = (self.text[place : place + _CONTEXT_BYTES] + self.following)[:_CONTEXT_BYTES]
        return one_line(text)[:characters].rstrip()


def _byte_spans(text: str, offset: int, rule: WordRule) -> list[tuple[int, int]]:
    spans, done = [], 0
    for start, end, _ in rule.spans(text):
        first = offset + len(text[done:start].encode())
        offset, done = first + len(text[start:end].encode()), end
        spans.append((first, offset))
    return spans


def one_line(text: bytes) -> str:
    return " ".join(f"|{text.decode(errors='ignore')}|".split())[1:-1]


def needle(keys: Sequence[str], *, prefix: bool = False) -> bytes:
    """Return what a stream holds where `keys` follow each other."""
    return "\n".join(["", *keys] if prefix else ["", *keys, ""]).encode(errors="replace")


class Passages:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._reader, self.rule = scope, scope.reader, scope.rule
        self.tokenizer = Tokenizer(scope.rule)
        self.stretch = _TO_BLANK if scope.rule.name in {"unicode", "whitespace"} else _TO_LINE_END
        self._in_scope = {slot.key for slot in scope.slots} if scope.splits_documents else None
        self._decompress = zstandard.ZstdDecompressor().decompress

    def of(self, documents: Iterable[str], lead_words: int = 0) -> Iterator[Passage]:
        """Yield the passages of `documents` in order, each led by `lead_words` words or more."""
        for document, run in groupby(self.texts(self.pieces(documents)), lambda it: it[0]):
            lead = b""
            for this, following in pairwise(chain(run, [None])):
                assert this
                passage = Passage(self, document, lead, this[2])
                lead = b""
                if following and following[1] == this[1] + 1:
                    passage.following = following[2][:_CONTEXT_BYTES]
                    lead = self._tail(passage.text, lead_words)
                yield passage

    def _tail(self, text: bytes, words: int) -> bytes:
        blanks = b" \n" if self.stretch is _TO_BLANK else b"\n"
        size = _CONTEXT_BYTES
        while True:
            start = max(text.rfind(blank, 0, max(0, len(text) - size)) for blank in blanks) + 1
            if not start or self.tokenizer.stream(text[start:]).count(b"\n") >= words:
                return text[start:]
            size *= 4

    def texts(self, pieces: Iterable[tuple[str, str]]) -> Iterator[tuple[str, int, bytes]]:
        """Yield (document, piece number, text) for each (document, piece) that is still stored."""
        remaining, size = iter(pieces), 4
        held: dict[str, list[bytes]] = {}
        while some := next(batches(remaining, size), None):
            wanted = list({piece for _, piece in some} - held.keys())
            fetched = zip(wanted, self._reader.packed_texts(wanted), strict=True)
            held = {piece: held[piece] for _, piece in some if piece in held}
            held |= {it: self._decompress(data).split(BOUNDARY) for it, data in fetched if data}
            for document, piece in some:
                position = int(document.rpartition(".")[2]) if "." in document else 0
                if position < len(held.get(piece, ())):
                    yield document, int(piece.partition(".")[2]), held[piece][position]
            size = min(2 * size, 32)

    def pieces(self, documents: Iterable[str]) -> Iterator[tuple[str, str]]:
        """Yield each (document, piece) in scope."""
        for some in batches(documents, 100):
            files = self._reader.files(document for document in some if "." not in document)
            for document in some:
                if document in files:
                    pieces = [piece_id(document, n) for n in range(files[document].pieces)]
                else:
                    pieces = [document.rpartition(".")[0]] if "." in document else []
                for piece in pieces:
                    if self._in_scope is None or slot_key(piece, document) in self._in_scope:
                        yield document, piece


def in_stored_order(documents: Iterable[str]) -> list[str]:
    """Sort document ids so that the records of one piece come together."""
    return sorted(documents, key=lambda id: [*map(int, id.split("."))])
