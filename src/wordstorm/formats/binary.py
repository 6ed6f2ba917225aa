"""Which files hold no text to count? These are known before any guess at an encoding is made."""

import codecs
import re

from wordstorm.formats.encoding import CONTROL, is_wide
from wordstorm.formats.interface import Head
from wordstorm.model.errors import NotTextError

_SIGNATURES = {
    "an archive; unpack it into the folder": (
        rb"PK(?:\x03\x04|\x05\x06|\x07\x08)|7z\xbc\xaf\x27\x1c|Rar!\x1a\x07"
        rb"|.{257}ustar[\0 ]|!<arch>\n"
    ),
    "an Outlook or other Microsoft file that is not read; export it": rb"\xd0\xcf\x11\xe0",
    "PostScript; convert it with ps2pdf": rb"%!PS-Adobe",
    "not text (a program)": (
        rb"\x7fELF|\xca\xfe\xba\xbe|[\xce\xcf]\xfa\xed\xfe|.[\x0a-\x0f]\r\n.\0\0\0"
    ),
}
_SIGNATURE = re.compile(b"|".join(b"(%b)" % it for it in _SIGNATURES.values()), re.DOTALL)
_KINDS = {
    "a program": "a class dll dylib exe jmod lib node o obj pdb pyc pyd pyo rlib rmeta so wasm",
    "an image": "avif bmp cr2 dng gif heic icns ico jpeg jpg nef png psd raw tga tif tiff webp xcf",
    "sound or video": "aac aiff au avi flac m4a mid mkv mov mp3 mp4 mpg ogg opus wav webm wma wmv",
    "an archive": "7z jar rar tar tgz whl zip",
    "a font": "eot otf pfb tfm ttc ttf woff woff2",
    "binary data": (
        "arrow avro bin dat db dmg dta feather gguf h5 idx img iso mat mo npy npz onnx orc pack pb "
        "pickle pkl pt pth rdata rdb rds safetensors sav shp shx sqlite sqlite3"
    ),
}
KIND_BY_SUFFIX = {suffix: kind for kind, suffixes in _KINDS.items() for suffix in suffixes.split()}
# A long run of NULs is a hole, such as a power cut or `copytruncate` leaves in a log.
HOLE = re.compile(rb"\0{16,}")
_WIDE_CONTROLS = [re.compile(rb"(?s:..)*?" + it) for it in (rb"\0[\0-\x08]", rb"[\0-\x08]\0")]
_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


def refuse_binary(head: Head) -> None:
    data = head.data
    if found := _SIGNATURE.match(data):
        raise NotTextError([*_SIGNATURES][(found.lastindex or 1) - 1])
    kind = KIND_BY_SUFFIX.get(head.suffix)
    # Such suffixes are given to text too.
    is_binary = CONTROL.search(data) if kind else b"\0" in data and _is_small_numbers(data)
    if is_binary and not data.startswith(_MARKS) and not is_wide(head.settings.encoding):
        raise NotTextError(f"not text ({kind or 'binary data'})")


def _is_small_numbers(data: bytes) -> bool:
    """These have as many NULs as UTF-16 has, but control characters in either byte order."""
    data = HOLE.sub(lambda hole: b" " * (len(hole[0]) % 2), data)
    return 20 * data.count(0) > len(data) and all(it.match(data) for it in _WIDE_CONTROLS)
