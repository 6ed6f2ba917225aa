"""What does the spout know about files and pieces? A copy in memory, written through in batches."""

import time
from collections import Counter, deque
from collections.abc import Callable, Mapping

import msgspec

from wordstorm.model.errors import LeaseError
from wordstorm.model.files import (
    STATES,
    Answer,
    FileRecord,
    Lease,
    PieceRecord,
    Request,
    State,
    piece_id,
)
from wordstorm.model.receipts import PieceReport
from wordstorm.source.paths import display
from wordstorm.source.scan import MountIds
from wordstorm.store import lease as leases
from wordstorm.store import torn
from wordstorm.store.client import Argument, Batch, Command, RedisClient, flat, pairs
from wordstorm.store.keys import Keys

# Redis syncs its append-only file each second, and can fall a second behind.
SYNC_SECONDS = 2.0
_ANSWER_SECONDS = 60

_encode = msgspec.msgpack.Encoder().encode
_REPORTS = msgspec.msgpack.Decoder(dict[str, PieceReport])


class Ledger:
    """Valid until a method raises. After that only a newly loaded ledger can be trusted."""

    def __init__(
        self,
        client: RedisClient,
        keys: Keys,
        lease: Lease,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._client, self._keys, self._clock = client, keys, clock
        self.lease = lease
        self.files: dict[bytes, FileRecord] = {}  # by path
        self.pieces: dict[str, PieceRecord] = {}
        self.mount_ids: MountIds = {}
        self._next_file = 1
        self._saved: dict[str, tuple[State, int]] = {}  # what each file adds to the tally
        self._tally: Counter[str] = Counter()
        self._changed_files: dict[str, FileRecord | None] = {}
        self._changed_pieces: set[str] = set()
        self._queued: set[bytes] = set()
        self._changed_queue: set[bytes] = set()
        self._spent: list[str] = []
        self._batch = Batch()
        self._commits: deque[tuple[float, int]] = deque()
        self._committed_at = clock()
        self.synced_number = 0  # writes up to this number have had time to reach the disk

    def load(self) -> None:
        client, keys = self._client, self._keys
        next_file, mount_ids = client.execute_all(
            [("HGET", keys.tally, "next_file"), ("GET", keys.mount_ids)]
        )
        self._next_file = int(next_file or 1)
        self.mount_ids = msgspec.msgpack.decode(mount_ids, type=MountIds) if mount_ids else {}
        files, pieces = map(msgspec.msgpack.Decoder, (FileRecord, PieceRecord))
        for page in client.scan("HSCAN", keys.files):
            for record in map(files.decode, page[1::2]):
                self.files[record.path] = record
                self._retally(record.id, record)
                self._next_file = max(self._next_file, int(record.id) + 1)
            self.commit()  # keeps the lease through a long load
        for page in client.scan("HSCAN", keys.pieces):
            self.pieces.update((id.decode(), pieces.decode(data)) for id, data in pairs(page))
            self.commit()

        self._write_tally()

    def new_file(self, path: bytes, name: bytes) -> FileRecord:
        record = self.files[path] = FileRecord(str(self._next_file), path, name)
        self._next_file += 1
        self.save(record)
        return record

    def save(self, record: FileRecord) -> None:
        self._changed_files[record.id] = record

    def rename(self, record: FileRecord, path: bytes, name: bytes) -> None:
        """Rename a file that has no piece on its way."""
        if record.many_documents:
            self._rename_lines(record, f"{display(record.name)}:", f"{display(name)}:")
        del self.files[record.path]
        record.path, record.name, self.files[path] = path, name, record
        self.save(record)

    def _rename_lines(self, record: FileRecord, old: str, new: str) -> None:
        self.commit()  # an earlier renaming may not be written yet
        for number in range(record.pieces):
            piece = piece_id(record.id, number)
            known = self.pieces.get(piece)
            ids = [f"{piece}.{n}" for n in range(known.report.documents if known else 0)]
            names = self._client.execute("HMGET", self._keys.names, *ids) if ids else []
            renamed = [
                (id, new + name.decode().removeprefix(old))
                for id, name in zip(ids, names, strict=True)
                if name and name.decode().startswith(old)
            ]
            self._batch.add_each(("HSET", self._keys.names), flat(renamed))

    def remove(self, record: FileRecord) -> None:
        """Drop the record of a file that has no pieces left."""
        del self.files[record.path]
        self._changed_files[record.id] = None

    def save_piece(self, id: str, record: PieceRecord | None) -> None:
        if record:
            self.pieces[id] = record
        else:
            del self.pieces[id]
        self._changed_pieces.add(id)

    def save_mount_ids(self, mount_ids: MountIds) -> None:
        if mount_ids != self.mount_ids:
            self.mount_ids = mount_ids
            self._batch.add("SET", self._keys.mount_ids, _encode(mount_ids))

    def set_queued(self, path: bytes, queued: bool) -> None:
        """List a file that has no record yet as waiting, or take it off that list."""
        if queued != (path in self._queued):
            self._queued ^= {path}
            self._changed_queue ^= {path}

    def issue_tickets(self, block: str) -> None:
        self._batch.add("SADD", self._keys.blocks, block)
        self._batch.add("MSET", *flat((ticket, 1) for ticket in self._keys.tickets(block)))

    def collect(self, block: str) -> dict[str, PieceReport] | None:
        """Return a block's reports and close it, if every shard has applied it."""
        tickets, report = self._keys.tickets(block), self._keys.report(block)
        unspent, reports = self._client.atomically([("EXISTS", *tickets), ("GET", report)])
        if unspent:
            return None
        if reports is None:
            raise LeaseError("a block's tickets were revoked")
        self._spent += tickets
        self._batch.add("SREM", self._keys.blocks, block)
        self._batch.add("DEL", report)
        return _REPORTS.decode(reports)

    def add_command(self, command: Command) -> None:
        """Have the next commit carry any command, under the same guard as the rest."""
        self._batch.add(*command)

    def count_replay(self) -> None:
        self._batch.add("HINCRBY", self._keys.tally, "replays", 1)

    def requests(self) -> dict[str, Request]:
        found = pairs(self._client.execute("HGETALL", self._keys.requests))
        return {id.decode(): msgspec.json.decode(data, type=Request) for id, data in found}

    def answer(self, request: str, answer: Answer) -> None:
        key, data = self._keys.answer(request), msgspec.json.encode(answer)
        self._batch.add("SET", key, data, "EX", _ANSWER_SECONDS)
        self._batch.add("HDEL", self._keys.requests, request)

    def is_due(self) -> bool:
        changed = self._changed_files or self._changed_pieces or self._changed_queue
        stale = self._clock() - self._committed_at >= leases.RENEW_SECONDS
        return bool(changed or self._batch.size or stale)

    def commit(self) -> None:
        """Write all changes in one step, if the lease is as this ledger left it. Also renews it."""
        if not self.is_due():
            return
        keys, began = self._keys, self._clock()
        self._add_changes()
        with self._client.connection() as connection:
            # An acknowledged block proves nothing if Redis has lost its last second since.
            reads = [("GET", keys.lease), ("EXISTS", keys.meta, *self._spent)]
            data, existing = connection.watch([keys.lease, keys.meta], reads)
            held, mine = leases.decode(data), self.lease
            if not held or (held.token, held.number, existing) != (mine.token, mine.number, 1):
                raise LeaseError("the lease was lost, or Redis went back in time")
            mine.number += 1
            self._batch.add(*leases.write(keys, mine))
            if connection.commit(torn.with_torn_marker(keys, self._batch)) is None:
                raise LeaseError("the lease was taken over")
        self._batch, self._spent, self._committed_at = Batch(), [], self._clock()
        self._commits.append((self._committed_at, mine.number))
        while self._commits[0][0] <= began - SYNC_SECONDS:
            self.synced_number = self._commits.popleft()[1]

    def _add_changes(self) -> None:
        files, keys = self._changed_files, self._keys
        self._write(keys.files, _encoded(files))
        self._write(keys.names, {id: document_name(record) for id, record in files.items()})
        pieces = {id: self.pieces.get(id) for id in self._changed_pieces}
        self._write(keys.pieces, _encoded(pieces))
        for verb, paths in (
            ("SADD", self._changed_queue & self._queued),
            ("SREM", self._changed_queue - self._queued),
        ):
            self._batch.add_each((verb, keys.queue), list(map(display, paths)))
        for id, record in files.items():
            self._retally(id, record)
        if files:
            self._write_tally()
        self._changed_files, self._changed_pieces, self._changed_queue = {}, set(), set()

    def _write_tally(self) -> None:
        sums = flat((field, self._tally[field]) for field in (*STATES, "gone_words"))
        self._batch.add("HSET", self._keys.tally, "next_file", self._next_file, *sums)

    def _write(self, key: str, values: dict[str, Argument | None]) -> None:
        kept = ((field, value) for field, value in values.items() if value is not None)
        self._batch.add_each(("HSET", key), flat(kept))
        self._batch.add_each(("HDEL", key), [it for it, value in values.items() if value is None])

    def _retally(self, id: str, record: FileRecord | None) -> None:
        if saved := self._saved.pop(id, None):
            self._tally[saved[0]] -= 1
            self._tally["gone_words"] -= saved[1]
        if record:
            saved = self._saved[id] = record.state, record.words if record.state == "gone" else 0
            self._tally[saved[0]] += 1
            self._tally["gone_words"] += saved[1]


def _encoded(records: Mapping[str, msgspec.Struct | None]) -> dict[str, Argument | None]:
    return {id: _encode(record) if record else None for id, record in records.items()}


def document_name(record: FileRecord | None) -> str | None:
    return display(record.name) if record and record.pieces and not record.many_documents else None
