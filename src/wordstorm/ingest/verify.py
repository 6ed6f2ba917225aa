"""Does Redis hold what a plain recount gives?

The check runs from the outside in: files against their stored text, that text (by the plain word
rule) against the segments, and the recount against the postings and totals.
"""

import os
import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import msgspec
import zstandard

from wordstorm.errors import BadFileError
from wordstorm.folder.paths import Selection, display
from wordstorm.folder.reading import Reading
from wordstorm.folder.scan import Scan
from wordstorm.ingest.split import catalog_piece
from wordstorm.ingest.tally import Tally
from wordstorm.store import indexes
from wordstorm.store.audit import Audit
from wordstorm.store.catalog import CatalogPiece
from wordstorm.store.keys import SHARDS, Keys
from wordstorm.store.ledger import document_name
from wordstorm.store.model import Entry, FileRecord, file_of, piece_id
from wordstorm.store.segment import Segment
from wordstorm.store.server import Server
from wordstorm.store.sorting import sorted_rows
from wordstorm.text import limits
from wordstorm.text.documents import parse
from wordstorm.text.stream import BOUNDARY
from wordstorm.text.words import WordRule

_LISTED = 1000

_Postings = dict[tuple[bytes, str, str], int]  # by word, piece and document


@dataclass
class Verdict:
    ok: bool = True
    differences: list[str] = field(default_factory=list)  # the first thousand
    more_differences: int = 0
    files_checked: int = 0  # the rest were recounted from their stored text alone
    files_behind: int = 0  # those that only the topology can bring up to date


def verify(
    server: Server,
    keys: Keys,
    *,
    repair: bool,
    progress: Callable[[int, int], None] = lambda done, total: None,
    piece_bytes: int = limits.PIECE_BYTES,
) -> Verdict:
    """Say what differs. With `repair` also mend it, except for the files that are behind."""
    meta = indexes.require(server, keys)
    with Audit(server, keys, secrets.token_hex(8), repair=repair) as audit:
        return _Check(audit, keys, meta, progress, piece_bytes).run()


