"""What does a pattern say? Every question that takes a word reads it here."""

import re
from collections.abc import Callable
from itertools import chain
from typing import Literal, NamedTuple

from wordstorm.analysis.words import WordRule
from wordstorm.model.errors import UsageError
from wordstorm.query.narrowing import Sought

LONGEST_CHARACTERS = 2000
QUOTES = '"“”„«»「」'
REGEX = r"/(?:\\.|[^/\\])+/"
QUOTED = rf'["“„«»「][^{QUOTES}]*["“”«»」]\*?'

_MOST_PHRASES = 64
_SPECIAL = re.compile(rf"[*?|{QUOTES}]|^/")
_WILDCARD = re.compile(r"[*?]")
_IN_A_NUMBER = re.compile(r"(?<=\d)[.,*?]+|[.,*?]+(?=\d)")
_OPERATORS = {"AND", "OR", "NOT"}


class Word(NamedTuple):
    """What a word must be. A `listed` one stands for just what its row in a list counts."""

    kind: Literal["term", "listed", "wildcard", "regex"]
    text: str


ANY = Word("wildcard", "*")

Slot = tuple[Word, ...]  # any one of them
Slots = tuple[Slot, ...]  # in a row


class Pattern(NamedTuple):
    label: str  # what is looked up, to be shown
    phrases: tuple[Slots, ...]  # any one of them

    @property
    def term(self) -> str | None:
        """Return the one plain word that it is, if it is one."""
        match self.phrases:
            case (((Word("term", text),),),):
                return text
        return None


def of_slot(slot: Slot) -> Pattern:
    return Pattern("|".join(it.text for it in slot), ((slot,),))


def either(label: str, phrases: list[Slots]) -> Pattern:
    """Those of one word become one slot, so that no word counts twice."""
    words = tuple(dict.fromkeys(chain(*(it[0] for it in phrases if len(it) == 1))))
    return Pattern(label, (*[(words,)] * bool(words), *(it for it in phrases if len(it) > 1)))


_NOTHING = Pattern("", ())


class Parser:
    """`say` is told of whatever is not looked up as it was typed."""

    def __init__(
        self, rule: WordRule, is_counted: Callable[[str], bool], say: Callable[[str], None]
    ) -> None:
        self.rule, self._is_counted, self.say = rule, is_counted, say
        # Under some word rules a space is part of a word.
        has_spaces = rule.name != "unicode" and len(rule.words("a b")) == 1
        gap = r"\t" if has_spaces else r"\s"
        self._atom = rf"(?:{REGEX}|{QUOTED})(?![^{gap}|])|[^{gap}|]+"

    def parse(self, text: Sought) -> Pattern:
        if not isinstance(text, str):
            slots = tuple((Word("listed", it),) for it in text)
            return Pattern(" ".join(text), (slots,)) if slots else of_slot((ANY,))
        if len(text) > LONGEST_CHARACTERS:
            raise UsageError(f"a pattern may have {LONGEST_CHARACTERS:,} characters at most")
        text = text.encode(errors="replace").decode().strip()
        if pattern := self._as_one_word(text):
            return pattern
        items = re.findall(rf"(?:{self._atom})(?:\s*\|+\s*(?:{self._atom}))*", text)
        found = [it for it in map(self._either, items) if it.phrases]
        if not found:
            self.say(f"'{text}' holds no word: only words are counted")
            return Pattern(text, ())
        if operator := next((it for it in items if it in _OPERATORS), None):
            self.say(f"{operator} is a word like any other here; for either of two, write a|b")
        if len(found) > 1 and any(len(re.findall(self._atom, it)) > 1 for it in items):
            read = " ".join(f"({it.label})" if "|" in it.label else it.label for it in found)
            self.say(f'\'{text}\' was read as {read}; for either of two phrases, write "a b"|"c d"')
        phrases: list[Slots] = [()]
        for part in found:
            phrases = [start + more for start in phrases for more in part.phrases]
            if len(phrases) > _MOST_PHRASES:
                raise UsageError(
                    f"'{text[:40]}…' spells over {_MOST_PHRASES} phrases; ask for fewer"
                )
        return Pattern(" ".join(it.label for it in found), tuple(dict.fromkeys(phrases)))

    def _as_one_word(self, text: str) -> Pattern | None:
        term, is_special = self.rule.term(text), _SPECIAL.search(text)
        is_plain = self.rule.name == "unicode" and text.isascii() and text.isalnum()
        if is_plain or (not is_special and self.rule.words(text) == [term]):
            return of_slot((Word("term", term),))
        if not term or not self._is_counted(term):
            return None
        if _WILDCARD.search(text) or "|" in text:
            self.say(f"'{text}' is itself a counted word, and was taken as that; /…/ is a pattern")
        return of_slot((Word("term", term),))

    def _either(self, item: str) -> Pattern:
        options = [it for it in map(self._one, re.findall(self._atom, item)) if it.phrases]
        labels = [
            f'"{it.label}"' if " " in it.label and options[1:] else it.label for it in options
        ]
        return either("|".join(labels), [phrase for it in options for phrase in it.phrases])

    def _one(self, atom: str) -> Pattern:
        if atom == "*":
            return of_slot((ANY,))
        if pattern := self._as_one_word(atom):
            return pattern
        if re.fullmatch(REGEX, atom):
            if " " in atom and self.rule.name == "unicode":
                self.say(f"{atom} is tried on one word at a time, so its spaces match nothing")
            return Pattern(atom, (((Word("regex", atom[1:-1]),),),))
        if re.fullmatch(QUOTED, atom):
            found = self.parse(atom[1:-2].rstrip() + "*" if atom.endswith("*") else atom[1:-1])
            return found if found.phrases else _NOTHING
        return self._bare(atom)

    def _bare(self, text: str) -> Pattern:
        spans = self._spans(text)
        if not spans:
            self.say(f"'{text}' holds no word: only words are counted")
            return _NOTHING
        typed = [text[start:end] for start, end in spans]
        terms = [re.sub(r"\*+", "*", self.rule.term(it)) for it in typed]
        if "".join(typed) != text:
            self.say(f"'{text}' was looked up as '{' '.join(terms)}': only words are counted")
        slots = ((Word("wildcard" if _WILDCARD.search(it) else "term", it),) for it in terms)
        return Pattern(self.rule.term(text[spans[0][0] : spans[-1][1]]), (tuple(slots),))

    def _spans(self, text: str) -> list[tuple[int, int]]:
        """Split as the word rule would, were each wildcard a letter or, in a number, a digit."""
        numbered = _IN_A_NUMBER.sub(lambda it: _WILDCARD.sub("0", it[0]), text)
        spans: list[tuple[int, int]] = []
        for start, end, _ in self.rule.spans(_WILDCARD.sub("x", numbered)):
            if spans and spans[-1][1] == start and _WILDCARD.search(text, start - 1, start + 1):
                start = spans.pop()[0]
            spans.append((start, end))
        kept = sum(len(_WILDCARD.findall(text, *span)) for span in spans)
        return spans if kept == len(_WILDCARD.findall(text)) else [(0, len(text))]
