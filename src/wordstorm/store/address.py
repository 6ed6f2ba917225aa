"""What does a Redis URL say? It may name several nodes of a cluster, or some Sentinels."""

import inspect
import os
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

import redis
from redis.connection import parse_url

from wordstorm.model.errors import StoreError, UsageError

PASSWORD_VARIABLE = "WORDSTORM_REDIS_PASSWORD"
PASSWORD_FILE_VARIABLE = "WORDSTORM_REDIS_PASSWORD_FILE"

_SENTINEL = "+sentinel"
_PORT, _SENTINEL_PORT = 6379, 26379

Node = tuple[str, int]


class Address:
    """Its `str` has no password."""

    def __init__(self, url: str, password_file: str | None) -> None:
        try:
            self._parse(url)
        except ValueError:
            raise UsageError(
                "the Redis URL is not valid; write redis://[USER:PASSWORD@]HOST:PORT/DB, "
                "with any of / ? # @ in the password percent-encoded"
            ) from None
        _require_known_options(self.options)
        self.password: str | None = self.options.get("password") or _password(password_file)
        self.options["password"], parts = self.password, urlsplit(url)
        user = f"{parts.username}@" if parts.username else ""
        query = urlencode([pair for pair in parse_qsl(parts.query) if "password" not in pair[0]])
        address = f"{parts.scheme}://{user}{parts.netloc.rpartition('@')[2]}{parts.path}"
        self.url_without_password = f"{address}?{query}" if query else address
        # A user name with no password is how `user:password@` is most often mistyped.
        self._shown = address if self.password else address.replace(user, "", 1)

    def __str__(self) -> str:
        return self._shown

    def _parse(self, url: str) -> None:
        parts = urlsplit(url)
        if "@" in parts.fragment + parts.query or ("@" in parts.path and parts.netloc):
            raise ValueError
        if parts.netloc and "//" in parts.path:
            raise UsageError("the Redis URL has two schemes; write redis://HOST:PORT,HOST:PORT")
        (login, at, hosts), path = parts.netloc.rpartition("@"), parts.path
        self.service: str | None = None  # the name by which Sentinels know the primary
        if parts.scheme.endswith(_SENTINEL):
            service, slash, database = path.removeprefix("/").partition("/")
            self.service, path = unquote(service), slash + database
            if not service:
                raise UsageError("name the primary: redis+sentinel://HOST:PORT,HOST:PORT/NAME")
        start = f"{parts.scheme.removesuffix(_SENTINEL)}://{login}{at}"
        urls = (f"{start}{host}{path}?{parts.query}" for host in hosts.split(","))
        each: list[dict[str, Any]] = list(map(parse_url, urls))
        port = _SENTINEL_PORT if self.service else _PORT
        self.nodes: list[Node] = [
            (it.pop("host", "localhost"), it.pop("port", port)) for it in each if "path" not in it
        ]  # none for a Unix socket
        self.options = each[0]


def _require_known_options(options: dict[str, Any]) -> None:
    """redis-py hands a URL's options to the connection, and so fails only at the first command."""
    kind = options.get("connection_class", redis.Connection)
    takers = (inspect.signature(it.__init__).parameters for it in kind.__mro__[:-1])
    known = {"connection_class", "max_connections", *(name for names in takers for name in names)}
    if unknown := sorted(options.keys() - known):
        advice = "start the URL with rediss:// for TLS" if "ssl" in unknown[0] else "leave it out"
        raise UsageError(f"the Redis URL has an option '{unknown[0]}' that is not known; {advice}")


def _password(file: str | None) -> str | None:
    if password := os.environ.get(PASSWORD_VARIABLE):
        return password
    if file := file or os.environ.get(PASSWORD_FILE_VARIABLE):
        try:
            return Path(file).read_text(encoding="utf-8-sig").strip("\r\n")
        except OSError as error:
            raise StoreError(f"cannot read the password file '{file}': {error.strerror}") from None
    return None