class _Check:
    def __init__(
        self,
        audit: Audit,
        keys: Keys,
        meta: indexes.Meta,
        progress: Callable[[int, int], None],
        piece_bytes: int,
    ) -> None:
        self._audit, self._keys, self._ledger = audit, keys, audit.ledger
        self._root, self._settings = os.path.realpath(meta.folder), meta.settings
        self._rule, self._progress, self._piece_bytes = (
            WordRule(meta.settings),
            progress,
            piece_bytes,
        )
        self._files = {record.id: record for record in self._ledger.files.values()}
        self._verdict, self._began = Verdict(), time.time_ns()
        self._true_text: dict[str, bytes] = {}  # where the stored text is not that of the file
        self._entries: dict[str, Entry] = {}
        self._names = {id: name for id, it in self._files.items() if (name := document_name(it))}

    def run(self) -> Verdict:
        self._check_files()
        with sorted_rows(self._recount(), 3, summed=True) as rows:
            self._check_catalog()
            by_word = groupby(rows, lambda row: row[0])
            expected = ((word, {it: n for _, it, n in group}) for word, group in by_word)
            for word, document, count, found in self._audit.check_words(expected):
                where = f"in '{self._names.get(document, document)}'" if document else "in all"
                self._differs(f"'{display(word)}' {where}: Redis has {found}, a recount {count}")
        return self._verdict

    def _differs(self, what: str) -> None:
        self._verdict.ok = False
        if len(self._verdict.differences) < _LISTED:
            self._verdict.differences.append(what)
        else:
            self._verdict.more_differences += 1

    def _behind(self, path: bytes, what: str) -> None:
        self._differs(f"'{display(path)}' {what}")
        self._verdict.files_behind += 1
        self._audit.read_again(path)

    def _check_files(self) -> None:
        scan = Scan(self._root, Selection(self._root, self._settings), self._ledger.anchors)
        for _ in scan.slices():
            pass
        for done, (path, (_, _, changed, _)) in enumerate(scan.files.items()):
            self._progress(done, 2 * len(scan.files))
            record = self._ledger.files.get(path)
            if self._began <= changed <= time.time_ns():
                continue
            if record is None or record.state in {"waiting", "gone"}:
                self._behind(path, "is not counted yet")
            elif record.state == "counted":
                self._check_file(record)
        for path, record in self._ledger.files.items():
            removable = self._settings.mirror or record.state == "waiting"
            if removable and record.tracked and scan.lacks(path):
                self._behind(path, "has left the folder, and still has counts")

    def _check_file(self, record: FileRecord) -> None:
        try:
            with Reading(os.path.join(self._root, record.path), self._settings) as reading:
                for _ in reading.chunks():
                    pass
                if reading.content != record.content:
                    if reading.status.st_ctime_ns < self._began:
                        self._behind(record.path, "has changed since it was counted")
                    return
                for number, piece in enumerate(reading.pieces(self._piece_bytes)):
                    parsed = parse(piece.text, piece.first_line, reading.layout, self._settings)
                    id, name, text = (
                        piece_id(record.id, number),
                        display(record.name),
                        parsed.text(),
                    )
                    self._check_piece(
                        record, catalog_piece(id, parsed, reading.layout, name, 0, text)
                    )
            self._verdict.files_checked += 1
        except OSError:
            return
        except BadFileError:
            self._behind(record.path, "has changed since it was counted")

    def _check_piece(self, record: FileRecord, piece: CatalogPiece) -> None:
        """Here `piece.text` is not compressed."""
        audit, keys, name = self._audit, self._keys, display(record.name)
        if piece.id not in self._ledger.pieces:
            self._behind(record.path, "has a piece that is not on record")
            return
        if self._stored_text(piece.id) != piece.text:
            self._differs(f"the stored text of '{name}' is not that of the file")
            self._true_text[piece.id] = zstandard.compress(piece.text)
            audit.put(keys.text, piece.id, self._true_text[piece.id])
        records = msgspec.msgpack.encode(piece.records) if piece.records else None
        if audit.get(keys.records, piece.id) != records:
            self._differs(f"the records of '{name}' are not those of the file")
            audit.put(keys.records, piece.id, records)
        self._entries[piece.id] = piece.entry
        self._names.update(zip(piece.entry.documents(piece.id), piece.names, strict=False))

    def _stored_text(self, piece: str) -> bytes | None:
        data = self._true_text.get(piece) or self._audit.get(self._keys.text, piece)
        try:
            return zstandard.decompress(data) if data else None
        except zstandard.ZstdError:
            return None

    def _stored_entry(self, piece: str) -> Entry | None:
        try:
            return msgspec.msgpack.decode(
                self._audit.get(self._keys.catalog, piece) or b"", type=Entry
            )
        except msgspec.DecodeError:
            return None

    def _recount(self) -> Iterator[tuple[bytes, str, int]]:
        """Yield the true postings, a block at a time."""
        blocks: defaultdict[str, list[str]] = defaultdict(list)
        for piece, record in self._ledger.pieces.items():
            for block in record.blocks if file_of(piece) in self._files else ():
                blocks[block].append(piece)
        stored = {
            it for shard in range(SHARDS) for it in self._audit.fields(self._keys.segments(shard))
        }
        every = sorted(stored | blocks.keys())
        for done, block in enumerate(every):
            self._progress(len(every) + done, 2 * len(every))
            held = self._segments(block)
            true: _Postings = {}
            for piece in blocks[block]:
                counts = self._recount_piece(piece)
                true |= (
                    {it: n for it, n in held.items() if it[1] == piece}
                    if counts is None
                    else counts
                )
            if true != held:
                self._differs(f"the record of what block {block} added is damaged")
                self._rewrite_segments(block, true)
            yield from ((word, document, count) for (word, _, document), count in true.items())

    def _recount_piece(self, piece: str) -> _Postings | None:
        """Return None where there is nothing to go by but what the piece has added."""
        file, stored = self._files[file_of(piece)], self._stored_entry(piece)
        settled = (
            bool(self._ledger.pieces[piece].digest) and not self._ledger.pieces[piece].report.error
        )
        text, entry = self._stored_text(piece), self._entries.pop(piece, stored)
        if not settled or text is None or entry is None:
            if settled:
                self._differs(f"the stored text of '{display(file.name)}' is lost")
            if stored:
                self._entries[piece] = stored
            return None
        texts = text.split(BOUNDARY) if entry.lengths else []
        counts = [Counter(self._rule.words(it.decode(errors="replace"))) for it in texts]
        arrived = stored.arrived if stored else time.time()
        entry = self._entries[piece] = Entry(
            arrived, tuple(it.total() for it in counts), entry.dates
        )
        if entry != stored:
            self._differs(f"the catalog's entry for '{display(file.name)}' is damaged")
            self._audit.put(self._keys.catalog, piece, msgspec.msgpack.encode(entry))
        return {
            (word.encode(), piece, document): count
            for document, found in zip(entry.documents(piece), counts, strict=False)
            for word, count in found.items()
        }

    def _segments(self, block: str) -> _Postings:
        found: _Postings = {}
        for shard in range(SHARDS):
            if data := self._audit.get(self._keys.segments(shard), block):
                try:
                    segment = Segment.unpack(data)
                except (zstandard.ZstdError, msgspec.DecodeError):
                    found[b"", "", ""] = 0  # matches no recount
                    continue
                pieces = map(segment.pieces.__getitem__, segment.slots.tolist())
                for (word, document, count), piece in zip(segment.postings(), pieces, strict=True):
                    found[word, piece, document] = count
        return found

    def _rewrite_segments(self, block: str, true: _Postings) -> None:
        tally = Tally()
        streams: defaultdict[tuple[str, str], list[bytes]] = defaultdict(list)
        for (word, piece, document), count in true.items():
            streams[piece, document].append((word + b"\n") * count)
        for (piece, document), stream in streams.items():
            tally.add(piece, [document], b"".join(stream))
        for shard, segment in enumerate(tally.segments()):
            self._audit.put(
                self._keys.segments(shard), block, segment.pack() if segment.words else None
            )

    def _check_catalog(self) -> None:
        audit, keys, lengths = self._audit, self._keys, Counter[str]()
        for key in (keys.catalog, keys.text, keys.records):
            for piece in sorted(audit.fields(key) - self._ledger.pieces.keys()):
                self._differs(f"{key} holds {piece}, which belongs to no file")
                audit.put(key, piece, None)
        for piece, entry in self._entries.items():
            for document, length in zip(entry.documents(piece), entry.lengths, strict=False):
                lengths[document] += length
                if document not in self._names and entry.dates:
                    self._names[document] = (audit.get(keys.names, document) or b"?").decode()
        for document, name, found in audit.check_hash(keys.names, self._names):
            self._differs(f"document {document} is named {found!r}, and should be {name!r}")
        expected = {document: str(length) for document, length in lengths.items() if length}
        for document, words, found in audit.check_hash(keys.lengths, expected):
            name = self._names.get(document, document)
            self._differs(f"the length of '{name}': Redis has {found or 0}, a recount {words or 0}")
        if (words := (audit.get(keys.tally, "words") or b"0").decode()) != str(lengths.total()):
            self._differs(f"the number of words: Redis has {words}, a recount {lengths.total()}")
            audit.put(keys.tally, "words", lengths.total())
