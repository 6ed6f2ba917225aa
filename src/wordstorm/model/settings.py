"""Which choices decide an index's counts? They are stored with it."""

from typing import Any, Literal

import msgspec

from wordstorm.model.durations import duration_seconds
from wordstorm.model.errors import UsageError

CHANGEABLE = {"compact", "include", "exclude", "ignore", "keep", "keep_by"}  # once it exists
MOST_PARTITIONS = 64
FOREVER = "forever"


class Settings(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """Each field is the `run` option of the same name."""

    compact: bool = False
    mirror: bool = False
    done_dir: str | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    ignore: bool = True
    partitions: int = 1
    keep: str = FOREVER
    keep_by: Literal["arrival", "date"] = "arrival"
    words: str = "unicode"
    keep_case: bool = False
    read_as: str | None = None
    encoding: str | None = None
    text_field: str | tuple[str, ...] | None = None  # a tuple only if there are several
    date_field: str | None = None
    date_format: str | None = None
    select: str | None = None
    record: str | None = None
    key: str | None = None
    value: str | None = None

    @property
    def text_fields(self) -> tuple[str, ...]:
        return (self.text_field,) if isinstance(self.text_field, str) else self.text_field or ()

    @property
    def keep_seconds(self) -> float | None:
        return duration_seconds(self.keep)

    def __post_init__(self) -> None:
        if self.keep != FOREVER and not self.keep_seconds:
            raise UsageError(
                f"--keep '{self.keep}' is no duration; write 90s, 30m, 12h, 7d, 52w or {FOREVER}"
            )
        if not 1 <= self.partitions <= MOST_PARTITIONS:
            raise UsageError(f"--partitions must be from 1 to {MOST_PARTITIONS}")
        fields = tuple(dict.fromkeys(filter(None, self.text_fields)))
        one_or_none = fields[0] if fields else None
        msgspec.structs.force_setattr(self, "text_field", fields if fields[1:] else one_or_none)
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
