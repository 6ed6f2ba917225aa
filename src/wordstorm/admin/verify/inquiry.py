"""What has one run of `verify` found so far, and what does it hold to be true?"""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import msgspec
import zstandard

from wordstorm.model.files import Entry, file_of
from wordstorm.model.settings import Settings
from wordstorm.source.paths import display
from wordstorm.store.audit import Audit
from wordstorm.store.keys import Keys
from wordstorm.store.ledger import document_name

_LISTED = 1000


@dataclass
class Verdict:
    ok: bool = True
    differences: list[str] = field(default_factory=list)  # the first thousand
    more_differences: int = 0
    files_checked: int = 0  # the rest were recounted from their stored text alone
    files_behind: int = 0  # those that only the topology can bring up to date


class Inquiry:
    def __init__(
        self, audit: Audit, keys: Keys, settings: Settings, progress: Callable[[int, int], None]
    ) -> None:
        self.audit, self.keys, self.settings, self.progress = audit, keys, settings, progress
        self.verdict, self.began_ns = Verdict(), time.time_ns()
        self.files = {record.id: record for record in audit.ledger.files.values()}
        self.pieces = {
            id: it for id, it in audit.ledger.pieces.items() if file_of(id) in self.files
        }
        self.names = {id: name for id, it in self.files.items() if (name := document_name(it))}
        self.entries: dict[str, Entry] = {}
        self._true_text: dict[str, bytes] = {}  # where the stored text is not that of the file

    def differs(self, what: str) -> None:
        self.verdict.ok = False
        if len(self.verdict.differences) < _LISTED:
            self.verdict.differences.append(what)
        else:
            self.verdict.more_differences += 1

    def file_name(self, piece: str) -> str:
        return display(self.files[file_of(piece)].name)

    def text(self, piece: str) -> bytes | None:
        data = self._true_text.get(piece) or self.audit.get(self.keys.text, piece)
        try:
            return zstandard.decompress(data) if data else None
        except zstandard.ZstdError:
            return None

    def correct_text(self, piece: str, packed: bytes) -> None:
        self._true_text[piece] = packed
        self.audit.put(self.keys.text, piece, packed)

    def stored_entry(self, piece: str) -> Entry | None:
        try:
            return msgspec.msgpack.decode(
                self.audit.get(self.keys.catalog, piece) or b"", type=Entry
            )
        except msgspec.DecodeError:
            return None
