"""Which segments are merged, and when? Small ones as they mount up, and mostly dead ones."""

from collections.abc import Iterable

from wordstorm.model.ids import new_task_id
from wordstorm.pipeline.commit.dispatch import Dispatcher
from wordstorm.pipeline.tasks import Merge, pack
from wordstorm.pipeline.tuning import Tuning
from wordstorm.store import segments
from wordstorm.store.manifest import Manifest, StoredSegment
from wordstorm.store.writer import Writer

_TIERS = 3
_MOST_SOURCES = 100


def choose(candidates: Iterable[StoredSegment], tuning: Tuning) -> list[StoredSegment]:
    """Each tier's segments are up to `merge_width` times the size of those in the tier below.

    So text is rewritten only a few times, and fewer than `merge_width` stay in each tier.
    """
    width, full = tuning.merge_width, tuning.segment_bytes
    by_size = sorted(candidates, key=lambda it: it.live_size)
    least = 0.0
    for below in (full / width**tier for tier in reversed(range(_TIERS))):
        tier = [it for it in by_size if least <= it.live_size < below][:_MOST_SOURCES]
        while sum(it.live_size for it in tier) > width * full:
            tier.pop()
        if len(tier) >= width:
            return tier
        least = below
    return [it for it in by_size if 2 * it.live_size < it.size][:1]


class Merger:
    """Keeps at most one merge on its way, and starts none while a small file is awaited."""

    def __init__(self, writer: Writer, manifest: Manifest, dispatcher: Dispatcher, tuning: Tuning):
        self._writer, self._manifest = writer, manifest
        self._dispatcher, self._tuning = dispatcher, tuning
        self._looked_at = -1

    def is_idle(self) -> bool:
        return self._looked_at == self._manifest.changes

    def is_merging(self) -> bool:
        return self._dispatcher.in_flight("merge") > 0

    def step(self) -> None:
        manifest = self._manifest
        self._writer.gather()  # which brings the segments' sizes up to date
        if self.is_idle() or self.is_merging() or self._dispatcher.has_express():
            return
        self._looked_at = manifest.changes
        settled = (it for it in manifest.segments.values() if not it.staged and it.live.any())
        if chosen := choose((it for it in settled if it.id not in manifest.damaged), self._tuning):
            self.submit(chosen)

    def submit(self, chosen: list[StoredSegment]) -> None:
        """Have their live pieces made into one segment. None may have a staged piece."""
        id, manifest = new_task_id(), self._manifest
        chosen.sort(key=lambda it: it.pieces["arrived"][0])  # which keeps a file's pieces together
        sources = [(segment, segment.live.nonzero()[0]) for segment in chosen]

        def finish() -> bool:
            report = segments.close_task(self._writer, id)
            if report is None:
                return False
            if report.segment:
                manifest.replace(sources, report)
            elif report.unreadable in manifest.segments:  # or else it has only died meanwhile
                manifest.note_damage(report.unreadable)
            self._looked_at = -1
            return True

        merge = Merge([(segment.id, places.tolist()) for segment, places in sources])
        segments.open_task(self._writer, id, pack(merge))
        self._dispatcher.submit(id, "merge", finish)
