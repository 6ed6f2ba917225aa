"""What has taken a version's path? For a log: a rewrite, as `sed -i` leaves, or another day?

The old bytes are no longer there to compare, so a log's version keeps a sample of them.
"""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from wordstorm.model.rotation import rotates
from wordstorm.model.versions import CHECKSUM_BYTES, Content, Departure, Sample, Successor, Version

END_BYTES = 8192  # of each end of a file, from which its sample is taken
_SAMPLED = 24
_TELLING_TIMESTAMPS = 3  # a header may have one or two that never change
_TIMESTAMP = re.compile(rb"\d[ T:]\d\d:\d\d:\d\d[\d.,]*|(?<![\w=.])1\d{9,12}\b")
_DATE_BYTES = 9  # before a match, for the rest of its date


class Signs(NamedTuple):
    """What is known of the new file, besides its version."""

    kept_lines: Counter[int]  # see `sampled_lines_in`
    has_events: bool  # so a rename or a deletion of the old file would have been seen
    came_by_rename: bool  # from another name that counts


def sample_of(head: bytes, tail: bytes) -> Sample:
    first_lines, last_lines = _telling(head.splitlines()), _telling(tail.splitlines()[::-1])[::-1]
    first_words = head.split(None, _SAMPLED)[:_SAMPLED]
    return Sample(*map(_joined, (first_lines, last_lines, _timestamps(head), first_words)))


def sampled_lines_in(text: bytes, sample: Sample) -> Counter[int]:
    """Count how often some text has each of the lines of a sample."""
    wanted = {*_each(sample.first_lines), *_each(sample.last_lines)}
    return Counter(filter(wanted.__contains__, map(zlib.crc32, text.splitlines())))


def successor_of(old: Version, new: Version, held: Sequence[Version], signs: Signs) -> Successor:
    """`held` are the versions whose bytes `new` holds, with `modified` as it is on disk now."""
    before, after = old.content.sample, new.content.sample
    is_rewrite = bool(before and after and _is_rewrite(before, after, signs, old.departure))
    younger = [it.content for it in held if _was_rotated_onto(it, old, new)]
    if is_rewrite and _has_timestamps(old.content) and not any(map(_has_timestamps, younger)):
        return "a rewrite"  # even if it begins with a younger one that is only a banner
    if younger:
        return "a younger generation"
    if is_rewrite:
        return "a rewrite"
    if signs.came_by_rename and old.departure and old.departure.was_deleted:
        return "a renamed file"
    return "another day" if _may_be_another_day(old.content, new.content) else "other bytes"


def could_pass_for_growth(younger: Version, old: Version) -> bool:
    """If rotation wrote `younger` over `old`, might `old` only seem to have grown?"""
    is_long_enough = younger.content.size >= old.content.size
    return is_long_enough and younger.content.has_bytes and rotates(younger.path, old.path)


def _was_rotated_onto(other: Version, old: Version, new: Version) -> bool:
    """`new` has the path of `old`, and begins with `other`. It may begin with both."""
    if not new.holds(old):
        return other.content.has_bytes and rotates(other.path, new.path)
    # Between twins, nothing but this tells a rotation from a line that was added to the older.
    is_idle_twin = other.content == old.content and other.modified < new.modified
    return could_pass_for_growth(other, old) and not is_idle_twin


def has_last_line(log: Sample, copy: Sample) -> bool:
    """Is the copy's last whole line among the log's last ones? It may end in half of another."""
    return any(it in _each(log.last_lines) for it in _each(copy.last_lines)[-2:])


def _may_be_another_day(old: Content, new: Content) -> bool:
    """One that cannot be read is likely to be half compressed."""
    if not (old.sample and new.sample):
        return bool(old.sample and not new.digest)
    first_lines = {it.first_lines[:CHECKSUM_BYTES] for it in (old.sample, new.sample)}
    return len(first_lines) == 1 or (_has_timestamps(old) and _has_timestamps(new))


def _has_timestamps(content: Content) -> bool:
    return bool(content.sample and content.sample.first_timestamps)


def _is_rewrite(old: Sample, new: Sample, signs: Signs, departure: Departure | None) -> bool:
    kept_lines = signs.kept_lines
    is_its_end = bool(new.last_lines) and old.last_lines.endswith(new.last_lines)
    if is_its_end or (old.last_lines and Counter(_each(old.last_lines)) <= kept_lines):
        return True
    if old.first_timestamps:  # which no two days share, however alike their lines are
        before, after = {*_each(old.first_timestamps)}, {*_each(new.first_timestamps)}
        shared = len(before & after)
        return shared >= _TELLING_TIMESTAMPS or 2 * shared > min(len(before), len(after)) > 0
    if _keeps_most(old.first_lines, kept_lines) and _keeps_most(old.last_lines, kept_lines):
        return True
    # Every line may have been changed. But days of a log can be this alike too.
    old_words, new_words = Counter(_each(old.first_words)), Counter(_each(new.first_words))
    keeps_words = 2 * (old_words & new_words).total() >= old_words.total()
    was_seen_to_stay = signs.has_events and departure is None
    return was_seen_to_stay and keeps_words and len(old.first_lines) == len(new.first_lines)


def _telling(lines: list[bytes]) -> list[bytes]:
    """Every day can have the same header or traceback, so lines with a timestamp are preferred."""
    return list(islice(filter(_TIMESTAMP.search, lines), _SAMPLED)) or lines[:_SAMPLED]


def _timestamps(text: bytes) -> list[bytes]:
    found = islice(_TIMESTAMP.finditer(text), _SAMPLED)
    dates = ((text[max(it.start() - _DATE_BYTES, 0) : it.start()], it[0]) for it in found)
    return [date.rpartition(b"\n")[2] + time if b":" in time else time for date, time in dates]


def _keeps_most(checksums: bytes, found: Counter[int]) -> bool:
    sampled = Counter(_each(checksums))
    return 2 * (sampled & found).total() > sampled.total()


def _joined(parts: list[bytes]) -> bytes:
    return b"".join(zlib.crc32(it).to_bytes(CHECKSUM_BYTES) for it in parts)


def _each(checksums: bytes) -> list[int]:
    starts = range(0, len(checksums), CHECKSUM_BYTES)
    return [int.from_bytes(checksums[at : at + CHECKSUM_BYTES]) for at in starts]
