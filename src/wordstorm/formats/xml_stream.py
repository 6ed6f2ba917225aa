"""What do the formats in XML share? A long file is cut between elements, or else between words.

Each piece is enclosed in the tags that are open there, so that it is XML of its own.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from xml.etree.ElementTree import Element

from wordstorm.formats import charsets, extraction
from wordstorm.formats.interface import LOOKAHEAD_BYTES, Enclosed, Format, Layout, RawPiece
from wordstorm.formats.readers.text import BLANKS
from wordstorm.formats.xml_tree import XmlTree, parse_xml
from wordstorm.model import limits
from wordstorm.model.documents import Document, Parsed, utf8
from wordstorm.model.errors import BadFileError
from wordstorm.model.settings import Settings

_SLASH = ord("/")
_QUOTED = rb""""[^"]*+"|'[^']*+'"""
_SUBSET = rb"""\[(?:<!--.*?(?:-->|\Z)|[^\]"']|%b)*+\]""" % _QUOTED
_DOCTYPE = rb"""!DOCTYPE(?:[^\[>"']++|%b)*+(?:%b)?\s*>""" % (_QUOTED, _SUBSET)
PROLOG = rb"\s*+(?:<(?:\?.*?\?>|!--.*?-->|%b)\s*+)*+" % _DOCTYPE
_TOKEN = re.compile(
    rb"""<(?:(/?)((?:[^\s<>/!?:]++:)?([^\s<>/!?]++))(?:[^<>"']++|%b)*+>|(%b)"""
    rb"|!--.*?-->|!\[CDATA\[.*?\]\]>|\?.*?\?>|())" % (_QUOTED, _DOCTYPE),
    re.DOTALL,
)
_PREFIX = rb"(?:[^\s<>/!?:]++:)?+"
_ATTRIBUTES = rb"""(?:[^<>"']++|%b)*+""" % _QUOTED
# A character that is surely part of the text: no markup, end of an entity, hyphen or white space.
_PLAIN = (
    rb"""(?:[!-%'-,.-:=?-~]|(?!\xe1\x9a\x80|\xe2[\x80\x81]|\xe3\x80\x80)"""
    rb"(?:[\xc3-\xdf]|[\xe0-\xef][\x80-\xbf]|[\xf0-\xf4][\x80-\xbf]{2})[\x80-\xbf])"
)
# Stands for the next word, at the end of a piece that was cut between words. It is a noncharacter.
_NEXT_WORD = "\ufdd1"
_CHARACTER = re.compile(rb".[\x80-\xbf]*+", re.DOTALL)
_BY_POSITION = re.compile(r"[:+~]")
_IN_BRACKETS = re.compile(r"\[.*?\]")


