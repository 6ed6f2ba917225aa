"""Which formats are there, and which of them is this file in?"""

import importlib
import pkgutil
import zlib
from functools import cache, lru_cache

from wordstorm.formats import readers
from wordstorm.formats.binary import KIND_BY_SUFFIX, refuse_binary
from wordstorm.formats.interface import Format, FormatMatch, Head
from wordstorm.model.errors import UsageError
from wordstorm.model.rotation import is_ordinary, name_of

# Raise this with any change to how files are decompressed, decoded or recognised.
_VERSION = 2
_COMPRESSED = {"gz", "gzip", "bz2", "xz", "zst", "zstd"}


@cache
def formats() -> dict[str, Format]:
    names = (f"{readers.__name__}.{it.name}" for it in pkgutil.iter_modules(readers.__path__))
    return {it.name: it for name in names for it in importlib.import_module(name).FORMATS}


@cache
def reader_version() -> int:
    """Stands for all the readers as they are. Files that others read are read again.

    Only its pieces that come out differently, or whose format has a new version, are split again.
    """
    versions = sorted((it.name, it.version, it.is_available()) for it in formats().values())
    return zlib.crc32(repr((_VERSION, versions)).encode()) or 1


def require_format(read_as: str) -> None:
    known = sorted(it.name for it in formats().values() if not it.is_binary)
    if read_as not in known:
        raise UsageError(f"--read-as '{read_as}' is not known; use one of {', '.join(known)}")


def suffix_of(name: str) -> str:
    """Rotation and compression play no part: that of `a.jsonl.1.gz` is `jsonl`."""
    _, dot, suffix = name.lower().rpartition(".")
    if suffix in _COMPRESSED:
        return suffix_of(name[: -len(suffix) - 1])
    if not is_ordinary(path := name.encode()):
        _, dot, suffix = name_of(path).family.decode().lower().rpartition(".")
    return suffix if dot else ""


def may_be_text(suffix: str) -> bool:
    """Going by its name alone, is a file's size about that of its text?"""
    binary = (it for it in formats().values() if it.is_binary)
    return suffix not in KIND_BY_SUFFIX and not any(suffix in it.suffixes for it in binary)


@lru_cache(1024)
def suggests_one_text(suffix: str) -> bool:
    """Going by its name alone, is a file text, and one document?"""
    named = (it for it in formats().values() if suffix in it.suffixes)
    return may_be_text(suffix) and all(type(it).has_records is Format.has_records for it in named)


def recognise(head: Head) -> Format:
    """Go by a file's bytes. If the format is text, ask again once they are decoded."""
    best = _best(head, _having(None))
    if best.is_binary:
        return best
    if best.is_text:
        refuse_binary(head)
    return formats()[head.settings.read_as] if head.settings.read_as else best


def recognise_text(head: Head) -> Format:
    return formats()[head.settings.read_as] if head.settings.read_as else _best(head, _having(True))


@cache
def _having(is_text: bool | None) -> list[Format]:
    return [it for it in formats().values() if is_text in {None, it.is_text}]


def _best(head: Head, among: list[Format]) -> Format:
    best, strongest = among[0], FormatMatch.NONE
    for format in among:
        if (match := format.match(head)) > strongest:
            best, strongest = format, match
    return best
