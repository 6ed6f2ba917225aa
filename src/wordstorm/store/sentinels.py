"""Asks Sentinels for a primary's address, and for the number of its replicas.

The only command is SENTINEL MASTER. redis-py's own `Sentinel` needs rights that Redis's guide does
not give, hides why it was refused, and leaves out the replicas that are out of touch.
"""

from collections.abc import Iterator
from typing import Any

import redis
from redis.exceptions import NoPermissionError
from redis.sentinel import MasterNotFoundError

from wordstorm.model.errors import StoreError
from wordstorm.store.address import PASSWORD_VARIABLE, Node


class Sentinels:
    """They may have the primary's user and password, or none. Threads may share this."""

    def __init__(self, service: str, nodes: list[Node], options: dict[str, Any]) -> None:
        self._service, self._nodes = service, nodes
        self._has_password = bool(options["password"])
        logins = [options | {"username": None, "password": None}]
        if self._has_password:
            logins.append(options)
        self._pools = {
            (host, port): [redis.ConnectionPool(host=host, port=port, **it) for it in logins]
            for host, port in nodes
        }

    def discover_master(self, _service: str) -> Node:
        """Return the primary's address. redis-py's pool calls this for each new connection."""
        for node, primary in self._answers():
            if primary["is_master"] and not primary["is_sdown"] and not primary["is_odown"]:
                self._nodes = [node, *(it for it in self._nodes if it != node)]
                return primary["ip"], primary["port"]
        raise MasterNotFoundError

    def replicas(self) -> int:
        """Count those taken for dead too: the Sentinel may be cut off along with the primary."""
        return max(int(primary["num-slaves"]) for _, primary in self._answers())

    def _answers(self) -> Iterator[tuple[Node, dict[str, Any]]]:
        """Yield what each Sentinel knows of the primary. If none does, raise with the cause."""
        has_answer, refusal = False, None
        for node in self._nodes:
            try:
                yield node, self._ask(node)
                has_answer = True
            except (redis.AuthenticationError, NoPermissionError) as error:
                refusal = StoreError(f"the Sentinel at {node[0]}:{node[1]} {self._cause(error)}")
            except (redis.ConnectionError, redis.TimeoutError, redis.ResponseError):
                continue  # it is down, or knows no primary of that name
        if not has_answer:
            raise refusal or MasterNotFoundError

    def _ask(self, node: Node) -> Any:
        anonymous, *with_login = (redis.Redis(connection_pool=it) for it in self._pools[node])
        try:
            return anonymous.sentinel_master(self._service)
        except (redis.AuthenticationError, NoPermissionError):
            if not with_login:
                raise
            return with_login[0].sentinel_master(self._service)

    def _cause(self, error: redis.RedisError) -> str:
        if isinstance(error, NoPermissionError):
            return "refuses SENTINEL MASTER; give its user the right +sentinel|master"
        if self._has_password:
            return "refuses the user name or password; give it the same ones as the primary"
        return f"needs a password; put it in the URL or in {PASSWORD_VARIABLE}"
