"""What text does a reader see in a web page, and which records does it hold?"""

import re
from collections.abc import Iterator

from resiliparse.parse.html import HTMLTree
from resiliparse.parse.html.node import DocumentNode
from resiliparse.parse.html.node import ElementNode as Element

from wordstorm.model import limits
from wordstorm.model.documents import Document, Parsed, utf8
from wordstorm.model.errors import BadFileError, UsageError
from wordstorm.model.settings import Settings

_UNSEEN = "audio,canvas,desc,iframe,noembed,noframes,noscript,rp,script,style,template,title,video"
# resiliparse's own text extraction drops captions, labels and buttons, and runs a summary into
# what follows it. So it parses the page and writes it out again in one regular form, from which
# one pattern takes the tags. These are the elements that keep words apart.
_APART = (
    "p|div|li|t[dhr]|br|h[1-6r]|[uod]l|d[dt]|pre|address|article|aside|blockquote|button|caption|"
    "center|details|dialog|dir|fieldset|figcaption|figure|footer|form|header|hgroup|img|input|"
    "legend|main|menu|nav|option|rt|search|section|select|summary|svg|table|text|textarea"
)
_MARKUP = re.compile(
    rf'<(?:!--.*?--|/?(?:({_APART})(?=[ >]))?(?:[^>=]++|="[^"]*+"|=)*+)>', re.DOTALL
)
_ESCAPES = {"&lt;": "<", "&gt;": ">", "&nbsp;": "\xa0", "&amp;": "&"}
_BREAK = "\u2029"
_SPACES = re.compile(r"[\t\n\r\f]")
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
        self._checked_depth = False
        if (body := self._tree.body) is not None:
            for element in _select(body, _UNSEEN):
                element.remove()
            for element in _select(body, "xmp,plaintext"):  # whose text is written out unescaped
                element.replace_with(self._document.create_text_node(f" {element.text} "))

    def _require_shallow(self) -> None:
        """Selectors crawl on deep pages. Depth grows by one an element, so a sample finds them."""
        elements = _select(self._document, "*")
        for place in range(limits.NESTING_LEVELS, len(elements), limits.NESTING_LEVELS // 5):
            above, depth = elements[place].parent_element, 1
            while above is not None:
                above, depth = above.parent_element, depth + 1
            if depth > limits.NESTING_LEVELS:
                raise BadFileError(limits.TOO_DEEP)

    def select(self, selector: str) -> list[Element]:
        if not self._checked_depth:
            self._checked_depth = True
            self._require_shallow()
        return _select(self._document, selector)

    def text(self, selector: str | None = None) -> str:
        """Return the body's text, or that of the matching parts, with a line for each block."""
        if selector is None:
            return "" if self._tree.body is None else _text(self._tree.body)
        # A part inside another part is in that one's text already.
        return "\n".join(
            _text(part)
            for part in self.select(selector)
            if part.parent_element is None or part.parent_element.closest(selector) is None
        )

    def records(self, record: str, key: str, value: str) -> Iterator[tuple[str, str]]:
        """Yield each block's first key with each of its values. No value gives an empty one."""
        for block in self.select(record):
            if name := next(filter(None, _fields(block, key)), None):
                for text in list(_fields(block, value)) or [""]:
                    yield name, text


def _select(under: Element | DocumentNode, selector: str) -> list[Element]:
    # Iterating over resiliparse's own list copies all of it at each step.
    return under.query_selector_all(selector).values()


def _text(element: Element) -> str:
    parts = _MARKUP.split(element.inner_html)
    parts[1::2] = [_BREAK if apart else "" for apart in parts[1::2]]
    text = "".join(parts)
    for escape, character in _ESCAPES.items():
        text = text.replace(escape, character)
    lines = (
        " ".join(filter(None, line.split(" "))) for line in _SPACES.sub(" ", text).split(_BREAK)
    )
    return "\n".join(filter(None, lines))


def _selector_and_attribute(field: str) -> tuple[str, str | None]:
    found = _ATTRIBUTE.fullmatch(field)
    assert found
    return found[1].strip(), found[2]


def _fields(block: Element, field: str) -> Iterator[str]:
    selector, attribute = _selector_and_attribute(field)
    for element in _select(block, selector) if selector else [block]:
        found = element.get_attribute(attribute) if attribute else _text(element)
        if found is not None:
            yield " ".join(found.split())


def add_page(parsed: Parsed, markup: str, name: str | None, settings: Settings) -> None:
    page, records = Page(markup), None
    if settings.record and settings.key and settings.value:
        records = list(page.records(settings.record, settings.key, settings.value)) or None
    parsed.documents.append(Document(utf8(page.text(settings.select)), name, records=records))
