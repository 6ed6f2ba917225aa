"""How does a partition have another drop its record of a file that is now counted here?

A claim is stored with the new record, and sent once neither a crash nor a failover can take that
back. Should the file be in its old place after all, a scan counts it there again.

A record is renewed before it claims another, and a claim holds only for a record that has not been
renewed since its maker saw it. So two records can never both go, each in favour of the other.
"""

import contextlib
import math
import os
import time
from concurrent.futures import Future, ThreadPoolExecutor

from wordstorm.model.errors import SegmentError
from wordstorm.model.files import FileRecord
from wordstorm.model.ids import FileId
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.finding.departures import Departures, Look
from wordstorm.source.traces import Traces
from wordstorm.store import peers
from wordstorm.store.durability import DiskSync, NotSavedError
from wordstorm.store.peers import Claim

_POLL_SECONDS = 0.2
_RETRY_SECONDS = 1.0
_KEPT_SECONDS = 600  # in case the other partition goes back to before it honoured it


class Claims:
    def __init__(
        self,
        root: bytes,
        owner: Owner,
        traces: Traces,
        thread: ThreadPoolExecutor,
        others: Departures,
    ) -> None:
        self._root, self._owner, self._traces = root, owner, traces
        self._writer, self._clock = owner.writer, owner.writer.clock
        self._thread, self._others = thread, others
        self._sync = DiskSync(owner.writer, needs_disk=False)
        self.made, self.seen_at = peers.load_made(owner.writer)
        self._unsent: dict[FileId, tuple[int, float]] = {}  # after which commit, and since when
        self._sending: tuple[Future[None], list[FileId]] | None = None
        self._poll_at = self._send_at = -math.inf
        self.last_at = -math.inf  # when one was last on its way, or honoured

    def make(self, shadow: FileRecord, since: float) -> None:
        self.made[shadow.id] = Claim(shadow.renewed_at, time.time())
        peers.save_made(self._writer, shadow.id, self.made[shadow.id])
        self._unsent[shadow.id] = self._writer.next_commit(), since

    def has_any_since(self, moment: float) -> bool:
        return any(since <= moment for _, since in self._unsent.values())

    def review(self, look: Look, since: float) -> None:
        """Send again those that have had no effect, and forget those that can have none."""
        for id, claim in list(self.made.items()):
            found = look.departures.get(id)
            if found and found.record.renewed_at == claim.renewed_at:
                if id not in self._unsent:
                    self._unsent[id] = self._writer.next_commit(), since
            elif look.on_record(id) or time.time() - claim.made_at > _KEPT_SECONDS:
                del self.made[id]
                self._unsent.pop(id, None)
                peers.save_made(self._writer, id, None)

    def step(self) -> None:
        if self._unsent:
            self._send()
            self.last_at = self._clock()
        if self._clock() >= self._poll_at:
            self.honour()

    def honour(self) -> None:
        """One that does not hold, or not yet, is dropped. Its maker sends it again if need be."""
        owner, self._poll_at = self._owner, self._clock() + _POLL_SECONDS
        for id, claim in peers.received(self._writer).items():
            if owner.jobs.is_locked(id):
                continue
            peers.close(self._writer, id)
            trace = self._traces.by_file.get(id)
            if trace and self._traces.is_on_record(trace) and self._holds(claim, trace.record):
                with contextlib.suppress(SegmentError):
                    owner.lifecycle.remove(trace.record)
                    self._traces.drop(trace.record)
                    self.last_at = self._clock()

    def _holds(self, claim: Claim, record: FileRecord) -> bool:
        is_there = record.is_in_place and os.path.lexists(os.path.join(self._root, record.path))
        return record.renewed_at == claim.renewed_at and not is_there

    def _send(self) -> None:
        if self._sending:
            sending, ids = self._sending
            if not sending.done():
                return
            self._sending, self._send_at = (
                None,
                time.monotonic() + _RETRY_SECONDS * bool(sending.exception()),
            )
            for id in () if sending.exception() else ids:
                self._unsent.pop(id, None)
        try:
            commits = {commit for commit, _ in self._unsent.values()}
            saved = set(filter(self._sync.has_saved, commits))
        except NotSavedError:
            commit = self._writer.next_commit()
            self._unsent = {id: (commit, since) for id, (_, since) in self._unsent.items()}
            return
        ids = [id for id, (commit, _) in self._unsent.items() if commit in saved]
        if ids and time.monotonic() >= self._send_at:
            self._sending = (
                self._thread.submit(self._others.send, {id: self.made[id] for id in ids}),
                ids,
            )
