"""How are the words of much text found quickly?

For ASCII, ICU's rule comes down to a few table look-ups, which run over whole arrays here. Only the
runs that hold other characters go to ICU, and each distinct run goes once.
"""

import string
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from wordstorm.analysis.spellings import Spellings
from wordstorm.analysis.words import WordRule, segment_ends
from wordstorm.model import limits
from wordstorm.model.arrays import Array, joined, ranges, run_starts, slices, starts_of
from wordstorm.model.documents import BOUNDARY
from wordstorm.model.errors import BadFileError

Spans = tuple[Array, Array]  # where each word starts, and where it ends, in bytes

_SLICE_BYTES = 256 * 1024  # whose arrays fit the processor's cache
# What comes before one of these has no bearing on the words after it, unless it is inside a word.
_SEPARATORS = tuple(it.encode() for it in (*map(chr, range(128)), *"。，、！？；："))
_MOST_GROWTH = 11  # of a word's UTF-8, as it is normalised

# The low three bits say what a byte of a word is. Higher ones say between which kinds a mark joins.
_LETTER, _DIGIT, _UNDERSCORE = 1, 2, 4
_KIND_OF = (
    dict.fromkeys(string.ascii_letters.encode(), _LETTER)
    | dict.fromkeys(string.digits.encode(), _DIGIT)
    | dict.fromkeys(b"_", _UNDERSCORE)
    | dict.fromkeys(b":", _LETTER << 4)
    | dict.fromkeys(b",;", _DIGIT << 4)
    | dict.fromkeys(b".'", (_LETTER | _DIGIT) << 4)
)
_KINDS = bytes(_KIND_OF.get(byte, 0) for byte in range(256))


class Slice(NamedTuple):
    """Some of a text, and the words in that."""

    offset: int
    text: bytes
    starts: Array
    ends: Array


