"""Which indexes exist, and how are they made and dropped? These find each key's server."""

import time
from dataclasses import dataclass

import msgspec

from wordstorm.model.errors import FullError, NoIndexError, StoreError
from wordstorm.model.settings import Settings
from wordstorm.store import erasure, format1, format2, lease
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Argument, Batch, flat, pairs
from wordstorm.store.keys import FORMAT_VERSION, INDEXES, SHARDS, Keys, dropped, servers
from wordstorm.store.updates import public_for
from wordstorm.store.writer import Writer

_DROP_NOTICE_SECONDS = 120


@dataclass(frozen=True)
class Meta:
    folder: bytes
    settings: Settings
    icu: str
    format: str = str(FORMAT_VERSION)
    tags: tuple[str, ...] = ()  # of the partitions, if there are several

    def partitions(self, index: str) -> list[Keys]:
        return [Keys(index, tag) for tag in self.tags or [index]]

    @property
    def is_current(self) -> bool:
        """Can it be read with no migration?"""
        return self.format not in format1.VERSIONS


def folder_of(client: RedisClient, keys: Keys) -> bytes:
    """Unlike `find`, this answers for an index in any storage format."""
    return bytes(client.at(keys).execute("HGET", keys.meta, "folder") or b"")


def names(client: RedisClient, *, unfinished: bool = False) -> list[str]:
    """List the indexes, the one started last first. `unfinished` adds the half dropped."""
    known = [it.decode() for it in client.at(INDEXES).execute("ZRANGE", INDEXES, 0, -1, "REV")]
    each = map(Keys, known)
    return [it.index for it in each if unfinished or client.at(it).execute("EXISTS", it.meta)]


def is_listed(client: RedisClient, keys: Keys) -> bool:
    is_named = client.at(INDEXES).execute("ZSCORE", INDEXES, keys.index) is not None
    return is_named and bool(client.at(keys).execute("EXISTS", keys.meta))


def latest(client: RedisClient) -> str:
    """Return the name of the index that was started last."""
    if known := names(client):
        return known[0]
    raise NoIndexError("there is no index yet; make one with `wordstorm run FOLDER`")


def find(client: RedisClient, keys: Keys) -> Meta | None:
    fields = dict(pairs(client.at(keys).execute("HGETALL", keys.meta)))
    if not fields:
        return None
    version = fields.get(b"format", b"?").decode()
    if version not in {str(FORMAT_VERSION), format2.VERSION, *format1.VERSIONS}:
        raise StoreError(
            f"index '{keys.index}' is in storage format {version}, and this wordstorm knows none "
            f"after {FORMAT_VERSION}; upgrade wordstorm"
        )
    settings = msgspec.json.decode(fields[b"settings"], type=Settings)
    return Meta(
        fields[b"folder"], settings, fields[b"icu"].decode(), version, _tags(fields.get(b"tags"))
    )


def _tags(field: bytes | None) -> tuple[str, ...]:
    return (*(field or b"").decode().split(),)


def partitions(client: RedisClient, keys: Keys) -> list[Keys]:
    """Unlike `find`, this answers for an index in any storage format, or one that is not there."""
    tags = _tags(client.at(keys).execute("HGET", keys.meta, "tags"))
    return [Keys(keys.index, tag) for tag in tags] or [keys]


def require(client: RedisClient, keys: Keys) -> Meta:
    if meta := find(client, keys):
        return meta
    raise NoIndexError(f"there is no index '{keys.index}'; `wordstorm indexes` lists them")


def note_started(client: RedisClient, keys: Keys) -> None:
    client.at(INDEXES).atomically([("ZADD", INDEXES, time.time(), keys.index)])


