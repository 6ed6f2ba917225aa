"""How does removed text leave Redis and its disk? In an erasure, some time after the removal.

An erasure rewrites the segments that have dead pieces, waits for the updates that take their words
and names out of the public keys, and then has Redis rewrite its append-only file. One that is cut
short is done again from its start by the partition's next owner.
"""

import math
import time
from collections.abc import Iterator

from wordstorm.pipeline.commit.merges import Merger
from wordstorm.pipeline.commit.project import Projector
from wordstorm.pipeline.tuning import Tuning
from wordstorm.store import erasure
from wordstorm.store.manifest import Manifest, StoredSegment
from wordstorm.store.writer import Writer

_LOOK_SECONDS = 1.0


class Eraser:
    """Each `step` must be followed by a commit, and by the deletion of retired segments."""

    def __init__(
        self,
        writer: Writer,
        manifest: Manifest,
        merger: Merger,
        projector: Projector,
        tuning: Tuning,
    ) -> None:
        self._writer, self._manifest, self._merger = writer, manifest, merger
        self._projector, self._delay_seconds = projector, tuning.erase_seconds
        self._due_at, self._look_at = math.inf, -math.inf
        self._erasing: Iterator[None] | None = None
        self._awaited_keys: list[str] = []

    def is_busy(self) -> bool:
        return self._erasing is not None or self._writer.clock() >= self._due_at

    def hurry(self, after_key: str | None = None) -> None:
        """Erase all that has been removed so far, without the usual delay.

        `after_key` is a short-lived key that names what was removed, and so has to go first.
        """
        self._writer.add("HSET", self._writer.keys.erasure, erasure.SINCE, 0)
        self._due_at = -math.inf
        if after_key:
            self._awaited_keys.append(after_key)

    def step(self) -> None:
        if self._erasing is None:
            self._look_for_removals()
            # A merge that is on its way may be copying pieces that have died since it was sent.
            if not self.is_busy() or self._merger.is_merging():
                return
            self._erasing = self._erase(self._awaited_keys)
            self._due_at, self._awaited_keys = math.inf, []
        if next(self._erasing, StopIteration):
            self._erasing = None

    def _look_for_removals(self) -> None:
        writer, now = self._writer, self._writer.clock()
        if self._due_at == math.inf and now >= self._look_at:
            self._look_at = now + _LOOK_SECONDS
            since = erasure.pending_since(writer.client, writer.keys)
            if since is not None:
                self._due_at = now + self._delay_seconds - max(time.time() - since, 0)

    def _erase(self, awaited_keys: list[str]) -> Iterator[None]:
        writer, manifest, projector = self._writer, self._manifest, self._projector
        # What is removed from here on sets the mark anew, and is the next erasure's.
        writer.set_fields(writer.keys.erasure, {erasure.BEGUN: 1, erasure.SINCE: None})
        segments = [it for it in manifest.segments.values() if it.has_dead_pieces()]
        for segment in segments:
            yield from self._rewrite(segment)
        latest = projector.latest_number
        while projector.owes_any_until(latest, additions=not writer.is_full):
            yield
        writer.next_commit()
        yield  # for the old segments to be deleted, now that no update needs them
        is_partial = (
            any(it.id in manifest.segments for it in segments)
            or projector.owes_any_until(latest)
            or bool(manifest.damaged)
        )
        while awaited_keys and writer.client.execute("EXISTS", *awaited_keys):
            yield
        rewrite = erasure.FileRewrite(writer.client)
        while not rewrite.poll():
            yield
        if is_partial or rewrite.has_failed:
            writer.add(*erasure.mark(writer.keys))
        writer.add("HDEL", writer.keys.erasure, erasure.BEGUN)

    def _rewrite(self, segment: StoredSegment) -> Iterator[None]:
        """Go on until it has been replaced, unless that has to wait for a repair or for room."""
        while segment.id not in self._manifest.damaged:
            if segment.staged:
                if self._writer.is_full:
                    return
            elif not segment.live.any():
                return
            elif not self._merger.is_merging():
                self._merger.submit([segment])
            yield