class Tokenizer:
    """Finds words by one word rule. Texts are UTF-8, in which a BOUNDARY acts as a line's end."""

    def __init__(self, rule: WordRule) -> None:
        self.rule = rule

    def spans(self, text: bytes) -> Spans:
        """Return where each word starts and ends."""
        found = list(self.slices(text))
        starts = [it.starts + it.offset for it in found]
        ends = [it.ends + it.offset for it in found]
        return joined(starts), joined(ends)

    def slices(self, text: bytes) -> Iterator[Slice]:
        """Take a text some lines at a time, or a part of a long line, so that memory is bounded."""
        text, start, size = text.replace(BOUNDARY, b"\n"), 0, _SLICE_BYTES
        while start < len(text):
            end = text.find(b"\n", start + size) + 1 or len(text)
            if end - start > 2 * size and self.rule.name == "unicode":  # a pattern sees whole lines
                found = self._part_of_a_line(text, start, 2 * size)
            else:
                lines = text[start:end]
                found = Slice(start, lines, *self._spans(lines))
            if found is None:
                size *= 2
                continue
            self._require_short_words(found)
            yield found
            start, size = start + len(found.text), _SLICE_BYTES

    def terms(self, spellings: list[bytes]) -> list[bytes]:
        if self.rule.name != "unicode":
            return list(map(self._term, spellings))
        fold = bytes if self.rule.keep_case else bytes.lower
        return [fold(it) if it.isascii() else self._term(it) for it in spellings]

    def _term(self, spelling: bytes) -> bytes:
        return self.rule.term(spelling.decode()).encode()

    def _spans(self, text: bytes) -> Spans:
        return _by_table(text) if self.rule.name == "unicode" else self._by_rule(text)

    def _part_of_a_line(self, text: bytes, start: int, size: int) -> Slice | None:
        """Return the text up to the last separator that lies between two words, if there is one."""
        part = text[start : start + size].decode(errors="ignore").encode()  # in whole characters
        starts, ends = self._spans(part)
        for last in (ends[:-1] < starts[1:]).nonzero()[0][::-1]:
            if part.startswith(_SEPARATORS, ends[last]):
                return Slice(start, part[: ends[last]], starts[: last + 1], ends[: last + 1])
        return None

    def _require_short_words(self, found: Slice) -> None:
        _, text, starts, ends = found
        long = (ends - starts > limits.WORD_BYTES // _MOST_GROWTH).nonzero()[0]
        for spelling in slices(text, starts[long], ends[long]):
            if len(self._term(spelling)) > limits.WORD_BYTES:
                raise BadFileError(f"holds a word of more than {limits.WORD_BYTES:,} bytes")

    def _by_rule(self, text: bytes) -> Spans:
        edges = [edge for start, end, _ in self.rule.spans(text.decode()) for edge in (start, end)]
        offsets = _byte_offsets(text)[np.array(edges, np.int64)]
        return offsets[0::2], offsets[1::2]


def _byte_offsets(text: bytes) -> Array:
    """Return where each character starts, and then where the last one ends."""
    return np.flatnonzero(np.frombuffer(text + b"\n", np.uint8) & 0xC0 != 0x80)


def _by_table(text: bytes) -> Spans:
    kinds = np.frombuffer(b"\0" + text.translate(_KINDS) + b"\0", np.uint8)
    marks = (kinds > _UNDERSCORE).nonzero()[0]
    in_word = kinds - 1 < _UNDERSCORE  # zero wraps round
    in_word[marks] = kinds[marks - 1] & kinds[marks + 1] & (kinds[marks] >> 4)
    edges = (in_word[1:] != in_word[:-1]).nonzero()[0]
    starts, ends = edges[0::2], edges[1::2]
    is_kept = np.ones(len(starts), np.bool_)
    doubtful = (kinds[ends] == _UNDERSCORE).nonzero()[0]
    is_kept[doubtful] = [
        bool(it.strip(b"_")) for it in slices(text, starts[doubtful], ends[doubtful])
    ]
    if text.isascii():
        return starts[is_kept], ends[is_kept]
    runs = _non_ascii_runs(text)
    firsts = starts.searchsorted(runs[0])
    is_kept[ranges(firsts, starts.searchsorted(runs[1]) - firsts)] = False
    more_starts, more_ends = _by_icu(text, runs)
    return _merged(starts[is_kept], more_starts), _merged(ends[is_kept], more_ends)


def _merged(first: Array, second: Array) -> Array:
    return np.sort(joined([first, second]), kind="stable")  # which is quick on two runs


def _non_ascii_runs(text: bytes) -> Spans:
    """Return the runs between blanks that are not all ASCII."""
    data = np.frombuffer(b"\n" + text + b"\n", np.uint8)
    blanks = ((data == ord(" ")) | (data == ord("\n")) | (data == ord("\r"))).nonzero()[0]
    is_high = data >= 0x80
    after = blanks.searchsorted((is_high[1:] > is_high[:-1]).nonzero()[0] + 1)
    after = after[run_starts(after)]
    return blanks[after - 1], blanks[after] - 1


def _icu_spans(text: bytes) -> Spans:
    decoded = text.decode()
    characters = np.frombuffer(decoded.encode("utf-32-le"), "<U1")
    edges = np.fromiter(chain([0], segment_ends(decoded)), np.int64)
    wide = (characters.view("<u4") > 0xFFFF).nonzero()[0]  # ICU counts each of these as two
    edges -= (wide + np.arange(len(wide))).searchsorted(edges)
    starts, ends = edges[:-1], edges[1:]
    is_word = np.strings.isalnum(characters[starts])
    doubtful = (~is_word & (ends - starts > 1)).nonzero()[0]
    sizes = ends[doubtful] - starts[doubtful]
    has_letter = np.strings.isalnum(characters[ranges(starts[doubtful], sizes)])
    is_word[doubtful.repeat(sizes)[has_letter]] = True
    offsets = _byte_offsets(text)
    return offsets[starts[is_word]], offsets[ends[is_word]]


def _by_icu(text: bytes, runs: Spans) -> Spans:
    """Return the words of `runs`. Each distinct one goes to ICU once, on a line of its own."""
    numbering = Spellings(len(runs[0]))
    spellings, which = numbering.of(numbering.add(text, *runs))
    lines = b"\n".join(spellings)
    starts, ends = _icu_spans(lines)
    line_starts = starts_of(np.fromiter(map(len, spellings), np.int64, len(spellings)) + 1)
    firsts = starts.searchsorted(line_starts)
    sizes = np.diff(firsts, append=len(starts))[which]
    places, shifts = ranges(firsts[which], sizes), (runs[0] - line_starts[which]).repeat(sizes)
    return starts[places] + shifts, ends[places] + shifts
