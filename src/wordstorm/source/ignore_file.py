"""What does one `.gitignore` say of a path? dulwich translates its globs, by git's rules."""

import codecs
import errno
import os
import re
import stat
from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    import regex

_REMEMBERED_FILES = 4096
_ESCAPE = re.compile(rb"\\.", re.DOTALL)


class _Rule(NamedTuple):
    line: int
    ignores: bool  # or else it starts with `!`
    is_anchored: bool  # it matches the whole path, and not only the last part
    is_for_directories: bool  # alone
    expression: bytes


class IgnoreFile:
    """As in git, rules and paths are bytes, and the last rule that matches decides."""

    def __init__(self, content: bytes) -> None:
        rules = list(_rules(content))
        self._for_directories = _RuleSet(rules)
        self._for_files = _RuleSet([it for it in rules if not it.is_for_directories])

    def ignores(self, path: bytes, *, is_directory: bool) -> bool | None:
        """Return None if no rule matches `path`, which is relative to the ignore file.

        Whether a directory above it is ignored is for the caller to ask.
        """
        rules = self._for_directories if is_directory else self._for_files
        return rules.verdict(path)


class _RuleSet:
    """Matches any number of rules with two regular expressions."""

    def __init__(self, rules: list[_Rule]) -> None:
        self._of_names = [it for it in reversed(rules) if not it.is_anchored]
        self._of_paths = [it for it in reversed(rules) if it.is_anchored]
        self._names, self._paths = _first_of(self._of_names), _first_of(self._of_paths)

    def verdict(self, path: bytes) -> bool | None:
        last = None
        if (found := self._names.match(path, path.rfind(b"/") + 1)) and found.lastindex:
            last = self._of_names[found.lastindex - 1]
        if (found := self._paths.match(path)) and found.lastindex:
            rule = self._of_paths[found.lastindex - 1]
            if last is None or rule.line > last.line:
                last = rule
        return None if last is None else last.ignores


def read_ignore_file(path: bytes) -> IgnoreFile | None:
    """Return None if there is no regular file at `path`. Raise OSError if it cannot be read."""
    try:
        if not stat.S_ISREG(os.lstat(path).st_mode):
            return None
        with open(path, "rb") as file:
            return _compiled(file.read())
    except OSError as error:
        if error.errno in {errno.ENOENT, errno.ENOTDIR}:
            return None
        raise


_compiled = lru_cache(_REMEMBERED_FILES)(IgnoreFile)  # every scan reads the files again


def _first_of(rules: list[_Rule]) -> "regex.Pattern[bytes]":
    """The number of the group that matches is the place of the first rule that does, from 1."""
    import regex  # `re` would take hours over a glob such as *a*a*a*a*a*a*a*b

    source = b"|".join(it.expression + rb"\Z()" for it in rules)
    return regex.compile(source or b"(?!)", regex.DOTALL)


def _rules(content: bytes) -> Iterator[_Rule]:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell saves
        content = content.decode("utf-16", errors="replace").encode()
    for number, line in enumerate(content.removeprefix(codecs.BOM_UTF8).split(b"\n")):
        if line.startswith(b"#"):
            continue
        line = line.removesuffix(b"\r").partition(b"\0")[0]
        line = line[: len(_ESCAPE.sub(b"..", line).rstrip(b" "))]
        glob = line.removeprefix(b"!").removesuffix(b"/")
        if expression := _translate(glob.removeprefix(b"/")):
            yield _Rule(
                line=number,
                ignores=not line.startswith(b"!"),
                is_anchored=b"/" in glob,
                is_for_directories=line.endswith(b"/"),
                expression=expression,
            )


def _translate(glob: bytes) -> bytes | None:
    """Return None for a malformed glob, which matches nothing."""
    from dulwich import wildmatch

    # dulwich differs from git on a backslash at the end or before a slash, and on `***`.
    if _ESCAPE.sub(b"..", glob).endswith(b"\\"):
        return None
    glob = _ESCAPE.sub(lambda it: b"/" if it[0] == b"\\/" else it[0], glob)
    glob = re.sub(rb"\*{3,}", b"**", glob)
    try:
        return wildmatch.translate(glob)
    except wildmatch.MalformedPattern:
        return None
