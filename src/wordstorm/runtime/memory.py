"""How much memory the private Redis may use."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from wordstorm.model.errors import UsageError

MEMORY_VARIABLE = "WORDSTORM_MAXMEMORY"

_LIMIT_FILES = {"cgroup": "memory.limit_in_bytes", "cgroup2": "memory.max"}  # by file system


def redis_limit_bytes(process: Path = Path("/proc/self")) -> int:
    """Half of what `process` may use, as rewriting the append-only file can take as much again."""
    if chosen := os.environ.get(MEMORY_VARIABLE):
        if not (found := re.fullmatch(r"(\d+)(?:([kmg])(b?))?", chosen.lower())):
            raise UsageError(f"{MEMORY_VARIABLE} is '{chosen}'; write a size such as 12gb")
        return int(int(found[1]) * (1024 if found[3] else 1000) ** " kmg".index(found[2] or " "))
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for file in _limit_files(process):
        with contextlib.suppress(OSError, ValueError):  # with no limit, it is missing or says "max"
            sizes.append(int(file.read_text()))
    return min(sizes) // 2


def _limit_files(process: Path) -> Iterator[Path]:
    """Yield the files that may hold a limit: of the process's cgroup, and of each above it."""
    try:
        cgroups, mounts = _own_cgroups(process), _lines(process / "mountinfo")
    except OSError:
        return  # this is not Linux
    for line in mounts:
        fields = line.split(" ")
        file_system = fields[fields.index("-") + 1]
        if own := cgroups.get(file_system):
            # A container's mount may start below the top, at the container's own cgroup.
            top, mount_point = _unescaped(fields[3]), _unescaped(fields[4])
            if own.is_relative_to(top):
                below = own.relative_to(top)
                for cgroup in (below, *below.parents):
                    yield Path(mount_point, cgroup, _LIMIT_FILES[file_system])


def _own_cgroups(process: Path) -> dict[str, PurePosixPath]:
    found = {}
    for line in _lines(process / "cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers:
            found["cgroup2"] = PurePosixPath(path)
        elif "memory" in controllers.split(","):
            found["cgroup"] = PurePosixPath(path)
    return found


def _lines(file: Path) -> list[str]:
    return [os.fsdecode(line) for line in file.read_bytes().split(b"\n") if line]


def _unescaped(path: str) -> str:
    """mountinfo writes spaces and backslashes in octal."""
    return re.sub(r"\\([0-7]{3})", lambda found: chr(int(found[1], 8)), path)
