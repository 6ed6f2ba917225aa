"""One round of judging: read every ledger, ask `decide`, and send each partition its verdicts.

An heir first takes note of its ancestors. One in another partition is dropped only by a later
round, once that note is saved. So no crash or failover leaves a file in no partition.
"""

import os
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from msgspec.structs import replace

from wordstorm.identity.decision import Fate, Folder, decide
from wordstorm.identity.prefixes import likely_prefixes, sizes_to_hash
from wordstorm.model.files import PieceRecord
from wordstorm.model.ids import FileId
from wordstorm.model.settings import Settings
from wordstorm.model.versions import Version, VersionId
from wordstorm.source.reading import Reading
from wordstorm.store import durability, records, verdicts
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys
from wordstorm.store.verdicts import State, Verdict

Partition = tuple[RedisClient, Keys]

# An heir lists all its ancestors that are on record. It also lists so many that have been dropped,
# since another partition's Redis may go back in time.
_DROPPED_ANCESTORS = 32


class _Entry(NamedTuple):
    version: Version
    partition: int
    path: bytes  # of its record
    pieces: list[PieceRecord] | FileId  # or the file whose pieces they are


class Outcome(NamedTuple):
    verdicts: int
    needs_follow_up: bool  # another round must follow, once they have been carried out
    latest_at: float  # of all arrivals and departures on record, whether due or not


class Rounds:
    """For one thread at a time. It needs only the partitions' Redis, and the folder."""

    def __init__(self, root: bytes, settings: Settings, partitions: Sequence[Partition]) -> None:
        self._root, self._settings, self._partitions = root, settings, partitions
        self._prefixes: dict[VersionId, dict[int, bytes]] = {}  # that have been read, by size

    def judge(self, until: float, states: Sequence[State], rotated: Container[bytes]) -> Outcome:
        """Judge all that was due by `until`. `states` must have been read first."""
        entries = self._read_ledgers()
        every = [it.version for it in entries.values()]
        paths = {it.path for it in every if not it.departure}
        versions = self._with_prefixes([it for it in every if it.inode_since <= until])
        found = decide(versions, Folder(paths, rotated))
        plan = _Plan(entries, found, until)
        for id, ancestors in plan.ancestors.items():
            plan.verdicts[entries[id].partition][id].pieces = self._earliest_pieces(ancestors)
        self._send(plan.verdicts)
        with ThreadPoolExecutor(len(self._partitions)) as threads:
            list(threads.map(lambda it: self._await_saved(it, states[it]), plan.must_be_saved))
        self._send(plan.drops)
        sent = sum(map(len, [*plan.verdicts.values(), *plan.drops.values()]))
        moments = (max(it.inode_since, (it.departure and it.departure.due_at) or 0) for it in every)
        return Outcome(sent, plan.needs_follow_up, max(moments, default=0))

    def _send(self, by_partition: Mapping[int, Mapping[VersionId, Verdict]]) -> None:
        for number, some in by_partition.items():
            verdicts.send(*self._partitions[number], some)

    def _await_saved(self, number: int, state: State) -> None:
        """Wait until no crash or failover can take back what has just been read of a partition."""
        (client, keys), held = self._partitions[number], state.lease
        if not held or durability.sync(client, keys, held.token, needs_disk=False) < held.number:
            raise durability.NotSavedError(f"partition {number} has no spout, or a new one")

    def _read_ledgers(self) -> dict[VersionId, _Entry]:
        entries = {}
        for number, partition in enumerate(self._partitions):
            for page in records.stored_records(*partition):
                for it in (it for it in page if it.state != "lost"):
                    entries[it.version.id] = _Entry(
                        it.candidate, number, it.path, it.inherited or it.id
                    )
            for id, replaced in records.stored_replaced(*partition).items():
                entries[id] = _Entry(replaced.version, number, b"", replaced.pieces)
        return entries

    def _with_prefixes(self, versions: list[Version]) -> list[Version]:
        """Find out which of the departed versions each of the others begins with."""
        departed = {it.content.digest for it in versions if it.departure}
        known, self._prefixes, found = self._prefixes, {}, {}
        for version, sizes in sizes_to_hash(versions):
            digests = self._prefixes[version.id] = known.get(version.id, {})
            if not version.departure and not sizes <= digests.keys():
                digests |= self._read_prefixes(version, sizes)
            found[version.id] = departed.intersection(digests.values())
        for version, digest in likely_prefixes(versions):
            found.setdefault(version.id, set()).add(digest)
        return [
            replace(it, prefixes=(*it.prefixes, *found[it.id])) if found.get(it.id) else it
            for it in versions
        ]

    def _read_prefixes(self, version: Version, sizes: set[int]) -> dict[int, bytes]:
        try:
            with Reading(os.path.join(self._root, version.path), self._settings) as reading:
                prefixes = reading.prefixes({*sizes, version.content.size})
        except OSError:
            return {}
        return prefixes if prefixes.get(version.content.size) == version.content.digest else {}

    def _earliest_pieces(self, ancestors: list[_Entry]) -> list[PieceRecord]:
        for _, partition, _, pieces in reversed(ancestors):
            if not isinstance(pieces, list):
                pieces = records.pieces_of(*self._partitions[partition], [pieces])[pieces]
            if pieces:
                return pieces
        return []


