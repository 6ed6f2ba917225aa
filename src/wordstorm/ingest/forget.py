"""How does `forget` work while no topology is running? It borrows the lease, and only retracts."""

import os
import secrets
import time

from wordstorm.folder.paths import display
from wordstorm.ingest.count import count
from wordstorm.ingest.dispatch import Dispatcher
from wordstorm.ingest.jobs import Jobs
from wordstorm.ingest.removal import Remover, to_forget
from wordstorm.ingest.split import Splitter
from wordstorm.ingest.tuning import Tuning
from wordstorm.store import indexes, lease
from wordstorm.store.keys import Keys
from wordstorm.store.ledger import Ledger
from wordstorm.store.server import Server


def forget_while_stopped(server: Server, keys: Keys, paths: list[str]) -> list[str]:
    """Remove the departed files that `paths` name, and return their names."""
    meta, owner = indexes.require(server, keys), secrets.token_hex(8)
    ledger = Ledger(server, keys, lease.acquire(server, keys, owner, owner, succeed=False))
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
            shipments = dispatcher.seal() + dispatcher.replays()
            ledger.commit()
            for shipment in shipments:
                for shard, payload in Splitter(server, keys).split(*shipment):
                    count(server, keys, shard, shipment.block, payload)
                    ledger.commit()  # keeps the lease
                for file in dispatcher.land(shipment.block):
                    jobs.settled(file)
        ledger.commit()
    finally:
        lease.release(server, keys, owner)
    return sorted(display(record.name) for record in records)
