"""What is every key called, and what does it hold? ARCHITECTURE.md has the same table."""

import re
import zlib

from wordstorm.model.errors import UsageError
from wordstorm.model.ids import SegmentId, TaskId

FORMAT_VERSION = 3
SHARDS = 8  # shards 0 to 7 share out the vocabulary
NAMES_SHARD = SHARDS  # and one more takes the key `names`

OWN_SERVER = "own"
INDEXES = "wordstorm:indexes"  # sorted set: index name, scored by when it was last started


def index_name_for(folder_name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", folder_name).strip("-.")[:100] or "index"


def shards_of(terms: list[bytes]) -> bytes:
    """A ticket can outlive the process that issued it, so this is part of the storage format."""
    return bytes([checksum % SHARDS for checksum in map(zlib.crc32, terms)])


def dropped(owner: str) -> str:
    """String, short-lived: tells a running owner that its index was dropped on purpose."""
    return f"wordstorm:dropped:{owner}"


def servers(index: str) -> str:
    """Hash: partition -> the port of its own private Redis."""
    return f"wordstorm:servers:{{{index}}}"


def tag_of(index: str, partition: int, place: str) -> str:
    """`place` is OWN_SERVER, or else whatever gives the tag a suitable slot."""
    return f"{index}/{partition}/{place}"


class Keys:
    """All of a partition is under one hash tag, so every transaction stays in one slot.

    An index's name is the tag of its only partition. If it has several, that tag holds just `meta`,
    `fields` and `stats`, so that no client takes one partition's count for the whole.
    """

    def __init__(self, index: str, tag: str | None = None) -> None:
        if not re.fullmatch(r"[\w.-]{1,100}", index):
            raise UsageError(
                f"{index!r} cannot name an index; use letters, digits, '.', '_' and '-'"
            )
        self.index, self.tag = index, tag or index
        self.is_one_of_several = self.tag != index
        self.partition = int(self.tag.split("/")[1]) if self.is_one_of_several else 0
        self.has_own_server = self.tag.endswith(f"/{OWN_SERVER}")
        self.prefix = prefix = f"wordstorm:{{{self.tag}}}:"
        # Never set. While a cluster moves a slot, it refuses any command that names a missing key.
        self.absent = prefix + "absent"

        # Public. The first three are projections of the segments.
        self.counts = prefix + "counts"  # sorted set: word, scored by its total
        self.word_prefix = (prefix + "word:").encode()  # + WORD, hash: document id -> count
        self.names = prefix + "names"  # hash: document id -> name
        self.meta = prefix + "meta"  # hash: format, folder, settings, shards, icu, tags

        # The index. Questions read these and the segments.
        self.manifest = prefix + "manifest"  # hash: segment id -> a bit for each piece, 1 if live
        self.labels = prefix + "labels"  # hash: page -> each file's name, time and format
        self.stats = prefix + "stats"  # hash: sums, `version`, `next_id`, `public`, `torn`
        self.fields = prefix + "fields"  # hash: field -> the templates or the table that give it

        # The spout's ledger.
        self.lease = prefix + "lease"  # string that expires: the Lease
        self.files = prefix + "ledger:files"  # hash: file id -> FileRecord
        self.pieces = prefix + "ledger:pieces"  # hash: FILE:PLACE -> PieceRecords from there
        self.mount_ids = prefix + "ledger:mounts"  # string: device and inode of each mount point
        self.queue = prefix + "queue"  # set: names of files that were noticed and not yet read
        self.run_id = prefix + "server"  # string: the run id that Redis last had
        self.synced = prefix + "synced"  # string that expires: a write for WAITAOF to wait for
        self.replaced = prefix + "ledger:replaced"  # hash: version id -> Replaced
        self.progress = prefix + "ledger:progress"  # string: how far the folder has been read
        self.reading = prefix + "reading"  # string: the files that the spout is at work on

        # Work on its way.
        self.tasks = prefix + "tasks"  # set: the blocks and merges that are open
        self.updates = prefix + "updates"  # hash: task id -> an Update that is owed
        self.staged = prefix + "staged"  # set: segments that are stored and not in the manifest yet
        self.retired = prefix + "retired"  # set: segments to delete once no ticket needs them
        self.damaged = prefix + "damaged"  # set: segments that were found to be unreadable
        self.erasure = prefix + "erasure"  # hash: `since`, `begun`, while removed text is stored

        # Messages.
        self.requests = prefix + "requests"  # hash: request id -> Request to the spout
        self.verdicts = prefix + "verdicts"  # hash: version id -> a Verdict to carry out
        self.scan_wanted = prefix + "scan-wanted"  # string: the moment after which one is needed
        self.strikes = prefix + "strikes"  # hash: a piece or a file -> crashes while at work on it
        self.problem = prefix + "problem"  # string that expires: a bolt's latest error

    def segment(self, id: SegmentId) -> str:
        """String: a segment, which never changes."""
        return f"{self.prefix}segment:{id}"

    def ticket(self, task: TaskId) -> str:
        """String: a block or a merge, and the right to store a segment for it, once."""
        return f"{self.prefix}ticket:{task}"

    def at_work(self, task: TaskId) -> str:
        """String that expires: a bolt is still splitting this block, so it is not sent again."""
        return f"{self.prefix}at-work:{task}"

    def report(self, task: TaskId) -> str:
        """String: what came of a block or a merge, until the spout has read it."""
        return f"{self.prefix}report:{task}"

    def shard_ticket(self, update: TaskId, shard: int) -> str:
        """String: the right to apply this update to this shard, once."""
        return f"{self.prefix}ticket:{update}:{shard}"

    def shard_tickets(self, update: TaskId) -> list[str]:
        return [self.shard_ticket(update, shard) for shard in range(NAMES_SHARD + 1)]

    def shard_version(self, shard: int) -> str:
        """String: a number that every change to the shard raises, for others to watch."""
        return f"{self.prefix}shard:{shard}"

    def answer(self, request: str) -> str:
        """String that expires: the spout's answer to a request."""
        return f"{self.prefix}answer:{request}"
