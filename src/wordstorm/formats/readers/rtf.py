"""Rich Text, by striprtf. That drops footnotes and text boxes, so they are taken out for it."""

import re
from collections.abc import Iterator

from wordstorm.formats.decoder import UNDECODABLE_ERRORS
from wordstorm.formats.fields import short_fields
from wordstorm.formats.interface import Format, FormatMatch, Head, RawPiece
from wordstorm.model import limits
from wordstorm.model.documents import Document, Parsed, utf8
from wordstorm.model.errors import BadFileError
from wordstorm.model.settings import Settings

_ASIDES, _PROPERTIES = ("footnote", "shptxt"), ("title", "author", "subject", "keywords")
# A field's instruction holds a link's address, which striprtf would put in the text.
_DROPPED = ("fldinst", "pict", "objdata", "listtext", "shprslt")
_KINDS = "|".join(_ASIDES + _PROPERTIES + _DROPPED)
_TOKEN = re.compile(rf"\\bin(\d+) ?|\\.|\}}|\{{(?:\s*(?:\\\*\s*)?\\({_KINDS})\b ?)?", re.DOTALL)
# A tracked deletion is a group with no other inside it.
_DELETED = re.compile(r"\\deleted(?![a-z0])(?:[^\\{}]++|\\(?!deleted0|plain\b).)*+", re.DOTALL)
# Text with a reading aid above it is an instruction too: EQ \o(\s\up 9(AID),TEXT).
_RUBY = re.compile(
    r"\\\*\\fldinst((?:(?!fldrslt)[^()]){0,900}\(\\\\s\\\\up[^()]*\([^()]*\)[,;])([^()]*)\)"
)
_RAISED_NUMBER = re.compile(r"(\\super\b(?:\s*\\[a-z]++-?\d*+)*+\s+)([\d,]+)(?=[\\}])")
_CELL_END = re.compile(r"(\\\\)|\\(?:nest)?cell\b")
_HIGH_BYTE = re.compile(r"[\x80-\xff]")
_FONTS = re.compile(r"\\ansicpg\d+|\\deff\d+|\{\\fonttbl(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*+\})*+\}")


class Rtf(Format):
    name, signature = "rtf", re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\\rtf")
    is_text, most_bytes = False, limits.PACKAGE_BYTES

    def match(self, head: Head) -> FormatMatch:
        is_fragment = head.suffix == "rtf" and head.data.startswith(b"{\\")
        return FormatMatch.SIGNATURE if is_fragment else super().match(head)

    def parse(self, piece: RawPiece, settings: Settings) -> Parsed:
        source = piece.data[max(piece.data.find(b"{"), 0) :].decode("latin-1")
        if not source.startswith("{\\rtf"):  # pandoc writes only the body, unless it is asked
            source = f"{{\\rtf1 {source}}}"
        groups = list(_groups(_RUBY.sub(lambda it: re.sub(r"[^{}]", "", it[1]) + it[2], source)))
        _, body = groups.pop()
        fonts = "".join(_FONTS.findall(body[:200_000]))

        def text_of(group: str) -> str:
            return _text(f"{{\\rtf1{fonts}{{{group}}}}}")

        parsed, asides = Parsed(), (f"{{{it}\\par}}" for kind, it in groups if kind in _ASIDES)
        text = f"{_text(f'{{{body}}}')}\n{text_of(''.join(asides))}".strip()
        values = ((kind, text_of(it)) for kind, it in groups if kind in _PROPERTIES)
        parsed.documents.append(Document(utf8(text), fields=short_fields(parsed, values)))
        return parsed


def _groups(source: str) -> Iterator[tuple[str, str]]:
    """Yield the kind and the content of each group that is taken out, and last what is left."""
    taken: list[tuple[str, int, list[str]]] = [("", 1, [])]  # each with its depth
    depth, at, done = 1, 1, 1
    while token := _TOKEN.search(source, at):
        at = token.end() + int(token[1] or 0)
        depth += token[0][0] == "{"
        is_end = token[0] == "}" and depth == taken[-1][1]
        if token[1] or token[2] or is_end:
            taken[-1][2].append(source[done : token.start()] + "{}")
            done = at
        if token[2]:
            taken.append((token[2], depth, []))
        elif is_end:
            kind, _, parts = taken.pop()
            yield kind, "".join(parts)
            if not taken:
                return
        depth -= token[0] == "}"
    raise BadFileError("an RTF file that is cut short")


def _text(rtf: str) -> str:
    from striprtf.striprtf import rtf_to_text

    rtf = _HIGH_BYTE.sub(lambda it: f"\\'{ord(it[0]):x}", rtf)
    rtf = _CELL_END.sub(lambda it: it[1] or "\\line", _DELETED.sub("", rtf))
    rtf = _RAISED_NUMBER.sub(r"\1\\~\2\\~", rtf)
    text: str = rtf_to_text(rtf, errors=UNDECODABLE_ERRORS)  # type: ignore[no-untyped-call]
    # A character past U+FFFF comes as the two halves of a surrogate pair.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", UNDECODABLE_ERRORS)


FORMATS = [Rtf()]
