"""What is counted? Debian's Linux and Python manuals, and larger inputs made from them."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

MANUALS = {"linux-doc-6.1": "linux-doc-6.1", "python3.11-doc": "python3.11"}  # Debian 12's


def fetch(directory: Path) -> tuple[Path, Path]:
    """Return folders of the manuals' text sources and of their pages, downloading them once."""
    text, pages = directory / "text", directory / "html"
    if not text.exists():
        with tempfile.TemporaryDirectory(dir=directory) as scratch:
            if os.geteuid() == 0:
                subprocess.run(["apt-get", "update", "-qq"], check=True)
            subprocess.run(["apt-get", "download", "-qq", *MANUALS], cwd=scratch, check=True)
            for package in Path(scratch).glob("*.deb"):
                subprocess.run(["dpkg", "--extract", package, scratch], check=True)
            for manual in MANUALS.values():
                root = Path(scratch, "usr/share/doc", manual, "html")
                for page in root.rglob("*.html"):
                    target = pages / manual / page.relative_to(root)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    page.rename(target)
                shutil.copytree(root / "_sources", Path(scratch, "text", manual))
            Path(scratch, "text").rename(text)
    return text, pages


def files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def size(folder: Path) -> int:
    return sum(path.stat().st_size for path in files(folder))


def copy(corpus: Path, target: Path, times: int = 1) -> Path:
    for number in range(times):
        shutil.copytree(corpus, target / str(number) if times > 1 else target)
    os.sync()
    return target


def slice_of(corpus: Path, target: Path, every: int) -> Path:
    target.mkdir()
    for number, path in enumerate(files(corpus)[::every]):
        shutil.copy(path, target / f"{number}.txt")
    return target


def one_line_files(corpus: Path, target: Path, count: int) -> Path:
    lines = (
        line for path in files(corpus) for line in path.read_bytes().splitlines() if len(line) > 30
    )
    for number, line in zip(range(count), lines, strict=False):
        if number % 1000 == 0:
            (directory := target / str(number // 1000)).mkdir(parents=True)
        (directory / f"{number}.txt").write_bytes(b"line " + line + b"\n")
    os.sync()
    return target


def one_large_file(corpus: Path, target: Path, megabytes: int) -> Path:
    text = b"\n".join(path.read_bytes() for path in files(corpus)) + b"\n"
    times, rest = divmod(megabytes * 10**6, len(text))
    target.mkdir()
    with (target / "large.txt").open("wb") as file:
        file.writelines([*[text] * times, text[: text.rfind(b"\n", 0, rest) + 1]])
    os.sync()
    return target
