"""What is being served, and how would its user type a command for it?"""

import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from wordstorm.store.address import PASSWORD_VARIABLE
from wordstorm.store.client import RedisClient


@dataclass(frozen=True)
class Site:
    client: RedisClient
    index: str | None  # for requests that name none
    is_counting: bool  # this process is the `run` of that index
    is_private: bool  # the Redis is wordstorm's own
    metric_words: tuple[str, ...] = ()

    def command(self, name: str, index: str, last: str) -> str:
        """Return a line that reaches `index` from any shell of this user's. It has no password."""
        redis = [] if self.is_private else [f"--redis={self.client.url_without_password}"]
        line = shlex.join(["wordstorm", name, f"--index={index}", *redis, last])
        if self.is_private and os.environ.get("WORDSTORM_HOME"):
            home = Path(os.environ["WORDSTORM_HOME"]).expanduser().absolute()
            return f"WORDSTORM_HOME={shlex.quote(str(home))} {line}"
        return line

    @property
    def password_variable(self) -> str | None:
        """Name the variable that such a line needs, if it needs one."""
        return PASSWORD_VARIABLE if self.client.password and not self.is_private else None
