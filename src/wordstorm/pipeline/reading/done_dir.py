"""How does `--done-dir` see a file through: claim it, count it, and move it on?"""

import os
import stat
import time

from msgspec.structs import replace

from wordstorm.model.files import FileRecord
from wordstorm.model.ids import FileId
from wordstorm.pipeline.commit.jobs import Wait, Work
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.finding.claimed import ClaimIdentifier
from wordstorm.pipeline.reading.recount import Recounter
from wordstorm.source import claims
from wordstorm.source.paths import display, is_claim, with_free_suffix
from wordstorm.source.pending import PendingPath
from wordstorm.source.scan import signature
from wordstorm.store.durability import DiskSync, NotSavedError

_SYNC_POLL_SECONDS = 0.1


class DoneDirMover:
    """A claim that cannot be finished now stays where it is, and the next scan brings it back."""

    def __init__(
        self, root: bytes, owner: Owner, recounter: Recounter, identifier: ClaimIdentifier
    ) -> None:
        self._root, self._owner, self._recounter = root, owner, recounter
        self.claims, self._done_dir = identifier, identifier.done_dir
        self._files, self._lifecycle = owner.ledger.files, owner.lifecycle
        self._sync = DiskSync(owner.writer)
        self._saved: set[tuple[FileId, bytes, bytes]] = set()  # of the claims not yet moved on
        self.problems: dict[bytes, str] = {}
        self.unclaimed: dict[bytes, str] = {}  # while it is being written, which is no problem

    def is_unclaimed(self, path: bytes) -> bool:
        return path in self.unclaimed or (path in self.problems and not is_claim(path))

    def collect(self, item: PendingPath) -> Work:
        path = item.path
        self.problems.pop(path, None)
        if self.unclaimed.pop(path, None):
            item = replace(item, ready=True)  # it may have been closed only just now
        try:
            yield from self._finish(item) if is_claim(path) else self._claim(item)
        except FileNotFoundError:
            return
        except (OSError, NotSavedError) as error:
            name = display(claims.dropped_as(path) if is_claim(path) else path)
            cause = error.strerror if isinstance(error, OSError) else error
            self.problems[path] = f"'{name}' cannot be moved to --done-dir ({cause})"

    def _claim(self, item: PendingPath) -> Work:
        """A writer may want to rename its file once it has closed it, and is given a moment to."""
        path, source = item.path, os.path.join(self._root, item.path)
        status, steady = os.lstat(source), self._owner.tuning.steady_seconds
        if not stat.S_ISREG(status.st_mode):
            yield from self._recounter.count(item)
            return
        if self._recounter.is_current(path, signature(status)):
            return
        is_old = not item.ready and abs(time.time() - status.st_ctime) >= steady
        if not (is_steady := item.renamed or is_old) and not claims.is_being_written(source):
            yield steady
            is_steady = signature(os.lstat(source)) == signature(status)
        if not is_steady or claims.is_being_written(source):
            self.unclaimed[path] = f"'{display(path)}' is still being written"
            return
        claim = claims.claim(self._root, path, self._owner.writer.keys.partition)
        if refused_before := self._files.get(path):
            self._lifecycle.remove(refused_before)
        self._owner.jobs.start(claim, self.collect(replace(item, path=claim)), item.since)

    def _finish(self, item: PendingPath) -> Work:
        claim = item.path
        source = os.path.join(self._root, claim)
        yield from self._recounter.count(item)
        record = self._files.get(claim)
        if record and record.state in {"skipped", "failed"}:
            yield from self._give_back(record)
        while record and record.state == "counted":
            # Once the file is moved it cannot be counted again, so Redis must have it on disk.
            version = record.id, record.name, record.content.digest
            if version not in self._saved:
                commit = self._owner.writer.next_commit()
                while not self._sync.has_saved(commit):
                    yield _SYNC_POLL_SECONDS
                self._saved.add(version)
            if claims.is_being_written(source) or signature(os.lstat(source)) != record.signature:
                return
            try:
                for _ in claims.release(source, os.path.join(self._done_dir, record.name)):
                    yield Wait.TURN
            except FileExistsError:
                if not os.path.lexists(os.path.join(self._done_dir, record.name)):
                    raise  # a file stands where a directory is needed
                self._lifecycle.move(record, claim, self.claims.new_name(claim))
            else:
                self._saved.discard(version)
                if record.state in {"counted", "left"}:
                    self._lifecycle.change(record, "move on")

    def _give_back(self, record: FileRecord) -> Work:
        """Return a file that cannot be counted to where it was dropped, until it changes."""
        path = with_free_suffix(claims.dropped_as(record.path), self._is_in_use)
        target = os.path.join(self._root, path)
        for _ in claims.release(os.path.join(self._root, record.path), target):
            yield Wait.TURN
        self.claims.free_name(record.name)
        self._lifecycle.move(record, path, path)
        self._lifecycle.set_departure(record, None)
        status = os.lstat(target)
        # The move alone changes its ctime. Had more changed, it would be worth another try.
        if record.signature is None or record.signature[:2] == signature(status)[:2]:
            self._lifecycle.restamp(record, status)

    def _is_in_use(self, path: bytes) -> bool:
        return path in self._files or os.path.lexists(os.path.join(self._root, path))
