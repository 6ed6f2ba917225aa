"""What text does a reader see in a web page or an XML file, and which records does a page hold?"""

import html.entities
import re
from collections.abc import Iterator
from xml.parsers import expat

from resiliparse.parse.html import HTMLTree
from resiliparse.parse.html.node import ElementNode as Element

from wordstorm.errors import BadFileError, UsageError
from wordstorm.settings import Settings
from wordstorm.text import limits

_UNSEEN = "audio,body title,canvas,iframe,noembed,noframes,noscript,rp,script,style,svg desc,template,video"
# resiliparse's own text extraction drops captions, labels and buttons, and runs a summary into
# what follows it. So it parses and selects, and this list says which elements keep words apart.
_APART = (
    "address,article,aside,blockquote,br,button,caption,center,dd,details,dialog,dir,div,dl,dt,"
    "fieldset,figcaption,figure,footer,form,h1,h2,h3,h4,h5,h6,header,hgroup,hr,img,input,legend,"
    "li,main,menu,nav,ol,option,p,pre,rt,search,section,select,summary,svg,table,td,text,textarea,"
    "th,tr,ul"
)
_BREAK = "\u2029"
_SPACES = re.compile(r"[ \t\n\r\f]{2,}|[\t\n\r\f]")
_BREAKS = re.compile(rf" ?{_BREAK}[ {_BREAK}]*")
_ATTRIBUTE = re.compile(r"(.*?)(?:@([\w:-]+))?", re.DOTALL)


def require_selectors(settings: Settings) -> None:
    page = Page("")
    chosen = {"select": settings.select, "record": settings.record}
    for option, part in {"key": settings.key, "value": settings.value}.items():
        chosen[option] = part and (_selector_and_attribute(part)[0] or None)
    for option, selector in chosen.items():
        try:
            if selector is not None:
                page.select(selector)
        except ValueError as error:
            raise UsageError(f"--{option} '{selector}' is not a CSS selector: {error}") from None


class Page:
    def __init__(self, markup: str) -> None:
        self._tree = HTMLTree.parse(markup)
        assert self._tree.document is not None
        self._document = self._tree.document
        for element in self.select(_UNSEEN):
            element.remove()
        for element in self.select(_APART):
            element.before(self._document.create_text_node(_BREAK))
            element.after(self._document.create_text_node(_BREAK))

    def select(self, selector: str) -> list[Element]:
        return list(self._document.query_selector_all(selector))

    def text(self, selector: str | None = None) -> str:
        """Return the body's text, or that of the matching parts, with a line for each block."""
        parts = self.select(selector or "body")
        # A part inside another part is in that one's text already.
        return "\n".join(
            _text(part)
            for part in parts
            if not (selector and part.parent_element and part.parent_element.closest(selector))
        )

    def records(self, record: str, key: str, value: str) -> Iterator[tuple[str, str]]:
        """Yield each block's first key with each of its values. No value gives an empty one."""
        for block in self.select(record):
            if name := next(filter(None, _fields(block, key)), None):
                for text in list(_fields(block, value)) or [""]:
                    yield name, text


def _text(element: Element) -> str:
    return _BREAKS.sub("\n", _SPACES.sub(" ", element.text or "")).strip()


def _selector_and_attribute(field: str) -> tuple[str, str | None]:
    found = _ATTRIBUTE.fullmatch(field)
    assert found
    return found[1].strip(), found[2]


def _fields(block: Element, field: str) -> Iterator[str]:
    selector, attribute = _selector_and_attribute(field)
    for element in block.query_selector_all(selector) if selector else [block]:
        found = element.get_attribute(attribute) if attribute else _text(element)
        if found is not None:
            yield " ".join(found.split())


def xml_text(markup: str) -> str:
    """Return the character data of `markup`. Every tag separates words."""
    parts: list[str] = []
    depth = 0

    def cross_tag(step: int) -> None:
        nonlocal depth
        depth += step
        if depth > limits.NESTING_LEVELS:
            raise BadFileError(f"nested more than {limits.NESTING_LEVELS:,} levels deep")
        parts.append("\n")

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = lambda *_: cross_tag(1)
    parser.EndElementHandler = lambda *_: cross_tag(-1)
    parser.CharacterDataHandler = parts.append
    # No DTD is fetched. The entities that one would define are nearly always those of HTML.
    parser.UseForeignDTD(True)
    parser.SkippedEntityHandler = lambda name, _: parts.append(_entity(name))
    try:
        parser.Parse(markup.lstrip() or "<empty/>", True)
    except expat.ExpatError as error:
        raise BadFileError(f"not well-formed XML: {error}; try --read-as html") from None
    return "\n".join(filter(None, map(str.strip, "".join(parts).split("\n"))))


def _entity(name: str) -> str:
    if f"{name};" not in html.entities.html5:
        raise BadFileError(f"uses the entity &{name}; which it does not define")
    return html.entities.html5[f"{name};"]
