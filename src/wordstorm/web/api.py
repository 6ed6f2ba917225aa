"""What does the JSON API answer? Each path is the Python API's method of the same name."""

import re
import tempfile
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from wordstorm.model import limits
from wordstorm.model.errors import UsageError
from wordstorm.model.states import ReceiptState
from wordstorm.query import rows, state
from wordstorm.query.narrowing import Measure
from wordstorm.web.answering import Lane
from wordstorm.web.asking import Ask, Paged
from wordstorm.web.parameters import (
    MOST_LOOKED_UP,
    Listed,
    N,
    Narrow,
    NarrowForms,
    NarrowList,
    NarrowWords,
    Options,
    Several,
    StopWords,
    Words,
    just_one,
    known_only,
)

_CHEAP = {"stop_words", "spare_typed"}

router = APIRouter(prefix="/api", dependencies=[Depends(known_only)])


def _lane(n: int, how: Options, small: Lane) -> Lane:
    """Return `small` for a short answer with no options, and a slower lane for others."""
    if not 0 < n <= MOST_LOOKED_UP or how.get("match") == "lemma":
        return "slow"
    return "quick" if any(it for name, it in how.items() if name not in _CHEAP) else small


@router.get("/top", response_model=list[rows.WordCount])
async def top(
    ask: Paged, how: NarrowList, n: N = 10, group: str | None = None, dispersion: bool = False
) -> Response:
    how |= {"group": group, "dispersion": dispersion}
    return await ask.ask(
        _lane(n, how, "thread" if ask.offset is None else "quick"), "top", n=n, **how
    )


@router.get("/count", response_model=list[rows.WordCount])
async def count(
    ask: Paged, how: NarrowList, words: Words, n: N = 0, group: str | None = None
) -> Response:
    # Even a plain word is looked for in other forms, if it is not there.
    return await ask.ask(_lane(1, how, "quick"), "count", *words, n=n, group=group, **how)


@router.get("/docs", response_model=list[rows.DocumentCount])
async def docs(ask: Ask, how: NarrowWords, word: str, n: N = 0) -> Response:
    return await ask.ask("quick", "docs", word, n, **how)


@router.get("/search", response_model=list[rows.Hit])
async def search(ask: Paged, how: NarrowWords, query: str, n: N = 10) -> Response:
    return await ask.ask(_lane(n, how, "quick"), "search", query, n=n, **how)


@router.get("/kwic", response_model=list[rows.Line])
async def kwic(
    ask: Paged,
    how: NarrowWords,
    listed: Listed,
    query: str | None = None,
    n: Annotated[int | None, Query(ge=0, description="By default 50, or all of a sample.")] = None,
    sort: str = "document",
    width: int = 40,
    sample: int | None = None,
    seed: int | None = None,
    period: str | None = None,
    spelled: Several = None,
    near: str | None = None,
    window: int | None = None,
    left: int | None = None,
    right: int | None = None,
) -> Response:
    n = (sample or 50) if n is None else n
    lane = _lane(n, how, "quick") if sort == "document" else "slow"
    how |= {"sort": sort, "width": width, "sample": sample, "seed": seed}
    how |= {"period": period, "spelled": spelled}
    how |= {"near": near, "window": window, "left": left, "right": right}
    return await ask.ask(lane, "kwic", just_one(listed, query, "query"), n=n, **how)


@router.get("/ngrams", response_model=list[rows.Ngram])
async def ngrams(ask: Paged, how: NarrowList, size: int, n: N = 20) -> Response:
    return await ask.ask("slow", "ngrams", size, n=n, **how)


@router.get("/collocates", response_model=list[rows.Collocate])
async def collocates(
    ask: Paged,
    how: NarrowList,
    listed: Listed,
    word: str | None = None,
    n: N = 20,
    window: int | None = None,
    left: int | None = None,
    right: int | None = None,
    measure: Measure = "log-dice",
) -> Response:
    how |= {"window": window, "left": left, "right": right, "measure": measure}
    return await ask.ask("slow", "collocates", just_one(listed, word, "word"), n=n, **how)


