"""The one decision. What is in the folder always counts, so only departed text is judged.

1. If another version carries its bytes on, that is its heir, and the text counts once.
2. If it is a log that was rotated away, it is gone, and keeps its counts.
3. If other bytes took its place, or it was a save's backup, it was edited, and its counts go.
4. Otherwise it is gone.
"""

import os
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from typing import Literal, NamedTuple

from wordstorm.identity.heirs import find_heirs, shows_rotation
from wordstorm.identity.rules import SAME_TIME_SECONDS, departure_of
from wordstorm.model.rotation import is_ordinary, name_of, original_of, rotates
from wordstorm.model.versions import Version, VersionId

Fate = Literal["edited", "gone", "rotated away"]


class Folder(NamedTuple):
    """What the folder holds, besides the versions."""

    paths: Container[bytes]  # of the files that count
    rotated: Container[bytes]  # the series that have generations in it, counted or not


def decide(versions: Sequence[Version], folder: Folder) -> dict[VersionId, Version | Fate]:
    """Return the heir or else the fate of each version that has departed.

    One that was kept by an earlier decision can still get an heir, and otherwise stays as it is.
    """
    heirs = find_heirs(versions)
    judge = _Judge(versions, heirs, folder)
    return {
        it.id: heirs.get(it.id) or it.departure.outcome or judge.fate_of(it)
        for it in versions
        if it.departure
    }


def may_be_kept(version: Version, rotated: Container[bytes]) -> bool:
    """If not, `decide` drops it whatever else happens, so its counts may go without waiting."""
    departure, name = departure_of(version), name_of(version.path)
    if departure.how == "ignored":
        return False
    if departure.successor is None or departure.outcome:
        return True
    if not version.content.has_bytes:
        return False
    if departure.successor in ("a younger generation", "a renamed file"):
        return True
    if _was_renamed_as_a_generation(version):
        return True
    if departure.successor == "a rewrite" or name.date:
        return False
    return name.is_numbered or name.series in rotated or (name.is_log and _was_taken_away(version))


class _Judge:
    """Gives the fate of a version that has no heir."""

    def __init__(
        self, versions: Sequence[Version], heirs: Mapping[VersionId, Version], folder: Folder
    ) -> None:
        self._folder, by_id = folder, {it.id: it for it in versions if it.id in heirs}
        self._ancestors = {heir.id: by_id[id] for id, heir in heirs.items()}
        self._present = {it.path: it for it in versions if not it.departure}
        self._generations = defaultdict[bytes, list[Version]](list)
        self._seen_to_rotate = set[bytes]()
        for version in versions:
            if not is_ordinary(version.path):
                series, ancestor = name_of(version.path).series, self._ancestors.get(version.id)
                self._generations[series].append(version)
                if version.has_rotated or (ancestor and shows_rotation(ancestor, version)):
                    self._seen_to_rotate.add(series)

    def fate_of(self, old: Version) -> Fate:
        departure, name = departure_of(old), name_of(old.path)
        is_log = name.is_log or name.series in self._seen_to_rotate
        if not may_be_kept(old, self._folder.rotated):
            return "edited"
        if not old.content.has_bytes and (is_log or departure.renamed_to):
            return "edited"  # there is no text to keep, and it has only made way for another
        if self._was_rotated_away(old, is_log):
            return "rotated away"
        if departure.successor:
            return "gone" if self._made_way_for_another(old) else "edited"
        if is_log:
            return "gone"
        was_renamed_and_edited = departure.renamed_to in self._folder.paths
        return "edited" if was_renamed_and_edited or self._was_backup(old) else "gone"

    def _was_rotated_away(self, old: Version, is_log: bool) -> bool:
        departure, name = departure_of(old), name_of(old.path)
        if departure.successor == "a younger generation" or _was_renamed_as_a_generation(old):
            return True
        if departure.successor is None:
            return is_log and name.age > 0
        if not is_log:
            has_live_file = name.is_numbered and name.live_path in self._present
            return has_live_file and self._has_log_moved_on(old)
        if name.is_log and _was_taken_away(old):
            return True
        return self._has_log_moved_on(old) if name.age else name.series in self._folder.rotated

    def _has_log_moved_on(self, old: Version) -> bool:
        """Other bytes under a generation's name are an edit, if all younger ones have stayed."""
        departure, name = departure_of(old), name_of(old.path)
        live = self._present.get(name.live_path)
        if departure.successor == "another day" or live is None or not live.content.has_bytes:
            return True
        for other in (live, *self._generations[name.series]):
            if name_of(other.path).folder == name.folder and rotates(other.path, old.path):
                left_at = other.departure.noticed_at if other.departure else 0
                has_just_left = left_at >= departure.noticed_at - SAME_TIME_SECONDS
                if has_just_left or other.inode_since > departure.intact_at:
                    return True
        return False

    def _made_way_for_another(self, old: Version) -> bool:
        """Was it deleted for another counted file to take its name, and not for its own draft?"""
        successor = self._present.get(old.path)
        if departure_of(old).successor != "a renamed file" or successor is None:
            return False
        first_path = self._ancestors.get(successor.id, successor).origin.path
        return _stem(first_path) != _stem(old.path)

    def _was_backup(self, old: Version) -> bool:
        original = original_of(old.path)
        return bool(original and original in self._folder.paths and not name_of(original).is_log)


def _was_renamed_as_a_generation(version: Version) -> bool:
    new_path = departure_of(version).renamed_to
    if new_path is None or not rotates(version.path, new_path):
        return False
    return name_of(new_path).is_log or not name_of(new_path).may_be_backup


def _was_taken_away(version: Version) -> bool:
    """Did events show it leave, other than as an editor's backup?"""
    departure = departure_of(version)
    if departure.how == "renamed":
        return not (departure.renamed_to or b"").endswith((b"~", b".tmp"))
    return departure.how in ("deleted", "moved out")


def _stem(path: bytes) -> bytes:
    return os.path.basename(path).partition(b".")[0]
