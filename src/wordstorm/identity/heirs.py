"""Which version is the heir of which? One heir, one ancestor, and the longest text first."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import pairwise, takewhile

from msgspec.structs import replace

from wordstorm.identity import rules
from wordstorm.model.rotation import name_of, rotates
from wordstorm.model.versions import Version, VersionId, new_version_id


def find_heirs(versions: Sequence[Version]) -> dict[VersionId, Version]:
    """Return the heir of each departed version that has one. An heir may have departed too."""
    return _Matching(versions).heirs


def as_heir(heir: Version, ancestor: Version) -> Version:
    """Return `heir` with its ancestor's arrival, so that it is not taken for another's heir too.

    It gets a new id. So a version only ever lists older ids, and no two can list each other.
    """
    growth = heir.growth or heir.origin
    if heir.content.digest == ancestor.content.digest:
        growth = ancestor.growth or ancestor.origin
    origin = min(ancestor.origin, heir.origin, key=lambda it: it.noticed_at)
    inode_since = heir.inode_since
    if heir.inode is not None and heir.inode == ancestor.inode:
        inode_since = min(inode_since, ancestor.inode_since)
    return replace(
        heir,
        id=new_version_id(),
        inode_since=inode_since,
        origin=origin,
        growth=None if growth == origin else growth,
        prefixes=tuple({*heir.prefixes, *ancestor.prefixes}),
        ancestors=tuple(dict.fromkeys((*ancestor.ancestors, *heir.ancestors))),
        has_rotated=heir.has_rotated or ancestor.has_rotated or shows_rotation(ancestor, heir),
    )


def shows_rotation(old: Version, heir: Version) -> bool:
    return rotates(old.path, heir.path) and not name_of(heir.path).may_be_backup


class _Matching:
    def __init__(self, versions: Sequence[Version]) -> None:
        self.heirs: dict[VersionId, Version] = {}
        self._ancestors: dict[VersionId, Version] = {}
        departed = {it.id: it for it in versions if it.departure}
        for version in versions:
            for id in version.ancestors:
                if departed.pop(id, None):  # an earlier decision, which is still being carried out
                    self.heirs[id] = version
        candidates = [it for it in versions if _may_be_heir(it) and it.id not in self.heirs]
        groups = _by(lambda it: it.content.digest, departed.values())
        holders = defaultdict[Hashable, list[Version]](list)
        for version in candidates:
            for digest in groups.keys() & {version.content.digest, *version.prefixes}:
                holders[digest].append(version)
        for digest in sorted(holders, key=lambda it: -groups[it][0].content.size):
            self._pair(groups[digest], holders[digest])
        self._pair_early_copies(departed.values(), candidates)

    def _pair(self, group: list[Version], holders: list[Version]) -> None:
        """Find heirs for `group`, all of which have the same bytes, among those that hold them.

        The pairs that have most in common are made first.
        """
        size = group[0].content.size
        free = {it.id: it for it in map(self._earliest, holders) if it.content.size >= size}
        heirs = sorted(_with_bursts_joined(free.values(), group), key=_last_noticed)
        # The latest first: a file that moved twice is then paired step by step.
        group = sorted(group, key=lambda it: (-it.inode_since, it.id))
        generations = [it for it in heirs if name_of(it.path).age]
        grown = [it for it in heirs if it.content.size > size]

        # The very file, and then the one that took its record over as it was read.
        self._pair_by(lambda it: it.inode and (it.inode, it.modified), group, heirs, _newest_first)
        for old in group:
            taker = rules.departure_of(old).taken_over_by
            self._pair_with_first(old, [free[taker]] if taker in free else [])
        # Rotated by renaming. That outranks a new log that has the same bytes by chance.
        self._pair_by(lambda it: it.inode, group, generations, _older_names)
        # Saved again as it was.
        self._pair_by(lambda it: (it.path, it.content.digest), group, heirs, _newest_first)
        # Rotated by copying or compressing: beside the log, or else into another folder.
        self._pair_by(lambda it: name_of(it.path).live_path, group, generations, _older_names)
        self._pair_by(lambda it: name_of(it.path).series, group, generations, _older_names)
        # Saved with more, compressed, or moved and given more.
        self._pair_by(lambda it: it.path, group, heirs, _newest_first)
        self._pair_by(lambda it: name_of(it.path).live_path, group, heirs, _newest_first)
        self._pair_by(lambda it: it.inode, group, grown, _newest_first)
        # Copied, under its own name or any. That is less likely of a file that was edited.
        group.sort(key=lambda it: rules.departure_of(it).successor is not None)
        self._pair_by(lambda it: name_of(it.path).family, group, heirs, _later_ones)
        self._pair_by(lambda _: True, group, heirs, _later_and_recent_ones)

    def _pair_by(
        self,
        likeness: Callable[[Version], Hashable],
        group: list[Version],
        heirs: list[Version],
        choose: Callable[[Version, list[Version]], Iterable[Version]],
    ) -> None:
        if not (unpaired := [it for it in group if it.id not in self.heirs]):
            return
        alike = _by(likeness, (it for it in heirs if it.id not in self._ancestors))
        for old in unpaired:
            some = alike.get(likeness(old), [])
            if heir := self._pair_with_first(old, choose(old, some)):
                del some[_place_of(heir, some)]

    def _pair_with_first(self, old: Version, heirs: Iterable[Version]) -> Version | None:
        for new in heirs:
            if self._may_pair(old, new) and rules.may_inherit(old, new):
                self.heirs[old.id], self._ancestors[new.id] = new, old
                return new
        return None

    def _pair_early_copies(self, departed: Iterable[Version], candidates: list[Version]) -> None:
        logs = [it for it in departed if it.content.sample and it.id not in self.heirs]
        sampled = (it for it in candidates if it.content.sample) if logs else ()
        generations = _by(lambda it: name_of(it.origin.path).live_path, sampled)
        for old in logs:
            for new in generations.get(old.path, ()):
                if self._may_pair(old, new) and rules.is_early_copy(old, new):
                    self.heirs[old.id], self._ancestors[new.id] = new, old

    def _may_pair(self, old: Version, new: Version) -> bool:
        """Are both still unpaired, and would pairing them make no circle?"""
        if old.id in self.heirs or new.id in self._ancestors:
            return False
        while new.id in self.heirs:
            new = self.heirs[new.id]
        return new.id != old.id

    def _earliest(self, version: Version) -> Version:
        """A version's ancestor begins with the same bytes, and may have an ancestor in turn."""
        while version.id in self._ancestors:
            version = self._ancestors[version.id]
        return version


