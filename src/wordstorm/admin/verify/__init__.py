"""Does Redis hold what a plain recount gives?

The check runs from the outside in: files against their stored text, that text (by the plain word
rule) against the segments, and the recount against the postings and totals.
"""

import secrets
from collections.abc import Callable

from wordstorm.admin.verify.counts import check_counts
from wordstorm.admin.verify.files import check_files
from wordstorm.admin.verify.inquiry import Inquiry, Verdict
from wordstorm.model import limits
from wordstorm.store import indexes, torn
from wordstorm.store.audit import Audit
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys

__all__ = ["Verdict", "verify"]


def verify(
    client: RedisClient,
    keys: Keys,
    *,
    repair: bool,
    progress: Callable[[int, int], None] = lambda done, total: None,
    piece_bytes: int = limits.PIECE_BYTES,
) -> Verdict:
    """Say what differs. With `repair` also mend it, except for the files that are behind."""
    meta = indexes.require(client, keys)
    with Audit(client, keys, secrets.token_hex(8), repair=repair) as audit:
        inquiry = Inquiry(audit, keys, meta.settings, progress)
        check_files(inquiry, meta.folder, piece_bytes)
        check_counts(inquiry)
        if halves := int(audit.get(keys.tally, torn.FIELD) or 0):
            inquiry.differs("Redis has replayed half a transaction")
            audit.mend(("HINCRBY", keys.tally, torn.FIELD, -halves))
    return inquiry.verdict
