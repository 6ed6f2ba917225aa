"""XML, TEI among it. Tags keep words apart, except those that only style or edit part of one."""

import re
from xml.etree.ElementTree import Element

from wordstorm.formats.interface import FormatMatch, Head
from wordstorm.formats.readers.html import PAGE_START
from wordstorm.formats.xml_stream import XmlFormat, any_name
from wordstorm.formats.xml_tree import as_lines, flow

# Of TEI, and then of HTML, DocBook, JATS and SVG.
_INLINE = {
    *("abbr", "add", "am", "anchor", "c", "choice", "corr", "damage", "emph", "ex", "expan", "g"),
    *("hi", "m", "orig", "reg", "restore", "sic", "subst", "supplied", "unclear", "app", "lem"),
    *("b", "em", "i", "small", "span", "strong", "sub", "ruby", "rb", "emphasis", "bold", "italic"),
    *("sc", "underline", "tspan"),
}
_MILESTONES = {"lb", "pb", "cb", "milestone"}
_READING_AIDS = {"rt", "rp"}
# Struck-out text, and the running heads and catchwords of a printed page.
_UNREAD = {"tei": {"del", "fw", "surplus"}, "svg": {"style", "script", "metadata"}}
_TEI_ROOTS = {"TEI", "TEI.2", "teiCorpus"}
_EDITED = {"corr", "reg", "expan", "lem"}
_BREAK, _JOIN = "\x01", "\x02"  # which XML cannot hold
_JOINED = re.compile(r"(?:[-‐¬\xad]\s*+|(?<!\s)\s++)?\x02[\s\x02]*+")


class Xml(XmlFormat):
    name, version, suffixes = "xml", 2, ("xml", "tei", "svg")
    opening = re.compile(rb"\s*<\?xml\s")
    whole = frozenset(
        map(str.encode, {"choice", "app", *_READING_AIDS, *_UNREAD["tei"], *_UNREAD["svg"]})
    )
    inline = frozenset(map(str.encode, _INLINE))
    separating = b"(?!%b)" % any_name([*inline, *whole, *map(str.encode, _MILESTONES)])

    def match(self, head: Head) -> FormatMatch:
        match = super().match(head)
        return (
            FormatMatch.NONE
            if match == FormatMatch.OPENING and PAGE_START.match(head.data)
            else match
        )

    def text_of(self, element: Element, root: Element, *, is_selected: bool) -> str:
        is_tei = root.tag in _TEI_ROOTS
        unread = _READING_AIDS | _UNREAD.get("tei" if is_tei else root.tag, set())
        others = {it for choice in element.iter() for it in _alternatives(choice)} if is_tei else ()

        def spacing(child: Element, follows_text: bool) -> tuple[str, str] | None:
            if child.tag in unread or child in others:
                return None
            if child.tag in _INLINE:
                # Elsewhere these may name fields of data, so they join only text that they touch.
                joins_before, joins_after = is_tei or follows_text, is_tei or child.tail
                return "" if joins_before else _BREAK, "" if joins_after else _BREAK
            if child.tag in _MILESTONES and child.get("break") == "no":
                return _JOIN, ""
            return _BREAK, _BREAK

        text = flow(element, spacing)
        return as_lines((_JOINED.sub("", text) if _JOIN in text else text).replace(_BREAK, "\n"))


def _alternatives(element: Element) -> list[Element]:
    """Of several readings of one place, only the editor's counts, or else the first."""
    if element.tag not in {"choice", "app"} or not len(element):
        return []
    chosen = next((it for it in element if it.tag in _EDITED), element[0])
    element.text = None
    for reading in element:
        reading.tail = None
    return [it for it in element if it is not chosen]


FORMATS = [Xml()]