def _may_be_heir(version: Version) -> bool:
    """Gone files never displace each other."""
    return version.is_counted and not (version.departure and version.departure.outcome)


def _by(
    key: Callable[[Version], Hashable], versions: Iterable[Version]
) -> dict[Hashable, list[Version]]:
    """Group versions, leaving out those that have no key."""
    groups = defaultdict[Hashable, list[Version]](list)
    for version in versions:
        if value := key(version):
            groups[value].append(version)
    return groups


def _last_noticed(version: Version) -> float:
    return (version.growth or version.origin).noticed_at


def _with_bursts_joined(heirs: Iterable[Version], group: list[Version]) -> list[Version]:
    """Alike files that came one right after another arrived together, however long all took."""
    heirs = list(heirs)
    every = sorted(
        {it.id: it for it in (*group, *heirs)}.values(), key=lambda it: it.origin.noticed_at
    )
    absent_at = {it.id: it.origin.absent_at for it in every}
    for before, after in pairwise(every):
        if after.origin.absent_at < before.origin.noticed_at:
            absent_at[after.id] = min(absent_at[after.id], absent_at[before.id])
    return [replace(it, origin=replace(it.origin, absent_at=absent_at[it.id])) for it in heirs]


def _place_of(heir: Version, heirs: list[Version]) -> int:
    at = bisect_right(heirs, _last_noticed(heir), key=_last_noticed) - 1
    while heirs[at] is not heir:
        at -= 1
    return at


# A folder can hold any number of identical files, so these skip the heirs that cannot qualify.


def _newest_first(old: Version, heirs: list[Version]) -> Iterable[Version]:
    return reversed(heirs)


def _older_names(old: Version, heirs: list[Version]) -> Iterator[Version]:
    return (it for it in heirs if rotates(old.path, it.path))


def _later_ones(old: Version, heirs: list[Version], end: int | None = None) -> Iterator[Version]:
    for at in reversed(range(len(heirs) if end is None else end)):
        new = heirs[at]
        is_later = rules.came_later(old, old.origin, new.growth or new.origin)
        if not is_later and not name_of(new.path).age:
            return
        yield new


def _later_and_recent_ones(old: Version, heirs: list[Version]) -> Iterator[Version]:
    end = bisect_right(heirs, rules.last_recent_moment(old), key=lambda it: it.origin.noticed_at)
    later = _later_ones(old, heirs, end)
    return takewhile(lambda it: not rules.came_too_early(old, it.growth or it.origin), later)
