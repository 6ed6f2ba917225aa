"""What do the documents that are zip files share: Office's, OpenDocument's and EPUB?"""

import io
import re
import zipfile
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from wordstorm.formats.interface import Format, FormatMatch, Head
from wordstorm.formats.xml_tree import parse_xml
from wordstorm.model import limits
from wordstorm.model.documents import Parsed
from wordstorm.model.errors import BadFileError, NotTextError

ZIP, COMPOUND = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
LOCKED = "a locked document; save a copy with no password"

_PROPERTIES = {
    **{it: it for it in ("title", "subject", "keywords", "language", "publisher")},
    "creator": "author",
    "initial-creator": "author",
    "keyword": "keywords",
    "created": "created",
    "creation-date": "created",
}


class PackageFormat(Format):
    """Known by its suffix and container, or under any name by one of its first parts."""

    is_text, is_binary, most_bytes = False, True, limits.PACKAGE_BYTES
    container = ZIP
    first_part: re.Pattern[bytes] | None = None

    def match(self, head: Head) -> FormatMatch:
        if not head.data.startswith((self.container, COMPOUND)):
            return FormatMatch.NONE
        if head.suffix != "zip" and self.first_part and self.first_part.search(head.data):
            return FormatMatch.SIGNATURE
        return FormatMatch.SUFFIX if head.suffix in self.suffixes else FormatMatch.NONE


def part_named(prefix: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"PK\x03\x04.{26}" + re.escape(prefix), re.DOTALL)


def of_type(media_type: bytes) -> re.Pattern[bytes]:
    return re.compile(rb"\APK\x03\x04.{26}mimetype.{0,40}" + re.escape(media_type), re.DOTALL)


def require_unlocked(data: bytes) -> None:
    """Office wraps a locked zip file in the container of its older formats."""
    if data.startswith(COMPOUND) and "EncryptedPackage".encode("utf-16-le") in data:
        raise NotTextError(LOCKED)


class Package:
    def __init__(self, parsed: Parsed, data: bytes) -> None:
        require_unlocked(data)
        try:
            self._parsed, self._zip = parsed, zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile:
            raise BadFileError("a document that is damaged or cut short") from None
        self.names = self._zip.namelist()

    def read(self, name: str) -> bytes:
        if name not in self.names:
            raise BadFileError(f"a damaged document: it lacks its part '{name[:80]}'")
        return self._zip.read(name)

    def xml(self, name: str) -> Element:
        return parse_xml(self._parsed, self.read(name))

    def properties(self, name: str) -> Iterator[tuple[str, str]]:
        """Yield the Dublin Core properties in a part, if it is there."""
        found: dict[str, list[str]] = {}
        for element in self.xml(name).iter() if name in self.names else ():
            if element.tag in _PROPERTIES and (value := (element.text or "").strip()):
                values = found.setdefault(_PROPERTIES[element.tag], [])
                values += [value] * (value not in values)
        return ((field, ", ".join(values)) for field, values in found.items())


def require_open_document(package: Package) -> None:
    manifest = "META-INF/manifest.xml"
    is_wrapped = "encrypted-package" in package.names
    if is_wrapped or (manifest in package.names and b"encryption-data" in package.read(manifest)):
        raise NotTextError(LOCKED)
