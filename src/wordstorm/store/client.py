"""How do commands reach Redis?

redis-py connects, authenticates, pools and parses. Commands are packed by hiredis ahead of sending,
because one update is tens of thousands of them. Nothing is ever retried here: only the caller knows
whether a repeat is safe.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar, cast
from urllib.parse import parse_qsl, urlencode, urlsplit

import hiredis
import redis
from redis.connection import parse_url

from wordstorm.model.errors import FullError, StoreError, UsageError

T = TypeVar("T")
Argument = bytes | str | int | float
Command = tuple[Argument, ...]

_pack = cast("Callable[[Command], bytes]", hiredis.pack_command)

PASSWORD_VARIABLE = "WORDSTORM_REDIS_PASSWORD"
PASSWORD_FILE_VARIABLE = "WORDSTORM_REDIS_PASSWORD_FILE"

# Well inside the 30 s of silence after which Storm kills a component.
_TIMEOUT_SECONDS = 10
_READ_BYTES = 1 << 18
_ADVICE = {
    "OOM": "is full; raise its maxmemory, or drop an index",
    "LOADING": "is loading its data",
    "MISCONF": "cannot write to its disk",
    "READONLY": "is a read-only replica; use the primary",
    "NOAUTH": f"needs a password; put it in the URL or in {PASSWORD_VARIABLE}",
}


class Batch:
    """Commands that are packed already."""

    def __init__(self, commands: Iterable[Command] = ()) -> None:
        self.packed: list[bytes] = list(map(_pack, commands))
        self.size = len(self.packed)

    def add(self, *command: Argument) -> None:
        self.add_packed(_pack(command), 1)

    def add_each(self, command: Command, arguments: Sequence[Argument]) -> None:
        """Add `command` followed by `arguments`, unless there are none."""
        if arguments:
            self.add(*command, *arguments)

    def extend(self, other: "Batch") -> None:
        self.packed += other.packed
        self.size += other.size

    def add_packed(self, data: bytes, commands: int) -> None:
        self.packed.append(data)
        self.size += commands


class RedisClient:
    """One Redis. It is safe to share between threads, and its `str` has no password."""

    def __init__(self, url: str, password_file: str | None = None) -> None:
        try:
            options = parse_url(url)  # type: ignore[no-untyped-call]
            parts = urlsplit(url)
            if "@" in parts.fragment + parts.query or ("@" in parts.path and parts.netloc):
                raise ValueError
        except ValueError:
            raise UsageError(
                "the Redis URL is not valid; write redis://[USER:PASSWORD@]HOST:PORT/DB, "
                "with any of / ? # @ in the password percent-encoded"
            ) from None
        user = f"{parts.username}@" if parts.username else ""
        query = urlencode([pair for pair in parse_qsl(parts.query) if "password" not in pair[0]])
        address = f"{parts.scheme}://{user}{parts.netloc.rpartition('@')[2]}{parts.path}"
        self.url_without_password = f"{address}?{query}" if query else address
        self.password: str | None = options.get("password") or _password(password_file)
        timeouts = {"socket_timeout": _TIMEOUT_SECONDS, "socket_connect_timeout": 5}
        options |= {"password": self.password, "protocol": 2, "socket_read_size": _READ_BYTES}
        self._pool = redis.ConnectionPool(max_connections=1000, **timeouts | options)
        # A user name with no password is how `user:password@` is most often mistyped.
        self._shown = address if self.password else address.replace(user, "", 1)

    def __str__(self) -> str:
        return f"Redis at {self._shown}"

    def close(self) -> None:
        self._pool.disconnect()

    def execute(self, *command: Argument) -> Any:
        return self.execute_all([command])[0]

    def execute_all(self, commands: Iterable[Command]) -> list[Any]:
        """Send `commands` in one round trip. Others' commands may run between them."""
        with self.connection() as connection:
            return connection.exchange(Batch(commands))

    def atomically(self, commands: Iterable[Command]) -> list[Any]:
        with self.connection() as connection:
            return connection.commit(Batch(commands)) or []

    def scan(
        self, verb: str, key: Argument | None, count: int = 1000, match: Argument = "*", *more: str
    ) -> Iterator[list[bytes]]:
        """Yield the pages of a SCAN, or of a key's HSCAN, SSCAN or ZSCAN. Items may repeat."""
        cursor, start = b"0", (verb, key) if key else (verb,)
        while True:
            cursor, page = self.execute(*start, cursor, "COUNT", count, "MATCH", match, *more)
            yield page
            if cursor == b"0":
                return

    def hash(self, key: Argument, count: int = 1000) -> dict[bytes, bytes]:
        """Read a hash of any size without holding Redis up."""
        found: dict[bytes, bytes] = {}
        for page in self.scan("HSCAN", key, count):
            found.update(pairs(page))
        return found

    def info(self) -> dict[str, str]:
        lines = self.execute("INFO").decode(errors="replace").splitlines()
        return dict(line.split(":", 1) for line in lines if ":" in line)

    @contextmanager
    def connection(self) -> Iterator["Connection"]:
        """Hold one connection, as WATCH needs."""
        try:
            pooled: Any = self._pool.get_connection()
            try:
                connection = Connection(pooled)
                yield connection
                if connection.watching:
                    connection.execute("UNWATCH")
            except BaseException:
                pooled.disconnect()
                raise
            finally:
                self._pool.release(pooled)
        except redis.AuthenticationError:
            problem = "refuses the user name or password" if self.password else _ADVICE["NOAUTH"]
            raise StoreError(f"{self} {problem}") from None
        except (redis.ResponseError, redis.BusyLoadingError) as error:
            code = error.status_code or str(error).split()[0]
            said = str(error).replace(self.password or "\0", "***")
            kind = FullError if code == "OOM" else StoreError
            raise kind(f"{self} {_ADVICE.get(code, f'refused: {said}')}") from None
        except (redis.RedisError, OSError) as error:
            cause = str(error).rstrip(".").rpartition(". ")[2]
            raise StoreError(f"{self} cannot be reached ({cause}); is it running?") from None


