"""Which choices decide an index's counts? They are stored with it."""

from typing import Any, Literal

import msgspec

from wordstorm.model.errors import UsageError

Format = Literal["text", "html", "xml", "csv", "crawl", "jsonl"]
CHANGEABLE = {"compact"}  # on an index that exists


class Settings(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Each field is the `run` option of the same name."""

    compact: bool = False
    mirror: bool = False
    done_dir: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    words: str = "unicode"
    keep_case: bool = False
    read_as: Format | None = None
    encoding: str | None = None
    text_field: str | None = None
    select: str | None = None
    record: str | None = None
    key: str | None = None
    value: str | None = None

    def __post_init__(self) -> None:
        if self.mirror and self.done_dir:
            raise UsageError("--done-dir empties the folder, so it cannot go with --mirror")
        if len({self.record is None, self.key is None, self.value is None}) > 1:
            raise UsageError("--record, --key and --value go together; give all three")


def settings_from(chosen: dict[str, Any]) -> Settings:
    """Make settings of the fields that the user has named."""
    try:
        return msgspec.convert(chosen, Settings)
    except msgspec.ValidationError as error:
        raise UsageError(f"the settings are wrong: {error}") from None
