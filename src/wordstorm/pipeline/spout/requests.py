"""How does the spout answer `wait` and `forget`?"""

import math
from collections.abc import Iterator

from wordstorm.model.errors import WordstormError
from wordstorm.pipeline.commit.forget import forget
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.spout.reconcile import Reconciler
from wordstorm.store import signals
from wordstorm.store.signals import Answer, Request

_POLL_SECONDS, _POLL_SECONDS_IN_BACKLOG = 0.05, 0.5
_BACKLOG_FILES = 200  # which a request would have to wait for anyway


class Requests:
    def __init__(self, owner: Owner, reconciler: Reconciler) -> None:
        self._owner, self._reconciler, self._clock = owner, reconciler, owner.writer.clock
        self._open: dict[str, Iterator[Answer | None]] = {}
        self._polled_at = -math.inf

    def step(self) -> None:
        writer, is_behind = self._owner.writer, self._reconciler.backlog() > _BACKLOG_FILES
        pause = _POLL_SECONDS_IN_BACKLOG if is_behind else _POLL_SECONDS
        if self._clock() >= self._polled_at + pause:
            self._polled_at = self._clock()
            self._open = {
                id: self._open.get(id) or self._serve(id, request)
                for id, request in signals.open_requests(writer.client, writer.keys).items()
            }
        for id, serving in list(self._open.items()):
            if answer := next(serving):
                signals.answer_request(writer, id, answer)
                del self._open[id]

    def _serve(self, id: str, request: Request) -> Iterator[Answer | None]:
        owner, reconciler, asked = self._owner, self._reconciler, self._clock()

        def is_making_room() -> bool:
            """Then the backlog is not waited for, since it may be waiting for this."""
            return bool(request.forget) and owner.writer.is_full

        def catch_up() -> Iterator[None]:
            while (
                reconciler.has_missing_since(scanned, unconfirmed=True)
                if is_making_room()
                else reconciler.has_work_since(scanned)
            ):
                yield

        reconciler.scan_now()
        while not reconciler.scans.last or reconciler.scans.last[0] < asked:
            yield None
        scanned, answer = reconciler.scans.last[1], Answer()
        while not reconciler.peers.has_seen_a_scan_since(asked):
            yield None
        yield from catch_up()
        reconciler.check_now(scanned)
        yield from catch_up()
        reconciler.retention.sweep_now(scanned)
        now = self._clock()
        while not reconciler.retention.has_swept_since(now):
            yield None
        yield from catch_up()
        reconciler.peers.claims.honour()
        try:
            yield from forget(
                owner, request.forget, answer.forgotten, lenient=request.is_one_of_several
            )
        except WordstormError as error:
            yield Answer(error=str(error))
            return
        latest = owner.projector.latest_number
        while owner.projector.owes_any_until(latest, additions=not is_making_room()):
            yield None
        if request.forget:
            owner.eraser.hurry(after_key=owner.writer.keys.answer(id))
        answer.blocking_problems = reconciler.blocking_problems()
        answer.ignored, answer.has_moves = reconciler.ignored, reconciler.has_moves_since(asked)
        yield answer
