"""Who may see the page?

Without a token: only requests addressed to loopback, which stops another site from reaching it by
pointing its own name there. With a token: only those who present it.
"""

import hashlib
import ipaddress
import re
import secrets
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import JSONResponse, RedirectResponse

_COOKIE = "wordstorm"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


class Guard:
    def __init__(self, token: str | None) -> None:
        self._expected = _digest(token) if token else None

    async def __call__(
        self, request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = self._intercept(request) or await proceed(request)
        response.headers.update(_HEADERS)
        return response

    def _intercept(self, request: Request) -> Response | None:
        path, headers = request.scope["path"], request.headers
        if path.startswith("/api/") and headers.get("sec-fetch-site") == "cross-site":
            return refusal(403, "other sites may not ask questions here")
        if self._expected is None:
            host = re.sub(r":\d+$", "", headers.get("host", ""))
            return None if is_loopback(host) else refusal(400, "address this page as localhost")
        if self._accepts(_digest(request.query_params.get("token", ""))):
            # The token moves into a cookie, so that it stays out of the address bar and of links.
            rest = request.url.remove_query_params("token").query
            response = RedirectResponse(
                "/" + path.lstrip("/\\") + (f"?{rest}" if rest else ""), 303
            )
            response.set_cookie(_COOKIE, self._expected, httponly=True, samesite="lax")
            return response
        bearer = _digest(headers.get("authorization", "").removeprefix("Bearer "))
        if path == "/healthz" or any(
            map(self._accepts, (bearer, request.cookies.get(_COOKIE, "")))
        ):
            return None
        return refusal(401, "add ?token=TOKEN to the address, or send Authorization: Bearer TOKEN")

    def _accepts(self, digest: str) -> bool:
        return secrets.compare_digest(digest.encode(), (self._expected or "").encode())
