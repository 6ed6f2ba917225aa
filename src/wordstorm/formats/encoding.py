"""Which encoding is a file in?"""

import codecs
import re

import chardet
import webencodings

from wordstorm.model.errors import NotTextError, UsageError

CONTROL = re.compile(rb"[\0-\x08\x0e-\x19]")
_LEAST_CONFIDENCE = 0.04
_MARKED = {"utf-8-sig", "utf-16", "utf-32"}


def require_known(encoding: str) -> None:
    try:
        "".encode(encoding).decode(encoding)
        codecs.getincrementaldecoder(encoding)
    except LookupError:
        raise UsageError(f"--encoding '{encoding}' is not known; try utf-8 or cp1252") from None


def codec_named(charset: str | None) -> str | None:
    """Return the codec that a browser would use for a charset's name."""
    known = charset and webencodings.lookup(charset)
    if not known or known.name in {"replacement", "x-user-defined"}:
        return None
    return "gb18030" if known.name == "gbk" else str(known.codec_info.name)


def codec_declared(charset: bytes) -> str | None:
    """A declaration that can be read as ASCII is not in UTF-16, whatever it says."""
    codec = codec_named(charset.decode("latin-1"))
    return "utf-8" if is_wide(codec) else codec


def choose(sample: bytes, stated: str | None) -> str:
    """Name the encoding of a file, given the bytes around the first that is not plain ASCII."""
    if b"\0" not in sample and _is_mostly_utf8(sample):
        return "utf-8-sig" if sample.startswith(codecs.BOM_UTF8) else stated or "utf-8"
    found = chardet.detect(_telling_part(sample), prefer_superset=True, compat_names=False)
    guess = found["encoding"]
    if guess in _MARKED:  # a byte-order mark outranks all else
        return guess
    if guess is None and not is_wide(stated):
        raise NotTextError(f"not text ({found['mime_type']})")
    if stated and (is_wide(stated) or not is_wide(guess)):
        return stated
    return guess if guess and found["confidence"] >= _LEAST_CONFIDENCE else "utf-8"


def is_wide(encoding: str | None) -> bool:
    return encoding is not None and codecs.lookup(encoding).name.startswith(("utf-16", "utf-32"))


def _telling_part(sample: bytes) -> bytes:
    """Plain lines say nothing of an encoding, and ruled ones leave chardet unsure of any."""
    if not (sample.isascii() or CONTROL.search(sample)):
        sample = b"\n".join(line for line in sample.split(b"\n") if not line.isascii())
    # Without its colour codes, a terminal's log is not taken for a binary file.
    return sample.replace(b"\x1b[", b"  ")


def _is_mostly_utf8(sample: bytes) -> bool:
    """Are half or more of the non-ASCII characters sound UTF-8? chardet can overlook that."""
    text, _ = codecs.utf_8_decode(sample, "replace")  # less a last character that is cut short
    if "\ufffd" not in text:
        return not sample.isascii()
    return 2 * text.count("\ufffd") <= len(text) - len(text.encode("ascii", "ignore"))
