"""How does `--done-dir` take a file out of the folder, so that no crash loses or repeats it?

A file is first renamed into a hidden directory of its own beside it. That directory, the *claim*,
is its identity from then on, whatever is dropped under its old name.
"""

import contextlib
import errno
import fcntl
import filecmp
import os
import re
import secrets
import shutil
import signal
import sys
from collections.abc import Iterator

from wordstorm.model import limits
from wordstorm.source.paths import CLAIM_PREFIX, is_claim


def claim(root: bytes, path: bytes, partition: int) -> bytes:
    """Claim the file at `path`, and return the claim. Both are relative to `root`."""
    directory, name = os.path.split(path)
    token = secrets.token_hex(8) + (f"-p{partition}" if partition else "")
    claimed = os.path.join(directory, CLAIM_PREFIX + token.encode(), name)
    source, target = os.path.join(root, path), os.path.join(root, claimed)
    os.mkdir(os.path.dirname(target))
    try:
        os.rename(source, target)
    except OSError:
        os.rmdir(os.path.dirname(target))
        raise
    return claimed


def dropped_as(claimed: bytes) -> bytes:
    hidden, name = os.path.split(claimed)
    return os.path.join(os.path.dirname(hidden), name)


def token_of(path: bytes) -> bytes | None:
    """Return what tells a claim from all others, wherever its folder is moved to."""
    return os.path.basename(os.path.dirname(path)) if is_claim(path) else None


def partition_of_claim(claimed: bytes) -> int:
    """It stays with the partition that made it, wherever its folder is moved to."""
    found = re.search(rb"-p(\d+)$", token_of(claimed) or b"")
    return int(found[1]) if found else 0


def is_being_written(path: bytes) -> bool:
    """Does some program on this machine hold the file open for writing? Only Linux can tell."""
    if sys.platform != "linux":
        return False
    try:
        with open(path, "rb") as file:
            # Whoever opens the file during the lease causes a signal; this one is ignored.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return error.errno == errno.EAGAIN and not _is_remote(path)
    return False


def _is_remote(path: bytes) -> bool:
    """Network file systems refuse leases whether or not anyone is writing."""
    with open("/proc/self/mountinfo") as mounts:
        device = os.stat(path).st_dev
        mine = f"{os.major(device)}:{os.minor(device)}"
        kinds = [line.split(" - ")[1].split()[0] for line in mounts if line.split()[2] == mine]
    return any(kind.startswith(("nfs", "cifs", "smb")) for kind in kinds)


def release(source: bytes, target: bytes) -> Iterator[None]:
    """Move a claimed file to `target`, in slices. FileExistsError if other bytes are there."""
    _make_directories(os.path.dirname(target))
    if os.path.lexists(target):
        # The same bytes are there if a crash came between copying and deleting.
        if os.path.islink(target) or not filecmp.cmp(source, target, shallow=False):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST))
        os.unlink(source)
    else:
        try:
            os.rename(source, target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
            yield from _copy(source, target)
            os.unlink(source)
    with contextlib.suppress(OSError):
        os.rmdir(os.path.dirname(source))


def _make_directories(path: bytes) -> None:
    """Unlike `os.makedirs`, this does not recurse, and so works at any depth."""
    missing = []
    while not os.path.isdir(path):
        missing.append(path)
        path = os.path.dirname(path)
    for directory in reversed(missing):
        with contextlib.suppress(FileExistsError):
            os.mkdir(directory)


def _copy(source: bytes, target: bytes) -> Iterator[None]:
    partial = os.path.join(os.path.dirname(target), os.path.basename(os.path.dirname(source)))
    try:
        with open(source, "rb") as reader, open(partial, "wb") as writer:
            while chunk := reader.read(limits.MIB):
                writer.write(chunk)
                writer.flush()
                os.fsync(writer.fileno())
                yield
        shutil.copystat(source, partial)
        os.rename(partial, target)
    except OSError:
        with contextlib.suppress(OSError):
            os.unlink(partial)
        raise
    directory = os.open(os.path.dirname(target), os.O_RDONLY)
    try:
        os.fsync(directory)  # or a power cut could leave the file under neither name
    finally:
        os.close(directory)
