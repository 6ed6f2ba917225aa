"""How are thousands of commands or arguments packed at once? Without a Python step for each."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from wordstorm.model.arrays import Array
from wordstorm.model.documents import BOUNDARY
from wordstorm.store.connection import Batch

_STRING = b"$%d\r\n%b\r\n"
_PADDING, _RUN_END = b"\0", b"\1"


def strings(values: Array) -> Array:
    """Pack each of some UTF-8 `values` as one argument."""
    each = values.tolist()
    packed = _filled(_STRING + BOUNDARY, [list(map(len, each)), each])
    return np.array(packed.split(BOUNDARY)[:-1], object)


def one_command(verb: str, key: str, members: Array, scores: Array | None = None) -> Batch:
    """Pack `VERB KEY [SCORE] MEMBER...`, unless there are no members. They come from `strings`."""
    batch, arguments = Batch(), members.tolist()
    if arguments:
        if scores is not None:
            arguments = _interleaved([_spelled([scores], np.arange(len(scores))), arguments])
        head = b"".join(_STRING % (len(it), it) for it in (verb.encode(), key.encode()))
        batch.add_packed(b"*%d\r\n%b%b" % (2 + len(arguments), head, b"".join(arguments)), 1)
    return batch


def commands(
    verb: str, prefix: bytes, names: Array, firsts: Array, numbers: Sequence[Array]
) -> Batch:
    """Pack a command on the key `prefix` + name for each name. The prefix holds no `%`.

    Its arguments are a run of the rows of the columns `numbers`. `firsts` says where each starts.
    """
    batch, values = Batch(), names.tolist()
    if values:
        arguments = 2 + len(numbers) * np.diff(firsts, append=len(numbers[0]))
        key_sizes = np.fromiter(map(len, values), np.int64, len(values)) + len(prefix)
        template = b"*%%d\r\n%b$%%d\r\n%b%%b\r\n%%b" % (
            _STRING % (len(verb), verb.encode()),
            prefix,
        )
        columns = [arguments.tolist(), key_sizes.tolist(), values, _spelled(numbers, firsts)]
        batch.add_packed(_filled(template, columns), len(values))
    return batch


def _filled(template: bytes, columns: Sequence[list[Any]]) -> bytes:
    return template * len(columns[0]) % tuple(_interleaved(columns))


def _interleaved(columns: Sequence[list[Any]]) -> list[Any]:
    values: list[Any] = [None] * (len(columns[0]) * len(columns))
    for at, column in enumerate(columns):
        values[at :: len(columns)] = column
    return values


def _spelled(columns: Sequence[Array], firsts: Array) -> list[bytes]:
    """Pack each run of rows of positive numbers."""
    table = np.vstack(list(map(_digits, columns)))
    table[-1, firsts[1:] - 1] = _RUN_END[0]
    return table.T.tobytes().translate(None, _PADDING).split(_RUN_END)


def _digits(numbers: Array) -> Array:
    """Spell positive numbers as Redis's protocol does: a column of bytes for each, with padding."""
    width = len(str(numbers.max()))
    blank = b"$\0\0\r\n%b\r\n\0" % bytes(width)
    table = np.frombuffer(blank, np.uint8)[:, None].repeat(len(numbers), axis=1)
    sizes = np.zeros(len(numbers), np.uint8)
    for column in reversed(range(5, 5 + width)):
        has_digit, rest = numbers > 0, numbers // 10
        table[column] = (numbers - 10 * rest + ord("0")) * has_digit
        numbers, sizes = rest, sizes + has_digit
    table[1], table[2] = (sizes > 9) * ord("1"), sizes % 10 + ord("0")
    return table
