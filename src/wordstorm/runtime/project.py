"""Where is the streamparse project, and how does it become a topology and a jar?"""

import importlib
import shutil
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wordstorm.model.errors import UsageError

_TIMEOUT, _BLOCK_SECONDS = "topology.message.timeout.secs", 3
_PACKAGE = Path(__file__).parents[1]
# Inside the package in a wheel; around it in a checkout, or in what `init` wrote.
ROOT = _PACKAGE / "_project" if (_PACKAGE / "_project").is_dir() else _PACKAGE.parents[1]


def _files(directory: Path, under: str) -> Iterator[tuple[Path, str]]:
    for path in sorted(directory.rglob("*")):
        inner = path.relative_to(directory)
        if path.is_file() and not {"__pycache__", "_project"} & set(inner.parts):
            yield path, f"{under}/{inner}"


def _components(under: str) -> Iterator[tuple[Path, str]]:
    for name in ("spouts", "bolts"):
        yield from _files(ROOT / "src" / name, f"{under}/{name}")


def write_jar(path: Path, *, with_package: bool) -> None:
    """Write the topology's jar. Local Storm runs on this Python, which has the package already."""
    package = _files(_PACKAGE, "resources/wordstorm") if with_package else ()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as jar:
        jar.mkdir("resources")
        for source, name in [*_components("resources"), *package]:
            jar.write(source, name)


def write_project(directory: Path) -> None:
    """Write an ordinary streamparse project that needs no wordstorm installed."""
    if directory.exists() and (not directory.is_dir() or any(directory.iterdir())):
        raise UsageError(f"'{directory}' is not an empty folder; name a new one")
    files = [
        *((ROOT / name, name) for name in ("config.json", "project.clj", "tasks.py")),
        *_files(ROOT / "topologies", "topologies"),
        *_files(ROOT / "virtualenvs", "virtualenvs"),
        *_components("src"),
        *_files(_PACKAGE, "src/wordstorm"),
    ]
    for source, name in files:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, directory / name)


def load_topology(spouts: int, splitters: int, counters: int) -> Any:
    """Return the topology's class, the one that streamparse finds, with so many of each task."""
    sys.path[:0] = [str(ROOT / "topologies"), str(ROOT / "src")]
    topology = importlib.import_module("wordcount").WordCount
    for name, tasks in {"split": splitters, "count": counters}.items():
        topology.thrift_bolts[name].common.parallelism_hint = tasks
    topology.thrift_spouts["folder"].common.parallelism_hint = spouts
    if spouts > 1:  # each has a block waiting at the bolts
        waiting = _BLOCK_SECONDS * spouts // splitters
        topology.config = topology.config | {
            _TIMEOUT: importlib.import_module("wordcount").TIMEOUT_SECONDS + waiting
        }
    return topology
