"""Where do Storm's jars come from? Maven Central, by the coordinates and hashes in jars.txt."""

import hashlib
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from wordstorm.model.errors import SetupError
from wordstorm.runtime import places
from wordstorm.runtime.programs import Say


class Jar(NamedTuple):
    group: str
    artifact: str
    version: str
    sha256: str

    @property
    def name(self) -> str:
        return f"{self.artifact}-{self.version}.jar"


def pinned() -> list[Jar]:
    lines = Path(__file__).with_name("jars.txt").read_text().splitlines()
    return [Jar(*line.replace(":", " ").split()) for line in lines if not line.startswith("#")]


def storm_version() -> str:
    return next(jar.version for jar in pinned() if jar.artifact == "storm-server")


def storm_jars(say: Say) -> list[Path]:
    """Return the jars, fetching those that are missing or damaged."""
    directory, jars = places.cache("jars"), pinned()
    with FileLock(directory / ".lock"):
        if missing := [jar for jar in jars if not _is_sound(directory / jar.name, jar)]:
            say(f"Fetching Apache Storm {storm_version()} from Maven Central (once)")
            with ThreadPoolExecutor(6) as pool:
                fetched = pool.map(lambda jar: _fetch(jar, directory), missing)
                for done, _ in enumerate(fetched, 1):
                    if done % 10 == 0 or done == len(missing):
                        say(f"  {done} of {len(missing)} jars")
    return [directory / jar.name for jar in jars]


def _is_sound(path: Path, jar: Jar) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == jar.sha256
    except OSError:
        return False


def _fetch(jar: Jar, directory: Path) -> None:
    from jgo.maven import MavenContext

    # jgo neither writes atomically nor refuses a bad checksum, so it works in a scratch directory.
    with tempfile.TemporaryDirectory(dir=directory, prefix=".fetching-") as scratch:
        try:
            project = MavenContext(repo_cache=Path(scratch)).project(jar.group, jar.artifact)
            fetched = project.at_version(jar.version).artifact().resolve()
        except (OSError, RuntimeError) as error:
            raise SetupError(
                f"cannot fetch {jar.name} from Maven Central ({type(error).__name__}); go online "
                f"once, or copy {directory} from a machine where wordstorm has run"
            ) from None
        if not _is_sound(fetched, jar):
            raise SetupError(f"{jar.name} came with the wrong checksum; try again")
        if fetched.is_relative_to(scratch):
            fetched.replace(directory / jar.name)
        else:  # jgo found it in the user's own Maven repository
            (directory / jar.name).write_bytes(fetched.read_bytes())
