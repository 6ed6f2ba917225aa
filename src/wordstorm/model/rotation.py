"""What a name says of rotation: `a.log` becomes `a.log.1`, `a.1.log` or `a.log-20260101.gz`."""

import re
from functools import lru_cache
from typing import NamedTuple

_NAME = re.compile(
    rb"""(?P<stem>.+?)
    (?: \.(?P<number>\d{1,3}|old) | [._-](?P<date>(?:19|20)\d\d[._-]?[01]\d[\dT:._-]*|\d{10}) )?
    (?P<extension>\.log)?
    (?P<ending>(?:\.(?:gz|bz2|xz|zst))?(?:~\d+)?)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_LOG = re.compile(rb".*(?:[._]log|\.out|\.err)|syslog|messages", re.DOTALL | re.IGNORECASE)
_BACKUP = re.compile(rb"(.+?)(?:\.(?:bak|backup|orig)|~)", re.DOTALL | re.IGNORECASE)
_TELLING_ENDINGS = (
    *b"0 1 2 3 4 5 6 7 8 9 log .out .err messages .old".split(),
    *b".gz .bz2 .xz .zst".split(),
)
_DATED_AGE = 10_000


class Name(NamedTuple):
    """The parts of a path. The examples are for `logs/app.log.2.gz`."""

    folder: bytes  # `logs/`
    plain: bytes  # its last part, less compression: `app.log.2`
    family: bytes  # the name of the live file: `app.log`
    age: int  # 0 for the live file, and more for each older generation
    date: bytes | None
    is_log: bool  # it has one of the documented names

    @property
    def live_path(self) -> bytes:
        return self.folder + self.family

    @property
    def series(self) -> bytes:
        """What all generations of one file share. Those of a log may be kept in any folder."""
        return self.family if self.is_log else self.live_path

    @property
    def is_numbered(self) -> bool:
        """Such a name passes from one generation to the next. A dated one is used once."""
        return self.age > 0 and not self.date

    @property
    def may_be_backup(self) -> bool:
        """`NAME.old` alone shows no rotation, since programs give that name to backups too."""
        return self.plain.endswith(b".old")


@lru_cache(4096)
def name_of(path: bytes) -> Name:
    folder, slash, last = path.rpartition(b"/")
    found = _NAME.fullmatch(last)
    assert found
    family, number = found["stem"] + (found["extension"] or b""), found["number"]
    if number:
        age = 1 + int(number) if number.isdigit() else 1
    else:
        age = _DATED_AGE if found["date"] else 0
    plain, is_log = last[: found.start("ending")], _LOG.fullmatch(family) is not None
    return Name(folder + slash, plain, family, age, found["date"], is_log)


def is_ordinary(path: bytes) -> bool:
    """A quick test that a name is not a log's, a generation's or a compressed file's."""
    return not path.lower().endswith(_TELLING_ENDINGS)


def rotates(old: bytes, new: bytes) -> bool:
    """Is `new` a name that rotation gives to the file at `old`?"""
    before, after = name_of(old), name_of(new)
    return after.age > before.age and after.family == before.family


def original_of(path: bytes) -> bytes | None:
    """Return the path that this is a backup's name for."""
    found = _BACKUP.fullmatch(path)
    return found[1] if found else None
