"""Which text does `--keep-by date` find old? The spout asks here, for the dates that users see."""

import numpy as np

from wordstorm.pipeline.commit.retention import OldPiece
from wordstorm.query.asking import ask
from wordstorm.query.filters import Filters
from wordstorm.query.scope import Scope
from wordstorm.store import indexes
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys
from wordstorm.store.partitions import IndexReader


def old_pieces(client: RedisClient, partition: Keys, cutoff: float) -> list[OldPiece]:
    def question(scope: Scope) -> list[OldPiece]:
        snapshot, pieces = scope.snapshot, scope.snapshot.pieces
        is_old = snapshot.live & (scope.fields.times < cutoff)
        old = np.bincount(snapshot.pieces_of(is_old.nonzero()[0]), minlength=len(pieces))
        is_empty = snapshot.live_pieces & (pieces["rows"] == 0) & (pieces["arrived"] < cutoff)
        found = []
        for at in ((old > 0) | is_empty).nonzero()[0].tolist():
            kept = ~is_old[snapshot.piece_rows[at] :][: pieces["rows"][at]]
            facts = pieces[list(OldPiece._fields[:4])][at].tolist()
            found.append(OldPiece(*facts)._replace(kept=kept if kept.any() else None))
        return found

    settings = indexes.require(client, partition).settings
    reader = IndexReader(client, Keys(partition.index), [partition])
    return ask(reader, Filters(settings), question).answer
