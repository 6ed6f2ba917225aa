"""How does the spout answer `wait` and `forget`?"""

import math
from collections.abc import Iterator

from wordstorm.model.errors import WordstormError
from wordstorm.pipeline.commit.forget import forget
from wordstorm.pipeline.commit.owner import Owner
from wordstorm.pipeline.spout.reconcile import Reconciler
from wordstorm.store import signals
from wordstorm.store.signals import Answer, Request

_POLL_SECONDS, _POLL_SECONDS_IN_BACKLOG = 0.01, 0.5
_BACKLOG_FILES = 200  # which a request would have to wait for anyway


class Requests:
    def __init__(self, owner: Owner, reconciler: Reconciler) -> None:
        self._owner, self._reconciler, self._clock = owner, reconciler, owner.writer.clock
        self._open: dict[str, Iterator[Answer | None]] = {}
        self._polled_at = -math.inf

    @property
    def are_open(self) -> bool:
        return bool(self._open)

    def step(self) -> None:
        writer, is_behind = self._owner.writer, self._reconciler.backlog() > _BACKLOG_FILES
        pause = _POLL_SECONDS_IN_BACKLOG if is_behind else _POLL_SECONDS
        if self._clock() >= self._polled_at + pause:
            self._polled_at = self._clock()
            self._open = {
                id: self._open.get(id) or self._serve(id, request)
                for id, request in signals.open_requests(writer.client, writer.keys).items()
            }
        self._reconciler.is_awaited = False
        for id, serving in list(self._open.items()):
            if answer := next(serving):
                signals.answer_request(writer, id, answer)
                del self._open[id]

    def _serve(self, id: str, request: Request) -> Iterator[Answer | None]:
        owner, reconciler, asked = self._owner, self._reconciler, self._clock()
        tracker, answer = reconciler.tracker, Answer()
        reconciler.scan_now()
        while not tracker.scans.last or tracker.scans.last[0] < asked:
            yield None
        began, ended = tracker.scans.last
        yield from self._catch_up(request, began, ended)
        reconciler.check_now(ended)
        yield from self._catch_up(request, began, ended)
        yield from self._await_verdicts(request, began)
        reconciler.retention.sweep_now(ended)
        now = self._clock()
        while not reconciler.retention.has_swept_since(now):
            yield None
        yield from self._catch_up(request, began, max(ended, tracker.read_until))
        try:
            yield from forget(
                owner, request.forget, answer.forgotten, lenient=request.is_one_of_several
            )
        except WordstormError as error:
            yield Answer(error=str(error))
            return
        latest = owner.projector.latest_number
        while owner.projector.owes_any_until(latest, additions=not self._is_making_room(request)):
            yield None
        if request.forget:
            owner.eraser.hurry(after_key=owner.writer.keys.answer(id))
        answer.blocking_problems = reconciler.blocking_problems()
        answer.ignored = reconciler.ignored
        answer.has_moves = bool(reconciler.arbiter and reconciler.arbiter.verdicts_sent_at >= asked)
        tracker.waited_at = self._clock()
        yield answer

    def _catch_up(self, request: Request, began: float, ended: float) -> Iterator[None]:
        """Wait until all that a scan found is read, and all that it missed has surely left."""
        tracker = self._reconciler.tracker
        while any(it <= ended for it in tracker.departures.empty_since.values()) or (
            not self._is_making_room(request)
            and (tracker.read_until < began or tracker.has_unread_since(ended))
        ):
            yield

    def _await_verdicts(self, request: Request, began: float) -> Iterator[None]:
        """The arbiter's spout waits for all partitions. `wait` asks them again if it gave any."""
        reconciler, tracker = self._reconciler, self._reconciler.tracker
        moment = max(began, tracker.latest_at, tracker.departures.latest_due_at)
        tracker.want_read_until(moment)
        asked_at = self._clock()
        while not (reconciler.has_judged_until(moment, asked_at) or self._is_making_room(request)):
            reconciler.is_awaited = True
            if not reconciler.arbiter:  # which asks for the scans that it needs
                tracker.scan_after(moment)
            yield

    def _is_making_room(self, request: Request) -> bool:
        """Then the backlog is not waited for, since it may be waiting for this."""
        return bool(request.forget) and self._owner.writer.is_full
