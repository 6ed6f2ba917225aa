"""The `wordstorm` command, as a user runs it."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import psutil

from support.waiting import until

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


class Commands:
    def __init__(self, home, program=(sys.executable, "-m", "wordstorm"), **environment):
        inherited = {
            it: value for it, value in os.environ.items() if not it.startswith("WORDSTORM_")
        }
        if cache := os.environ.get("WORDSTORM_CACHE"):
            inherited["WORDSTORM_CACHE"] = cache
        self.home, self.program, self.cwd = home, list(program), home
        self.environment = inherited | {"WORDSTORM_HOME": str(home)} | environment
        home.mkdir(parents=True, exist_ok=True)

    def __call__(self, *arguments, status=0):
        done = subprocess.run(
            [*self.program, *map(str, arguments)],
            env=self.environment,
            cwd=self.cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
        )
        assert status in (None, done.returncode), f"{arguments}: {done.returncode}\n{done.stderr}"
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self(*arguments, "--format", "json", status=status).stdout)

    def refusal(self, *arguments, status=1):
        """Return the one line with which the command fails."""
        done = self(*arguments, status=status)
        assert (done.stdout, done.stderr.count("\n")) == ("", 1), done.stderr
        return done.stderr

    @contextlib.contextmanager
    def running(self, *arguments):
        """Give the process of a command that goes on, with a `said()` for its messages."""
        log = self.home / f"said-{len(list(self.home.iterdir()))}.txt"
        with log.open("w") as said:
            command = [*self.program, *map(str, arguments)]
            process = psutil.Popen(
                command, env=self.environment, cwd=self.cwd, stderr=said, stdout=said
            )
        process.said = lambda: log.read_text(encoding="utf-8")
        try:
            yield process
        finally:
            if process.poll() is None:
                process.send_signal(signal.SIGTERM)
            process.wait(30)


@contextlib.contextmanager
def serving(wordstorm, *command):
    """Give the process of a command that serves the page, with its `link` and its `address`."""
    with wordstorm.running(*command, *["--port", 0] * ("--port" not in command)) as process:
        found = until(lambda: re.search(r"(http://[^/]+)/\S*(?=\n)", process.said()))
        process.link, process.address = found[0], found[1]
        yield process


def descendants(process, *named):
    """Return the live processes under `process` whose command lines hold one of `named`."""
    found = []
    for child in process.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if any(name in " ".join(child.cmdline()) for name in named):
                found.append(child)
    return found


def is_over(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
