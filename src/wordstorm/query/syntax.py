"""What does a query say?"""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import lark

from wordstorm.analysis.words import WordRule
from wordstorm.model.errors import UsageError

_LONGEST_QUERY = 2000
_DEEPEST = 100
_GRAMMAR = r"""
?any: all ("OR" all)*
?all: unary ("AND"? unary)*
?unary: ("NOT" | _MINUS) unary -> without
      | "(" any ")"
      | PHRASE -> phrase
      | TERM -> term
_MINUS.2: /-(?=[^\s)-])/
PHRASE: /["“„][^"“”]*["“”]\*?/
TERM: /[^\s()"“”„]+/
%ignore /\s+/
"""


@dataclass(frozen=True)
class Words:
    """One word, or several in a row. With `prefix`, the last may go on."""

    terms: tuple[bytes, ...]
    prefix: bool = False

    def each(self) -> list["Words"]:
        return [*(Words((term,)) for term in self.terms[:-1]), Words(self.terms[-1:], self.prefix)]


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class Group:
    parts: tuple["Query", ...]
    needs_all: bool


Query = Words | Not | Group


@cache
def _parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="any", parser="lalr", lexer="basic")


def sequence(text: str, rule: WordRule) -> Words | None:
    """Read `text` as words in a row, whether it is quoted or not."""
    prefix, bare = text.endswith("*") and len(text) > 1, text.removesuffix("*") or text
    if len(bare) > 1 and bare[0] in '"“„' and bare[-1] in '"“”':
        bare = bare[1:-1]
    terms = tuple(map(str.encode, rule.words(bare.encode(errors="replace").decode())))
    return Words(terms, prefix) if terms else None


def parse(text: str, rule: WordRule, hidden: frozenset[bytes]) -> Query | None:
    """Return the query less its stop words and bare punctuation, or None if that is all it has."""
    if len(text) > _LONGEST_QUERY:
        raise UsageError(f"the query is over {_LONGEST_QUERY:,} characters long")
    try:
        tree = _parser().parse(text)
    except lark.UnexpectedCharacters as error:
        raise _bad(text, error.pos_in_stream or 0, "this quote is never closed") from None
    except lark.UnexpectedToken as error:
        if error.token.type != "$END":
            raise _bad(
                text, error.pos_in_stream or 0, f"'{error.token}' cannot come here"
            ) from None
        missing = "a closing bracket" if text.count("(") > text.count(")") else "a word"
        raise _bad(text, len(text), f"{missing} is missing at the end") from None
    return _build(tree, rule, hidden, 0)


def _bad(text: str, place: int, what: str) -> UsageError:
    marked = f"{text[max(0, place - 30) : place]}▶{text[place : place + 30]}"
    return UsageError(f"bad query at column {place + 1}: {what}: {marked}")


def _build(
    tree: lark.Tree[lark.Token], rule: WordRule, hidden: frozenset[bytes], depth: int
) -> Query | None:
    if depth > _DEEPEST:
        raise UsageError(f"the query is nested more than {_DEEPEST} levels deep")
    parts: list[Query | None]
    if tree.data in {"term", "phrase"}:
        text = str(tree.children[0]).encode(errors="replace").decode()
        words = sequence(text, rule)
        if words is None or tree.data == "phrase":
            return words
        parts = [it for it in _unspaced(text, words, rule) if not _is_hidden(it, hidden)]
    else:
        trees = [child for child in tree.children if isinstance(child, lark.Tree)]
        parts = [_build(child, rule, hidden, depth + 1) for child in trees]
    kept = tuple(part for part in parts if part)
    if tree.data == "without":
        return Not(kept[0]) if kept else None
    return Group(kept, tree.data != "any") if len(kept) > 1 else next(iter(kept), None)


def _unspaced(text: str, words: Words, rule: WordRule) -> list[Words]:
    """`jean-luc` is a phrase. `我们北京` is two words, as it would be if Chinese had spaces."""
    touching = any(one[1] == other[0] for one, other in pairwise(rule.spans(text)))
    return words.each() if touching else [words]


def _is_hidden(words: Words, hidden: frozenset[bytes]) -> bool:
    return not words.prefix and len(words.terms) == 1 and words.terms[0] in hidden
