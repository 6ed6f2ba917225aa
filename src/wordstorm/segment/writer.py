"""How do a segment's contents become its bytes?"""

from collections.abc import Callable, Iterator
from itertools import accumulate, count, pairwise

import msgspec
import numpy as np
import zstandard

from wordstorm.model.arrays import Array, run_starts
from wordstorm.model.documents import BOUNDARY
from wordstorm.segment import layout
from wordstorm.segment.layout import Column, ColumnEntry, Contents, Field, Header

# Entropy coding would save a tenth of the tokens' bytes, and take most of the time to read them.
_TOKENS_LEVEL = -7


def write(contents: Contents, pause: Callable[[], None] = lambda: None) -> bytes:
    entries: dict[str, ColumnEntry] = {}
    frames: list[bytes] = []

    def add(name: str, values: Column, cuts: list[int] | None = None, level: int = 1) -> None:
        compress = _compressor(level).compress
        pages = list(pairwise(cuts or [0, len(values)]))
        if isinstance(values, list):
            kind, new = layout.TEXT, []
            for start, end in pages:
                new.append(compress(BOUNDARY.join([*values[start:end], b""])))
                pause()
        else:
            narrow = _narrowest(values)
            kind, new = narrow.dtype.str, [compress(narrow[start:end].data) for start, end in pages]
        offsets = accumulate(map(len, new), initial=sum(map(len, frames)))
        entries[name] = ColumnEntry(kind, list(offsets))
        frames.extend(new)
        pause()

    # What every question reads comes first, where opening the segment is likely to fetch it too.
    add("pieces", contents.pieces.view(np.uint8))
    columns = dict(contents.columns)
    texts, lengths = columns.pop("text"), np.asarray(columns["length"])
    for name, values in columns.items():
        add(name, values)
    terms = contents.terms
    term_cuts = [*range(0, len(terms), layout.PAGE_TERMS), len(terms)]
    frequencies, rows, counts = _postings(contents.tokens, lengths, len(terms))
    posting_cuts = _ends(frequencies[:, 0])[term_cuts].tolist()
    add("terms", terms, term_cuts)
    add("frequencies", frequencies.ravel(), [2 * cut for cut in term_cuts])
    add("rows", rows, posting_cuts)
    add("counts", counts, posting_cuts)
    text_ends = _ends(np.fromiter(map(len, texts), np.int64, len(texts)) + 1)
    row_cuts = [*run_starts(text_ends[:-1] // layout.PAGE_TEXT_BYTES).tolist(), len(texts)]
    add("tokens", contents.tokens, _ends(lengths)[row_cuts].tolist(), _TOKENS_LEVEL)
    add("text", texts, row_cuts)
    for column in _field_columns(contents.fields) if contents.fields else ():
        add(*column)
    header = Header(entries, terms[:: layout.PAGE_TERMS], row_cuts, len(terms))
    packed = _compressor(1).compress(msgspec.msgpack.encode(header))
    return b"".join([len(packed).to_bytes(layout.HEADER_SIZE_BYTES, "little"), packed, *frames])


def _field_columns(fields: dict[str, Field]) -> Iterator[tuple[str, Column, list[int] | None]]:
    names, steps, codes, values, sizes = sorted(fields), [], list[int](), list[bytes](), []
    for rows, own in map(fields.__getitem__, names):
        places = dict(zip(dict.fromkeys(own), count()))
        steps.append(np.diff(rows, prepend=0))
        codes += map(places.__getitem__, own)
        values += map(str.encode, places)
        sizes.append((len(rows), len(places)))
    cuts = [*range(0, len(names), layout.fields_to_a_page(len(names))), len(names)]
    row_cuts, value_cuts = (_ends(it)[cuts].tolist() for it in np.array(sizes).T)
    yield "field_names", list(map(str.encode, names)), None
    yield "field_sizes", np.array(sizes).ravel(), None
    yield "field_rows", np.concatenate(steps), row_cuts
    yield "field_codes", np.array(codes), row_cuts
    yield "field_values", values, value_cuts


def _compressor(level: int) -> zstandard.ZstdCompressor:
    return zstandard.ZstdCompressor(level, write_checksum=True)


def _ends(sizes: Array) -> Array:
    return np.concatenate([[0], sizes.cumsum(dtype=np.int64)])


def _narrowest(values: Array) -> Array:
    if values.dtype.kind == "f":
        return values.astype("<f8")
    largest = int(values.max(initial=0))
    # Not `<u8`, which numpy turns into floats when it meets signed numbers.
    return values.astype(f"<u{np.min_scalar_type(largest).itemsize}".replace("u8", "i8"))


def _postings(tokens: Array, lengths: Array, terms: int) -> tuple[Array, Array, Array]:
    """Return the columns `frequencies`, `rows` and `counts`."""
    # A term and a row are sorted as one number, which is quickest if it fits 32 bits.
    bits = (len(lengths) - 1).bit_length()
    kind = np.uint32 if terms << bits < 1 << 32 else np.uint64
    pairs: Array = tokens.astype(kind)
    pairs <<= kind(bits)
    pairs |= np.arange(len(lengths), dtype=kind).repeat(lengths)
    pairs.sort()
    firsts = run_starts(pairs)
    distinct = pairs[firsts].astype(np.int64)
    rows, term_starts = distinct & (1 << bits) - 1, run_starts(distinct >> bits)
    steps = np.diff(rows, prepend=0)
    steps[term_starts] = rows[term_starts]
    spreads, counts = np.diff(term_starts, append=len(rows)), np.diff(firsts, append=len(tokens))
    totals = np.diff(firsts[term_starts], append=len(tokens))
    return np.stack([spreads, totals], axis=1), steps, counts
