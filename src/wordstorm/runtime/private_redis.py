"""How is the user's own Redis run, when no other is named?

An index of several partitions has one more for each. Every one listens on loopback, with a password
that only the user can read. It outlives the command that started it. It holds a file lock while it
lives, which says for sure whether its port is its own.
"""

import contextlib
import fcntl
import json
import os
import secrets
import shlex
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import IO

from wordstorm.model.errors import SetupError, StoreError
from wordstorm.runtime import places
from wordstorm.runtime.append_only import cut_torn_end
from wordstorm.runtime.memory import redis_limit_bytes
from wordstorm.runtime.programs import Say, redis_server
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys, servers

_START_SECONDS = 30
_CONFIG = """\
bind 127.0.0.1
port {port}
requirepass {password}
daemonize yes
pidfile redis.pid
logfile redis.log
loglevel warning
save ""
rdbcompression no
appendonly yes
appendfsync everysec
aof-load-truncated no
auto-aof-rewrite-min-size 256mb
maxmemory {memory}
maxmemory-policy noeviction
hash-max-listpack-entries 64
"""


def url(say: Say) -> str:
    """Return the private Redis's URL, password included, once it is up and has loaded its data."""
    return _started(places.home("redis"), {}, say)


def password() -> str:
    """Return the password that the private Redis has, or will have once it is started."""
    directory = places.home("redis")
    with (directory / "start.lock").open("w") as starting:
        fcntl.flock(starting, fcntl.LOCK_EX)
        if not (state := _state(directory)):
            state = {"password": secrets.token_hex(24)}
            _write_privately(directory / "server.json", json.dumps(state))
        return state["password"]


def start_partition(keys: Keys, partitions: int, say: Say) -> None:
    """See that a partition's own Redis is up, and that the main one has its port."""
    main, directory = (
        RedisClient(url(say)),
        places.home("redis", "partitions", f"{keys.index}.index", str(keys.partition)),
    )
    shared = {it: _state(places.home("redis"))[it] for it in ("password", "program")}
    _started(directory, shared | {"share": str(partitions)}, say)
    key, port = servers(keys.index), _state(directory)["port"]
    if main.execute("HGET", key, keys.partition) != port.encode():
        main.atomically([("HSET", key, keys.partition, port)])


def remove_partitions(index: str) -> None:
    for directory in _partitions(f"{index}.index"):
        _stop(directory)
    shutil.rmtree(places.home("redis") / "partitions" / f"{index}.index", ignore_errors=True)


def _partitions(of: str) -> list[Path]:
    return sorted(places.home("redis").glob(f"partitions/{of}/*"))


def _started(directory: Path, given: dict[str, str], say: Say) -> str:
    with (directory / "start.lock").open("w") as starting:
        fcntl.flock(starting, fcntl.LOCK_EX)
        deadline, starts, loading = time.monotonic() + _START_SECONDS, 0, False
        while time.monotonic() < deadline:
            with (directory / "alive.lock").open("w") as alive:
                if _try_lock(alive):
                    if starts and (starts > 1 or not cut_torn_end(directory, _program(directory))):
                        break
                    _start(directory, alive, given, say)
                    starts += 1
            with contextlib.suppress(StoreError):
                if RedisClient(_url(directory)).info()["loading"] == "0":
                    return _url(directory)
                if not loading:
                    say("Redis is loading its data")
                deadline, loading = time.monotonic() + _START_SECONDS, True
            time.sleep(0.02)
    raise SetupError(f"the private Redis does not start; see {directory / 'redis.log'}")


def command_line_client() -> str:
    """Return how to call the client that belongs to the private server."""
    server = _program(places.home("redis"))
    client = server.with_name(server.name.replace("-server", "-cli"))
    return client.name if shutil.which(client.name) else shlex.quote(str(client))


def stop() -> bool:
    """Stop each private Redis once its data is on disk, and say whether any was running."""
    return any([_stop(it) for it in (*_partitions("*"), places.home("redis"))])  # noqa: C419


def _stop(directory: Path) -> bool:
    with (
        (directory / "start.lock").open("w") as starting,
        (directory / "alive.lock").open("w") as it,
    ):
        fcntl.flock(starting, fcntl.LOCK_EX)
        if _try_lock(it):
            return False
        with contextlib.suppress(StoreError):  # it answers by closing the connection
            RedisClient(_url(directory)).execute("SHUTDOWN")
        deadline = time.monotonic() + _START_SECONDS
        while not _try_lock(it):
            if time.monotonic() > deadline:
                places.require_room()
                raise SetupError(f"the private Redis does not stop; see {directory / 'redis.log'}")
            time.sleep(0.02)
    return True


def running_url() -> str | None:
    directory = places.home("redis")
    with (
        (directory / "start.lock").open("w") as starting,
        (directory / "alive.lock").open("w") as it,
    ):
        fcntl.flock(starting, fcntl.LOCK_EX)
        return None if _try_lock(it) else _url(directory)


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _state(directory: Path) -> dict[str, str]:
    path = directory / "server.json"
    return dict(json.loads(path.read_text())) if path.exists() else {}


def _program(directory: Path) -> Path:
    return Path(_state(directory).get("program", "redis-server"))


def _url(directory: Path) -> str:
    state = _state(directory)
    return f"redis://default:{state['password']}@127.0.0.1:{state['port']}/0"


def _start(directory: Path, alive: IO[str], given: dict[str, str], say: Say) -> None:
    # A rewrite that was killed leaves a copy of the data, which no erasure would reach.
    for leftover in directory.glob("temp-rewriteaof-*.aof"):
        leftover.unlink()
    places.require_room()
    state = {"password": secrets.token_hex(24), "port": "0", "program": "", "share": "1"}
    state |= given | _state(directory)
    # An older server cannot read a newer one's files, so the one that wrote them is kept to.
    if not os.path.isfile(state["program"]):
        state["program"] = str(redis_server(say))
    state["port"] = str(free_port(int(state["port"])))
    _write_privately(directory / "server.json", json.dumps(state))
    _write_privately(
        directory / "redis.conf",
        _CONFIG.format(memory=redis_limit_bytes() // int(state["share"]), **state),
    )
    with (directory / "redis.log").open("a") as log:
        subprocess.run(
            [state["program"], directory / "redis.conf"],
            cwd=directory,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[alive.fileno()],
            start_new_session=True,
            umask=0o077,
            env=os.environ | {"LC_ALL": "C"},  # Redis will not start in a locale that is missing
        )


def free_port(preferred: int = 0) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind(("127.0.0.1", preferred))
        except OSError:
            probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def _write_privately(path: Path, text: str) -> None:
    partial = path.with_suffix(".part")
    partial.touch(mode=0o600)
    partial.write_text(text)
    partial.replace(path)
