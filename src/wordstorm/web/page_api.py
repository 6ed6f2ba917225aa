"""What does the page ask that no command does? Each path is a method of query/browsing.py."""

from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from wordstorm.query import rows
from wordstorm.web.asking import Ask, Paged
from wordstorm.web.parameters import (
    Listed,
    N,
    Narrow,
    NarrowWords,
    at_most_one,
    just_one,
    known_only,
)
from wordstorm.web.pulse import Pulse

router = APIRouter(prefix="/api", dependencies=[Depends(known_only)])


@router.get("/pulse", response_model=Pulse)
async def pulse(request: Request, index: str | None = None, page: str = "") -> Response:
    shared = request.app.state
    shared.pulses.note_page(page)
    found = await shared.pulses.latest(index or shared.site.index)
    return Response(found.text, media_type="application/json")


@router.get("/documents", response_model=list[rows.Document])
async def documents(
    ask: Paged, how: NarrowWords, listed: Listed, word: str | None = None, n: N = 0
) -> Response:
    sought = at_most_one(listed, word, "word")
    return await ask.ask("quick" if n else "slow", "documents", sought, n=n, **how)


@router.get("/excerpt", response_model=rows.Excerpt)
async def excerpt(
    ask: Ask,
    how: NarrowWords,
    listed: Listed,
    word: str | None = None,
    search: str | None = None,
    at: Annotated[int, Query(ge=0, le=10**15)] = 0,
    page: Annotated[int | None, Query(ge=1)] = None,
) -> Response:
    sought = at_most_one(listed, word, "word")
    return await ask.ask("quick", "excerpt", sought, search, at, page, **how)


@router.get("/spellings", response_model=list[rows.Spelling])
async def spellings(
    ask: Paged, how: NarrowWords, listed: Listed, word: str | None = None, n: N = 0
) -> Response:
    return await ask.ask("slow", "spellings", just_one(listed, word, "word"), n=n, **how)


@router.get("/facts", response_model=list[rows.Fact])
async def facts(ask: Ask, how: Narrow) -> Response:
    return await ask.ask("quick", "facts", **how)


@router.get("/values", response_model=list[rows.Value])
async def values(ask: Paged, how: Narrow, field: str, containing: str = "", n: N = 0) -> Response:
    return await ask.ask("quick", "values", field, containing, n=n, **how)


@router.get("/folders", response_model=list[rows.Value])
async def folders(ask: Paged, how: Narrow, containing: str = "", n: N = 0) -> Response:
    return await ask.ask("quick", "folders", containing, n=n, **how)


@router.get("/states", response_model=list[rows.Value])
async def states(ask: Ask, how: Narrow, name: str = "") -> Response:
    return await ask.ask("quick", "states", name, **how)
