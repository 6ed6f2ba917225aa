"""How does an index in an earlier storage format become a current one?

Its stored text is split into segments and published file by file, and then the public keys are made
anew. The old keys go in the last step, so a migration that is cut short goes on where it was.
"""

import time
from collections import defaultdict, deque
from collections.abc import Iterator

from wordstorm.model.errors import LeaseError
from wordstorm.model.files import FileRecord, PieceRecord
from wordstorm.model.ids import FileId
from wordstorm.model.progress import Progress, half_of, quietly
from wordstorm.pipeline.commit.publish import Draft
from wordstorm.pipeline.inline import InlineRun
from wordstorm.segment.builder import ParsedPiece
from wordstorm.store import format1, indexes, lease
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys

_PURPOSE = "migrate"


def migrate(client: RedisClient, keys: Keys, progress: Progress = quietly) -> None:
    """Return once the index is current. If another process is migrating it, wait for that."""
    client = client.at(keys)
    while not indexes.require(client, keys).is_current:
        held = lease.read(client, keys)
        if held and held.process.startswith(_PURPOSE):
            time.sleep(0.1)
        elif held and lease.is_attended(client, keys):
            raise LeaseError(
                f"an older wordstorm is counting index '{keys.index}'; interrupt its `run`, or "
                "`wordstorm kill` or `submit` it, and the next command migrates the index"
            )
        else:
            _try(client, keys, progress)


def _try(client: RedisClient, keys: Keys, progress: Progress) -> None:
    from icu4py import icu_version

    try:
        with InlineRun(client, keys, _PURPOSE) as run:
            if indexes.require(client, keys).is_current:
                return
            format1.begin(run.owner.writer, icu_version)
            run.confirm()
            _copy_files(run, half_of(progress, second=False))
            run.drain(half_of(progress, second=True))
            format1.finish(run.owner.writer)
            run.confirm()
    except LeaseError:
        pass  # another process has begun on it, and the caller looks again


def _copy_files(run: InlineRun, progress: Progress) -> None:
    owner, ledger = run.owner, run.owner.ledger
    files = format1.files(owner.writer.client, owner.writer.keys)
    ledger.reserve_ids_below(max((old.record.id for old in files), default=0) + 1)
    drafts: defaultdict[FileId, Draft] = defaultdict(Draft)
    read: deque[FileRecord] = deque()  # files whose last piece has been handed over

    def pieces() -> Iterator[tuple[PieceRecord, ParsedPiece]]:
        for done, (record, old_pieces) in enumerate(files):
            progress(done, len(files))
            if record.path not in ledger.files:
                for piece, parsed in old_pieces:
                    first = (
                        ledger.new_ids(len(parsed.documents) + 1) if record.many_documents else 0
                    )
                    drafts[record.id].pieces.append(piece)
                    yield piece, ParsedPiece(record.id, piece.number, first, piece.arrived, parsed)
                read.append(record)

    def publish_whole_files() -> None:
        while read and len(drafts[read[0].id].staged) == len(drafts[read[0].id].pieces):
            record = read.popleft()
            draft = drafts.pop(record.id)
            draft.many_documents = record.many_documents
            owner.publisher.publish(record, draft)

    for staged in run.stage(pieces()):
        drafts[staged.file].staged.append(staged)
        publish_whole_files()
    publish_whole_files()
