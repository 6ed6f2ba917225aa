"""How does `--done-dir` see a file through: claim it, count it, and move it on?"""

import os
import stat

from wordstorm.model.files import FileRecord
from wordstorm.pipeline.spout.jobs import Wait, Work
from wordstorm.pipeline.spout.owner import Owner
from wordstorm.pipeline.spout.recount import Recounter
from wordstorm.source import claims
from wordstorm.source.paths import display, is_claim, with_free_suffix
from wordstorm.source.pending import PendingPath
from wordstorm.source.scan import signature

_SYNC_POLL_SECONDS = 0.25


class DoneDirMover:
    """A claim that cannot be finished now stays where it is, and the next scan brings it back."""

    def __init__(self, root: bytes, done_dir: bytes, owner: Owner, recounter: Recounter) -> None:
        self._root, self._done_dir, self._recounter = root, done_dir, recounter
        self._ledger, self._writer, self._jobs = owner.ledger, owner.writer, owner.jobs
        self._publisher = owner.publisher
        self._names = {record.name for path, record in self._ledger.files.items() if is_claim(path)}
        self.problems: dict[bytes, str] = {}

    def collect(self, item: PendingPath) -> Work:
        path = item.path
        self.problems.pop(path, None)
        try:
            yield from self._finish(item) if is_claim(path) else self._claim(item)
        except FileNotFoundError:
            return
        except OSError as error:
            name = display(claims.dropped_as(path) if is_claim(path) else path)
            self.problems[path] = f"'{name}' cannot be moved to --done-dir ({error.strerror})"

    def _claim(self, item: PendingPath) -> Work:
        path = item.path
        status = os.lstat(os.path.join(self._root, path))
        if not stat.S_ISREG(status.st_mode):
            yield from self._recounter.count(item)
        elif not self._recounter.is_current(path, signature(status)):
            claim = claims.claim(self._root, path)
            if refused_before := self._ledger.files.get(path):
                self._ledger.remove(refused_before)  # it has no counts
            self._jobs.start(claim, "read", self.collect(item._replace(path=claim)), item.since)

    def _finish(self, item: PendingPath) -> Work:
        claim = item.path
        source = os.path.join(self._root, claim)
        yield from self._recounter.count(item, lambda: self._new_name(claim))
        record = self._ledger.files.get(claim)
        if record and record.state in {"skipped", "failed"}:
            yield from self._give_back(record)
        while record and record.state == "counted" and record.tracked:
            # Once the file is moved it cannot be counted again, so Redis must have it on disk.
            mark = self._writer.lease.number + 1
            while self._writer.synced_number < mark:
                yield _SYNC_POLL_SECONDS
            if claims.is_being_written(source) or signature(os.lstat(source)) != record.signature:
                return
            try:
                for _ in claims.release(source, os.path.join(self._done_dir, record.name)):
                    yield Wait.TURN
                record.tracked = False
                self._ledger.save(record)
            except FileExistsError:
                if not os.path.lexists(os.path.join(self._done_dir, record.name)):
                    raise  # a file stands where a directory is needed
                self._publisher.rename(record, claim, self._new_name(claim))

    def _give_back(self, record: FileRecord) -> Work:
        """Return a file that cannot be counted to where it was dropped, until it changes."""
        path = with_free_suffix(claims.dropped_as(record.path), self._is_in_use)
        target = os.path.join(self._root, path)
        for _ in claims.release(os.path.join(self._root, record.path), target):
            yield Wait.TURN
        self._names.discard(record.name)
        self._publisher.rename(record, path, path)
        status = os.lstat(target)
        # The move alone changes its ctime. Had more changed, it would be worth another try.
        if record.signature is None or record.signature[:2] == signature(status)[:2]:
            record.signature = signature(status)

    def _is_in_use(self, path: bytes) -> bool:
        return path in self._ledger.files or os.path.lexists(os.path.join(self._root, path))

    def _new_name(self, claim: bytes) -> bytes:
        name = with_free_suffix(
            claims.dropped_as(claim),
            lambda name: name in self._names or os.path.lexists(os.path.join(self._done_dir, name)),
        )
        self._names.add(name)
        return name
