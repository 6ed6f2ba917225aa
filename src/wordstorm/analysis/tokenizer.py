"""How are the words of much text found quickly?

A *stream* is the keys of a text's words as UTF-8, each followed by a newline. For ASCII, ICU's
rule comes down to a few table look-ups, which run over whole arrays here. Only the runs that hold
other characters go to ICU, and each distinct run goes once.
"""

import re
import string
from collections.abc import Callable

import numpy as np

from wordstorm.analysis.words import WordRule, is_word, segments
from wordstorm.model import limits
from wordstorm.model.errors import BadFileError

# Never part of UTF-8, so it can stand between the documents of one text.
BOUNDARY = b"\xff"

_NEWLINE = ord("\n")
_SLICE_BYTES = limits.MIB
_MEMO_RUNS = 200_000
_MEMO_RUN_BYTES = 100
_BARE_UNDERSCORES = re.compile(rb"\n_+(?=\n)")


def _table(default: int, entries: dict[int, int]) -> bytes:
    return bytes(entries.get(byte, default) for byte in range(256))


# The low two bits say what a byte is. The next two say between which two kinds it joins a word.
_LETTER, _DIGIT = 1, 2
_KINDS = _table(
    0,
    dict.fromkeys(string.ascii_letters.encode(), _LETTER)
    | dict.fromkeys(string.digits.encode(), _DIGIT)
    | dict.fromkeys(b":", _LETTER << 2)
    | dict.fromkeys(b",;", _DIGIT << 2)
    | dict.fromkeys(b".'", (_LETTER | _DIGIT) << 2),
)
_WORD_BYTES = (string.ascii_letters + string.digits + "_").encode() + BOUNDARY
_AS_WRITTEN = _table(_NEWLINE, {byte: byte for byte in _WORD_BYTES})
_FOLDED = _AS_WRITTEN.lower()


class Tokenizer:
    """Turns texts into streams, by one word rule."""

    def __init__(self, rule: WordRule) -> None:
        self._rule = rule
        self._table = _AS_WRITTEN if rule.keep_case else _FOLDED
        self._memo: dict[bytes, bytes] = {}

    def stream(self, text: bytes, pause: Callable[[], None] = lambda: None) -> bytes:
        """Return the stream of UTF-8 `text`. Each BOUNDARY comes through as a key of its own.

        A long text is taken some lines at a time, with a call of `pause` in between.
        """
        parts, start = [], 0
        while (end := text.find(b"\n", start + _SLICE_BYTES)) >= 0:
            parts.append(self._slice(text[start:end]))
            start = end
            pause()
        return b"".join([*parts, self._slice(text[start:])])

    def _slice(self, text: bytes) -> bytes:
        stream = self._by_table(text) if self._rule.name == "unicode" else self._plainly(text)
        if len(stream) > limits.WORD_BYTES:
            ends = np.flatnonzero(np.frombuffer(stream, np.uint8) == _NEWLINE)
            if np.diff(ends, prepend=-1).max() - 1 > limits.WORD_BYTES:
                raise BadFileError(f"holds a word of more than {limits.WORD_BYTES:,} bytes")
        return stream

    def _plainly(self, text: bytes) -> bytes:
        # One pass over all the documents, so that they share one allowance of time.
        documents = [document.decode() for document in text.split(BOUNDARY)]
        keys: list[list[str]] = [[] for _ in documents]
        number, end = 0, len(documents[0])
        for start, _, key in self._rule.spans("\n".join(documents)):
            while start > end:
                number += 1
                end += len(documents[number]) + 1
            keys[number].append(key)
        return (BOUNDARY + b"\n").join("\n".join([*some, ""]).encode() for some in keys)

    def _by_table(self, text: bytes) -> bytes:
        text = b"\n" + text.replace(BOUNDARY, b"\n" + BOUNDARY + b"\n") + b"\n"
        kinds = np.frombuffer(text.translate(_KINDS), np.uint8)
        marks = (kinds > _DIGIT).nonzero()[0]
        joining = marks[(kinds[marks - 1] & kinds[marks + 1] & (kinds[marks] >> 2)) > 0]
        blanked = bytearray(text.translate(self._table))
        np.frombuffer(blanked, np.uint8)[joining] = np.frombuffer(text, np.uint8)[joining]
        if not text.isascii():
            blanked = self._mend_non_ascii(text, blanked)
        keys = np.frombuffer(blanked, np.uint8)
        wanted = keys != _NEWLINE
        wanted[1:] |= wanted[:-1].copy()
        wanted[0] = True
        stream = keys[wanted].tobytes()
        return (_BARE_UNDERSCORES.sub(b"", stream) if b"_" in text else stream)[1:]

    def _mend_non_ascii(self, text: bytes, blanked: bytearray) -> bytearray:
        """Put ICU's words in place of each run between blanks that is not all ASCII."""
        data = np.frombuffer(text, np.uint8)
        leads = ((data >= 0xC0) & (data != BOUNDARY[0])).nonzero()[0]
        blanks = ((data == ord(" ")) | (data == _NEWLINE) | (data == ord("\r"))).nonzero()[0]
        after = np.unique(blanks.searchsorted(leads))
        starts, ends = (blanks[after - 1] + 1).tolist(), blanks[after].tolist()
        runs = [text[start:end] for start, end in zip(starts, ends, strict=True)]
        parts: list[bytes | bytearray] = [b""] * (2 * len(runs) + 1)
        parts[0::2] = [blanked[a:b] for a, b in zip([0, *ends], [*starts, len(text)], strict=True)]
        parts[1::2] = self._keys_of(runs)
        return bytearray().join(parts)

    def _keys_of(self, runs: list[bytes]) -> list[bytes]:
        if len(self._memo) > _MEMO_RUNS:
            self._memo.clear()
        memo = self._memo
        unknown = list(set(runs).difference(memo))
        parts = list(segments(b"\n".join([*unknown, b""]).decode()))
        lines = {it: self._rule.key(it) + "\n" if is_word(it) else "" for it in set(parts)}
        lines["\n"] = "\r"  # which no key holds, so it can mark the end of a run
        keys = "".join(map(lines.__getitem__, parts)).encode().split(b"\r")
        memo.update(zip(unknown, keys[:-1], strict=True))
        found = [memo[run] for run in runs]
        for run in unknown:
            if len(run) > _MEMO_RUN_BYTES:
                del memo[run]
        return found