@router.get("/compare", response_model=list[rows.KeyWord])
async def compare(
    ask: Paged,
    how: NarrowList,
    glob: str | None = None,
    other: str | None = None,
    part: Several = None,
    against: Several = None,
    against_index: str | None = None,
    n: N = 20,
) -> Response:
    how |= {"part": part, "against": against, "against_index": against_index}
    return await ask.ask("slow", "compare", glob, other, n=n, **how)


@router.get("/trend", response_model=list[rows.Period])
async def trend(
    ask: Paged,
    how: NarrowWords,
    words: Words,
    every: str | None = None,
    n: N = 0,
    group: str | None = None,
) -> Response:
    return await ask.ask("quick", "trend", *words, every=every, n=n, group=group, **how)


@router.get("/rising", response_model=list[rows.KeyWord])
async def rising(ask: Paged, how: NarrowList, n: N = 20) -> Response:
    return await ask.ask("slow", "rising", n=n, **how)


@router.get("/summary", response_model=list[rows.Summary])
async def summary(ask: Ask, how: NarrowForms, group: str | None = None, n: N = 0) -> Response:
    return await ask.ask("slow", "summary", group, n, **how)


@router.get("/fields", response_model=list[rows.Field])
async def fields(ask: Ask, how: Narrow, n: N = 0) -> Response:
    return await ask.ask("quick", "fields", n, **how)


@router.get("/duplicates", response_model=list[rows.Duplicates])
async def duplicates(ask: Ask, how: NarrowForms, n: N = 0) -> Response:
    return await ask.ask("slow", "duplicates", n, **how)


@router.get("/overlap", response_model=list[rows.Overlap])
async def overlap(
    ask: Ask, how: NarrowForms, text: Annotated[list[str], Query()], size: int = 13, n: N = 0
) -> Response:
    return await ask.ask("slow", "overlap", tuple(text), size, n, **how)


@router.post("/overlap", response_model=list[rows.Overlap])
async def overlap_of_file(
    ask: Ask,
    how: NarrowForms,
    name: str = "body.txt",
    size: int = 13,
    n: N = 0,
    text_field: Several = None,
) -> Response:
    """The body is the file, and `name` tells its format."""
    if ask.request.headers.get("content-type", "").startswith("multipart/"):
        raise UsageError("send the file itself as the body, as curl --data-binary does")
    if not re.fullmatch(r"\w[\w .-]{0,60}", name):
        raise UsageError("name must be a plain file name, such as test.jsonl")
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, name)).open("wb") as file:
            async for chunk in ask.request.stream():
                if file.tell() + file.write(chunk) > limits.TEXT_BYTES:
                    raise UsageError(f"the body is over {limits.TEXT_BYTES // limits.MIB} MiB")
        return await ask.ask("slow", "overlap", path, size, n, text_field=text_field, **how)


@router.get("/records", response_model=list[rows.Record])
async def records(
    ask: Paged, how: Narrow, stop_words: StopWords, key: str | None = None, n: N = 0
) -> Response:
    return await ask.ask("quick", "records", key, n=n, stop_words=stop_words, **how)


@router.get("/text", response_model=rows.Text)
async def text(ask: Ask, document: str, part: int = 1) -> Response:
    return await ask.ask("quick", "text", document, part)


@router.get("/files", response_model=list[rows.Receipt])
async def files(
    ask: Paged, how: Narrow, state: ReceiptState | None = None, name: str = "", n: N = 0
) -> Response:
    return await ask.ask("quick", "files", state, n=n, name=name, **how)


@router.get("/status", response_model=rows.Status)
async def status(ask: Ask) -> Response:
    return await ask.ask("thread", "status")


@router.get("/indexes")
def indexes(request: Request) -> list[rows.IndexInfo]:
    return state.list_indexes(request.app.state.site.client)
