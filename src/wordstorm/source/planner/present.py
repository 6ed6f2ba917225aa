"""Which file is the one that has just been read, and what became of the one that had its name?"""

from wordstorm.model.files import FileRecord
from wordstorm.source.claims import token_of
from wordstorm.source.planner.cases import Count, Present, Recheck, Remove, SetAside, Step
from wordstorm.source.planner.evidence import Evidence, UnreadError, may_follow
from wordstorm.source.policy import Policy
from wordstorm.source.rotation import name_of

_MOST_SUITORS = 3


def plan_present(case: Present, policy: Policy) -> list[Step]:
    """The last step is a Count, unless the only one is an Inspect."""
    if not case.records:
        return [Count(None)]
    try:
        return _plan_claim(case) if policy.moves_files else _Planner(case, policy).steps()
    except UnreadError as unread:
        return [unread.step]


def _plan_claim(case: Present) -> list[Step]:
    """Every drop is a new file, whatever its bytes. A claim is one file, wherever it moves."""
    own, token = case.records.get(case.path), token_of(case.path)
    if own:
        is_same = token or own.is_in_place or own.state == "left"
        return [Count(own)] if is_same else [SetAside(own), Count(None)]
    moved = (it for it in case.records.values() if it.path not in case.listing)
    return [Count(next((it for it in moved if token and token_of(it.path) == token), None))]


class _Planner:
    def __init__(self, case: Present, policy: Policy) -> None:
        self._case, self._policy, self._path = case, policy, case.path
        self._evidence = Evidence(case)
        # The longest match is the best, and among copies, the very file.
        inode = case.listing[case.path].inode
        self._records = sorted(
            (it for it in case.records.values() if it.state not in {"done", "lost"}),
            key=lambda it: (-it.content.size, it.path != case.path, it.inode != inode, it.id),
        )

    def steps(self) -> list[Step]:
        evidence, own = self._evidence, self._case.records.get(self._path)
        is_own = own in self._records and not (
            own and self._policy.keeps_departed and evidence.is_away(own)
        )
        source = self._source(own if is_own else None)
        if own and source is own and is_own:
            return self._carrying_on(own, own)
        steps = self._live_log_first(source)
        if own and own is not source:
            if not is_own:
                steps.append(SetAside(own))
            elif kept := self._kept(own, source):
                steps += kept
            elif source:
                steps.append(Remove(own))
            else:
                source = own  # an edit
        return [*steps, *self._carrying_on(source, own)]

    def _source(self, own: FileRecord | None) -> FileRecord | None:
        """Return the record that the file carries on, going by its bytes and else by events."""
        evidence, path = self._evidence, self._path
        matches = (it for it in self._records if evidence.begins_with(path, it))
        for record in matches:
            if record is own or (evidence.carries_on(path, record) and evidence.has_left(record)):
                return record
        for test in (evidence.carries_on, evidence.was_renamed_to):
            for record in self._records:
                if record is not own and test(path, record) and evidence.has_left(record):
                    return record
        return None

    def _gives_way(self, record: FileRecord) -> bool:
        """Has it left, with the same bytes as this file? Or was it moved here, and written over?"""
        evidence = self._evidence
        if not record.is_in_place and evidence.is_same(record):
            return True
        # A file that grows as it moves can be counted in partitions that are out of touch.
        if self._policy.has_partitions and evidence.is_earlier_self(record):
            return True
        return evidence.was_renamed_to(self._path, record) and evidence.has_left(record)

    def _carrying_on(self, source: FileRecord | None, own: FileRecord | None) -> list[Step]:
        """It is `source`, which may have been counted as a copy of a file that has left."""
        evidence = self._evidence
        others = [it for it in self._records if it is not source and it is not own]
        originals = (
            it
            for it in others
            if source
            and it.state == "left"
            and may_follow(evidence.trace(it), source, self._policy)
            and evidence.carries_on(self._path, it)
        )
        original = next(originals, None)
        removed = [it for it in others if it is original or self._gives_way(it)]
        if source and original and original.has_counts and original.arrived < source.arrived:
            # The original is the one that knows when the text arrived.
            removed = [it for it in [source, *removed] if it is not original]
            return [*map(Remove, removed), Count(original)]
        return [*map(Remove, removed), Count(source)]

    def _kept(self, own: FileRecord, source: FileRecord | None) -> list[Step]:
        """Other bytes have taken its name. Return no steps if that is an edit."""
        if not own.content.has_bytes:
            return []
        if self._policy.keeps_departed and (
            self._evidence.was_rotated(own) or (source and self._was_succeeded(own, source))
        ):
            return [SetAside(own)]
        heir = self._heir(own)
        return [SetAside(own), Recheck(heir)] if heir else []

    def _was_succeeded(self, own: FileRecord, source: FileRecord) -> bool:
        """Had it gone before a counted file took its name, or was that moved straight over it?"""
        if source.state == "gone" or not source.content.has_bytes:
            return False
        if (trace := self._evidence.trace(own)).has_events:
            return trace.place != own.path and trace.backup_of != own.path
        # With no events, the sign is a chain: the name that `source` had is taken too.
        return source.path in self._case.listing or self._evidence.trace(source).was_set_aside

    def _heir(self, own: FileRecord) -> bytes | None:
        """Return where in the folder its bytes have gone, if anywhere."""
        case, evidence, trace = self._case, self._evidence, self._evidence.trace(own)

        def is_free(path: bytes) -> bool:
            there = case.records.get(path)
            is_new = there is None or not evidence.is_as_read(path)
            return is_new or (there is not None and may_follow(trace, there, self._policy))

        listed = {path: it for path, it in case.listing.items() if it.is_selected and is_free(path)}
        listed.pop(self._path, None)
        if trace.place in listed and evidence.was_renamed_to(trace.place, own):
            return trace.place
        suitors = sorted(
            listed, key=lambda it: (listed[it].inode != own.inode, -listed[it].modified)
        )
        return next((it for it in suitors[:_MOST_SUITORS] if evidence.carries_on(it, own)), None)

    def _live_log_first(self, source: FileRecord | None) -> list[Step]:
        """Once this file is on record, it is no longer a sign that its live log was rotated."""
        name, evidence = name_of(self._path), self._evidence
        live = self._case.records.get(self._case.live)
        if not (live and name.is_rotated and self._policy.keeps_departed and name.is_log):
            return []
        if live is source or not (live.is_in_place and live.content.has_bytes):
            return []
        was_rotated = live.path in self._case.listing and evidence.times_show_rotation(live)
        return [SetAside(live)] if was_rotated and evidence.has_left(live) else []
