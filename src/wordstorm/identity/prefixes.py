"""Which files may begin with a departed version's bytes? Only reading them can tell."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import permutations

from wordstorm.identity.rules import departure_of
from wordstorm.model.rotation import name_of
from wordstorm.model.versions import Version


@dataclass(slots=True)
class _Alike:
    sizes: set[int] = field(default_factory=set)
    first_noticed_at: float = math.inf


def sizes_to_hash(versions: Sequence[Version]) -> Iterator[tuple[Version, set[int]]]:
    """Yield each such version, with the sizes of the prefixes to take digests of."""
    departed = defaultdict[Hashable, _Alike](_Alike)
    for old in versions:
        if old.departure and old.content.has_bytes:
            for key in _keys(old, [old.content.openings]):
                alike = departed[key]
                alike.sizes.add(old.content.size)
                alike.first_noticed_at = min(alike.first_noticed_at, old.origin.noticed_at)
    for new in versions:
        sizes = set[int]()
        for key in departed.keys() & _keys(new, new.content.all_openings()):
            if key == new.inode or new.origin.noticed_at > departed[key].first_noticed_at:
                sizes.update(it for it in departed[key].sizes if it < new.content.size)
        if sizes:
            yield new, sizes


def likely_prefixes(versions: Sequence[Version]) -> Iterator[tuple[Version, bytes]]:
    """One that has departed too cannot be read. The same inode and openings must do for it."""
    by_inode = defaultdict[int, list[Version]](list)
    for version in versions:
        if version.departure and not version.departure.outcome and version.inode:
            by_inode[version.inode].append(version)
    for old, new in (it for alike in by_inode.values() for it in permutations(alike, 2)):
        opens_alike = old.content.openings and new.content.openings.startswith(old.content.openings)
        was_moved = old.path != new.path and departure_of(old).how != "deleted"
        if opens_alike and was_moved and old.content.size < new.content.size:
            yield new, old.content.digest


def _keys(version: Version, openings: list[bytes]) -> list[Hashable]:
    """A short file has no openings. It is carried on only under a related name, or by its inode."""
    keys: list[Hashable] = [it or (name_of(version.path).family,) for it in openings]
    return keys if version.inode is None else [*keys, version.inode]
