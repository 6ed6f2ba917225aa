"""What does `/api/follow` send? What `wordstorm follow` prints, as server-sent events."""

import asyncio
import json
import time
from collections.abc import AsyncIterator

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import StreamingResponse

from wordstorm.model.errors import UsageError, WordstormError
from wordstorm.query import tabular
from wordstorm.query.following import Changes
from wordstorm.web.answering import Answered
from wordstorm.web.asking import Asking
from wordstorm.web.parameters import NarrowWords, Words, known_only

_POLL_SECONDS = 0.25
_MOVING_WINDOW_SECONDS = 1.0
_SILENT_SECONDS = 15  # after which a comment keeps a proxy from closing the connection

router = APIRouter(prefix="/api", dependencies=[Depends(known_only)])


@router.get("/follow", response_class=StreamingResponse)
async def follow(
    request: Request, how: NarrowWords, words: Words, index: str | None = None
) -> Response:
    """Each event's data is `{word, count, change}`. Others are named `note` and `problem`."""
    if "format" in request.query_params:
        raise UsageError("/api/follow sends events, and takes no format")
    shared = request.app.state
    question = await shared.answerer.pinned(
        Asking(request, index, "json").question("count", *words, **how)
    )
    first = await shared.answerer.ask(question, "quick")
    if not _counts(first):
        raise UsageError(". ".join(["there is nothing to follow", *first.reply.notes]))

    async def events() -> AsyncIterator[str]:
        changes, found, problem, sent_at = Changes(), first, None, time.monotonic()
        said = "".join(_event({"note": it}, "note") for it in first.reply.notes)
        while not shared.is_closing():
            said += "".join(map(_event, changes.among(_counts(found))))
            if said or time.monotonic() - sent_at > _SILENT_SECONDS:
                yield said or ":\n\n"
                said, sent_at = "", time.monotonic()
            await asyncio.sleep(_MOVING_WINDOW_SECONDS if question.is_volatile else _POLL_SECONDS)
            try:
                pulse = await shared.pulses.latest(question.index)
                if pulse.stamp != found.reply.stamp or question.is_volatile:
                    found = await shared.answerer.refresh(question, "quick", None)
                problem = None if pulse.stamp else problem
            except WordstormError as error:
                if str(error) != problem:
                    problem = str(error)
                    said = _event({"error": problem}, "problem")

    return StreamingResponse(
        events(), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"}
    )


def _event(data: object, name: str = "") -> str:
    return f"event: {name}\n" * bool(name) + f"data: {tabular.json_text(data)}\n\n"


def _counts(found: Answered) -> list[tuple[str, int]]:
    return [(it["word"], it["count"]) for it in json.loads(found.text())]
