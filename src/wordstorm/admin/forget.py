"""How does `forget` work while no topology is running?"""

import os

from wordstorm.model.errors import WordstormError
from wordstorm.pipeline.inline import InlineRun
from wordstorm.pipeline.spout.forget import start_forgetting
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys


def forget_while_stopped(client: RedisClient, keys: Keys, paths: list[str]) -> list[str]:
    """Remove the departed files that `paths` name, and return their names."""
    with InlineRun(client, keys, "forget") as run:
        run.drain()
        folder = run.meta.folder
        if os.path.isdir(folder):
            # No spout has seen what was deleted since the last one stopped.
            for record in run.owner.ledger.files.values():
                record.tracked &= os.path.lexists(os.path.join(folder, record.path))
        forgotten = start_forgetting(run.owner, paths, 0)
        run.drain()
        if problems := run.owner.problems():
            raise WordstormError(f"not all may have been forgotten: {problems[0]}")
    return forgotten
