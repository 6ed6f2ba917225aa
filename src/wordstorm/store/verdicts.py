"""What passes between each partition's spout and the one that judges departed text?"""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from wordstorm.identity.decision import Fate
from wordstorm.model.files import PieceRecord
from wordstorm.model.versions import Version, VersionId
from wordstorm.store import lease
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Batch, batches, flat, pairs
from wordstorm.store.keys import Keys
from wordstorm.store.writer import Writer

_VERDICTS_AT_ONCE = 500
_encode = msgspec.msgpack.Encoder().encode


class Progress(msgspec.Struct, array_like=True, frozen=True):
    """What a spout says of its partition."""

    read_until: float = 0.0  # all that was in the folder at this moment has been read
    wanted_until: float = 0.0  # it would like all that had departed by then judged soon
    undecided: int = 0  # how many departed versions have not been judged


class State(NamedTuple):
    progress: Progress
    gone: int
    changes: int  # rises with each change of a record
    open_verdicts: int
    lease: lease.Lease | None


class Verdict(msgspec.Struct, array_like=True):
    """What to do with one version. It lapses if that has come back, or is no longer on record."""

    path: bytes  # of its record
    # Either it is an heir,
    ancestors: list[Version] = []  # the nearest first
    drop_with_it: list[tuple[VersionId, bytes]] = []  # those of them that are in its partition
    pieces: list[PieceRecord] = []  # whose times of arrival it takes
    ancestor_ids: tuple[VersionId, ...] = ()  # all that it is to list from now on
    prefixes: tuple[bytes, ...] = ()  # likewise
    # or it has departed, and has this fate. With neither, its heir is safely counted elsewhere.
    fate: Fate | None = None


_decode_verdict = msgspec.msgpack.Decoder(Verdict).decode


def save_progress(writer: Writer, progress: Progress) -> None:
    writer.add("SET", writer.keys.progress, _encode(progress))


def read_state(client: RedisClient, keys: Keys) -> State:
    # The verdicts come first: once there are none, all that follows shows what they did.
    reads = [("HLEN", keys.verdicts), ("GET", keys.progress), ("GET", keys.lease)]
    verdicts, data, held, (gone, changes) = client.execute_all(
        [*reads, ("HMGET", keys.stats, "gone", "version")]
    )
    progress = msgspec.msgpack.decode(data, type=Progress) if data else Progress()
    return State(progress, int(gone or 0), int(changes or 0), verdicts, lease.decode(held))


def ask_for_scan(client: RedisClient, keys: Keys, after: float) -> None:
    _unless_dropped(client, keys, Batch([("SET", keys.scan_wanted, after)]))


def send(client: RedisClient, keys: Keys, verdicts: Mapping[VersionId, Verdict]) -> None:
    for some in batches(verdicts.items(), _VERDICTS_AT_ONCE):
        fields = flat((id, _encode(it)) for id, it in some)
        _unless_dropped(client, keys, Batch([("HSET", keys.verdicts, *fields)]))


def receive(writer: Writer) -> tuple[dict[VersionId, Verdict], float]:
    """Return some of the open verdicts, and the moment after which a scan is wanted."""
    keys = writer.keys
    some = "HRANDFIELD", keys.verdicts, _VERDICTS_AT_ONCE, "WITHVALUES"
    found, wanted = writer.client.execute_all([some, ("GET", keys.scan_wanted)])
    return {id: _decode_verdict(data) for id, data in pairs(found)}, float(wanted or 0)


def close(writer: Writer, id: VersionId) -> None:
    writer.add("HDEL", writer.keys.verdicts, id)


def _unless_dropped(client: RedisClient, keys: Keys, batch: Batch) -> None:
    client.transact([keys.meta], [("EXISTS", keys.meta)], lambda it: batch if it[0] else None)
