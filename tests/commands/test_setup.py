"""Installing wordstorm, and what it fetches on its first run."""

import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.commands import EXAMPLES, ROOT, Commands
from support.documents import DOCUMENTS, WORDS
from wordstorm.model.errors import SetupError
from wordstorm.runtime import jars, programs
from wordstorm.runtime.private_redis import free_port


def uv(*arguments):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True)


@pytest.mark.slow
def test_the_wheel_counts_on_storm_from_a_clean_environment(tmp_path):
    uv("build", "--wheel", "--out-dir", tmp_path, ROOT)
    (wheel,) = tmp_path.glob("*.whl")
    tops = {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist()}
    assert {top for top in tops if not top.endswith(".dist-info")} == {"wordstorm"}
    uv("venv", "--python", sys.executable, tmp_path / "venv")
    pinned = ["--constraint", ROOT / "requirements-dev.txt"]
    uv("pip", "install", "--python", tmp_path / "venv", *pinned, wheel)
    wordstorm = Commands(tmp_path / "home", [tmp_path / "venv/bin/wordstorm"])
    try:
        wordstorm("run", shutil.copytree(EXAMPLES / "hello", tmp_path / "hello"), "--once")
        assert wordstorm("export", "totals").stdout == "hello\t7\njerry\t5\ntom\t4\n"
        folder = shutil.copytree(DOCUMENTS, tmp_path / "documents")
        (folder / "a.parquet").write_bytes(b"PAR1\x15")
        (folder / ".gitignore").write_text("*.sh\n*.md\n")
        said = wordstorm("run", folder, "--once").stderr
        assert "Skipped 1: a locked PDF" in said
        assert "Skipped 1: Parquet; install pyarrow" in said
        assert "Ignored 3" in said
        counted = {it["path"]: it["words"] for it in wordstorm.json("files")}
        assert counted.items() >= {(path, len(it.split())) for path, it in WORDS.items()}
        assert wordstorm.json("verify")["ok"]
    finally:
        wordstorm("stop")
    wordstorm("init", tmp_path / "project")
    for path in (
        "project.clj",
        "topologies/wordcount.py",
        "src/bolts/count.py",
        "src/wordstorm/model/errors.py",
    ):
        assert (tmp_path / "project" / path).read_bytes() == (ROOT / path).read_bytes()


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """A cache that has all of Storm's jars."""
    source = jars.storm_jars(print)[0].parent
    monkeypatch.setenv("WORDSTORM_CACHE", str(tmp_path))
    return shutil.copytree(source, tmp_path / "jars")


def test_damaged_jars_are_fetched_again_once_by_runs_that_start_together(cache):
    damaged = next(cache.glob("minlog-*.jar"))
    whole, said = damaged.read_bytes(), []
    damaged.write_bytes(whole[:100])
    with ThreadPoolExecutor() as runs:
        list(runs.map(jars.storm_jars, [said.append] * 3))
    assert (damaged.read_bytes(), said[1:]) == (whole, ["  1 of 1 jars"])


def test_a_jar_with_the_wrong_checksum_is_never_used(cache, monkeypatch):
    wrong = next(jar for jar in jars.pinned() if jar.artifact == "minlog")._replace(sha256="0")
    monkeypatch.setattr(jars, "pinned", lambda: [wrong])
    monkeypatch.setattr(jars, "storm_version", lambda: "")
    with pytest.raises(SetupError, match="wrong checksum"):
        jars.storm_jars(print)


@pytest.mark.parametrize(
    ("program", "advice"), [("java", "a JDK"), ("redis_server", "--redis URL")]
)
def test_offline_the_message_says_what_to_install(tmp_path, monkeypatch, program, advice):
    monkeypatch.setenv("WORDSTORM_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{free_port()}")
    with pytest.raises(SetupError, match=advice):
        getattr(programs, program)(print)
