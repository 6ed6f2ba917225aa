"""Which names never count? Hidden ones, and those that programs and systems keep for themselves.

docs/running.md lists these for users.
"""

import re

# All of these are in lower case, and match in any.
_NAMES = frozenset(
    {
        # Windows
        *(b"$recycle.bin", b"system volume information", b"desktop.ini"),
        *(b"thumbs.db", b"ehthumbs.db"),
        # macOS, and its file servers
        *(b"__macosx", b"icon\r", b"network trash folder", b"temporary items"),
        *(b"thevolumesettingsfolder", b"thefindbycontentfolder"),
        # Linux
        b"lost+found",
        # Synology
        *(b"@eadir", b"#recycle", b"#snapshot", b"@sharebin", b"@tmp"),
        # QNAP
        *(b"@recycle", b"@recently-snapshot", b"@transcode"),
        # NetApp
        b"~snapshot",
    }
)
_STARTS = (b".", b"~$", b"autorecovery save of ", b"(a document being saved by ")
_ENDS = (
    # Editors
    *(b"~", b".tmp", b".swp", b".swo", b".autosave", b"___jb_tmp___", b"___jb_old___"),
    # Downloads
    *(b".part", b".partial", b".filepart", b".crdownload", b".crswap", b".opdownload", b".!qb"),
)
_SAVE_FOLDER = re.compile(rb"\.sb-[0-9a-f]{8}-\w{6}\Z")  # of macOS
_HYPHEN = ord("-")
_EXACT_NAMES = frozenset({b"RECYCLER", b"RECYCLED"})  # in lower case, they are ordinary words


def is_junk(name: bytes) -> bool:
    """`name` is the last part of a file's or a directory's path."""
    lower = name.lower()
    if lower in _NAMES or name in _EXACT_NAMES:
        return True
    if lower.startswith(_STARTS) or lower.endswith(_ENDS):
        return True
    if name.startswith(b"#") and name.endswith(b"#"):  # Emacs's autosave
        return True
    return _HYPHEN in lower and _SAVE_FOLDER.search(lower) is not None
