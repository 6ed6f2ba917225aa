"""May a version that holds a departed one's bytes be its heir? This looks at one pair."""

import math

from wordstorm.identity.successors import has_last_line
from wordstorm.model.rotation import name_of, rotates
from wordstorm.model.versions import SHORT_BYTES, Arrival, Departure, Version

SAME_TIME_SECONDS = 60.0
TOGETHER_SECONDS = 1.0  # files that events report this close together arrived together
_COPY_SECONDS = 0.2


def departure_of(version: Version) -> Departure:
    assert version.departure
    return version.departure


def may_inherit(old: Version, new: Version) -> bool:
    """`new` must hold the bytes of `old`."""
    if departure_of(old).taken_over_by == new.id or is_very_file(old, new):
        return True
    if _had_one_inode_at_once(old, new):
        return True
    if _fits(old, old.origin, new, new.origin):
        return True
    # A file can also come to have the same bytes by growing, as when a longer one is copied on it.
    is_same = old.content.digest == new.content.digest
    return bool(is_same and new.growth and _fits(old, old.growth or old.origin, new, new.growth))


def is_very_file(old: Version, new: Version) -> bool:
    """Is it the same file, untouched? An inode alone is used again as soon as it is free."""
    is_same = (old.modified, old.content.digest) == (new.modified, new.content.digest)
    return is_same and _has_inode(old, new)


def came_later(old: Version, first: Arrival, second: Arrival) -> bool:
    """Files that arrived together are never each other's heirs. `first` is an arrival of `old`."""
    if second.absent_at >= first.noticed_at:
        return True
    # A new file that is moved at once is never side by side with its heir for long.
    side_by_side = departure_of(old).noticed_at - second.noticed_at
    return side_by_side < min(second.noticed_at - first.noticed_at, _COPY_SECONDS)


def came_too_early(old: Version, arrival: Arrival) -> bool:
    """Did it come over a minute before the departure, while the old version was still seen?"""
    departure = departure_of(old)
    is_early = arrival.noticed_at < departure.noticed_at - SAME_TIME_SECONDS
    return is_early and arrival.noticed_at <= departure.intact_at


def last_recent_moment(old: Version) -> float:
    """Return until when an arrival is of about the same time as this departure."""
    departure = departure_of(old)
    return (departure.due_at or 0) + SAME_TIME_SECONDS if departure.outcome else math.inf


def is_early_copy(old: Version, new: Version) -> bool:
    """Is `new` a generation that lacks only the log's last lines, as `copytruncate` can leave?"""
    was, now, log, copy = name_of(old.path), name_of(new.origin.path), old.content, new.content
    if was.age or not now.age or was.live_path != now.live_path or not (log.sample and copy.sample):
        return False
    lacks_little = 0 < log.size - copy.size <= max(copy.size, SHORT_BYTES)
    opens_alike = log.openings.startswith(copy.openings) and copy.has_bytes
    has_its_lines = log.sample.first_lines.startswith(copy.sample.first_lines)
    has_its_lines = has_its_lines and has_last_line(log.sample, copy.sample)
    is_later = new.origin.noticed_at > old.origin.noticed_at and _is_recent(old, new.origin)
    return lacks_little and opens_alike and has_its_lines and is_later


def _fits(old: Version, first: Arrival, new: Version, second: Arrival) -> bool:
    """Do names and times allow that `second`, an arrival of `new`, was that of the old bytes?"""
    was, now, departure = name_of(old.path), name_of(second.path), departure_of(old)
    if was.family == now.family and (now.age < was.age or was.date not in (None, now.date)):
        return False  # rotation goes one way, and a dated name is used once
    is_same = old.content.digest == new.content.digest
    is_long, has_inode = old.content.size >= SHORT_BYTES, _has_inode(old, new)
    is_recent, is_rotation = _is_recent(old, second), rotates(old.path, second.path)

    if second.path == old.path:
        was_rotated = departure.renamed_to and rotates(old.path, departure.renamed_to)
        if was_rotated:
            return False
        if departure.outcome == "rotated away" and not (is_long or (is_same and was.age)):
            return False  # the next day's banner
        if departure.successor == "a younger generation" and not is_same:
            return False  # a later day, which only starts alike
        is_back = has_inode and departure.how != "missing"
        if not (is_same or departure.successor or is_back):
            return False  # other bytes under a gone file's name are a new document
    elif (was.folder, was.plain) == (now.folder, now.plain) and is_same:
        return True  # compressed or decompressed, even if both were there from the start
    elif is_rotation and is_recent:
        # One scan can find both a log and the copy that is being made of it.
        is_being_copied = is_same and was.folder == now.folder
        if second.noticed_at == first.noticed_at:
            return is_being_copied
        return second.noticed_at > first.noticed_at

    if not came_later(old, first, second):
        return False
    is_related = is_rotation or was.plain == now.plain
    if was.age and now.is_log and not (is_same or is_related or has_inode):
        return False  # another log, which only has the same header
    if is_recent:
        return is_same or is_long or is_related or has_inode
    if departure.successor and not is_rotation:
        return False  # an edit does not make an old copy its heir
    if is_same:
        return is_related
    return is_long and is_related and (was.is_log or second.path == old.path)


def _is_recent(old: Version, arrival: Arrival) -> bool:
    """Did it come within a minute of the departure, or since the old version was last seen?"""
    return not came_too_early(old, arrival) and arrival.noticed_at <= last_recent_moment(old)


def _has_inode(old: Version, new: Version) -> bool:
    return old.inode is not None and old.inode == new.inode and departure_of(old).how != "deleted"


def _had_one_inode_at_once(old: Version, new: Version) -> bool:
    """Then they are one file, which went to and fro between two partitions.

    Each partition keeps its own version of it, and may never see that it was away.
    """
    began_in_time = new.inode_since <= max(old.inode_since, departure_of(old).intact_at)
    lasted = new.departure is None or new.departure.noticed_at > old.inode_since
    return _has_inode(old, new) and began_in_time and lasted
