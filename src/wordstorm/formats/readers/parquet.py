"""Parquet: a record for each row. It is unpacked to JSON Lines, and then read as those are."""

import json
import re
from collections.abc import Iterator
from importlib.util import find_spec
from typing import IO, Any

from wordstorm.formats.interface import Format, FormatMatch, Head
from wordstorm.formats.readers.jsonl import JsonLines
from wordstorm.model.errors import BadFileError, NotTextError

_BATCH_ROWS = 256
_BUFFER_BYTES = 1 << 20


def _lines(source: IO[bytes]) -> Iterator[bytes]:
    """A row group can be of any size, so this streams the rows."""
    import pyarrow
    from pyarrow import parquet

    pyarrow.set_memory_pool(pyarrow.system_memory_pool())  # the default one reserves a gigabyte
    encode = json.JSONEncoder(ensure_ascii=False, default=_plain).encode
    try:
        file = parquet.ParquetFile(source, buffer_size=_BUFFER_BYTES, pre_buffer=False)
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            columns = [_in_microseconds(it) for it in batch.columns]
            rows = pyarrow.RecordBatch.from_arrays(columns, batch.schema.names).to_pylist()
            yield "".join(f"{encode(row)}\n" for row in rows).encode()
    except pyarrow.ArrowMemoryError:
        raise MemoryError from None
    except pyarrow.ArrowException:
        raise BadFileError("a Parquet file that is damaged, locked or cut short") from None


def _in_microseconds(column: Any) -> Any:
    """Without pandas, nanoseconds cannot be made into a datetime."""
    import pyarrow

    if pyarrow.types.is_timestamp(column.type):
        return column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    return column


def _plain(value: object) -> str | None:
    if not isinstance(value, bytes):
        return str(value)
    try:
        return value.decode()  # older writers mark text as binary
    except UnicodeError:
        return None


class Parquet(JsonLines):
    name, version, suffixes, signature = "parquet", 1, (), re.compile(rb"PAR1\x15")
    is_text, is_binary, can_grow = False, True, False
    too_large = "row {line} is over {size}"
    needs_unpacking = True

    def unpack(self, file: IO[bytes]) -> Iterator[bytes]:
        return _lines(file)

    def is_available(self) -> bool:
        return find_spec("pyarrow") is not None

    def match(self, head: Head) -> FormatMatch:
        match = Format.match(self, head)
        if match and not self.is_available():
            raise NotTextError("Parquet; install pyarrow, which the extra wordstorm[parquet] adds")
        return match


FORMATS = [Parquet()]
