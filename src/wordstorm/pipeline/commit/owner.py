"""What does the holder of the lease work with? All it takes to change an index, folder aside."""

from collections.abc import Iterator

from wordstorm.model.errors import SegmentError
from wordstorm.model.settings import Settings
from wordstorm.pipeline.commit.dispatch import Dispatcher
from wordstorm.pipeline.commit.erase import Eraser
from wordstorm.pipeline.commit.jobs import Jobs
from wordstorm.pipeline.commit.lifecycle import Lifecycle
from wordstorm.pipeline.commit.merges import Merger
from wordstorm.pipeline.commit.project import Projector
from wordstorm.pipeline.commit.publish import Publisher
from wordstorm.pipeline.commit.rebuild import rebuild
from wordstorm.pipeline.commit.stage import Stager
from wordstorm.pipeline.tasks import TaskTuple
from wordstorm.pipeline.tuning import Tuning
from wordstorm.store import indexes
from wordstorm.store.ledger import Ledger
from wordstorm.store.manifest import Manifest
from wordstorm.store.updates import public_for
from wordstorm.store.writer import Writer


class Owner:
    """Lives as long as its writer. It starts from what Redis holds, and what that owes."""

    def __init__(
        self, writer: Writer, settings: Settings, icu: str, tuning: Tuning, *, holds_all: bool
    ) -> None:
        self.writer, self.settings, self.tuning = writer, settings, tuning
        indexes.raise_format(writer.client, writer.keys)
        self.ledger, self.manifest = Ledger(writer, holds_all=holds_all), Manifest(writer)
        self.ledger.reserve_ids_below(self.manifest.end_of_ids())
        self.jobs, self.dispatcher = Jobs(writer.clock), Dispatcher(writer, tuning.split_bolts)
        parts = writer, self.manifest, self.dispatcher
        self.stager = Stager(*parts, self.jobs, tuning, (settings, icu))
        self.projector = Projector(*parts, self.jobs, tuning)
        self.publisher = Publisher(self.ledger, self.manifest, self.projector)
        self.lifecycle = Lifecycle(self.ledger, self.publisher, self.jobs)
        self._merger = Merger(*parts, tuning)
        self.eraser = Eraser(writer, self.manifest, self._merger, self.projector, tuning)
        self._wanted = public_for(settings)
        self._rebuilding: Iterator[None] | None = None

    @property
    def is_ready(self) -> bool:
        """Are the public keys those that the settings ask for? Until then, publish nothing."""
        return self.projector.public == self._wanted

    def has_room(self) -> bool:
        return self.stager.has_room() and self.projector.has_room() and not self.writer.is_full

    def has_express_to_send(self) -> bool:
        return self.stager.has_express() or self.projector.has_express()

    def is_idle(self) -> bool:
        busy = len(self.jobs) or len(self.dispatcher) or self.projector.can_go_on()
        return self.is_ready and not busy and self._merger.is_idle()

    def problems(self) -> list[str]:
        return [str(SegmentError(id)) for id in sorted(self.manifest.damaged)[:1]]

    def commit(self) -> list[TaskTuple]:
        """Do some upkeep, write all that has changed, and return the tuples to emit."""
        self.dispatcher.look_at_long_work()
        if self.writer.is_full and self.projector.holds_a_removal_back():
            # What has no room would have to be added first, only to be taken out again.
            self.projector.start_afresh()
            self._rebuilding = None
        if self.is_ready:
            self._rebuilding = None
            self.eraser.step()  # first, so that its merges go before the others
            self._merger.step()
        else:
            parts = self.writer, self.ledger, self.manifest, self.projector
            self._rebuilding = self._rebuilding or rebuild(*parts, self._wanted)
            next(self._rebuilding, None)
        if self.writer.is_due():
            self.writer.commit()
            self.manifest.delete_retired(self.projector.needed_segments)
        return self.dispatcher.take_due()
