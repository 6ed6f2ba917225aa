"""What does the spout know about files? A copy in memory, written through at each commit."""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

import msgspec

from wordstorm.model.errors import PassingError
from wordstorm.model.files import FileRecord, PieceRecord, Replaced
from wordstorm.model.ids import ID_LIMIT, FileId
from wordstorm.model.states import RECEIPT_STATES, ReceiptState
from wordstorm.model.versions import Version, VersionId
from wordstorm.source.claims import token_of
from wordstorm.source.paths import display
from wordstorm.source.scan import MountIds
from wordstorm.store import format2, labels, records, torn
from wordstorm.store.connection import Argument
from wordstorm.store.labels import PAGE_FILES, Label
from wordstorm.store.records import PAGE_PIECES
from wordstorm.store.writer import Writer

SUMS = (
    *RECEIPT_STATES,
    *("incomplete", "words", "gone_words", "documents", "empty_documents"),
    "digests",  # of the files, each times its words. A sum does not depend on their order
)

_encode = msgspec.msgpack.Encoder().encode
_Summed = tuple[ReceiptState, int, int, int, bool, bytes]


class Ledger:
    """The labels and the sums in `stats` are worked out from the records, and written with them.

    Unless it `holds_all`, some things stay in Redis until they are asked for: a file's pieces, and
    the records of files that have moved on to --done-dir, which can be any number.
    """

    def __init__(self, writer: Writer, *, holds_all: bool) -> None:
        self._writer, self._keys, self._holds_all = writer, writer.keys, holds_all
        self.files: dict[bytes, FileRecord] = {}  # by path
        self._pieces: dict[FileId, list[PieceRecord]] = {}
        self.replaced: dict[VersionId, Replaced] = {}
        self.done_names: set[str] = set()
        self._done_tokens: set[int] = set()  # hashes, since a false match costs only a `recall`
        self.mount_ids: MountIds = {}
        self.sums: Counter[str] = Counter()
        self.labels: defaultdict[int, dict[FileId, Label]] = defaultdict(dict)  # by page
        self._next_id = 1
        self._summed: dict[FileId, _Summed] = {}
        self._changed_files: dict[FileId, FileRecord | None] = {}
        self._changed_replaced: set[VersionId] = set()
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
        self.replaced = records.stored_replaced(client, keys)
        seen: set[FileId] = set()  # a scan can give a record twice
        for page in records.stored_records(client, keys):
            new = {it.id: it for it in page if it.id not in seen}
            seen.update(new)
            self.files.update({it.path: it for it in new.values()})
            self._count_in(new.values())
            for id, record in new.items():
                if record.has_counts:
                    self.labels[id // PAGE_FILES][id] = _label(record)
            self._let_go_of_done(new.values())
        self.reserve_ids_below(max(seen, default=0) + 1)
        if self._holds_all:
            self._pieces = records.stored_pieces(client, keys, self._summed)
        if handovers := format2.handovers(self._writer):
            self.save_replaced(handovers.version.id, handovers)

    def recall(self, is_wanted: Callable[[FileRecord], bool]) -> Iterator[None]:
        """Bring some records of files that have moved on back into `files`, in slices."""
        client, keys = self._writer.client, self._keys
        for page in records.stored_records(client, keys) if self._done_tokens else ():
            done = (it for it in page if it.state == "done" and it.id not in self._summed)
            wanted = [it for it in done if self._is_labelled(it) and is_wanted(it)]
            for record in wanted:
                self.files[record.path], self._summed[record.id] = record, _summed(record)
            yield

    def pieces_of(self, record: FileRecord) -> list[PieceRecord]:
        """Return the pieces of its published text."""
        if record.has_counts and record.id not in self._pieces:
            self._pieces |= records.pieces_of(self._writer.client, self._keys, [record.id])
        return self._pieces.get(record.id, [])

    def may_be_done(self, claim: bytes) -> bool:
        return hash(token_of(claim)) in self._done_tokens

    def new_ids(self, count: int) -> int:
        """Return the first of `count` ids in a row. They are spent with the next saved record."""
        if self._next_id + count > ID_LIMIT:
            raise PassingError("needs more ids than are left (count the folder into a new index)")
        self._next_id += count
        return self._next_id - count

    def reserve_ids_below(self, end: int) -> None:
        self._next_id = max(self._next_id, end)

    def new_file(self, path: bytes, name: bytes, version: Version) -> FileRecord:
        record = FileRecord(FileId(self.new_ids(1)), path, name, version)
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

    def save_replaced(self, id: VersionId, replaced: Replaced | None) -> None:
        if replaced:
            self.replaced[id] = replaced
        else:
            del self.replaced[id]
        self._changed_replaced.add(id)

    def save_pieces(self, record: FileRecord, pieces: list[PieceRecord]) -> None:
        """With any pieces, the file has counts."""
        file, old = record.id, self.pieces_of(record)
        self._pieces[file], record.has_counts = pieces, bool(pieces)
        if not pieces:
            del self._pieces[file]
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
        for file, pieces in self._pieces.items():
            self._changed_pieces.update((file, at) for at in range(0, len(pieces), PAGE_PIECES))
        self._changed_pages.update(self.labels)
        self._write_sums()

    def _add_changes(self) -> None:
        writer, keys = self._writer, self._keys
        files, self._changed_files = self._changed_files, {}
        if files:
            writer.set_fields(
                keys.files, {id: _encode(it) if it else None for id, it in files.items()}
            )
            self._account_for(files)
            self._write_sums()
        if self._changed_pieces:
            pieces = {
                f"{id}:{at}": self._pieces.get(id, [])[at : at + PAGE_PIECES]
                for id, at in self._changed_pieces
            }
            writer.set_fields(
                keys.pieces, {at: _encode(it) if it else None for at, it in pieces.items()}
            )
        if ids := self._changed_replaced:
            each = {id: self.replaced.get(id) for id in ids}
            writer.set_fields(
                keys.replaced, {id: _encode(it) if it else None for id, it in each.items()}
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
        self._changed_replaced = set()
        self._let_go_of_done(filter(None, files.values()))

    def _let_go_of_done(self, some: Iterable[FileRecord]) -> None:
        if self._holds_all:
            return
        for record in [it for it in some if it.state == "done" and it.has_counts]:
            del self.files[record.path], self._summed[record.id]
            self._pieces.pop(record.id, None)
            self._done_tokens.add(hash(token_of(record.path)))
            self.done_names.add(self.labels[record.id // PAGE_FILES][record.id].name)

    def _is_labelled(self, record: FileRecord) -> bool:
        """One that has been removed is not, even while Redis still has it."""
        return record.id in self.labels[record.id // PAGE_FILES]

    def _write_sums(self) -> None:
        sums: dict[str, Argument] = {field: str(self.sums[field]) for field in SUMS}
        self._writer.set_fields(self._keys.stats, sums | {"next_id": self._next_id})

    def _account_for(self, files: Mapping[FileId, FileRecord | None]) -> None:
        """Bring the sums and the labels up to date with some records."""
        self._add_to_sums(-1, [self._summed.pop(id) for id in files if id in self._summed])
        self._count_in(filter(None, files.values()))
        for id, record in files.items():
            page = self.labels[id // PAGE_FILES]
            label = _label(record) if record and record.has_counts else None
            if label != page.get(id):
                self._changed_pages.add(id // PAGE_FILES)
                if label:
                    page[id] = label
                else:
                    self.done_names.discard(page.pop(id).name)

    def _count_in(self, some: Iterable[FileRecord]) -> None:
        summed = {it.id: _summed(it) for it in some}
        self._summed |= summed
        self._add_to_sums(1, summed.values())

    def _add_to_sums(self, sign: int, some: Collection[_Summed]) -> None:
        if not some:
            return
        states, words, documents, empty, incomplete, digests = zip(*some, strict=True)
        found = Counter(states)
        found["incomplete"], found["words"] = sum(incomplete), sum(words)
        found["documents"], found["empty_documents"] = sum(documents), sum(empty)
        found["digests"] = sum(map(operator.mul, words, map(int.from_bytes, digests)))
        if found["gone"]:
            found["gone_words"] = sum(it[1] for it in some if it[0] == "gone")
        for field, amount in found.items():
            self.sums[field] += sign * amount


def _label(record: FileRecord) -> Label:
    return Label(display(record.name), record.version.modified, record.format)


def _summed(record: FileRecord) -> _Summed:
    return (
        record.receipt_state,
        record.words,
        record.documents,
        record.empty_documents,
        record.bad_lines > 0,
        record.version.content.digest,
    )
