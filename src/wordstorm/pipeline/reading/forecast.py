"""Will the backlog fit in Redis? Asked after each scan, to warn before it is full."""

from wordstorm.formats.registry import may_be_text, suffix_of
from wordstorm.model import limits
from wordstorm.model.files import Signature
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.source.paths import display
from wordstorm.store import server

_LEAST_BYTES = limits.MIB
_LARGE_BYTES = 100_000  # smaller files are not worth telling apart
_SAMPLE_BYTES = 4 * limits.MIB  # of files, after which their own cost is gone by


class Forecast:
    def __init__(self, owner: Owner) -> None:
        self._owner = owner
        self._start: tuple[int, int] | None = None  # the bytes unread, and the memory in use
        self.problem: str | None = None

    def update(self, changed: dict[bytes, Signature]) -> None:
        self.problem, unread_bytes = None, self._unread_bytes(changed)
        if unread_bytes < _LEAST_BYTES or self._owner.writer.is_full:
            self._start = None
            return
        memory, compact = (
            server.memory(self._owner.writer.client.info()),
            self._owner.settings.compact,
        )
        if self._start is None or unread_bytes > self._start[0]:
            self._start = unread_bytes, memory.used
        read, spent = self._start[0] - unread_bytes, memory.used - self._start[1]
        cost = spent / read if read >= _SAMPLE_BYTES else 1.0 if compact else 2.4  # as for prose
        needed, free = cost * unread_bytes, max(memory.limit - memory.used, 0)
        if memory.limit and needed > free:
            advice = "raise its maxmemory" if compact else "use --compact, or raise its maxmemory"
            self.problem = (
                f"the files still to count need about {_megabytes(needed)} of Redis's memory, "
                f"which is more than is free; {advice}"
            )

    def _unread_bytes(self, changed: dict[bytes, Signature]) -> int:
        files, total = self._owner.ledger.files, 0
        for path, (size, *_) in changed.items():
            if size < _LARGE_BYTES or may_be_text(suffix_of(display(path))):
                record = files.get(path)
                total += size - (record.content.size if record and record.has_counts else 0)
        return total


def _megabytes(size: float) -> str:
    return f"{float(f'{size / 1e6:.2g}'):,g} MB"
