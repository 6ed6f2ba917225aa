"""What is every key called, and what does it hold? ARCHITECTURE.md has the same table."""

import re

from wordstorm.model.errors import UsageError

FORMAT_VERSION = 1
SHARDS = 8  # shards 0 to 7 share out the vocabulary
CATALOG_SHARD = SHARDS  # and one more takes all else that is found in a piece

INDEXES = "wordstorm:indexes"  # sorted set: index name, scored by when it was last started


def index_name_for(folder_name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", folder_name).strip("-.")[:100] or "index"


def dropped(owner: str) -> str:
    """String, short-lived: tells a running owner that its index was dropped on purpose."""
    return f"wordstorm:dropped:{owner}"


class Keys:
    def __init__(self, index: str) -> None:
        if not re.fullmatch(r"[\w.-]{1,100}", index):
            raise UsageError(
                f"{index!r} cannot name an index; use letters, digits, '.', '_' and '-'"
            )
        self.index = index
        self.prefix = prefix = f"wordstorm:{{{index}}}:"

        # Public.
        self.counts = prefix + "counts"  # sorted set: word, scored by its total
        self.word_prefix = (prefix + "word:").encode()  # + WORD, hash: document id -> count
        self.names = prefix + "names"  # hash: document id -> name
        self.meta = prefix + "meta"  # hash: format, folder, settings, shards, icu

        # Written by the spout.
        self.lease = prefix + "lease"  # string that expires: the Lease
        self.files = prefix + "files"  # hash: file id -> FileRecord
        self.pieces = prefix + "pieces"  # hash: piece id -> PieceRecord
        self.queue = prefix + "queue"  # set: names of files that were noticed and not yet read
        self.blocks = prefix + "blocks"  # set: ids of the blocks that have tickets
        self.run_id = prefix + "server"  # string: the run id that Redis last had
        self.mount_ids = prefix + "anchors"  # string: device and inode of the root and mount points

        # Written by the count bolts.
        self.catalog = prefix + "catalog"  # hash: piece id -> Entry
        self.text = prefix + "text"  # hash: piece id -> its documents' text, compressed
        self.lengths = prefix + "lengths"  # hash: document id -> its words, unless none
        self.records = prefix + "records"  # hash: piece id -> extracted records

        # Written by several.
        self.tally = prefix + "tally"  # hash: words, gone_words, replays, next_file, files by state
        self.requests = prefix + "requests"  # hash: request id -> Request to the spout
        self.strikes = prefix + "strikes"  # hash: piece id -> splits begun and never finished
        self.problem = prefix + "trouble"  # string that expires: a bolt's latest error

    def word(self, word: str) -> bytes:
        return self.word_prefix + word.encode(errors="replace")

    def segments(self, shard: int) -> str:
        """Hash: block id -> the Segment that is in force."""
        return f"{self.prefix}segments:{shard}"

    def ticket(self, block: str, shard: int) -> str:
        """String: the right to apply this block to this shard, once."""
        return f"{self.prefix}ticket:{block}:{shard}"

    def tickets(self, block: str) -> list[str]:
        return [self.ticket(block, shard) for shard in range(SHARDS + 1)]

    def report(self, block: str) -> str:
        """String: what splitting found in each piece, until the spout has read it."""
        return f"{self.prefix}report:{block}"

    def answer(self, request: str) -> str:
        """String that expires: the spout's answer to a request."""
        return f"{self.prefix}answer:{request}"
