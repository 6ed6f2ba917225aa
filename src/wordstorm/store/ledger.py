"""What does the spout know about files? A copy in memory, written through at each commit."""

from collections import Counter, defaultdict

import msgspec

from wordstorm.model.errors import PassingError
from wordstorm.model.files import FileRecord, PieceRecord
from wordstorm.model.ids import ID_LIMIT, FileId
from wordstorm.model.states import RECEIPT_STATES, ReceiptState
from wordstorm.source.paths import display
from wordstorm.source.scan import MountIds
from wordstorm.store import labels, torn
from wordstorm.store.connection import Argument, pairs
from wordstorm.store.labels import Label
from wordstorm.store.writer import Writer

SUMS = (
    *RECEIPT_STATES,
    *("incomplete", "words", "gone_words", "documents", "empty_documents"),
    "digests",  # of the files, each times its words. A sum does not depend on their order
)
PAGE_PIECES = 32  # so that a line added to a long log does not rewrite the list of all of them

_encode = msgspec.msgpack.Encoder().encode
_FILE = msgspec.msgpack.Decoder(FileRecord)
_PIECES = msgspec.msgpack.Decoder(list[PieceRecord])


class Ledger:
    """The labels and the sums in `stats` are worked out from the records, and written with them."""

    def __init__(self, writer: Writer) -> None:
        self._writer, self._keys = writer, writer.keys
        self.files: dict[bytes, FileRecord] = {}  # by path
        self.pieces: dict[FileId, list[PieceRecord]] = {}  # of the files that are published
        self.mount_ids: MountIds = {}
        self.sums: Counter[str] = Counter()
        self.labels: defaultdict[int, dict[FileId, Label]] = defaultdict(dict)  # by page
        self._next_id = 1
        self._summed: dict[FileId, tuple[ReceiptState, int, int, int, bool, bytes]] = {}
        self._changed_files: dict[FileId, FileRecord | None] = {}
        self._changed_pieces: set[tuple[FileId, int]] = set()  # with where the page starts
        self._changed_pages: set[int] = set()
        self._queued: set[bytes] = set()
        self._changed_queue: set[bytes] = set()
        self._load()
        writer.before_commit.append(self._add_changes)

    def _load(self) -> None:
        client, keys = self._writer.client, self._keys
        reads = [("HGET", keys.stats, "next_id"), ("GET", keys.mount_ids)]
        next_id, mount_ids = client.execute_all(reads)
        self._next_id = int(next_id or 1)
        self.mount_ids = msgspec.msgpack.decode(mount_ids, type=MountIds) if mount_ids else {}
        stored: dict[tuple[int, ...], list[PieceRecord]] = {}
        for page in client.scan("HSCAN", keys.pieces):
            stored |= {
                tuple(map(int, at.split(b":"))): _PIECES.decode(it) for at, it in pairs(page)
            }
            self._writer.commit()  # keeps the lease through a long load
        for (file, _), pieces in sorted(stored.items()):
            self.pieces.setdefault(FileId(file), []).extend(pieces)
        for page in client.scan("HSCAN", keys.files):
            for record in map(_FILE.decode, page[1::2]):
                self.files[record.path] = record
                self._account_for(record.id, record)
                self.reserve_ids_below(record.id + 1)
            self._writer.commit()
        self._changed_pages.clear()

    def new_ids(self, count: int) -> int:
        """Return the first of `count` ids in a row. They are spent with the next saved record."""
        if self._next_id + count > ID_LIMIT:
            raise PassingError("needs more ids than are left (count the folder into a new index)")
        self._next_id += count
        return self._next_id - count

    def reserve_ids_below(self, end: int) -> None:
        self._next_id = max(self._next_id, end)

    def new_file(self, path: bytes, name: bytes) -> FileRecord:
        record = FileRecord(FileId(self.new_ids(1)), path, name)
        self.save(record)
        return record

    def save(self, record: FileRecord) -> None:
        """Have the next commit write the record, as it is by then."""
        self.files[record.path] = self._changed_files[record.id] = record

    def move(self, record: FileRecord, path: bytes, name: bytes) -> None:
        del self.files[record.path]
        record.path, record.name = path, name
        self.save(record)

    def remove(self, record: FileRecord) -> None:
        del self.files[record.path]
        self._changed_files[record.id] = None

    def save_pieces(self, file: FileId, pieces: list[PieceRecord]) -> None:
        old = self.pieces.pop(file, [])
        if pieces:
            self.pieces[file] = pieces
        for at in range(0, max(len(old), len(pieces)), PAGE_PIECES):
            if old[at : at + PAGE_PIECES] != pieces[at : at + PAGE_PIECES]:
                self._changed_pieces.add((file, at))

    def save_mount_ids(self, mount_ids: MountIds) -> None:
        if mount_ids != self.mount_ids:
            self.mount_ids = mount_ids
            self._writer.add("SET", self._keys.mount_ids, _encode(mount_ids))

    def set_queued(self, path: bytes, queued: bool) -> None:
        """List a file that has no record yet as waiting, or take it off that list."""
        if queued != (path in self._queued):
            self._queued ^= {path}
            self._changed_queue ^= {path}

    def save_derived(self) -> None:
        """Write the labels, sums and pieces anew, and take back the mark of a torn transaction."""
        client, stats = self._writer.client, self._keys.stats
        halves = int(client.execute("HGET", stats, torn.FIELD) or 0)
        self._writer.add("HINCRBY", stats, torn.FIELD, -halves)
        self._writer.add("DEL", self._keys.labels, self._keys.pieces)
        for file, pieces in self.pieces.items():
            self._changed_pieces.update((file, at) for at in range(0, len(pieces), PAGE_PIECES))
        self._changed_pages.update(self.labels)
        self._write_sums()

    def _add_changes(self) -> None:
        writer, keys = self._writer, self._keys
        files, self._changed_files = self._changed_files, {}
        if files:
            writer.set_fields(
                keys.files, {str(id): _encode(it) if it else None for id, it in files.items()}
            )
            for id, record in files.items():
                self._account_for(id, record)
            self._write_sums()
        if self._changed_pieces:
            pieces = {
                f"{id}:{at}": self.pieces.get(id, [])[at : at + PAGE_PIECES]
                for id, at in self._changed_pieces
            }
            writer.set_fields(
                keys.pieces, {at: _encode(it) if it else None for at, it in pieces.items()}
            )
        if self._changed_pages:
            pages = {page: self.labels[page] for page in self._changed_pages}
            writer.set_fields(
                keys.labels, {str(n): labels.pack(it) if it else None for n, it in pages.items()}
            )
        if files or self._changed_pages or self._changed_queue:
            writer.add("HINCRBY", keys.stats, "version", 1)
        if added := self._changed_queue & self._queued:
            writer.add("SADD", keys.queue, *map(display, added))
        if removed := self._changed_queue - added:
            writer.add("SREM", keys.queue, *map(display, removed))
        self._changed_pieces, self._changed_pages, self._changed_queue = set(), set(), set()

    def _write_sums(self) -> None:
        sums: dict[str, Argument] = {field: str(self.sums[field]) for field in SUMS}
        self._writer.set_fields(self._keys.stats, sums | {"next_id": self._next_id})

    def _account_for(self, id: FileId, record: FileRecord | None) -> None:
        if summed := self._summed.pop(id, None):
            self._add_to_sums(-1, *summed)
        label, page = None, id // labels.PAGE_FILES
        if record:
            sizes = record.words, record.documents, record.empty_documents
            digest = record.content.digest
            self._summed[id] = record.receipt_state, *sizes, record.bad_lines > 0, digest
            self._add_to_sums(1, *self._summed[id])
            if id in self.pieces:
                label = Label(display(record.name), record.modified, record.format)
        if label != self.labels[page].get(id):
            self._changed_pages.add(page)
            if label:
                self.labels[page][id] = label
            else:
                del self.labels[page][id]

    def _add_to_sums(
        self,
        sign: int,
        state: ReceiptState,
        words: int,
        documents: int,
        empty: int,
        is_incomplete: bool,
        digest: bytes,
    ) -> None:
        sums = self.sums
        sums[state] += sign
        sums["incomplete"] += sign * is_incomplete
        sums["words"] += sign * words
        sums["documents"] += sign * documents
        sums["empty_documents"] += sign * empty
        sums["digests"] += sign * words * int.from_bytes(digest)
        if state == "gone":
            sums["gone_words"] += sign * words
