"""Who may see the page?

If a token was set, those who present it. If not, the user who started it, where the system can
tell: on a direct connection that is addressed to loopback, so that another site cannot get in by
pointing its own name there. A token that is made for each start serves in the printed link.
"""

import hashlib
import ipaddress
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import parse_qs, unquote

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from wordstorm.web.listener import Address
from wordstorm.web.refusals import TOKEN_FORM, is_read_by_a_person, page, paragraph, refusal

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_FORM_BYTES = 4096
_OF_A_PROXY = {
    "forwarded",
    "via",
    "x-forwarded-for",
    "x-forwarded-host",
    "x-forwarded-proto",
    "x-real-ip",
}


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


@dataclass
class Access:
    token: str | None
    is_own: Callable[[Address], bool] | None  # None where users cannot be told apart
    link_token: str = field(default_factory=lambda: secrets.token_urlsafe(24))

    @property
    def needs_token(self) -> bool:
        """A proxy of the same user's would pass for that user, so a token binds everybody."""
        return bool(self.token) or not self.is_own


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _is_among(given: list[str], accepted: list[str]) -> bool:
    return any(secrets.compare_digest(_digest(a), _digest(b)) for a in given for b in accepted)


async def _typed_in(request: Request) -> list[str]:
    """The form posts its token, which keeps that out of a proxy's log."""
    body = b""
    with suppress(ClientDisconnect):
        async for chunk in request.stream():
            if len(body := body + chunk) > _FORM_BYTES:
                break
    return parse_qs(body.decode("latin-1")).get("token", [])


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._tokens = list(filter(None, [access.token, access.link_token]))
        # A browser keeps one set of cookies for all ports, so each token has a cookie of its own.
        self._pass = _digest(self._tokens[0])
        self._cookie = f"wordstorm-{_digest(self._pass)[:8]}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] == "http":
            await (await self._intercept(Request(scope, receive)) or self._app)(
                scope, receive, with_headers
            )
        elif scope["type"] == "lifespan":
            await self._app(scope, receive, send)

    async def _intercept(self, request: Request) -> Response | None:
        path, headers = request.scope["path"], request.headers
        if path.startswith("/api/") and headers.get("sec-fetch-site") == "cross-site":
            return refusal(403, "other sites may not ask questions here")
        spelled = re.findall(
            r"(?:^|&)token=([^&]*)", request.scope["query_string"].decode("latin-1")
        )
        # In an address a + may be a space, or itself.
        given = [*map(unquote, spelled), *request.query_params.getlist("token")]
        if request.method == "POST" and not path.startswith("/api/"):
            given += await _typed_in(request)
        request.state.is_let_in = _is_among(given, self._tokens)
        if request.state.is_let_in:
            return (
                None if path.startswith("/api/") or path == "/metrics" else self._signed_in(request)
            )
        bearer = headers.get("authorization", "").encode("latin-1").decode(errors="replace")
        is_addressed = is_loopback(re.sub(r":\d+$", "", headers.get("host", "")))
        request.state.is_let_in = (
            _is_among([re.sub(r"(?i)^bearer +", "", bearer)], self._tokens)
            or _is_among([request.cookies.get(self._cookie, "")], [self._pass])
            or (is_addressed and self._is_from_the_owner(request))
        )
        is_open = path == "/healthz" or (
            path == "/metrics" and is_addressed and not self._access.token
        )
        if request.state.is_let_in or is_open:
            return None
        if not (is_addressed or self._access.token):
            return self._misaddressed(request)
        return self._shut_out(request, is_wrong=bool(given))

    def _is_from_the_owner(self, request: Request) -> bool:
        access, is_direct = self._access, _OF_A_PROXY.isdisjoint(request.headers)
        return bool(
            not access.token
            and access.is_own
            and is_direct
            and access.is_own(request.scope["client"])
        )

    def _signed_in(self, request: Request) -> Response:
        """The token moves into a cookie, so that it stays out of the address bar and of links."""
        view, rest = (
            request.scope["path"].rpartition("/")[2],
            request.url.remove_query_params("token").query,
        )
        response = RedirectResponse(f"./{view}" + (f"?{rest}" if rest else ""), 303)
        is_tls = request.headers.get("x-forwarded-proto") == "https"
        # With no path, it is for the folder that the page is in, whatever a proxy calls that.
        response.set_cookie(
            self._cookie, self._pass, path=None, httponly=True, samesite="lax", secure=is_tls
        )
        return response

    def _misaddressed(self, request: Request) -> Response:
        message = "address this page as localhost, or start it with --token to use another name"
        if is_read_by_a_person(request):
            return page(400, "Not under this name", paragraph(f"{message.capitalize()}."))
        return refusal(400, message)

    def _shut_out(self, request: Request, *, is_wrong: bool) -> Response:
        if not self._access.needs_token:
            why = (
                "Only the user who started wordstorm is let in. For others, start it with --token."
            )
            if is_read_by_a_person(request):
                return page(401, "This page is private", paragraph(why))
            return refusal(401, why)
        if not is_read_by_a_person(request):
            return refusal(
                401, "add ?token=TOKEN to the address, or send Authorization: Bearer TOKEN"
            )
        why = "Open the link that wordstorm printed as it started, or give its token here."
        wrong = paragraph("That is not this server's token.") * is_wrong
        return page(401, "This page needs a token", wrong, paragraph(why), TOKEN_FORM)
