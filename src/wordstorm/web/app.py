"""How do the page, the API and the probes make one application?"""

from collections.abc import Callable
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.exceptions import HTTPException

from wordstorm.model.errors import (
    BadFileError,
    NoIndexError,
    NotTextError,
    StoreError,
    UsageError,
    WordstormError,
)
from wordstorm.store import indexes
from wordstorm.store.keys import Keys
from wordstorm.web import api, feed, metrics, page_api
from wordstorm.web.answering import Answerer
from wordstorm.web.pulse import Pulses
from wordstorm.web.refusals import refusal, unknown_address
from wordstorm.web.site import Site

_STATIC = Path(__file__).with_name("static")
_VIEWS = (
    *("", "word", "lines", "ngrams", "search", "compare"),
    *("documents", "document", "files", "records"),
)
_STATUS = {
    UsageError: 400,
    BadFileError: 400,
    NotTextError: 400,
    NoIndexError: 404,
    StoreError: 503,
}


def application(site: Site, is_closing: Callable[[], bool]) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from a CDN.
    app = FastAPI(title="wordstorm", docs_url=None, redoc_url=None, redirect_slashes=False)
    app.state.site, app.state.pulses, app.state.answerer = site, Pulses(site), Answerer(site.client)
    app.state.is_closing = is_closing
    app.include_router(page_api.router)
    app.include_router(api.router)
    app.include_router(feed.router)
    app.mount("/static", StaticFiles(directory=_STATIC))
    for view in _VIEWS:
        app.get(f"/{view}", include_in_schema=False)(lambda: FileResponse(_STATIC / "index.html"))

    @app.get("/healthz")
    def healthz() -> Response:
        """200 if every Redis that holds some of the index answers, and 503 if not."""
        try:
            for name in [site.index] if site.index else indexes.names(site.client):
                for keys in indexes.partitions(site.client, Keys(name)):
                    site.client.at(keys).execute("EXISTS", keys.meta)
        except StoreError:
            return JSONResponse({"ok": False}, 503)
        return JSONResponse({"ok": True})

    @app.get("/metrics")
    def prometheus(request: Request) -> Response:
        """It may be open to all, so only those who are let in are told of words."""
        words = site.metric_words if request.state.is_let_in else ()
        return Response(
            metrics.exposition(site.client, site.index, words), media_type=CONTENT_TYPE_LATEST
        )

    @app.exception_handler(WordstormError)
    def refused(_: Request, error: WordstormError) -> Response:
        return refusal(_STATUS.get(type(error), 500), str(error))

    @app.exception_handler(RequestValidationError)
    def malformed(_: Request, error: RequestValidationError) -> Response:
        return refusal(400, "; ".join(f"{it['loc'][-1]}: {it['msg']}" for it in error.errors()))

    @app.exception_handler(HTTPException)
    def unanswered(request: Request, error: HTTPException) -> Response:
        if error.status_code == 404:
            return unknown_address(request)
        return refusal(error.status_code, error.detail)

    return app
