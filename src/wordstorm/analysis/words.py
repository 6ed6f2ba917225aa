"""What is a word? This is the plain rule, which every faster path must equal."""

import time
import unicodedata
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from operator import itemgetter
from typing import TYPE_CHECKING

from wordstorm.model import limits
from wordstorm.model.errors import BadFileError, UsageError
from wordstorm.model.settings import Settings

if TYPE_CHECKING:
    from icu4py.breakers import WordBreaker
    from regex import Pattern

_PATTERNS = {"whitespace": r"\S+", "tab": r"[^\t]+"}


def term_of(word: str, keep_case: bool = False) -> str:
    """Return the spelling under which `word` is counted and looked up."""
    if word.isascii():
        return (word if keep_case else word.lower()).strip()
    if not word.isprintable():
        word = "".join(char for char in word if unicodedata.category(char) != "Cf")
    term = unicodedata.normalize("NFKC", word.replace("’", "'"))
    if not keep_case:
        # Folding can leave a letter and its mark apart, so they are composed once more.
        term = unicodedata.normalize("NFKC", term.replace("İ", "i").casefold())
    return term.strip()


@cache
def _word_breaker() -> type["WordBreaker"]:
    from icu4py.breakers import WordBreaker

    # ICU loads a dictionary on meeting its script, and until then breaks the marks that scripts
    # share (such as ー) differently. Meeting them all first makes the result depend on text alone.
    list(WordBreaker("漢字 かな カナ 한글 ไทย ລາວ ខ្មែរ မြန်မာ", ""))
    return WordBreaker


def require_icu(version: str, advice: str = "install the same icu4py everywhere") -> None:
    """Refuse to go on from words that another major version of ICU has found."""
    from icu4py import icu_version

    if version.split(".")[0] != icu_version.split(".")[0]:
        raise UsageError(
            f"the index was split into words by ICU {version}, "
            f"and this is ICU {icu_version}; {advice}"
        )


def segments(text: str) -> Iterator[str]:
    """Cut all of `text`, spaces and punctuation included, at ICU's word breaks."""
    return iter(_word_breaker()(text, ""))


def segment_ends(text: str) -> Iterator[int]:
    """Yield where each of `segments` ends, in UTF-16 units. That is quicker than making them."""
    return map(itemgetter(1), _word_breaker()(text, "").segments())


def is_word(segment: str) -> bool:
    return any(map(str.isalnum, segment))


class WordRule:
    """One index's way of finding words and spelling their terms."""

    def __init__(self, settings: Settings) -> None:
        self.name = settings.words
        self.keep_case = settings.keep_case
        self.term = lru_cache(1 << 16)(lambda word: term_of(word, settings.keep_case))
        if self.name not in {"unicode", *_PATTERNS} and not self.name.startswith("regex:"):
            raise UsageError(
                f"--words '{self.name}' is not known; use unicode, whitespace, tab or regex:PATTERN"
            )

    @cached_property
    def pattern(self) -> "Pattern[str]":
        import regex

        source = _PATTERNS.get(self.name, self.name.removeprefix("regex:"))
        try:
            return regex.compile(source)
        except regex.error as error:
            raise UsageError(f"--words has a bad pattern '{source}': {error}") from None

    def words(self, text: str) -> list[str]:
        """Return the terms of the words of `text`, in order."""
        return [term for _, _, term in self.spans(text)]

    def spans(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Yield the start, end and term of each word of `text`."""
        for start, end in self._breaks(text) if self.name == "unicode" else self._matches(text):
            if term := self.term(text[start:end]):
                yield start, end, term

    def _breaks(self, text: str) -> Iterator[tuple[int, int]]:
        end = 0
        for segment in segments(text):
            start, end = end, end + len(segment)
            if is_word(segment):
                yield start, end

    def _matches(self, text: str) -> Iterator[tuple[int, int]]:
        # Processor time, so that a busy or suspended machine does not fail a sound pattern.
        allowed = limits.PATTERN_SECONDS + limits.PATTERN_SECONDS_PER_MIB * len(text) / limits.MIB
        allowed, offset = min(allowed, limits.PATTERN_SECONDS_AT_MOST), 0
        for line in text.split("\n"):
            began = time.process_time()
            try:
                found = [match.span() for match in self.pattern.finditer(line, timeout=allowed)]
            except TimeoutError:
                raise BadFileError(
                    "the --words pattern ran away on this text; simplify its nested repeats"
                ) from None
            allowed = max(allowed - (time.process_time() - began), 1e-6)
            for start, end in found:
                yield offset + start, offset + end
            offset += len(line) + 1
