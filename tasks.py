"""streamparse calls this before `sparse submit` sends anything to Nimbus."""

from typing import Any
from urllib.parse import parse_qs, urlsplit


def pre_submit(name: str, env: str, env_config: dict[str, Any], options: dict[str, Any]) -> None:
    url = urlsplit(options.get("wordstorm.redis", ""))
    if url.password or "password" in parse_qs(url.query):
        raise SystemExit(
            "Nimbus logs and shows a topology's options, so wordstorm.redis must hold no password; "
            "give the workers WORDSTORM_REDIS_PASSWORD, or set wordstorm.password_file"
        )
