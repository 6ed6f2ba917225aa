"""How does `forget` work while no topology is running?"""

import os

from msgspec.structs import replace

from wordstorm.model.errors import WordstormError
from wordstorm.model.versions import Departure
from wordstorm.pipeline.commit.forget import forget, may_mean
from wordstorm.pipeline.inline import InlineRun
from wordstorm.source.paths import display
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys


def forget_while_stopped(client: RedisClient, keys: Keys, paths: list[str]) -> list[str]:
    """Remove the departed files that `paths` name, and return their names."""
    forgotten: list[str] = []
    with InlineRun(client, keys, "forget") as run:
        run.drain(may_leave_additions=True)
        owner, folder = run.owner, run.meta.folder
        # No spout has seen what was deleted since the last one stopped.
        for record in list(owner.ledger.files.values()) if os.path.isdir(folder) else ():
            if (
                may_mean(paths, display(record.name))
                and record.is_in_place
                and not os.path.lexists(os.path.join(folder, record.path))
            ):
                now = owner.writer.clock()
                departure = record.version.departure or Departure(now, now, "folder missing")
                owner.lifecycle.set_departure(record, replace(departure, due_at=now))
        owner.eraser.hurry()  # in the same commit as the first removal
        for _ in forget(owner, paths, forgotten, lenient=keys.is_one_of_several):
            owner.writer.commit()
        run.finish_erasing()
        if problems := owner.problems():
            raise WordstormError(f"not all may have been forgotten: {problems[0]}")
    return forgotten
