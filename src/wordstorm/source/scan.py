"""What is in the folder now, and which parts of it cannot be seen?"""

import errno
import os
import time
from collections.abc import Iterator

from wordstorm.model.files import Signature
from wordstorm.source.paths import display
from wordstorm.source.selection import Selection

# The device and inode of the root and of each mount point under it, by relative path.
MountIds = dict[bytes, tuple[int, int]]

ENTRIES_PER_SLICE = 500


def signature(status: os.stat_result) -> Signature:
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def blind_seconds(status: os.stat_result) -> float:
    """For how much longer could the file change without its signature showing it?"""
    tick = 0.02 if status.st_ctime_ns % 10**9 else 2.0
    age = time.time() - status.st_ctime
    return tick - age if abs(age) < tick else 0.0


def status_of(root: bytes, path: bytes) -> os.stat_result | None:
    """Return None if nothing is there, or it cannot be seen. A link is not followed."""
    try:
        return os.lstat(root + b"/" + path)
    except OSError:
        return None


def lone_inode(status: os.stat_result) -> int | None:
    """The inode of a file that has several names does not say which of them a path is."""
    return status.st_ino if status.st_nlink <= 1 else None


def identity(directory: bytes) -> tuple[int, int] | None:
    try:
        status = os.stat(directory)
    except OSError:
        return None
    return status.st_dev, status.st_ino


class Scan:
    """One walk of the folder, in slices."""

    def __init__(self, root: bytes, selection: Selection, mount_ids: MountIds) -> None:
        self._root, self._selection, self._known_mount_ids = root, selection, mount_ids
        self.files: dict[bytes, Signature] = {}
        self.others: set[bytes] = set()  # the files of other partitions, which are not looked at
        self.left_out: list[bytes] = []  # the files that do not count
        self.ignored = 0  # how many files and directories only an ignore file leaves out
        self.newcomers: set[bytes] = set()  # arrivals during the walk, which it may have missed
        self.missed_a_directory = False  # which moved between being listed and being entered
        self.directories: set[bytes] = set()
        self.problems: dict[bytes, str] = {}
        self.mount_ids: MountIds = {}

    def slices(self) -> Iterator[None]:
        self._selection.refresh()
        before = identity(self._root)
        waiting: list[tuple[bytes, int | None]] = [(b"", None)]
        while waiting:
            directory, parent_device = waiting.pop()
            try:
                yield from self._list(directory, parent_device, waiting)
            except (FileNotFoundError, NotADirectoryError):
                self.missed_a_directory |= bool(directory)
                if not directory:
                    self._note_problem(directory, "is missing")
            except OSError as error:
                if error.errno == errno.ENAMETOOLONG:
                    self._note_too_long(directory)
                else:
                    self._note_problem(directory, f"cannot be read ({error.strerror})")
            yield
        self._selection.known_others = self.others
        if identity(self._root) != before:
            self._note_problem(b"", "was swapped for another")
        self.mount_ids |= {at: was for at, was in self._known_mount_ids.items() if self.hides(at)}

    def lacks(self, path: bytes) -> bool:
        """Would the walk have found `path`, had it been there?"""
        if path in self.newcomers and os.path.lexists(os.path.join(self._root, path)):
            return False
        return path not in self.files and not self.hides(path)

    def leaves_out(self, path: bytes) -> bool:
        """Is there a file at `path`, which the options or an ignore file keep from counting?"""
        is_there = self.lacks(path) and os.path.lexists(os.path.join(self._root, path))
        return is_there and not self._selection.counts(path)

    def hides(self, path: bytes) -> bool:
        """Is `path` in a part of the folder that could not be seen?"""
        while self.problems and path not in self.problems:
            if not path:
                return False
            path = os.path.dirname(path)
        return bool(self.problems)

    def _list(
        self, directory: bytes, parent_device: int | None, waiting: list[tuple[bytes, int | None]]
    ) -> Iterator[None]:
        where = os.path.join(self._root, directory)
        prefix = directory + b"/" if directory else b""
        status, seen, selection = os.stat(where), 0, self._selection
        with os.scandir(where) as entries:
            for seen, entry in enumerate(entries, 1):
                path = prefix + entry.name
                try:
                    if entry.is_dir(follow_symlinks=False):
                        if selection.enters(path):
                            waiting.append((path, status.st_dev))
                        elif not selection.partition:  # which every partition sees
                            self.ignored += selection.is_ignored(path, is_directory=True)
                    elif selection.partitions > 1 and not selection.owns(path):
                        self.others.add(path)
                    elif selection.takes(path):
                        self.files[path] = signature(entry.stat(follow_symlinks=False))
                    else:
                        self.left_out.append(path)
                        self.ignored += selection.is_ignored(path, is_directory=False)
                except FileNotFoundError:
                    continue
                except OSError as error:
                    if error.errno != errno.ENAMETOOLONG:
                        raise
                    self._note_too_long(path)
                if seen % ENTRIES_PER_SLICE == 0:
                    yield
        here = status.st_dev, status.st_ino
        if not seen and self._known_mount_ids.get(directory, here) != here:
            self._note_problem(directory, "is empty and not the one it was; is a disk unmounted?")
            return
        self.directories.add(directory)
        if status.st_dev != parent_device:
            self.mount_ids[directory] = here

    def _note_too_long(self, path: bytes) -> None:
        name = display(path)
        self.problems[path] = (
            f"'{name[:60]}…{name[-60:]}' cannot be read: its path is too long for this system; "
            "move it higher up"
        )

    def _note_problem(self, directory: bytes, what: str) -> None:
        where = display(os.path.join(self._root, directory).rstrip(b"/"))
        self.problems[directory] = f"counts are held: the folder '{where}' {what}"
