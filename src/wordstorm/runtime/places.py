"""Where does wordstorm keep its own files?"""

import os
from pathlib import Path

import platformdirs

from wordstorm.model.errors import SetupError


def home(*parts: str) -> Path:
    """Return a directory among the private Redis's data and the logs, which only the user sees."""
    return _directory("WORDSTORM_HOME", platformdirs.user_data_path("wordstorm"), parts)


def cache(*parts: str) -> Path:
    """Return a directory among the downloads, all of which can be fetched again."""
    return _directory("WORDSTORM_CACHE", platformdirs.user_cache_path("wordstorm"), parts)


def _directory(variable: str, default: Path, parts: tuple[str, ...]) -> Path:
    path = Path(os.environ.get(variable) or default).expanduser().absolute().joinpath(*parts)
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"cannot create '{path}' ({error.strerror}); set {variable}") from None
    return path
