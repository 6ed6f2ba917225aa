"""How is a parser kept from harming anything but its own file? It runs in a child process.

A child that passes its limit of processor time or memory, or crashes, fails the file: the same
bytes would do so again. One that is killed from outside, or stands still, does not.
"""

import contextlib
import os
import signal
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import partial
from itertools import islice
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle

import msgspec

from wordstorm.formats.documents import parse
from wordstorm.formats.interface import RawPiece
from wordstorm.formats.registry import formats
from wordstorm.model import limits
from wordstorm.model.documents import Parsed
from wordstorm.model.errors import BadFileError, PassingError
from wordstorm.model.receipts import PieceError
from wordstorm.model.settings import Settings

Outcome = Parsed | Exception

_CHILDREN = 2  # that are kept: one for a block, and one for a small file that passes it
_BATCH_BYTES = 256 * 1024
_BATCHES_AHEAD = 16
_PAUSE_SECONDS = 0.02
_STANDSTILL = 5  # times the limit of processor time
_CRASHES = {signal.SIGSEGV, signal.SIGABRT, signal.SIGBUS, signal.SIGILL, signal.SIGFPE}
SWELLED = f"needs more than {limits.PARSER_MEMORY_BYTES // limits.MIB:,} MiB of memory to parse"


class Parse(msgspec.Struct, tag=True):
    """Gets a reply for each piece."""

    settings: Settings
    pieces: list[RawPiece]


class Unpack(msgspec.Struct, tag=True):
    """Is followed by the descriptors of the file to read and of the one to write."""

    format: str


class Reply(msgspec.Struct, array_like=True):
    parsed: Parsed
    error: PieceError | None = None
    is_last: bool = False  # the child has grown large, and should make way for a new one


_decode_reply = msgspec.msgpack.Decoder(Reply).decode


class _Child:
    """It ends when this process does, since its connection then closes."""

    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-Pm", "wordstorm.formats.child", str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            )
        self._connection, self.replies = Connection(ours.detach()), 0

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: Parse | Unpack, *descriptors: int) -> None:
        with contextlib.suppress(OSError):  # `reply` says why
            self._connection.send_bytes(msgspec.msgpack.encode(request))
            for descriptor in descriptors:
                send_handle(self._connection, descriptor, self._process.pid)

    def reply(self, seconds: float, at_most: float) -> Outcome:
        """The child may use `seconds` of the processor, and is waited for `at_most`."""
        try:
            if not self._connection.poll(at_most):
                self.close()
                return PassingError("its parser stood still")
            reply = _decode_reply(self._connection.recv_bytes())
        except (EOFError, OSError):
            return self._cause_of_death(seconds)
        self.replies += 1
        if reply.is_last:
            self.close()
        return reply.error.exception() if reply.error else reply.parsed

    def close(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.wait()

    def _cause_of_death(self, seconds: float) -> Exception:
        ended_by = -self._process.wait()
        self.close()
        if ended_by == signal.SIGPROF:
            return BadFileError(f"takes more than {seconds:.0f} s of the processor to parse")
        if ended_by in _CRASHES:
            return _CrashError(f"crashes its parser, or {SWELLED}")
        return PassingError(f"its parser was ended (status {-ended_by})")


class _CrashError(BadFileError):
    pass


_idle: deque[_Child] = deque()
_unpackers = ThreadPoolExecutor(_CHILDREN)


def _idle_child() -> _Child | None:
    with contextlib.suppress(IndexError):
        while not (child := _idle.pop()).is_alive():
            child.close()
        return child
    return None


@contextlib.contextmanager
def _child(*, new: bool = False) -> Iterator[_Child]:
    child = (None if new else _idle_child()) or _Child()
    try:
        yield child
    except BaseException:
        child.close()
        raise
    if child.is_alive() and len(_idle) < _CHILDREN:
        _idle.append(child)
    else:
        child.close()


def _parse_batch(pieces: list[RawPiece], settings: Settings) -> list[Outcome]:
    outcomes: list[Outcome] = []
    is_retry = False
    while rest := pieces[len(outcomes) :]:
        with _child(new=is_retry) as child:
            child.ask(Parse(settings, rest))
            for piece in rest:
                seconds = limits.parser_seconds(len(piece.data))
                outcome = child.reply(seconds, _STANDSTILL * seconds)
                # What an earlier file left behind in the child must not fail this one.
                is_retry = isinstance(outcome, _CrashError) and child.replies > 0
                if not is_retry:
                    outcomes.append(outcome)
                if not child.is_alive():
                    break
    return outcomes


def _batches(pieces: Iterable[RawPiece]) -> Iterator[list[RawPiece]]:
    """Yield runs of pieces for the sandbox, and each other piece alone."""
    batch, size = list[RawPiece](), 0
    for piece in pieces:
        is_plain = not formats()[piece.layout.format].is_sandboxed
        if batch and (is_plain or size >= _BATCH_BYTES):
            yield batch
            batch, size = [], 0
        if is_plain:
            yield [piece]
        else:
            batch.append(piece)
            size += len(piece.data)
    if batch:
        yield batch


def parse_each(
    pieces: Iterable[RawPiece], settings: Settings, pause: Callable[[], None] = lambda: None
) -> Generator[Callable[[], Parsed], None, None]:
    """Yield, in order, what gives each piece's documents or raises its error.

    A plain piece is parsed only by that call, and in this process. The sandbox works ahead.
    """
    thread = ThreadPoolExecutor(1)

    def begin(batch: list[RawPiece]) -> RawPiece | Future[list[Outcome]]:
        if formats()[batch[0].layout.format].is_sandboxed:
            return thread.submit(_parse_batch, batch, settings)
        return batch[0]

    begun = map(begin, _batches(pieces))
    try:
        ahead = deque(islice(begun, _BATCHES_AHEAD))
        while ahead:
            if isinstance(first := ahead.popleft(), RawPiece):
                yield partial(parse, first, settings)
            else:
                while wait([first], _PAUSE_SECONDS).not_done:
                    pause()
                yield from (partial(_given, it) for it in first.result())
            ahead.extend(islice(begun, 1))
    finally:
        thread.shutdown(wait=False, cancel_futures=True)


def _given(outcome: Outcome) -> Parsed:
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def unpack(format: str, source: int, target: int) -> Future[None]:
    """Start on a format's `unpack`, into zstd frames. It closes both descriptors."""

    def run() -> None:
        with open(source, "rb"), open(target, "wb"), _child() as child:
            child.ask(Unpack(format), source, target)
            largest = max(os.fstat(source).st_size, limits.EXPANDED_BYTES)
            outcome = child.reply(limits.parser_seconds(0), limits.parser_seconds(largest))
        _given(outcome)

    return _unpackers.submit(run)
