"""How do commands reach the right Redis, and what does its error mean?

redis-py connects, authenticates, pools and parses. Nothing that may have run is retried here: only
the caller knows whether a repeat is safe.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import redis
from redis.exceptions import MovedError
from redis.sentinel import MasterNotFoundError

from wordstorm.model.errors import FullError, StoreError
from wordstorm.store.address import PASSWORD_VARIABLE, Address, Node
from wordstorm.store.connection import Argument, Batch, Command, Connection, Reads, Writes, pairs
from wordstorm.store.keys import INDEXES, Keys, servers
from wordstorm.store.nodes import Nodes

T = TypeVar("T")

_TRIES = 3
_BEING_MOVED = "is moving its slot to another node; try again when that is over"
_ADVICE = {
    "ASK": _BEING_MOVED,
    "TRYAGAIN": _BEING_MOVED,
    "MOVED": "has given its slot to another node; try again",
    "CLUSTERDOWN": "says that the cluster is down: some slots have no working primary",
    "LOADING": "is loading its data",
    "MISCONF": "cannot write to its disk, which may be full",
    "READONLY": "is a read-only replica; use the primary",
    "NOAUTH": f"needs a password; put it in the URL or in {PASSWORD_VARIABLE}",
}


class _AstrayError(StoreError):
    """Nothing was run, and another node may be the right one by now."""


class RedisClient:
    """It is safe to share between threads, and its `str` has no password.

    A client speaks to the server that holds some keys, which `at` chooses.
    """

    def __init__(
        self,
        url: str,
        password_file: str | None = None,
        start: Callable[[Keys], None] | None = None,
    ) -> None:
        """`start` sees that a partition's own server runs, and has its port in `servers`."""
        self._address = address = Address(url, password_file)
        self.url_without_password, self.password = address.url_without_password, address.password
        self._nodes, self._start, self.starts_servers = Nodes(address), start, start is not None
        self._place: Keys | str = INDEXES
        self._started: set[str] = set()
        self._ports: dict[str, int] = {}  # by tag, like the last
        self.node: Node | None = None  # to which it last spoke, where there are several

    def at(self, place: Keys | str) -> "RedisClient":
        """Return a client for a partition's keys, or for one other key. It shares connections."""
        other = copy.copy(self)
        other._place, other.node = place, None
        return other

    def __str__(self) -> str:
        where, place = "{}:{}".format(*self.node) if self.node else self._address, self._place
        if isinstance(place, Keys) and place.is_one_of_several:
            return f"the Redis of partition {place.partition} of '{place.index}', at {where},"
        return f"Redis at {where}"

    def close(self) -> None:
        self._nodes.close()

    def slots_by_primary(self) -> list[list[int]] | None:
        """Return None unless it is a cluster."""
        with self._translating():
            return self._nodes.slots_by_primary()

    def replicas_known_to_sentinels(self) -> int:
        with self._translating():
            return self._nodes.sentinels.replicas() if self._nodes.sentinels else 0

    def execute(self, *command: Argument) -> Any:
        return self.execute_all([command])[0]

    def execute_all(self, commands: Iterable[Command]) -> list[Any]:
        """Send `commands` in one round trip. Others' commands may run between them."""
        batch = Batch(commands)
        return self._following(lambda connection: connection.exchange(batch))

    def atomically(self, commands: Iterable[Command]) -> list[Any]:
        def commit(connection: Connection) -> list[Any]:
            while (replies := connection.commit(batch)) is None:
                pass
            return replies

        batch = Batch(commands)
        return self._following(commit)

    def transact(self, keys: Sequence[str], reads: Reads, writes: Writes) -> bool:
        return self._following(lambda connection: connection.transact(keys, reads, writes))

    def _following(self, use: "Callable[[Connection], T]") -> T:
        """Follow a slot that has gone to another node since this last looked."""
        for _ in range(_TRIES - 1):
            with suppress(_AstrayError), self.connection() as connection:
                return use(connection)
        with self.connection() as connection:
            return use(connection)

    def full_error(self) -> FullError:
        return FullError(f"{self} is full; raise its maxmemory, or drop an index")

    def scan(
        self, verb: str, key: Argument | None, count: int = 1000, match: Argument = "*", *more: str
    ) -> Iterator[list[bytes]]:
        """Yield the pages of a SCAN, or of a key's HSCAN, SSCAN or ZSCAN. Items may repeat.

        A cursor means nothing to another node, and SCAN alone would not show that keys are leaving.
        """
        cursor, start = b"0", (verb, key) if key else (verb,)
        self.execute("EXISTS", self._absent)
        with self.connection() as connection:
            while True:
                reads = [(*start, cursor, "COUNT", count, "MATCH", match, *more)]
                (cursor, page), _ = connection.exchange(Batch([*reads, ("EXISTS", self._absent)]))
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
        with self._translating() as used:
            pool = self._nodes.pool(self._find_node())
            pooled: Any = pool.get_connection()
            used.append(connection := Connection(pooled, self._absent if self.node else None))
            try:
                yield connection
                if connection.watching:
                    connection.execute("UNWATCH")
            except BaseException:
                pooled.disconnect()
                raise
            finally:
                pool.release(pooled)

    @property
    def _absent(self) -> str:
        place = self._place
        return place.absent if isinstance(place, Keys) else f"wordstorm:{{{place}}}:absent"

    def _find_node(self) -> Node | None:
        place = self._place
        if not (isinstance(place, Keys) and place.has_own_server):
            self.node = self._nodes.node_of(place.meta if isinstance(place, Keys) else place)
            return self.node
        if self._start and place.tag not in self._started:
            self._start(place)
            self._started.add(place.tag)
        if not (port := self._ports.get(place.tag)):
            key = servers(place.index)
            if not (port := self.at(key).execute("HGET", key, place.partition)):
                raise StoreError(f"{self} is not on record; any command without --redis starts it")
            self._ports[place.tag] = int(port)
        self.node = "127.0.0.1", int(port)
        return self.node

    @contextmanager
    def _translating(self) -> Iterator[list["Connection"]]:
        used: list[Connection] = []
        try:
            yield used
        except redis.AuthenticationError:
            self._doubt()
            problem = "refuses the user name or password" if self.password else _ADVICE["NOAUTH"]
            raise StoreError(f"{self} {problem}") from None
        except (redis.ResponseError, redis.BusyLoadingError) as error:
            code = error.status_code or str(error).split()[0]
            said = str(error).replace(self.password or "\0", "***")
            # A full one that will not run a script is full all the same.
            if code == "OOM" or (used and used[0].is_full and code not in _ADVICE):
                raise self.full_error() from None
            self._doubt()
            is_astray = isinstance(error, MovedError) and not used[0].may_have_written
            kind = _AstrayError if is_astray else StoreError
            raise kind(f"{self} {_ADVICE.get(code, f'refused: {said}')}") from None
        except (redis.RedisError, OSError) as error:
            self._doubt()
            is_astray = bool(self.node) and not used and not isinstance(error, redis.TimeoutError)
            kind = _AstrayError if is_astray else StoreError
            cause = str(error).rstrip(".").rpartition(". ")[2]
            if isinstance(error, MasterNotFoundError):
                cause = "no Sentinel names a working primary of that name"
            raise kind(f"{self} cannot be reached ({cause}); is it running?") from None

    def _doubt(self) -> None:
        self._nodes.doubt()
        if isinstance(self._place, Keys):
            self._ports.pop(self._place.tag, None)
