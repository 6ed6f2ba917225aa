"""Does a plain recount of the stored text give the segments, postings, totals and lengths?"""

import secrets
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

import msgspec
import zstandard

from wordstorm.admin.verify.inquiry import Inquiry
from wordstorm.analysis.tokenizer import BOUNDARY
from wordstorm.analysis.words import WordRule
from wordstorm.model.files import Entry, PieceRecord, piece_id
from wordstorm.pipeline.builder import SegmentBuilder
from wordstorm.source.paths import display
from wordstorm.store.keys import SHARDS
from wordstorm.store.segment import Segment
from wordstorm.store.sorting import sorted_rows

_Postings = dict[tuple[bytes, str, str], int]  # by word, piece and document


def check_counts(inquiry: Inquiry) -> None:
    _restore_piece_records(inquiry)
    with sorted_rows(_recount(inquiry), 3, summed=True) as rows:
        _check_strays(inquiry)
        _check_documents(inquiry)
        by_word = groupby(rows, lambda row: row[0])
        expected = ((word, {it: n for _, it, n in group}) for word, group in by_word)
        for word, document, count, found in inquiry.audit.check_words(expected):
            where = f"in '{inquiry.names.get(document, document)}'" if document else "in all"
            inquiry.differs(f"'{display(word)}' {where}: Redis has {found}, a recount {count}")


def _restore_piece_records(inquiry: Inquiry) -> None:
    """Give a piece whose record is lost a block of its own, so that a gone file loses nothing."""
    for file in inquiry.files.values():
        for number in range(file.pieces if file.state != "waiting" and not file.leaving else 0):
            if (piece := piece_id(file.id, number)) not in inquiry.pieces:
                inquiry.differs(f"a piece of '{display(file.name)}' is not on record")
                record = inquiry.pieces[piece] = PieceRecord((secrets.token_hex(8),), 0, b"unknown")
                inquiry.audit.put(inquiry.keys.pieces, piece, msgspec.msgpack.encode(record))


def _recount(inquiry: Inquiry) -> Iterator[tuple[bytes, str, int]]:
    """Yield the true postings, a block at a time."""
    rule, shards = WordRule(inquiry.settings), map(inquiry.keys.segments, range(SHARDS))
    blocks: dict[str, list[str]] = {it: [] for key in shards for it in inquiry.audit.fields(key)}
    for piece, record in inquiry.pieces.items():
        for block in record.blocks:
            blocks.setdefault(block, []).append(piece)
    for done, (block, pieces) in enumerate(blocks.items()):
        inquiry.progress(len(blocks) + done, 2 * len(blocks))
        held = _segments(inquiry, block)
        recounts = {piece: _recount_piece(inquiry, rule, piece) for piece in pieces}
        true = {it: count for it, count in held.items() if recounts.get(it[1], {}) is None}
        for postings in filter(None, recounts.values()):
            true |= postings
        if true != held:
            inquiry.differs(f"the record of what block {block} added is damaged")
            _rewrite_segments(inquiry, block, true)
        yield from ((word, document, count) for (word, _, document), count in true.items())


def _recount_piece(inquiry: Inquiry, rule: WordRule, piece: str) -> _Postings | None:
    """Return None where there is nothing to go by but what the piece has added."""
    record, stored, text = inquiry.pieces[piece], inquiry.stored_entry(piece), inquiry.text(piece)
    settled, known = record.digest and not record.report.error, inquiry.entries.pop(piece, stored)
    if not settled or text is None or known is None:
        if settled:
            inquiry.differs(f"the stored text of '{inquiry.file_name(piece)}' is lost")
        if stored:
            inquiry.entries[piece] = stored
        return None
    texts = text.split(BOUNDARY) if known.lengths else []
    counts = [Counter(rule.words(it.decode(errors="replace"))) for it in texts]
    arrived, lengths = stored.arrived if stored else time.time(), tuple(map(Counter.total, counts))
    entry = inquiry.entries[piece] = Entry(arrived, lengths, known.dates)
    if entry != stored:
        inquiry.differs(f"the catalog's entry for '{inquiry.file_name(piece)}' is damaged")
        inquiry.audit.put(inquiry.keys.catalog, piece, msgspec.msgpack.encode(entry))
    return {
        (word.encode(), piece, document): count
        for document, found in zip(entry.documents(piece), counts, strict=False)
        for word, count in found.items()
    }


def _segments(inquiry: Inquiry, block: str) -> _Postings:
    found: _Postings = {}
    for shard in range(SHARDS):
        if data := inquiry.audit.get(inquiry.keys.segments(shard), block):
            try:
                segment = Segment.unpack(data)
            except (zstandard.ZstdError, msgspec.DecodeError):
                found[b"", "", ""] = 0  # matches no recount
                continue
            pieces = map(segment.pieces.__getitem__, segment.slots.tolist())
            for (word, document, count), piece in zip(segment.postings(), pieces, strict=True):
                found[word, piece, document] = count
    return found


def _rewrite_segments(inquiry: Inquiry, block: str, true: _Postings) -> None:
    tally = SegmentBuilder()
    streams: defaultdict[tuple[str, str], list[bytes]] = defaultdict(list)
    for (word, piece, document), count in true.items():
        streams[piece, document].append((word + b"\n") * count)
    for (piece, document), stream in streams.items():
        tally.add(piece, [document], b"".join(stream))
    for shard, segment in enumerate(tally.segments()):
        packed = segment.pack() if segment.words else None
        inquiry.audit.put(inquiry.keys.segments(shard), block, packed)


def _check_strays(inquiry: Inquiry) -> None:
    keys = inquiry.keys
    for key in (keys.pieces, keys.catalog, keys.text, keys.records):
        for piece in sorted(inquiry.audit.fields(key) - inquiry.pieces.keys()):
            inquiry.differs(f"{key} holds {piece}, which belongs to no file")
            inquiry.audit.put(key, piece, None)


def _check_documents(inquiry: Inquiry) -> None:
    audit, keys, names, lengths = inquiry.audit, inquiry.keys, inquiry.names, Counter[str]()
    for piece, entry in inquiry.entries.items():
        for document, length in zip(entry.documents(piece), entry.lengths, strict=False):
            lengths[document] += length
            if document not in names and entry.dates:  # a record whose file was not read
                names[document] = (audit.get(keys.names, document) or b"?").decode()
    for document, name, found in audit.check_hash(keys.names, names):
        inquiry.differs(f"document {document} is named {found!r}, and should be {name!r}")
    expected = {document: str(length) for document, length in lengths.items() if length}
    for document, words, found in audit.check_hash(keys.lengths, expected):
        name = names.get(document, document)
        inquiry.differs(f"the length of '{name}': Redis has {found or 0}, a recount {words or 0}")
    if (words := (audit.get(keys.tally, "words") or b"0").decode()) != str(lengths.total()):
        inquiry.differs(f"the number of words: Redis has {words}, a recount {lengths.total()}")
        audit.put(keys.tally, "words", lengths.total())
