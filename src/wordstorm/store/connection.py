"""How do commands and transactions go over one connection?

They are packed by hiredis ahead of sending, because one update is tens of thousands of them.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar, cast

import hiredis
import redis

from wordstorm.store import full

T = TypeVar("T")
Argument = bytes | str | int | float
Command = tuple[Argument, ...]

_pack = cast("Callable[[Command], bytes]", hiredis.pack_command)

_MULTI = _pack(("MULTI",))
_LARGE_BYTES = 65_536


class Batch:
    """Commands that are packed already."""

    def __init__(self, commands: Iterable[Command] = ()) -> None:
        self.packed: list[bytes] = list(map(_pack, commands))
        self.size = len(self.packed)

    def add(self, *command: Argument) -> None:
        value = command[-1]
        if isinstance(value, bytes) and len(value) > _LARGE_BYTES:  # hiredis would copy it often
            head = _pack((*command[:-1], b"")).removesuffix(b"0\r\n\r\n")
            self.packed += [b"%b%d\r\n" % (head, len(value)), value]
            self.add_packed(b"\r\n", 1)
        else:
            self.add_packed(_pack(command), 1)

    def add_each(self, command: Command, arguments: Sequence[Argument]) -> None:
        """Add `command` followed by `arguments`, unless there are none."""
        if arguments:
            self.add(*command, *arguments)

    def extend(self, other: "Batch") -> None:
        self.packed += other.packed
        self.size += other.size

    def add_packed(self, data: bytes, commands: int) -> None:
        self.packed.append(data)
        self.size += commands


Reads = Batch | Sequence[Command]
Writes = Callable[[list[Any]], Batch | None]


class Connection:
    """After any error it is closed, so that no reply is left for the next user to find."""

    def __init__(self, pooled: Any, absent: str | None) -> None:
        self._pooled = pooled
        # A script that names it is refused whole while the slot moves, and not halfway through.
        self._absent: dict[str, bytes | None] = {absent: None} if absent else {}
        self.watching = False
        self.may_have_written = False  # outside a transaction, in the exchange that failed
        self.is_full = False  # once it is, transactions go by store/full.py
        self._dumps: dict[str, bytes | None] = {}

    def exchange(self, batch: Batch) -> list[Any]:
        if not batch.size:
            return []
        self._pooled.send_packed_command([b"".join(batch.packed)], check_health=False)
        read, self.may_have_written = self._pooled.read_response, False
        first = read()
        self.may_have_written = batch.packed[0] != _MULTI and not self.watching
        return [first, *(read() for _ in range(batch.size - 1))]

    def execute(self, *command: Argument) -> Any:
        return self.exchange(Batch([command]))[0]

    def transact(self, keys: Sequence[str], reads: Reads, writes: Writes) -> bool:
        """Commit what `writes` makes of the replies to `reads`, unless that is None, and say which.

        If any of `keys` changes in between, it all happens again.
        """
        while (batch := writes(self._watch(keys, reads))) is not None:
            if self.commit(batch) is not None:
                return True
        return False

    def commit(self, batch: Batch) -> list[Any] | None:
        """Run all of `batch` in one step, or none of it, giving None, if it must be tried again."""
        if self.is_full:
            replies: list[Any] | None = self.execute(
                *full.as_script(self._dumps | self._absent, b"".join(batch.packed))
            )
            return replies
        whole, self.watching = Batch([("MULTI",)]), False
        whole.extend(batch)
        whole.add("EXEC")
        try:
            replies = self.exchange(whole)[-1]
        except redis.ResponseError as error:
            if not isinstance(error, redis.OutOfMemoryError) and ": OOM " not in str(error):
                raise
            self._pooled.disconnect()
            self.is_full = True
            return None
        return None if replies is None else _without_errors(replies)

    def _watch(self, keys: Sequence[str], reads: Reads) -> list[Any]:
        self.watching = not self.is_full
        batch = Batch([("DUMP", key) for key in keys] if self.is_full else [("WATCH", *keys)])
        guards = batch.size
        batch.extend(reads if isinstance(reads, Batch) else Batch(reads))
        replies = self.exchange(batch)
        self._dumps = dict(zip(keys, replies, strict=False)) if self.is_full else {}
        return replies[guards:]


def pairs(flat: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    return zip(flat[0::2], flat[1::2], strict=True)


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def flat(mapping: Iterable[tuple[Argument, Argument]]) -> list[Argument]:
    return [part for pair in mapping for part in pair]


def _without_errors(replies: list[Any]) -> list[Any]:
    if any(issubclass(kind, Exception) for kind in set(map(type, replies))):
        raise next(reply for reply in replies if isinstance(reply, Exception))
    return replies