class Connection:
    """After any error it is closed, so that no reply is left for the next user to find."""

    def __init__(self, pooled: Any) -> None:
        self._pooled = pooled
        self.watching = False

    def exchange(self, batch: Batch) -> list[Any]:
        if not batch.size:
            return []
        self._pooled.send_packed_command([b"".join(batch.packed)], check_health=False)
        read = self._pooled.read_response
        return [read() for _ in range(batch.size)]

    def execute(self, *command: Argument) -> Any:
        return self.exchange(Batch([command]))[0]

    def watch(self, keys: Sequence[Argument], reads: Batch | Iterable[Command]) -> list[Any]:
        """Make the next `commit` depend on `keys` staying as they are, and return `reads`."""
        self.watching, batch = True, Batch([("WATCH", *keys)])
        batch.extend(reads if isinstance(reads, Batch) else Batch(reads))
        return self.exchange(batch)[1:]

    def commit(self, batch: Batch) -> list[Any] | None:
        """Run all of `batch` in one step, or none of it, giving None, if a watched key changed."""
        whole = Batch([("MULTI",)])
        whole.extend(batch)
        whole.add("EXEC")
        results = self.exchange(whole)[-1]
        self.watching = False
        return None if results is None else _without_errors(results)


def pairs(flat: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    return zip(flat[0::2], flat[1::2], strict=True)


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def flat(mapping: Iterable[tuple[Argument, Argument]]) -> list[Argument]:
    return [part for pair in mapping for part in pair]


def _without_errors(replies: list[Any]) -> list[Any]:
    if any(issubclass(kind, Exception) for kind in set(map(type, replies))):
        raise next(reply for reply in replies if isinstance(reply, Exception))
    return replies


def _password(file: str | None) -> str | None:
    if password := os.environ.get(PASSWORD_VARIABLE):
        return password
    if file := file or os.environ.get(PASSWORD_FILE_VARIABLE):
        try:
            return Path(file).read_text(encoding="utf-8-sig").strip("\r\n")
        except OSError as error:
            raise StoreError(f"cannot read the password file '{file}': {error.strerror}") from None
    return None
