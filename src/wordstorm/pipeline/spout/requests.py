"""How does the spout answer `wait` and `forget`?"""

from collections.abc import Callable, Iterator

from wordstorm.model.errors import WordstormError
from wordstorm.model.files import Answer, Request
from wordstorm.pipeline.spout.reconcile import Reconciler
from wordstorm.pipeline.spout.removal import to_forget
from wordstorm.source.paths import display

_POLL_SECONDS = 0.05


class Requests:
    def __init__(self, reconciler: Reconciler, clock: Callable[[], float]) -> None:
        self._reconciler, self._ledger, self._clock = reconciler, reconciler.ledger, clock
        self._open: dict[str, Iterator[Answer | None]] = {}
        self._poll_at = clock()

    def step(self) -> None:
        if self._clock() >= self._poll_at:
            self._poll_at = self._clock() + _POLL_SECONDS
            self._open = {
                id: self._open.get(id) or self._serve(request)
                for id, request in self._ledger.requests().items()
            }
        for id, serving in list(self._open.items()):
            if answer := next(serving):
                self._ledger.answer(id, answer)
                del self._open[id]

    def _serve(self, request: Request) -> Iterator[Answer | None]:
        reconciler, asked = self._reconciler, self._clock()
        reconciler.scan_now()
        while not reconciler.scanned or reconciler.scanned[0] < asked:
            yield None
        scanned = reconciler.scanned[1]
        while reconciler.has_work_since(scanned):
            yield None
        try:
            records = to_forget(self._ledger, request.forget) if request.forget else []
        except WordstormError as error:
            yield Answer(error=str(error))
            return
        for record in records:
            reconciler.jobs.start(record.path, "forget", reconciler.remover.forget(record), scanned)
        while records and reconciler.has_work_since(scanned):
            yield None
        forgotten = sorted(display(record.name) for record in records)
        yield Answer(forgotten=forgotten, blocking_problems=reconciler.blocking_problems())
