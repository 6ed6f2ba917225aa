"""Which paths count? The options say, and the ignore files in the folder."""

import fnmatch
import os
import re
from collections.abc import Callable, Container, Iterable
from typing import Generic, TypeVar

from wordstorm.model.settings import Settings
from wordstorm.source.ignore_file import IgnoreFile, read_ignore_file
from wordstorm.source.junk import is_junk
from wordstorm.source.paths import CLAIM_PREFIX, display, is_claim, path_bytes
from wordstorm.source.routing import partition_of

IGNORE_FILES = (b".gitignore", b".wordstormignore")  # the later one outranks the earlier

_REMEMBERED_DIRECTORIES = 16_384

Rules = tuple[tuple[int, IgnoreFile], ...]  # nearest first, each with its directory's length

Value = TypeVar("Value")


class _Inherited(dict[bytes, Value], Generic[Value]):
    """Caches a value for each directory, derived from its parent's without recursion."""

    def __init__(self, above_root: Value, derive: Callable[[bytes, Value], Value]) -> None:
        self._above_root, self._derive = above_root, derive

    def __missing__(self, directory: bytes) -> Value:
        unknown, value = [directory], self._above_root
        while unknown[-1]:
            parent = unknown[-1].rpartition(b"/")[0]
            if parent in self:
                value = self[parent]
                break
            unknown.append(parent)
        if len(self) >= _REMEMBERED_DIRECTORIES:
            self.clear()
        for path in reversed(unknown):
            value = self[path] = self._derive(path, value)
        return value


class Selection:
    """Decides by relative path. A glob may match the whole of it, or its last part.

    Ignore files are read when they are first needed, and again after `refresh`. One that cannot be
    read raises OSError.
    """

    def __init__(self, root: bytes, settings: Settings, partition: int = 0) -> None:
        self.partition, self.partitions = partition, settings.partitions
        self.known_others: Container[bytes] = ()  # some of the paths that it does not own
        self._root, self._has_ignore_files = root, settings.ignore
        self._include, self._exclude = _any_of(settings.include), _any_of(settings.exclude)
        self._done = settings.done_dir and os.path.relpath(path_bytes(settings.done_dir), root)
        self.refresh()

    def refresh(self) -> None:
        self._rules = _Inherited[Rules]((), self._read_rules)
        self._reaches = _Inherited(True, self._enters_all_of)

    def owns(self, path: bytes) -> bool:
        """Is this path this partition's? None of the other methods asks that."""
        if self.partitions == 1:
            return True
        return (
            path not in self.known_others and partition_of(path, self.partitions) == self.partition
        )

    def enters(self, directory: bytes) -> bool:
        """Is this directory looked into, given that its parent is?"""
        if self._done and os.path.basename(directory).startswith(CLAIM_PREFIX):
            return True
        is_left_out = directory == self._done or self._left_out(directory)
        return not is_left_out and not self._is_listed(directory, is_directory=True)

    def takes(self, path: bytes) -> bool:
        """Does this file count, given that its directory is looked into?"""
        directory, _, name = path.rpartition(b"/")
        if self._done and is_claim(path):
            return True
        if is_junk(name):
            return False
        has_rules = self._include or self._exclude or self._rules[directory]
        return not has_rules or (self._is_chosen(path) and not self._is_listed(path))

    def counts(self, path: bytes) -> bool:
        """Does this file count? If an ignore file cannot be read, not for now."""
        try:
            return self._reaches[path.rpartition(b"/")[0]] and self.takes(path)
        except OSError:
            return False

    def is_ignored(self, path: bytes, *, is_directory: bool) -> bool:
        """Is it only an ignore file that leaves this out?"""
        is_chosen = not self._left_out(path) if is_directory else self._is_chosen(path)
        return is_chosen and self._is_listed(path, is_directory=is_directory)

    def _enters_all_of(self, directory: bytes, enters_parent: bool) -> bool:
        return not directory or (enters_parent and self.enters(directory))

    def _is_chosen(self, path: bytes) -> bool:
        return not self._left_out(path) and (not self._include or _matches(self._include, path))

    def _left_out(self, path: bytes) -> bool:
        if is_junk(path.rpartition(b"/")[2]):
            return True
        return self._exclude is not None and _matches(self._exclude, path)

    def _is_listed(self, path: bytes, *, is_directory: bool = False) -> bool:
        """As in git, the nearest file that names the path decides."""
        for start, file in self._rules[path.rpartition(b"/")[0]]:
            verdict = file.ignores(path[start:], is_directory=is_directory)
            if verdict is not None:
                return verdict
        return False

    def _read_rules(self, directory: bytes, above: Rules) -> Rules:
        if not self._has_ignore_files:
            return ()
        rules, start = above, len(directory) + 1 if directory else 0
        for name in IGNORE_FILES:
            if file := read_ignore_file(os.path.join(self._root, directory, name)):
                rules = ((start, file), *rules)
        return rules


def _any_of(globs: Iterable[str]) -> re.Pattern[str] | None:
    given = (glob.removeprefix("./").rstrip("/") for glob in globs if glob)
    source = "|".join(map(fnmatch.translate, given))
    return re.compile(source, re.IGNORECASE) if source else None


def _matches(globs: re.Pattern[str], path: bytes) -> bool:
    name = display(path)
    return bool(globs.match(name) or globs.match(name, name.rfind("/") + 1))