def create(client: RedisClient, keys: Keys, meta: Meta) -> Meta:
    """Make an index, or one of its partitions, unless it exists. Return what is stored."""
    client, settings = client.at(keys), msgspec.json.encode(meta.settings)
    fields: dict[str, Argument] = {"format": FORMAT_VERSION, "shards": SHARDS, "icu": meta.icu}
    fields |= {"tags": " ".join(meta.tags)} if meta.tags else {}
    write = ("HSET", keys.meta, "folder", meta.folder, "settings", settings, *flat(fields.items()))
    public = ("HSET", keys.stats, "public", public_for(meta.settings))
    while (stored := find(client, keys)) is None:
        _purge(client, keys)  # of what an interrupted drop left
        _unless_it_exists(client, keys, Batch([write, public]))
    return stored


def raise_format(client: RedisClient, keys: Keys) -> None:
    """Call this before writing to a partition of format 2, so that older code refuses it."""
    for it in (Keys(keys.index), keys):
        if client.at(it).execute("HGET", it.meta, "format") == format2.VERSION.encode():
            _if_it_exists(client, it, Batch([("HSET", it.meta, "format", FORMAT_VERSION)]))


def save_settings(writer: Writer, settings: Settings) -> None:
    writer.add("HSET", writer.keys.meta, "settings", msgspec.json.encode(settings))


def save_shared_settings(client: RedisClient, keys: Keys, settings: Settings) -> None:
    """Those of an index that has several partitions, whose own `meta` no lease guards."""
    _if_it_exists(
        client, keys, Batch([("HSET", keys.meta, "settings", msgspec.json.encode(settings))])
    )


def attach(client: RedisClient, keys: Keys, folder: bytes) -> None:
    """Point the index at the place that its folder has moved to."""
    for it in (*partitions(client, keys), keys):
        _if_it_exists(
            client, it, Batch([("HSET", it.meta, "folder", folder), ("DEL", it.mount_ids)])
        )


def drop(client: RedisClient, keys: Keys) -> None:
    """Delete each partition, starting with `meta`, without which no spout or bolt writes to it.

    The index's own `meta` goes last, as it says where they are. All must be within reach. It stays
    listed until its text has left the append-only files, so a second call can finish the first.
    """
    parts = partitions(client, keys)
    holders = [lease.read(client.at(it), it) for it in parts]
    for owner in {it.owner for it in holders if it}:
        _give_notice(client, keys, owner)
    _delete(client, parts)
    if len(parts) > 1:
        _delete(client, [keys])
    client.at(keys).execute("DEL", servers(keys.index))
    client.at(INDEXES).execute("ZREM", INDEXES, keys.index)


def _delete(client: RedisClient, parts: list[Keys]) -> None:
    for keys in parts:
        client.at(keys).execute("DEL", keys.meta, keys.lease)
        _purge(client.at(keys), keys)
    erasure.rewrite_files(client.at(keys) for keys in parts)


def _give_notice(client: RedisClient, keys: Keys, owner: str) -> None:
    client = client.at(notice := dropped(owner))
    try:
        client.atomically([("SET", notice, 1, "EX", _DROP_NOTICE_SECONDS)])
    except FullError:  # so it is made of a key that is there
        client.execute_all(
            [("RENAME", keys.stats, notice), ("EXPIRE", notice, _DROP_NOTICE_SECONDS)]
        )


def _purge(client: RedisClient, keys: Keys) -> None:
    """Delete the keys under the prefix, unless the index exists or is made meanwhile."""
    for found in filter(None, client.scan("SCAN", None, 5000, keys.prefix + "*")):
        try:
            if not _unless_it_exists(client, keys, Batch([("UNLINK", *found)])):
                return
        except FullError:
            client.execute("UNLINK", *found)


def _if_it_exists(client: RedisClient, keys: Keys, batch: Batch) -> None:
    client.at(keys).transact(
        [keys.meta], [("EXISTS", keys.meta)], lambda it: batch if it[0] else None
    )


def _unless_it_exists(client: RedisClient, keys: Keys, batch: Batch) -> bool:
    return client.transact(
        [keys.meta], [("EXISTS", keys.meta)], lambda it: None if it[0] else batch
    )
