"""Which parameters do the API's paths share? Any that a path does not know is refused."""

from typing import Annotated, Any

from fastapi import Depends, Query, Request

from wordstorm.analysis.forms import Match
from wordstorm.analysis.stopwords import is_built_in
from wordstorm.model.errors import UsageError
from wordstorm.query.narrowing import By, Sought

MOST_LOOKED_UP = 200

Options = dict[str, Any]
N = Annotated[int, Query(ge=0, le=10**9, description="How many rows; 0 is all.")]
Several = Annotated[list[str] | None, Query()]

# These are all coroutines, as FastAPI would give each plain function a turn in another thread.


async def known_only(request: Request) -> None:
    path, method = request.scope["path"], request.method.lower()
    described = request.app.openapi()["paths"][path][method].get("parameters", ())
    known, given = {it["name"]: it["schema"] for it in described}, request.query_params
    if unknown := given.keys() - {*known, "index", "format", "token"}:
        raise UsageError(
            f"{path} has no parameter '{min(unknown)}'; it takes {', '.join(known) or 'none'}"
        )
    for name in given.keys() & known.keys():
        if len(given.getlist(name)) > 1 and "array" not in str(known[name]):
            raise UsageError(f"{path} takes '{name}' only once")


async def _listed(
    listed: Annotated[list[str] | None, Query(max_length=MOST_LOOKED_UP)] = None,
    any_word: Annotated[bool, Query(alias="any")] = False,
) -> list[Sought]:
    return [*[()] * any_word, *([(*listed,)] if listed else [])]


Listed = Annotated[list[Sought], Depends(_listed)]


def at_most_one(listed: list[Sought], pattern: str | None, name: str) -> Sought | None:
    if len(given := [*listed, *[pattern] * (pattern is not None)]) > 1:
        raise UsageError(f"give only one of {name}, listed and any")
    return given[0] if given else None


def just_one(listed: list[Sought], pattern: str | None, name: str) -> Sought:
    if (found := at_most_one(listed, pattern, name)) is None:
        raise UsageError(f"{name}: Field required")
    return found


async def _words_sought(
    listed: Listed, word: Annotated[list[str] | None, Query(max_length=MOST_LOOKED_UP)] = None
) -> list[Sought]:
    return [*listed, *(word or ())] or [just_one([], None, "word")]


Words = Annotated[list[Sought], Depends(_words_sought)]


async def built_in_list(stop_words: str | None = None) -> str | None:
    """On the command line a stop list can be a file, which a visitor must not get to name."""
    if stop_words and not is_built_in(stop_words):
        raise UsageError("stop_words must be 'lucene' or a language code such as 'en'")
    return stop_words


async def _narrowing(
    within: Annotated[list[str] | None, Query(alias="in")] = None,
    not_in: Several = None,
    also_in: Several = None,
    named: str | None = None,
    id: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
    where: Several = None,
    not_where: Several = None,
    since: str | None = None,
    until: str | None = None,
    by: By | None = None,
) -> Options:
    names = {"within": within, "not_in": not_in, "also_in": also_in, "named": named, "id": id}
    conditions = {"where": where, "not_where": not_where}
    return {**names, **conditions, "since": since, "until": until, "by": by}


StopWords = Annotated[str | None, Depends(built_in_list)]
Narrow = Annotated[Options, Depends(_narrowing)]


async def _forms(how: Narrow, match: Match | None = None, language: str | None = None) -> Options:
    return how | {"match": match, "language": language}


NarrowForms = Annotated[Options, Depends(_forms)]


async def _words(how: NarrowForms, stop_words: StopWords, spare_typed: bool = False) -> Options:
    return how | {"stop_words": stop_words, "spare_typed": spare_typed}


NarrowWords = Annotated[Options, Depends(_words)]


async def _list(how: NarrowWords, min_count: int = 0, min_documents: int = 0) -> Options:
    return how | {"min_count": min_count, "min_documents": min_documents}


NarrowList = Annotated[Options, Depends(_list)]
