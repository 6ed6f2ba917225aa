"""The unit of docs/service.md is sound, and the way that it stops loses nothing. On real Storm."""

import contextlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from support.commands import EXAMPLES, ROOT, is_over, serving
from support.waiting import until

UNIT = re.search(r"```ini\n(.*?)```", (ROOT / "docs/service.md").read_text(), re.S)[1]


@pytest.mark.skipif(sys.platform != "linux", reason="systemd is Linux's")
@pytest.mark.slow
def test_systemd_accepts_the_unit(tmp_path):
    unit = tmp_path / "wordstorm.service"
    unit.write_text(UNIT.replace("/opt/wordstorm/bin", str(Path(sys.executable).parent)))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (done.returncode, "wordstorm.service" in done.stderr) == (0, False), done.stderr


@pytest.mark.slow
def test_sigterm_to_every_process_stops_it_cleanly_and_a_copy_is_a_backup(wordstorm, tmp_path):
    folder = shutil.copytree(EXAMPLES / "hello", tmp_path / "texts")
    _, *call = shlex.split(re.search(r"ExecStart=(.*)", UNIT)[1].replace("/srv", str(tmp_path)))
    with serving(wordstorm, *call, "--partitions", 2) as run:
        wordstorm("wait", "--timeout", 180)
        (folder / "a.txt").unlink()
        wordstorm("wait")
        servers = [psutil.Process(int(it.read_text())) for it in wordstorm.home.rglob("redis.pid")]
        for process in (everything := [run, *run.children(recursive=True), *servers]):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.terminate()
        assert (run.wait(60), len(servers)) == (0, 3), run.said()
        until(lambda: all(map(is_over, everything)))
    assert list(wordstorm.home.rglob("redis.pid")) == []  # as only a clean stop leaves it
    shutil.copytree(wordstorm.home / "redis", tmp_path / "backup")
    wordstorm("drop", "--yes")
    wordstorm("stop")
    shutil.rmtree(wordstorm.home / "redis")
    shutil.copytree(tmp_path / "backup", wordstorm.home / "redis")
    (folder / "later.txt").write_text("hello")
    wordstorm("run", folder, "--once")
    assert wordstorm.json("count", "hello")[0]["count"] == 7 + 1
