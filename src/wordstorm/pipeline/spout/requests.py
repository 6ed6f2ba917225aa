"""How does the spout answer `wait` and `forget`?"""

from collections.abc import Iterator

from wordstorm.model.errors import WordstormError
from wordstorm.pipeline.spout.forget import start_forgetting
from wordstorm.pipeline.spout.owner import Owner
from wordstorm.pipeline.spout.reconcile import Reconciler
from wordstorm.store import signals
from wordstorm.store.signals import Answer, Request

_POLL_SECONDS = 0.05


class Requests:
    def __init__(self, owner: Owner, reconciler: Reconciler) -> None:
        self._owner, self._reconciler, self._clock = owner, reconciler, owner.writer.clock
        self._open: dict[str, Iterator[Answer | None]] = {}
        self._poll_at = self._clock()

    def step(self) -> None:
        writer = self._owner.writer
        if self._clock() >= self._poll_at:
            self._poll_at = self._clock() + _POLL_SECONDS
            self._open = {
                id: self._open.get(id) or self._serve(request)
                for id, request in signals.open_requests(writer.client, writer.keys).items()
            }
        for id, serving in list(self._open.items()):
            if answer := next(serving):
                signals.answer_request(writer, id, answer)
                del self._open[id]

    def _serve(self, request: Request) -> Iterator[Answer | None]:
        reconciler, projector, asked = self._reconciler, self._owner.projector, self._clock()
        reconciler.scan_now()
        while not reconciler.scanned or reconciler.scanned[0] < asked:
            yield None
        scanned = reconciler.scanned[1]
        while reconciler.has_work_since(scanned):
            yield None
        try:
            forgotten = start_forgetting(self._owner, request.forget, scanned)
        except WordstormError as error:
            yield Answer(error=str(error))
            return
        while forgotten and reconciler.has_work_since(scanned):
            yield None
        latest = projector.latest_number
        while projector.owes_any_until(latest):
            yield None
        yield Answer(forgotten=forgotten, blocking_problems=reconciler.blocking_problems())
