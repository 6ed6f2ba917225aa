"""What is a topology to count, and may it? This crosses into Storm's configuration."""

import dataclasses
import json
import os
from typing import Any, Self

import msgspec

from wordstorm.analysis.words import WordRule, require_icu
from wordstorm.model.errors import UsageError
from wordstorm.model.settings import CHANGEABLE, Settings, settings_from
from wordstorm.source.paths import display
from wordstorm.store import indexes, placement, server
from wordstorm.store.client import RedisClient
from wordstorm.store.indexes import Meta
from wordstorm.store.keys import Keys, index_name_for

_PREFIX = "wordstorm."
_ESCAPED = _PREFIX + "escaped"


def as_ascii(options: dict[str, Any]) -> dict[str, Any]:
    """Move the options that are not ASCII into one that is.

    Storm writes them to a component in Java's default charset, which in the C locale has no more.
    """
    ours = {name: it for name, it in options.items() if name.startswith(_PREFIX)}
    others = {
        name: it for name, it in ours.items() if not json.dumps(it, ensure_ascii=False).isascii()
    }
    kept = {name: "" if name in others else it for name, it in options.items()}
    return kept | {_ESCAPED: json.dumps(others)} if others else kept


class TopologyConfig(msgspec.Struct, frozen=True):
    """Each field is the topology option `wordstorm.FIELD`. None of them may hold a password."""

    folder: str
    redis: str
    index: str = ""  # by default, named after the folder
    settings: dict[str, Any] = {}  # those that the user has named
    owner: str = ""  # by default, Storm's id for the topology
    password_file: str | None = None
    link: str = ""  # by which the user named the folder, if that is another path
    tags: tuple[str, ...] = ()  # of the partitions, should Redis lose the index

    def options(self) -> dict[str, Any]:
        given = msgspec.to_builtins(self).items()
        return as_ascii({_PREFIX + name: value for name, value in given if value})

    @classmethod
    def from_options(cls, options: dict[str, Any]) -> Self:
        options = options | json.loads(options.get(_ESCAPED) or "{}")
        given = {"owner": options.get("storm.id", "")} | {
            name.removeprefix(_PREFIX): value
            for name, value in options.items()
            if name.startswith(_PREFIX) and value and name != _ESCAPED
        }
        try:
            return msgspec.convert(given, cls)
        except msgspec.ValidationError as error:
            raise UsageError(f"the topology's {_PREFIX}* options are wrong: {error}") from None

    def client(self) -> RedisClient:
        return RedisClient(self.redis, self.password_file)

    def partitions(self) -> list[Keys]:
        """These are known only to a topology that `run` or `submit` has started."""
        keys = self.keys()
        return [Keys(keys.index, tag) for tag in self.tags] or [keys]

    def keys(self) -> Keys:
        return Keys(self.index or index_name_for(os.path.basename(self.folder.rstrip("/"))))


def check_settings(chosen: dict[str, Any]) -> Settings:
    """Return the settings. Raise UsageError for a rule, encoding or selector that cannot work."""
    settings = settings_from(chosen)
    WordRule(settings).words("a")
    # These are slow to import, and Storm is not started until this has returned.
    if settings.select is not None or settings.record is not None:
        from wordstorm.formats.pages import require_selectors

        require_selectors(settings)
    if settings.encoding:
        from wordstorm.formats.encoding import require_known

        require_known(settings.encoding)
    if settings.read_as:
        from wordstorm.formats.registry import require_format

        require_format(settings.read_as)
    if settings.date_format:
        from wordstorm.formats.dates import require_spelling

        require_spelling(settings.date_format)
    return settings


def open_index(
    client: RedisClient,
    keys: Keys,
    folder: bytes,
    chosen: dict[str, Any],
    tags: tuple[str, ...] = (),
) -> Meta:
    """Make the index, or check its folder and the `chosen` settings. Return what is stored.

    Its partitions, if it has several, are made by `open_partition`.
    """
    settings = check_settings(chosen)
    server.require_suitable(client.at(keys))
    stored = indexes.find(client, keys) or _create(client, keys, folder, chosen, tags)
    advice = f"choose another --index, or start afresh with `wordstorm drop -i {keys.index}`"
    if stored.folder != folder:
        raise UsageError(
            f"index '{keys.index}' counts the folder '{display(stored.folder)}'; "
            f"add --reattach if that has moved here, {advice}"
        )
    fixed = (it for it in chosen if it not in CHANGEABLE)
    differing = [it for it in fixed if getattr(settings, it) != getattr(stored.settings, it)]
    known = {"partitions": f" ({stored.settings.partitions})"}
    if conflicts := [f"--{name.replace('_', '-')}{known.get(name, '')}" for name in differing]:
        raise UsageError(
            f"index '{keys.index}' was counted with a different {' and '.join(conflicts)}; "
            f"leave that out to go on as before, {advice}"
        )
    _require_keep(changed_settings(stored.settings, chosen), chosen)
    if stored.is_current:  # a migration splits all the text again
        require_icu(stored.icu, advice)
    indexes.note_started(client, keys)
    return stored


def _create(
    client: RedisClient, keys: Keys, folder: bytes, chosen: dict[str, Any], tags: tuple[str, ...]
) -> Meta:
    from icu4py import icu_version

    placement.require_every_slot(client)
    settings = settings_from({"partitions": placement.usual_partitions(client)} | chosen)
    _require_keep(settings, chosen)
    meta = Meta(
        folder,
        settings,
        icu_version,
        tags=tags or placement.choose_tags(client, keys.index, settings.partitions),
    )
    for partition in meta.partitions(keys.index):
        if not partition.has_own_server:
            server.require_suitable(client.at(partition))
    indexes.note_started(client, keys)  # first, so that no index is ever unlisted
    return indexes.create(client, keys, meta)


def _require_keep(settings: Settings, chosen: dict[str, Any]) -> None:
    if "keep_by" in chosen and "keep" not in chosen and not settings.keep_seconds:
        raise UsageError("--keep-by goes with --keep")


def open_partition(client: RedisClient, keys: Keys, index: Meta) -> Meta:
    if not keys.is_one_of_several:
        return index
    server.require_suitable(client.at(keys))
    return indexes.create(client, keys, dataclasses.replace(index, tags=()))


def changed_settings(stored: Settings, chosen: dict[str, Any]) -> Settings:
    given = settings_from(chosen)
    changes = {name: getattr(given, name) for name in chosen if name in CHANGEABLE}
    return msgspec.structs.replace(stored, **changes)