class _Plan:
    """The verdicts that follow from a decision."""

    def __init__(
        self, entries: dict[VersionId, _Entry], found: dict[VersionId, Version | Fate], until: float
    ) -> None:
        self._entries = entries
        self._digests = {it.version.content.digest for it in entries.values()}
        self.verdicts = defaultdict[int, dict[VersionId, Verdict]](dict)  # by partition
        self.ancestors: dict[VersionId, list[_Entry]] = {}  # by heir, the nearest first
        # These wait until the partitions of their heirs are saved.
        self.drops = defaultdict[int, dict[VersionId, Verdict]](dict)
        self.must_be_saved: set[int] = set()
        self.needs_follow_up = False
        due = {id: it for id, it in found.items() if _is_due(entries[id].version, until)}
        heirs = {it.id for it in found.values() if isinstance(it, Version)}
        ancestor_of: dict[VersionId, VersionId] = {}
        for id, outcome in due.items():
            entry = entries[id]
            if not isinstance(outcome, Version):
                if id not in heirs and not _is_judged(entry.version):  # an heir has to outlast them
                    self._add(id, Verdict(entry.path, fate=outcome))
            elif id in outcome.ancestors:
                self.must_be_saved.add(entries[outcome.id].partition)
                self.drops[entry.partition][id] = Verdict(entry.path)
                self.needs_follow_up |= outcome.departure is not None
            else:
                ancestor_of[outcome.id] = id
        for id in ancestor_of.keys() - ancestor_of.values():
            self._add_inheritance(id, ancestor_of)

    def _add_inheritance(self, id: VersionId, ancestor_of: dict[VersionId, VersionId]) -> None:
        heir, chain = self._entries[id], [self._entries[ancestor_of[id]]]
        while chain[-1].version.id in ancestor_of:
            chain.append(self._entries[ancestor_of[chain[-1].version.id]])
        own = [(it.version.id, it.path) for it in chain if it.partition == heir.partition]
        verdict = Verdict(heir.path, [it.version for it in chain], own)
        line = [it.version for it in (*reversed(chain), heir)]
        ids = list(dict.fromkeys(id for it in line for id in (*it.ancestors, it.id)))
        dropped = [it for it in ids if it not in self._entries]
        forgotten = set(dropped[:-_DROPPED_ANCESTORS])
        verdict.ancestor_ids = tuple(it for it in ids if it not in forgotten)
        verdict.prefixes = tuple({prefix for it in line for prefix in it.prefixes} & self._digests)
        self._add(id, verdict)
        self.ancestors[id] = chain
        self.needs_follow_up |= len(own) < len(chain)

    def _add(self, id: VersionId, verdict: Verdict) -> None:
        self.verdicts[self._entries[id].partition][id] = verdict


def _is_due(version: Version, until: float) -> bool:
    due_at = version.departure.due_at if version.departure else None
    return _is_judged(version) or (due_at is not None and due_at <= until)


def _is_judged(version: Version) -> bool:
    return bool(version.departure and version.departure.outcome)