class XmlFormat(Format):
    too_large = (
        "XML that cannot be cut within {size} of line {line}: it is not well-formed, one element's "
        "text is that long, or --record or --select needs all of it"
    )
    looks_ahead = True
    whole: frozenset[bytes] = frozenset()  # the elements that are not cut inside
    separating: bytes  # an expression for the elements after which words are always apart
    inline: frozenset[bytes] = frozenset()  # may stand between the two words at a cut

    def text_of(self, element: Element, root: Element, *, is_selected: bool) -> str:
        """Return whole lines."""
        raise NotImplementedError

    def declared_encoding(self, head: bytes) -> str | None:
        return charsets.of_xml(head)

    def last_cut(
        self, buffer: bytearray, window: int, context: bytes, layout: Layout, settings: Settings
    ) -> int:
        if settings.record or _BY_POSITION.search(_IN_BRACKETS.sub("", settings.select or "")):
            return 0
        data = context + buffer[:window]
        end = self._last_cut_after_element(data)
        if not end and self.inline:
            following = _CHARACTER.match(buffer, window)
            end = self._last_cut_between_words(data + following[0] if following else data, settings)
        return max(end - len(context), 0)

    def _last_cut_after_element(self, data: bytes) -> int:
        # Only the tokens before a tag show whether it is one, but a search shows how far to read.
        candidate = self._up_to_last_separator.match(data)
        if not candidate:
            return 0
        last, open = 0, _OpenTags(self.whole)
        for token in open.follow(data):
            if token.start() >= candidate.end():
                break
            if open.may_be_cut and self._separator.match(token[0]):
                last = token.end()
        return last

    def _last_cut_between_words(self, data: bytes, settings: Settings) -> int:
        """The cut is before a word, and at the latest before the last character of `data`."""
        blanks = b"\n" + BLANKS.get(settings.words, b"")
        data = data[: max(map(data.rfind, blanks)) + LOOKAHEAD_BYTES]
        prolog = re.match(PROLOG, data, re.DOTALL)
        up_to_last_blank = re.compile(rb".*>[^<>%b]*+[%b]" % (blanks, blanks), re.DOTALL)
        candidate = up_to_last_blank.match(data, prolog.end() if prolog else 0)
        if not candidate:
            return 0
        starts, open = [], _OpenTags(self.whole)  # of the runs of text
        for token in open.follow(data):
            if token.start() >= candidate.end():
                break
            if open.may_be_cut:
                starts.append(token.end())
        tag = rb"</?%b%b%b>" % (_PREFIX, any_name(self.inline - self.whole), _ATTRIBUTES)
        gap = rb"(?:%b|(?![%b])\s)*+[%b](?:%b|\s)*+" % (tag, blanks, blanks, tag)
        up_to_last_gap = re.compile(rb"[^<]*%b%b(?=%b)" % (_PLAIN, gap, _PLAIN))
        for start in reversed(starts):
            if found := up_to_last_gap.match(data, start):
                return found.end()
        return 0

    @cached_property
    def _separator(self) -> re.Pattern[bytes]:
        """An end tag, or a self-closed one, after which words are always apart."""
        name = _PREFIX + self.separating
        return re.compile(rb"<(?:/%b|(?![/!?])%b%b(?<=/)>)" % (name, name, _ATTRIBUTES))

    @cached_property
    def _up_to_last_separator(self) -> re.Pattern[bytes]:
        return re.compile(b".*" + self._separator.pattern, re.DOTALL)

    def enclose(self, text: bytes, context: bytes, layout: Layout, has_more: bool) -> Enclosed:
        data, open = context + text, _OpenTags(self.whole)
        ends_with_separator = False
        for token in open.follow(data) if has_more else ():
            ends_with_separator = token.end() == len(data) and bool(self._separator.match(token[0]))
        if open.may_be_cut and not ends_with_separator:
            data += _NEXT_WORD.encode()
        ends = b"".join(b"</%b>" % it[2] for it in reversed(open.tags) if it[2])
        starts = b"".join(it[0] for it in open.tags).replace(b"\n", b" ")
        return Enclosed(data + ends, text.count(b"\n"), starts)

    def parse(self, piece: RawPiece, settings: Settings) -> Parsed:
        parsed = Parsed()
        try:
            root = parse_xml(parsed, piece.data.decode(), piece.first_line)
        except BadFileError as error:
            raise BadFileError(f"{error}; try --read-as html") from None
        tree, records = None, None
        if settings.select or settings.record:
            tree = XmlTree(root, lambda it: self.text_of(it, root, is_selected=True))
            records = extraction.records(tree, settings)
        if tree and settings.select:
            text = tree.text(settings.select)
        else:
            text = self.text_of(root, root, is_selected=False)
        text = text.removesuffix(f"{_NEXT_WORD}\n")  # the next piece goes on with this line
        parsed.documents.append(Document(utf8(text), records=records))
        return parsed


def any_name(names: Iterable[bytes]) -> bytes:
    """Return an expression for any of these names of elements, as they stand in a tag."""
    return rb"(?:%b)(?=[\s/>])" % b"|".join(map(re.escape, sorted(names)))


class _OpenTags:
    """The DOCTYPE and the start tags that are open at some place."""

    def __init__(self, whole: frozenset[bytes]) -> None:
        self._whole = whole
        self.tags: list[re.Match[bytes]] = []
        self.may_be_cut = False  # the place is inside the root, and in no element that stays whole

    def follow(self, data: bytes) -> Iterator[re.Match[bytes]]:
        """Yield each tag, comment and the like, once the place has moved past it.

        This stops where no cut can follow: at what the parser will refuse, or in an element that
        stays whole and does not end.
        """
        tags, open_whole = self.tags, 0
        for token in _TOKEN.finditer(data):
            is_end, name, local_name, doctype, broken = token.groups()
            if broken is not None or len(tags) > limits.NESTING_LEVELS + 1:
                return
            if is_end:
                if tags and tags.pop()[3] in self._whole:
                    open_whole -= 1
                self.may_be_cut = not open_whole and bool(tags and tags[-1][2])
            elif doctype:
                tags.append(token)
            elif name and data[token.end() - 2] != _SLASH:
                tags.append(token)
                if local_name in self._whole:
                    open_whole += 1
                    if open_whole == 1 and data.find(b"</" + name, token.end()) < 0:
                        self.may_be_cut = False
                        return
                self.may_be_cut = not open_whole
            yield token
