"""What is checked and set up before any topology starts, here or on a cluster?"""

import os
import secrets
from pathlib import Path
from typing import Any

import msgspec

from wordstorm.model.errors import UsageError, WordstormError
from wordstorm.pipeline.config import TopologyConfig, open_index, open_partition
from wordstorm.source.paths import display
from wordstorm.store import indexes, lease, placement
from wordstorm.store.client import RedisClient
from wordstorm.store.durability import require_durable
from wordstorm.store.keys import Keys


def require_folder(folder: Path) -> Path:
    """Return the folder's real path."""
    try:
        os.scandir(folder).close()
    except (FileNotFoundError, NotADirectoryError):
        raise WordstormError(
            f"cannot watch '{folder}': not a folder; create it or choose another"
        ) from None
    except OSError as error:
        raise WordstormError(f"cannot watch '{folder}': {error.strerror}") from None
    return folder.resolve()


def assign(
    client: RedisClient, keys: Keys, folder: Path, chosen: dict[str, Any], *, reattach: bool
) -> TopologyConfig:
    """Make or check the index of `folder`, and return the work for a new owner."""
    if display(os.fsencode(folder)) != str(folder):
        raise UsageError(f"cannot watch '{folder}': give the folder a name that is UTF-8")
    if "done_dir" in chosen:
        chosen = chosen | {"done_dir": os.path.realpath(chosen["done_dir"])}
        if folder.is_relative_to(chosen["done_dir"]):
            raise UsageError("--done-dir cannot be the watched folder, or a folder above it")
    placement.require_every_slot(client)
    known = indexes.find(client, keys)
    if "done_dir" in chosen or (known and known.settings.done_dir):
        for it in known.partitions(keys.index) if known else [keys]:
            require_durable(client.at(it), it)
    if reattach and known and known.folder != os.fsencode(folder):
        wait_for_leases(client, keys)
        indexes.attach(client, keys, os.fsencode(folder))
    stored = open_index(client, keys, os.fsencode(folder), chosen)
    for partition in stored.partitions(keys.index):
        open_partition(client, partition, stored)
    # All of them, so that the spout can make the index again should Redis lose it.
    settings = (
        msgspec.to_builtins(stored.settings) | {"partitions": stored.settings.partitions} | chosen
    )
    url, owner = client.url_without_password, secrets.token_hex(8)
    return TopologyConfig(str(folder), url, keys.index, settings, owner, tags=stored.tags)


def wait_for_leases(client: RedisClient, keys: Keys, patience_seconds: float = 0) -> None:
    for it in indexes.partitions(client, keys):
        lease.wait_for_expiry(client.at(it), it, patience_seconds)
