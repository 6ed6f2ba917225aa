"""RSS and Atom: the titles and the text, which is often HTML. Links, ids and dates do not count."""

import base64
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, tostring

from wordstorm.formats.decoder import decoded
from wordstorm.formats.interface import FormatMatch, Head
from wordstorm.formats.xml_stream import PROLOG, XmlFormat, any_name
from wordstorm.formats.xml_tree import as_lines

_TEXTS = {"title", "subtitle", "tagline", "description", "summary", "content", "encoded"}
_UNREAD = {"image", "textInput", "textinput", "source", "generator"}
_ITEMS = frozenset({b"item", b"entry"})
_LOOKS_LIKE_HTML = re.compile(r"</[a-z]\w*>|<(?:br|hr|img|p)\b|&#?\w+;", re.IGNORECASE)
_ROOT = re.compile(
    PROLOG + rb"<(?:\w+:)?(?:rss[\s>]|feed\s[^>]*atom|RDF\s[^>]*(?:/rss/|/rdf/simple/))",
    re.DOTALL | re.IGNORECASE,
)


class Feed(XmlFormat):
    name, suffixes, whole = "feed", ("rss", "atom"), _ITEMS
    separating = any_name(_ITEMS)

    def match(self, head: Head) -> FormatMatch:
        is_feed = head.suffix not in {"html", "htm"} and _ROOT.match(head.data)
        return FormatMatch.SIGNATURE if is_feed else super().match(head)

    def text_of(self, element: Element, root: Element, *, is_selected: bool) -> str:
        is_leaf = is_selected and (element.tag in _TEXTS or not len(element))
        return as_lines("\n".join([_text(element)] if is_leaf else _texts(element)))


def _texts(parent: Element) -> Iterator[str]:
    """An item often has its text twice: once whole, and once cut short as its summary."""
    own = {it: _text(it) for it in parent if it.tag in _TEXTS and "url" not in it.attrib}
    bodies = [" ".join(text.split()) for it, text in own.items() if it.tag != "title"]
    for child in parent:
        if child not in own:
            yield from () if child.tag in _UNREAD else _texts(child)
            continue
        if child.tag != "title":
            bodies.remove(body := " ".join(own[child].split()))
            if any(it.startswith(body.rstrip(" .…[]")) for it in bodies):
                continue
            bodies.append(body)
        yield own[child]


def _text(element: Element) -> str:
    from wordstorm.formats.pages import Page

    kind, text = element.get("type", "").lower(), element.text or ""
    if len(element):
        return Page(tostring(_bare(element), "unicode"), is_xhtml=True).text()
    if "/" in kind and not re.search("text|html|xml", kind):
        return ""
    if element.get("mode") == "base64":
        text = decoded(base64.b64decode(text))
    is_html = "html" in kind or (not kind and _LOOKS_LIKE_HTML.search(text))
    return Page(text).text() if is_html else text


def _bare(element: Element) -> Element:
    """Under its own name, such as `title`, HTML would not show it."""
    division = Element("div")
    division.text = element.text
    division.extend(element)
    return division


FORMATS = [Feed()]
