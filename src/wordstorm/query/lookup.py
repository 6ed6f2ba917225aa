"""Which terms of each segment's dictionary does one word of a pattern stand for?"""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from itertools import compress

import numpy as np

from wordstorm.analysis.forms import LETTER_APOSTROPHE
from wordstorm.model.arrays import Array, Mask, joined
from wordstorm.model.documents import BOUNDARY
from wordstorm.query.lexicon import Lexicon
from wordstorm.query.narrowing import Sought
from wordstorm.query.patterns import ANY, Parser, Pattern, Slot, Word
from wordstorm.query.scope import Scope
from wordstorm.query.terms import Ids, Matches, find_terms
from wordstorm.segment.columns import prefetch
from wordstorm.segment.strings import Strings
from wordstorm.segment.vocabulary import Vocabulary


class Lookup:
    """A wildcard or an expression goes by spelling, and never stands for a stop word."""

    def __init__(self, scope: Scope) -> None:
        self.scope, self._snapshot, self._forms = scope, scope.snapshot, scope.filters.forms
        self._everywhere = range(len(scope.snapshot.segments))
        self._known: dict[Slot, Matches] = {}

    @property
    def parser(self) -> Parser:
        return Parser(self.scope.filters.rule, self._is_counted, self.scope.say)

    def matches(self, slot: Slot) -> Matches:
        if slot not in self._known:
            self._known[slot] = self._matches(slot)
        return self._known[slot]

    def pattern(self, text: Sought) -> Pattern | None:
        return self.without_stop_words(self.parser.parse(text))

    def without_stop_words(self, pattern: Pattern) -> Pattern | None:
        """They stay in a phrase. Return None if they are all that there is."""
        alone = [word for it in pattern.phrases if len(it) == 1 for word in it[0]]
        hides = self.scope.filters.hides
        hidden = [it for it in alone if it.kind in {"term", "listed"} and hides(it.text.encode())]
        if not hidden or self.scope.filters.spares_typed:
            return pattern
        for word in hidden:
            self.scope.say(f"'{word.text}' is a stop word, and was left out")
        kept = tuple(it for it in alone if it not in hidden)
        phrases = [*[(kept,)] * bool(kept), *(it for it in pattern.phrases if len(it) > 1)]
        return Pattern(pattern.label, tuple(phrases)) if phrases else None

    def exactly(self, term: str) -> Matches:
        return Matches(self._snapshot, self._exactly([term]))

    def _is_counted(self, term: str) -> bool:
        return len(self.exactly(term).postings(self._snapshot.live)[0]) > 0

    def _matches(self, slot: Slot) -> Matches:
        plain = [it.text for it in slot if it.kind == "term" and self._forms.is_exact]
        found = [self._ids(it) for it in slot if it.text not in plain or it.kind != "term"]
        found += [self._exactly([each for it in plain for each in _apostrophes(it)])] * bool(plain)
        by_segment = defaultdict[int, list[Array]](list)
        for at, own in (pair for some in found for pair in some.items()):
            by_segment[at].append(own)
        ids = {
            at: some[0] if len(some) == 1 else np.unique(joined(some))
            for at, some in sorted(by_segment.items())
        }
        return Matches(self._snapshot, ids, is_any=ANY in slot)

    def _ids(self, word: Word) -> Ids:
        forms, filters = self._forms, self.scope.filters
        if word.kind in {"regex", "wildcard"} and filters.hidden and word != ANY:
            spelled = f"/{word.text}/" if word.kind == "regex" else word.text
            self.scope.say(f"{spelled} stands for no stop word")
        if word.kind == "regex":
            from wordstorm.query import expressions

            if not filters.rule.keep_case and expressions.has_capitals(word.text):
                self.scope.say(
                    f"/{word.text}/ ignores letter case, which only `run --keep-case` keeps"
                )
            self._lexicon  # noqa: B018 - so that its time is not taken for the expression's
            matches = expressions.matcher(word.text, keep_case=filters.rule.keep_case)
            return self._spelled("", lambda term: matches(forms.spellings(term)))
        if word.kind == "wildcard":
            return self._wildcard(forms.folded(word.text))
        if forms.is_exact:
            return self._exactly([word.text])
        (form,) = forms.of([word.text.encode()])
        if forms.needs_language or word.kind == "listed":
            lexicon = self._lexicon
            return _chosen(lexicon.numbers, lexicon.form_of == lexicon.places.get(form, -1))
        folded = forms.folded(word.text)

        def is_alike(term: str) -> bool:
            return folded in forms.spellings(term) or forms.of([term.encode()]) == [form]

        return self._sieved(forms.folded(form.decode()), is_alike, is_whole_part=True)

    def _wildcard(self, text: str) -> Ids:
        segments, forms, filters = self._snapshot.segments, self._forms, self.scope.filters
        if text == "*" and not filters.hidden:
            return {at: np.arange(it.term_count) for at, it in enumerate(segments) if it.term_count}
        if text == "*":
            self.scope.say("* stands for any word but a stop word")
        if forms.is_exact and re.fullmatch(r"[^*?']+\*", text):
            start = text[:-1].encode()
            prefetch((segment, "terms", segment.prefix_pages(start)) for segment in segments)
            found = [
                [id for term, id in segment.with_prefix(start).items() if not filters.hides(term)]
                for segment in segments
            ]
            return {at: np.array(ids) for at, ids in enumerate(found) if ids}
        match = re.compile(fnmatch.translate(text.replace("[", "[[]"))).match
        literal = max(re.split(r"[*?]", text), key=len)
        return self._spelled(literal, lambda term: any(map(match, forms.spellings(term))))

    def _spelled(self, literal: str, test: Callable[[str], bool]) -> Ids:
        hides = self.scope.filters.hides

        def is_shown(term: str) -> bool:
            return test(term) and not hides(term.encode())

        if len(literal.encode()) > 1:
            return self._sieved(literal, is_shown)
        return _chosen(self._lexicon.numbers, self._passing(self._lexicon.terms, literal, is_shown))

    def _exactly(self, terms: list[str]) -> Ids:
        distinct = list({it.encode() for it in terms})
        return {at: ids for at, _, ids in find_terms(self._snapshot, self._everywhere, distinct)}

    def _sieved(
        self, literal: str, test: Callable[[str], bool], *, is_whole_part: bool = False
    ) -> Ids:
        """Test only the terms that hold `literal` once they are folded."""
        source = re.escape(literal.encode())
        if is_whole_part:
            source += rb"(?![a-z])(?<![a-z]%b)" % source
        sieve, vocabulary, candidates = re.compile(source + rb"[^\xff]*+"), Vocabulary(), {}
        for at, (terms, may_fold) in enumerate(self._dictionaries):
            is_candidate = may_fold.copy()
            is_candidate[
                terms.ends.searchsorted([it.start() for it in sieve.finditer(terms.data)])
            ] = True
            if len(ids := is_candidate.nonzero()[0]):
                candidates[at] = ids, vocabulary.add(terms.only(ids))
        passes = self._passing(vocabulary.terms(), literal, test)
        found = {at: ids[passes[numbers]] for at, (ids, numbers) in candidates.items()}
        return {at: ids for at, ids in found.items() if len(ids)}

    def _passing(self, terms: list[bytes], literal: str, test: Callable[[str], bool]) -> Mask:
        text, passes = b"\n".join(terms).decode(), np.zeros(len(terms), np.bool_)
        holds = [literal in it for it in self._forms.folded(text).split("\n")][: len(terms)]
        passes[np.array(holds, np.bool_)] = list(map(test, compress(text.split("\n"), holds)))
        return passes

    @cached_property
    def _dictionaries(self) -> list[tuple[Strings, Mask]]:
        """Each segment's terms, and which of them folding may change."""
        found = []
        for terms in (segment.terms() for segment in self._snapshot.segments):
            data, may_fold = (
                np.frombuffer(terms.data, np.uint8),
                np.zeros(len(terms.ends), np.bool_),
            )
            is_lead = data == LETTER_APOSTROPHE.encode()[0]
            if self._forms.match == "loose":
                is_lead = (data >= 0xC0) & (data != BOUNDARY[0])
            may_fold[terms.ends.searchsorted(is_lead.nonzero()[0])] = True
            found.append((terms, may_fold))
        return found

    @cached_property
    def _lexicon(self) -> Lexicon:
        return self.scope.lexicon_of(tuple(self._everywhere))


def _apostrophes(term: str) -> set[str]:
    return {term, term.replace("'", LETTER_APOSTROPHE), term.replace(LETTER_APOSTROPHE, "'")}


def _chosen(numbers: dict[int, Array], is_chosen: Mask) -> Ids:
    found = {at: is_chosen[own].nonzero()[0] for at, own in numbers.items()}
    return {at: ids for at, ids in found.items() if len(ids)}
