"""DOCX and PPTX. Footnotes and speaker's notes count; comments, deletions and running heads do not.

office-oxide reads these too, but it adds words of its own, such as "[Notes]", and loses ruby text.
"""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from wordstorm.formats.fields import short_fields
from wordstorm.formats.interface import Format, RawPiece
from wordstorm.formats.packages import Package, PackageFormat, part_named
from wordstorm.formats.xml_stream import PROLOG
from wordstorm.formats.xml_tree import apart_if_number, as_lines, flow, parse_xml
from wordstorm.model import limits
from wordstorm.model.documents import Document, Parsed, utf8
from wordstorm.model.settings import Settings

# A Fallback repeats the Choice before it, and a fld is a slide's number or date.
_UNREAD = {"del", "moveFrom", "rt", "Fallback", "pPr", "rPr", "fld", "hdr", "ftr"}
_SPACES = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "sym": " "}
_BLOCKS = {"p", "oMath", "num", "den", "sub", "sup"}
_ASIDES = ("diagramData", "footnotes", "endnotes", "notesSlide")


class _Link(NamedTuple):
    kind: str
    part: str


class OfficeFormat(PackageFormat):
    def parts(self, package: Package, main: str) -> Iterator[str]:
        """Yield the names of the parts that hold the main text, in order."""
        yield main

    def parse(self, piece: RawPiece, settings: Settings) -> Parsed:
        parsed, texts = Parsed(), []
        package = Package(parsed, piece.data)
        main = next(it.part for it in _links(package, "").values() if it.kind == "officeDocument")
        for part in self.parts(package, main):
            links = _links(package, part).values()
            asides = (it.part for kind in _ASIDES for it in links if it.kind == kind)
            texts += [_text(package.xml(it)) for it in (part, *asides)]
            if embedded := sum(it.kind == "aFChunk" for it in links):
                parsed.note("left out {n} embedded file{s}; save it again in Word", times=embedded)
        fields = short_fields(parsed, package.properties("docProps/core.xml"))
        parsed.documents.append(Document(utf8("".join(texts)), fields=fields))
        return parsed


class Docx(OfficeFormat):
    name, suffixes, first_part = "docx", ("docx", "docm", "dotx"), part_named(b"word/")


class WordXml(Format):
    """Word 2003's, which has the same elements in one file."""

    name, signature = "word-xml", re.compile(PROLOG + rb"<w:wordDocument\s", re.DOTALL)
    most_bytes = limits.PACKAGE_BYTES

    def parse(self, piece: RawPiece, settings: Settings) -> Parsed:
        parsed = Parsed()
        (body,) = parse_xml(parsed, piece.data.decode()).iterfind("body")
        parsed.documents.append(Document(utf8(_text(body))))
        return parsed


class Pptx(OfficeFormat):
    name, suffixes, first_part = "pptx", ("pptx", "pptm", "ppsx", "potx"), part_named(b"ppt/")

    def parts(self, package: Package, main: str) -> Iterator[str]:
        links = _links(package, main)
        for slide in package.xml(main).iterfind("sldIdLst/sldId"):
            yield from (links[id].part for name, id in slide.items() if name.endswith(":id"))


def _links(package: Package, part: str) -> dict[str, _Link]:
    folder, name = posixpath.split(part)
    listing, links = posixpath.join(folder, "_rels", f"{name}.rels"), {}
    for it in package.xml(listing) if listing in package.names or not part else ():
        target = posixpath.normpath(posixpath.join("/", folder, unquote(it.get("Target", ""))))
        links[it.attrib["Id"]] = _Link(it.attrib["Type"].rpartition("/")[2], target.lstrip("/"))
    return links


def _text(root: Element) -> str:
    for element in root.iter():
        element.text, element.tail = element.text if element.tag == "t" else None, None
    for run in root.iter("r"):
        if _is_raised(run):
            for text in run.findall("t"):
                text.text = apart_if_number(text.text)
    return as_lines(flow(root, _spacing))


def _is_raised(run: Element) -> bool:
    style = run.find("rPr")
    alignment = None if style is None else style.find("vertAlign")
    return alignment is not None and "superscript" in alignment.attrib.values()


def _spacing(element: Element, follows_text: bool) -> tuple[str, str] | None:
    if element.tag in _UNREAD or (element.tag == "annotation" and _is_aside(element)):
        return None
    return ("\n", "\n") if element.tag in _BLOCKS else (_SPACES.get(element.tag, ""), "")


def _is_aside(annotation: Element) -> bool:
    return not {"Word.Comment", "Word.Deletion"}.isdisjoint(annotation.attrib.values())


FORMATS = [Docx(), WordXml(), Pptx()]
