"""Which fields has the user given, by names or by a table? They are applied when asking."""

from collections.abc import Iterable, Mapping

import msgspec
import zstandard

from wordstorm.model.errors import NoIndexError, StoreError
from wordstorm.store.client import RedisClient
from wordstorm.store.connection import Batch, flat, pairs
from wordstorm.store.keys import Keys


class Source(msgspec.Struct, array_like=True):
    """Where one field's values come from. This is part of the storage format."""

    templates: tuple[str, ...] = ()  # the first that a name matches decides
    table: dict[str, str] = {}  # by name
    date_format: str | None = None


def load(client: RedisClient, keys: Keys) -> dict[str, bytes]:
    """Return each field's source, to be unpacked if it is needed."""
    return {name.decode(): data for name, data in pairs(client.execute("HGETALL", keys.fields))}


def unpack(name: str, data: bytes) -> Source:
    try:
        return msgspec.msgpack.decode(zstandard.decompress(data), type=Source)
    except (zstandard.ZstdError, msgspec.DecodeError):
        raise StoreError(f"the field '{name}' is damaged; give it again, or remove it") from None


def save(
    client: RedisClient, keys: Keys, sources: Mapping[str, Source], removed: Iterable[str]
) -> None:
    compress = zstandard.ZstdCompressor(write_checksum=True).compress
    batch = Batch(("HDEL", keys.fields, name) for name in removed)
    if packed := [(name, compress(msgspec.msgpack.encode(it))) for name, it in sources.items()]:
        batch.add("HSET", keys.fields, *flat(packed))
    batch.add("HINCRBY", keys.stats, "version", 1)
    if not client.transact(
        [keys.meta], [("EXISTS", keys.meta)], lambda it: batch if it[0] else None
    ):
        raise NoIndexError(f"index '{keys.index}' has been dropped")
