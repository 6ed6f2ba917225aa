"""How is removed text erased when no topology is left to do it?"""

from collections.abc import Callable

from wordstorm.model.errors import LeaseError, StoreError, WordstormError
from wordstorm.store import erasure, indexes
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys


def erase_while_stopped(client: RedisClient, index: Keys, say: Callable[[str], None]) -> None:
    """Carry out each partition's pending erasure. One that cannot be done stays pending."""
    try:
        partitions = indexes.partitions(client, index)
    except StoreError:
        return
    for keys in partitions:
        if not _is_pending(client, keys):
            continue
        from wordstorm.pipeline.inline import InlineRun  # with all that the bolts import

        try:
            with InlineRun(client, keys, "erase") as run:
                say(f"Erasing text that was removed from '{index.index}'")
                run.owner.eraser.hurry()
                run.finish_erasing()
        except LeaseError:
            pass  # the partition's new owner does it
        except WordstormError as error:
            say(f"Removed text stays on disk until the next `run` or `stop`: {error}")


def _is_pending(client: RedisClient, keys: Keys) -> bool:
    try:
        return erasure.pending_since(client.at(keys), keys) is not None
    except StoreError:
        return False  # as when a service stops, and its Redis with it
