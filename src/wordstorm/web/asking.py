"""How does a request become a question, and its answer a response?"""

import asyncio
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, BinaryIO, Literal

from fastapi import Depends, Query, Request, Response
from fastapi.responses import StreamingResponse

from wordstorm.model.errors import UsageError
from wordstorm.web.answering import Answered, Lane
from wordstorm.web.question import Question

_MOST_NOTES, _NOTE_CHARACTERS = 8, 400
_MOST_PAGE_ROWS = 10_000
_CHUNK_BYTES = 1 << 18
_CLIENT_HAS_GONE = 499  # as nginx has it. Nobody reads it

Format = Literal["json", "csv"]


@dataclass
class Asking:
    request: Request
    index: str | None
    format: Format
    offset: int | None = None

    def question(self, method: str, *arguments: Any, **options: Any) -> Question:
        if self.offset is not None and not 0 < options["n"] <= _MOST_PAGE_ROWS:
            raise UsageError(f"with offset, n must be from 1 to {_MOST_PAGE_ROWS:,}")
        frozen = tuple(
            (name, (*it,) if isinstance(it, list) else it) for name, it in options.items()
        )
        index = self.index or self.request.app.state.site.index
        return Question(index, method, arguments, frozen, self.offset, self.format)

    async def ask(self, lane: Lane, method: str, *arguments: Any, **options: Any) -> Response:
        shared, question = self.request.app.state, self.question(method, *arguments, **options)
        if "wordstorm-refresh" in self.request.headers:
            asked = shared.answerer.refresh(
                question, lane, await shared.pulses.latest(question.index)
            )
        else:
            asked = shared.answerer.ask(question, lane)
        answer, leaving = asyncio.create_task(asked), asyncio.create_task(self._until_gone())
        try:
            await asyncio.wait([answer, leaving], return_when=asyncio.FIRST_COMPLETED)
            return (
                _response(question, answer.result())
                if answer.done()
                else Response(b"", _CLIENT_HAS_GONE)
            )
        finally:
            answer.cancel()
            leaving.cancel()

    async def _until_gone(self) -> None:
        while (await self.request.receive())["type"] != "http.disconnect":
            pass


def _response(question: Question, found: Answered) -> Response:
    reply, kind = found.reply, "text/csv" if found.reply.is_csv else "application/json"
    notes = [it[:_NOTE_CHARACTERS] for it in reply.notes[:_MOST_NOTES]]
    name = question.method + "-by-group" * bool(dict(question.options).get("group"))
    optional = {
        "Wordstorm-Notes": json.dumps(notes) if notes else None,
        "Wordstorm-Total": None if reply.total is None else str(reply.total),
        "Wordstorm-Stamp": reply.stamp,
        "Wordstorm-Rest": f"{found.rest_seconds(in_backlog=True):.2f}",
        "Wordstorm-Volatile": "true" if question.is_volatile else None,
        "Content-Disposition": reply.is_csv and f'attachment; filename="{name}.csv"',
    }
    headers = {name: value for name, value in optional.items() if isinstance(value, str)}
    if reply.body is not None:
        return Response(reply.body, media_type=kind, headers=headers)
    size = os.fstat(found.file.fileno()).st_size
    headers["Content-Length"] = str(size)
    return StreamingResponse(_chunks(found.file, size), media_type=kind, headers=headers)


def _chunks(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Several responses can read one file at once."""
    for start in range(0, size, _CHUNK_BYTES):
        yield os.pread(file.fileno(), _CHUNK_BYTES, start)


async def _whole(request: Request, index: str | None = None, format: Format = "json") -> Asking:
    return Asking(request, index, format)


Ask = Annotated[Asking, Depends(_whole)]


async def _paged(
    ask: Ask,
    offset: Annotated[int | None, Query(ge=0, le=10**12, description="Rows to pass over.")] = None,
) -> Asking:
    ask.offset = offset
    return ask


Paged = Annotated[Asking, Depends(_paged)]
