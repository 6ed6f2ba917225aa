"""How does `forget` work while no topology is running? It borrows the lease, and only retracts."""

import os
import secrets
import time

from wordstorm.pipeline.count import count
from wordstorm.pipeline.split import Splitter
from wordstorm.pipeline.spout.dispatch import Dispatcher
from wordstorm.pipeline.spout.jobs import Jobs
from wordstorm.pipeline.spout.removal import Remover, to_forget
from wordstorm.pipeline.tuning import Tuning
from wordstorm.source.paths import display
from wordstorm.store import indexes, lease
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys
from wordstorm.store.ledger import Ledger


def forget_while_stopped(client: RedisClient, keys: Keys, paths: list[str]) -> list[str]:
    """Remove the departed files that `paths` name, and return their names."""
    meta, owner = indexes.require(client, keys), secrets.token_hex(8)
    ledger = Ledger(client, keys, lease.acquire(client, keys, owner, owner, succeed=False))
    try:
        ledger.load()
        if os.path.isdir(meta.folder):
            # No spout has seen what was deleted since the last one stopped.
            for record in ledger.files.values():
                record.tracked &= os.path.lexists(os.path.join(meta.folder, record.path))
        records = to_forget(ledger, paths)
        dispatcher = Dispatcher(ledger, meta.settings, Tuning(block_pieces=500), time.monotonic)
        jobs, remover = Jobs(time.monotonic, dispatcher.is_settled), Remover(ledger, dispatcher)
        for record in records:
            jobs.start(record.path, "forget", remover.forget(record), 0)
        while jobs:
            while jobs.ready() and dispatcher.has_room():
                jobs.take_turn()
            tasks = dispatcher.seal() + dispatcher.replays()
            ledger.commit()
            for task in tasks:
                for shard, payload in Splitter(client, keys).split(*task):
                    count(client, keys, shard, task.block, payload)
                    ledger.commit()  # keeps the lease
                for file in dispatcher.on_ack_or_fail(task.block):
                    jobs.settled(file)
        ledger.commit()
    finally:
        lease.release(client, keys, owner)
    return sorted(display(record.name) for record in records)
