"""Step two, the split bolts': turn a block of text into one share for each shard."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache

import msgspec
import zstandard

from wordstorm.analysis.tokenizer import Tokenizer
from wordstorm.analysis.words import WordRule
from wordstorm.formats.documents import Parsed, parse, report_on
from wordstorm.formats.registry import Layout
from wordstorm.model.errors import BadFileError
from wordstorm.model.files import Entry
from wordstorm.model.receipts import PieceReport
from wordstorm.model.settings import Settings
from wordstorm.pipeline.builder import SegmentBuilder
from wordstorm.pipeline.tasks import Block, PieceText, pack, unpack
from wordstorm.store import signals
from wordstorm.store.catalog import CatalogPiece, CatalogShare
from wordstorm.store.client import RedisClient
from wordstorm.store.counting import WordShare
from wordstorm.store.keys import CATALOG_SHARD, Keys

_MOST_STRIKES = 3
_DEADLY = f"crashed or hung the split bolt {_MOST_STRIKES} times"


@cache
def _tokenizer(settings: Settings) -> Tokenizer:
    return Tokenizer(WordRule(settings))


class Splitter:
    def __init__(
        self, client: RedisClient, keys: Keys, heartbeat: Callable[[], None] = lambda: None
    ):
        self._client, self._keys, self._heartbeat = client, keys, heartbeat
        self._decompress = zstandard.ZstdDecompressor().decompress

    def split(self, id: str, attempt: int, payload: str) -> list[tuple[int, str]]:
        """Return (shard, payload) for each shard that still needs the block."""
        needed = signals.unspent_tickets(self._client, self._keys, id)
        if not any(needed):
            return []
        block = unpack(payload, Block)
        tally, sole = SegmentBuilder(), bytearray()
        catalog = CatalogShare([], [it.piece for it in block.parcels if it.replaces], {})
        replaces = defaultdict(list)
        for parcel in block.parcels:
            self._heartbeat()
            for earlier in parcel.replaces:
                replaces[earlier].append(parcel.piece)
            if parcel.text is not None:
                slots = self._add(parcel, block, attempt > 0 or parcel.suspect, tally, catalog)
                sole += bytes([parcel.sole or parcel.layout.many_documents]) * slots
        # The catalog goes first, so that a document is nearly always named before it has postings.
        shares: list[tuple[int, msgspec.Struct]] = [(CATALOG_SHARD, catalog)]
        for shard, segment in enumerate(tally.segments()):
            shares.append((shard, WordShare(segment.pack(), bytes(sole), replaces)))
        return [(shard, pack(share)) for shard, share in shares if needed[shard]]

    def _add(
        self,
        parcel: PieceText,
        block: Block,
        suspect: bool,
        tally: SegmentBuilder,
        catalog: CatalogShare,
    ) -> int:
        """Add one piece, or only a report on why it cannot count. Return its number of slots."""
        # A piece that kills this process leaves a strike behind, so it cannot do so for ever.
        strikes = signals.add_strike(self._client, self._keys, parcel.piece) if suspect else 0
        found = self._read(parcel, block.settings) if strikes <= _MOST_STRIKES else _DEADLY
        if suspect:
            signals.clear_strikes(self._client, self._keys, parcel.piece)
        if isinstance(found, str):
            catalog.reports[parcel.piece] = PieceReport(error=found)
            return 0
        parsed, text, stream = found
        piece = catalog_piece(parcel.piece, parsed, parcel.layout, parcel.name, block.arrived, text)
        piece.entry.lengths = tuple(tally.add(piece.id, piece.entry.documents(piece.id), stream))
        catalog.pieces.append(piece)
        catalog.reports[piece.id] = report_on(parsed, sum(piece.entry.lengths))
        return len(parsed.documents)

    def _read(self, parcel: PieceText, settings: Settings) -> tuple[Parsed, bytes, bytes] | str:
        """Return a piece's documents, their text as it is stored and their stream, or why not."""
        assert parcel.text is not None
        try:
            sent = self._decompress(parcel.text)
            parsed = parse(sent, parcel.first_line, parcel.layout, settings)
            self._heartbeat()
            text = parsed.text()
            stored = parcel.text if text == sent else zstandard.compress(text, 1)
            return parsed, stored, _tokenizer(settings).stream(text, self._heartbeat)
        except BadFileError as error:
            return str(error)
        except Exception as error:
            # Only the kind of error is passed on: its message may quote the user's text.
            return f"could not be split ({type(error).__name__})"


def catalog_piece(
    id: str, parsed: Parsed, layout: Layout, file_name: str, arrived: float, packed_text: bytes
) -> CatalogPiece:
    """Describe a piece for the catalog. Its documents' lengths are left at zero."""
    documents, many = parsed.documents, layout.many_documents
    dates = tuple(document.date for document in documents) if many else None
    names = [document.name_in(file_name) for document in documents] if many else []
    entry = Entry(arrived, (0,) * len(documents), dates)
    return CatalogPiece(id, entry, packed_text, names, parsed.records)
