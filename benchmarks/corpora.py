"""What is counted? Debian's Linux and Python manuals, and larger inputs made from them."""

import itertools
import json
import os
import random
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

MANUALS = {"linux-doc-6.1": "linux-doc-6.1", "python3.11-doc": "python3.11"}  # Debian 12's
PDF_MANUALS = ("r-doc-pdf", "debian-reference-en", "debian-reference-de", "developers-reference")
REDIS_PACKAGES = ("redis-server", "redis-tools", "libjemalloc2", "liblzf1", "libatomic1")


def fetch(directory: Path) -> tuple[Path, Path]:
    """Return folders of the manuals' text sources and of their pages, downloading them once."""
    text, pages = directory / "text", directory / "html"
    if not text.exists():
        with tempfile.TemporaryDirectory(dir=directory) as scratch:
            _unpack(MANUALS, scratch)
            for manual in MANUALS.values():
                root = Path(scratch, "usr/share/doc", manual, "html")
                for page in root.rglob("*.html"):
                    target = pages / manual / page.relative_to(root)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    page.rename(target)
                shutil.copytree(root / "_sources", Path(scratch, "text", manual))
            Path(scratch, "text").rename(text)
    return text, pages


def fetch_pdfs(directory: Path) -> Path:
    """Return a folder of manuals that TeX has set, downloading them once."""
    if not (folder := directory / "pdf").exists():
        with tempfile.TemporaryDirectory(dir=directory) as scratch:
            _unpack(PDF_MANUALS, scratch)
            found = [it for it in Path(scratch).rglob("*.pdf") if not it.is_symlink()]
            Path(scratch, "pdf").mkdir()
            for path in found:
                path.rename(Path(scratch, "pdf", path.name))
            Path(scratch, "pdf").rename(folder)
    return folder


def _unpack(packages: Iterable[str], scratch: str) -> None:
    if os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
    subprocess.run(["apt-get", "download", "-qq", *packages], cwd=scratch, check=True)
    for package in Path(scratch).glob("*.deb"):
        subprocess.run(["dpkg", "--extract", package, scratch], check=True)


def fetch_debians_redis(directory: Path) -> Path:
    """Return a folder with a `redis-server` that runs Debian's, downloading it once."""
    if not (server := directory / "redis/redis-server").exists():
        with tempfile.TemporaryDirectory(dir=directory) as scratch:
            _unpack(REDIS_PACKAGES, scratch)
            shutil.copytree(Path(scratch, "usr"), server.with_name("usr"), symlinks=True)
        usr = server.with_name("usr")
        libraries = next(usr.glob("lib/*-linux-gnu"))
        server.write_text(
            f'#!/bin/sh\nLD_LIBRARY_PATH="{libraries}" exec "{usr}/bin/redis-server" "$@"\n'
        )
        server.chmod(0o755)
    return server.parent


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


def records(corpus: Path, target: Path) -> Path:
    """Draw a million short paragraphs, each with an id and a date, into ten JSON Lines files."""
    texts = (path.read_text(encoding="utf-8") for path in files(corpus))
    paragraphs = [it for text in texts for it in re.split(r"\n\s*\n", text) if 40 < len(it) < 400]
    chance, ids = random.Random(1), itertools.count()
    target.mkdir()
    for part in range(10):
        lines = []
        for id in itertools.islice(ids, 100_000):
            date = f"{chance.randrange(2010, 2025)}-{chance.randrange(1, 10):02}-11"
            lines.append(
                json.dumps({"id": f"p{id}", "date": date, "text": chance.choice(paragraphs)})
            )
        (target / f"part{part}.jsonl").write_text("\n".join([*lines, ""]))
    return target


def small_files(corpus: Path, target: Path, count: int) -> Path:
    """Share the corpus's lines out among `count` files, in order."""
    lines = [line for path in files(corpus) for line in path.read_bytes().splitlines()]
    target.mkdir()
    for number in range(count):
        own = lines[number * len(lines) // count : (number + 1) * len(lines) // count]
        (target / f"{number:05}.txt").write_bytes(b"\n".join([b"lines", *own, b""]))
    os.sync()
    return target


def with_growing_vocabulary(corpus: Path, target: Path, marks: Iterable[str]) -> Path:
    """Write a copy for each mark, in files of about 1 MB. `page_size` becomes `page_MARKsize`."""
    texts = [bytearray()]
    for path in files(corpus):
        if len(texts[-1]) > 10**6:
            texts.append(bytearray())
        texts[-1] += path.read_bytes() + b"\n"
    between_marks = [re.split(rb"(?<=[a-z]_)(?=[a-z])", it) for it in texts]
    for mark in marks:
        (target / mark).mkdir(parents=True)
        for number, parts in enumerate(between_marks):
            (target / mark / f"{number}.txt").write_bytes(mark.encode().join(parts))
    os.sync()
    return target


def chinese(corpus: Path, target: Path) -> Path:
    for folder in corpus.glob("*/translations/zh_*"):
        shutil.copytree(folder, target / folder.name)
    return target


def one_large_file(corpus: Path, target: Path, megabytes: int) -> Path:
    text = b"\n".join(path.read_bytes() for path in files(corpus)) + b"\n"
    times, rest = divmod(megabytes * 10**6, len(text))
    target.mkdir()
    with (target / "large.txt").open("wb") as file:
        file.writelines([*[text] * times, text[: text.rfind(b"\n", 0, rest) + 1]])
    os.sync()
    return target
