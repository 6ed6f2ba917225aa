"""All that is known of one version of a file: its bytes, its arrival and its departure.

These are stored, so they are part of the storage format. The package `identity` judges by them.
"""

import hashlib
import random
from typing import Literal, NewType

import msgspec

# Random, so that none is used twice even if Redis goes back in time.
VersionId = NewType("VersionId", bytes)
SHORT_BYTES = 256  # many unrelated files begin with the same few bytes
CHECKSUM_BYTES = 4
_random_bytes = random.Random().randbytes  # os.urandom would be a system call for each file
_DIGEST_OF_NOTHING = hashlib.sha256().digest()[:16]


class Sample(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Checksums of a few parts of a log, end to end, by which a rewrite of it is recognised."""

    first_lines: bytes
    last_lines: bytes
    first_timestamps: bytes
    first_words: bytes


class Content(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A file's bytes, after decompression. source/content.py works these out."""

    digest: bytes = b""  # empty if they cannot be counted
    size: int = 0
    openings: bytes = b""  # checksums of its first 256 bytes, 512, and so on up to 64 KiB
    sample: Sample | None = None  # only of a file that may be a log

    @property
    def has_bytes(self) -> bool:
        return self.digest not in (b"", _DIGEST_OF_NOTHING)

    def all_openings(self) -> list[bytes]:
        """Return the `openings` that a shorter file has, if this begins with it."""
        return [self.openings[:end] for end in range(0, len(self.openings) + 1, CHECKSUM_BYTES)]


class Arrival(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """Some bytes came to `path` between two moments."""

    path: bytes
    absent_at: float
    noticed_at: float


How = Literal["deleted", "moved out", "renamed", "missing", "folder missing", "ignored"]
Successor = Literal[
    "other bytes", "a rewrite", "another day", "a younger generation", "a renamed file"
]


class Departure(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A version left its path between two moments."""

    intact_at: float
    noticed_at: float
    how: How = "missing"  # only events tell the first three
    renamed_to: bytes | None = None  # the last name that events gave it
    was_deleted: bool = False  # under any name, before another file took its path
    successor: Successor | None = None  # what took its path, unless that stayed empty for a while
    taken_over_by: VersionId | None = None  # the version that has taken over its stored pieces
    # It is judged once the folder has been read up to this moment. None while it may yet be back.
    due_at: float | None = None
    outcome: Literal["gone", "rotated away"] | None = None  # once it has been judged, and kept


class Version(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """A file under one name. It stays the same version while it only grows."""

    id: VersionId
    path: bytes  # where it is, or was when it departed
    content: Content
    inode: int | None  # None if it has several names, so that the inode proves nothing
    modified: float
    inode_since: float  # when it was first noticed with this inode
    origin: Arrival  # its own, or that of its earliest ancestor
    growth: Arrival | None = None  # of its latest bytes, if it has grown since then
    prefixes: tuple[bytes, ...] = ()  # the digests of other versions that it begins with
    ancestors: tuple[VersionId, ...] = ()  # those that it is the heir of, or the latest of them
    has_rotated: bool = False  # so its family is a log, whatever it is called
    departure: Departure | None = None
    is_counted: bool = True  # or has been. Only such a version can stand for another

    def holds(self, other: "Version") -> bool:
        """Is it known to have the other's bytes, with or without more after them?"""
        digest = other.content.digest
        return digest == self.content.digest != b"" or digest in self.prefixes


def new_version_id() -> VersionId:
    return VersionId(_random_bytes(8))
