"""A real Redis of the tests' own, on a free loopback port."""

import re
import subprocess

import redis

from support.commands import ROOT
from support.waiting import until
from wordstorm.runtime.private_redis import free_port
from wordstorm.runtime.programs import redis_server

SENTINEL = """sentinel monitor {0} 127.0.0.1 {1} 1
sentinel auth-pass {0} {2}
sentinel down-after-milliseconds {0} 3000
sentinel failover-timeout {0} 5000
"""


class RedisServer:
    def __init__(self, directory, *options, password=None, sentinel_of=None):
        self.directory, self.program, self._password = directory, redis_server(print), password
        self._options = [*options, *(["--requirepass", password] if password else [])]
        self.choose_port()
        directory.mkdir(parents=True, exist_ok=True)
        self._files = [directory / "sentinel.conf", "--sentinel"] if sentinel_of else []
        if sentinel_of:
            self._files[0].write_text(SENTINEL.format(*sentinel_of))

    def choose_port(self):
        """Take a new port, from the next start on."""
        self.port, login = free_port(), f":{self._password}@" if self._password else ""
        self.url = f"redis://{login}127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, protocol=2)

    def add_documented_user(self, *more_rights):
        """Add the user `counter`, with the password `own` and the rights of docs/cluster.md."""
        (rights,) = re.findall(r"^~wordstorm.*", (ROOT / "docs/cluster.md").read_text(), re.M)
        user = "counter", "reset", "on", ">own", *rights.split(), *more_rights
        self.client.execute_command("ACL", "SETUSER", *user)
        return f"redis://counter:own@127.0.0.1:{self.port}"

    def __enter__(self, *options):
        where = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", self.directory]
        command = [
            self.program,
            *self._files,
            *where,
            "--save",
            "",
            "--logfile",
            "redis.log",
            *self._options,
            *options,
        ]
        self.process = subprocess.Popen(command)
        until(self._answers, what="Redis is up")
        return self

    start = __enter__

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    kill = __exit__

    def _answers(self):
        try:
            return self.client.ping()
        except redis.ConnectionError:
            return False


def cut_append_only_file(directory, most_bytes):
    """Lose the last writes of a Redis that is down, as a power cut would."""
    newest = max(
        directory.glob("appendonlydir/*.incr.aof"), key=lambda it: int(it.name.split(".")[2])
    )
    with newest.open("r+b") as file:
        file.truncate(max(0, newest.stat().st_size - most_bytes))
