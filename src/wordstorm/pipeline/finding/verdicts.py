"""How does a partition carry out the arbiter's verdicts? Each takes effect in one commit."""

import contextlib
import math

from msgspec.structs import replace

from wordstorm.identity.decision import Fate
from wordstorm.identity.heirs import as_heir
from wordstorm.identity.rules import departure_of
from wordstorm.model.errors import SegmentError
from wordstorm.model.files import FileRecord, Replaced
from wordstorm.model.rotation import name_of, rotates
from wordstorm.model.versions import Version, VersionId
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.finding.tracker import Tracker
from wordstorm.source.paths import display
from wordstorm.store import verdicts
from wordstorm.store.verdicts import Verdict

_POLL_SECONDS = 0.2


def history_of(ancestor: Version, heir: Version) -> str | None:
    """Say, for the heir's receipt, how it came by its text."""
    old, new = name_of(ancestor.path), name_of(heir.path)
    if ancestor.path == heir.path:
        return "restored" if departure_of(ancestor).outcome else None
    if rotates(ancestor.path, heir.path):
        verb = "rotated"
    elif (old.folder, old.plain) == (new.folder, new.plain) and len(heir.path) > len(ancestor.path):
        verb = "compressed"
    else:
        verb = "moved"
    return f"{verb} from {display(ancestor.path)}"


class Verdicts:
    def __init__(self, owner: Owner, tracker: Tracker) -> None:
        self._owner, self._tracker = owner, tracker
        self._ledger, self._lifecycle = owner.ledger, owner.lifecycle
        self._poll_at = -math.inf

    def poll_now(self) -> None:
        self._poll_at = -math.inf

    def step(self) -> bool:
        """Carry some out, and say whether there may be more."""
        owner, now = self._owner, self._owner.writer.clock()
        if now < self._poll_at:
            return False
        received, scan_after = verdicts.receive(owner.writer)
        self._tracker.scan_after(scan_after)
        done = [id for id, it in received.items() if self._carry_out(id, it)]
        for id in done:
            verdicts.close(owner.writer, id)
        self._poll_at = now if done else now + _POLL_SECONDS
        return bool(done)

    def move_on_the_departed(self) -> None:
        """Under --done-dir every drop is a new file, so no arbiter need look for heirs."""
        for id in list(self._ledger.replaced):
            self._ledger.save_replaced(id, None)
        for record in list(self._lifecycle.lookups.undecided.values()):
            due_at = departure_of(record.version).due_at
            if due_at is not None and due_at <= self._tracker.read_until and self._is_free(record):
                self._lifecycle.change(record, "move on" if record.has_counts else "lose")

    def _carry_out(self, id: VersionId, verdict: Verdict) -> bool:
        """Return False if it must wait for a record that is locked."""
        subject = self._find(id, verdict.path)
        dropped = (
            [self._find(*it) for it in verdict.drop_with_it] if verdict.ancestors else [subject]
        )
        departed = [it for it in dropped if it and it.version.departure]
        if subject is None or len(departed) < len(dropped):
            return True
        if not all(map(self._is_free, departed)):
            return False
        with contextlib.suppress(SegmentError):  # it is given again after the repair
            if verdict.ancestors:
                self._inherit(subject, verdict)
            if isinstance(subject, FileRecord) and verdict.fate and verdict.fate != "edited":
                self._keep(subject, verdict.fate)
            else:
                for each in departed:
                    self._drop(each)
        return True

    def _inherit(self, heir: FileRecord | Replaced, verdict: Verdict) -> None:
        version, pieces = heir.version, verdict.pieces
        for ancestor in verdict.ancestors:
            version = as_heir(version, ancestor)
        version = replace(version, ancestors=verdict.ancestor_ids, prefixes=verdict.prefixes)
        if isinstance(heir, Replaced):
            self._drop(heir)
            self._lifecycle.remember(Replaced(version, pieces or heir.pieces))
            return
        self._lifecycle.set_version(heir, version)
        heir.history = history_of(verdict.ancestors[0], version) or heir.history
        if pieces and pieces[0].arrived < heir.arrived:
            heir.inherited = pieces
            if heir.is_in_place:
                self._tracker.read_again(heir.path, self._tracker.read_until)

    def _keep(self, record: FileRecord, fate: Fate) -> None:
        departure = departure_of(record.version)
        if record.state != "left":
            return
        if self._owner.settings.mirror and (
            departure.how != "folder missing" or not record.has_counts
        ):
            self._lifecycle.remove(record)
        elif not record.has_counts:
            self._lifecycle.change(record, "lose")
        else:
            record.history = "rotated away" if fate == "rotated away" else None
            judged_at = max(departure.due_at or 0, self._tracker.read_until)
            self._lifecycle.set_departure(
                record, replace(departure, outcome=fate, due_at=judged_at)
            )
            self._lifecycle.change(record, "keep")

    def _drop(self, departed: FileRecord | Replaced) -> None:
        if isinstance(departed, Replaced):
            self._ledger.save_replaced(departed.version.id, None)
        else:
            self._lifecycle.remove(departed)

    def _find(self, id: VersionId, path: bytes) -> FileRecord | Replaced | None:
        record = self._ledger.files.get(path)
        return record if record and record.version.id == id else self._ledger.replaced.get(id)

    def _is_free(self, holder: FileRecord | Replaced) -> bool:
        return isinstance(holder, Replaced) or not self._owner.jobs.is_locked(holder.id)
