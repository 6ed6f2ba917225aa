"""Step two, the split bolts': make a segment of a block or a merge, and share an update out."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import cache

import msgspec
from msgspec.structs import replace

from wordstorm.analysis.tokenizer import Tokenizer
from wordstorm.analysis.undecodable import leave_out_damaged_words
from wordstorm.analysis.words import WordRule, require_icu
from wordstorm.formats.opening import open_whole
from wordstorm.formats.sandbox import parse_each
from wordstorm.model import limits
from wordstorm.model.documents import Parsed
from wordstorm.model.errors import BadFileError, PassingError, SegmentError
from wordstorm.model.ids import TaskId, new_segment_id
from wordstorm.model.receipts import PieceError, PieceReport
from wordstorm.model.settings import Settings
from wordstorm.pipeline.tasks import (
    SHARDS_A_PARTITION,
    Block,
    Merge,
    PieceText,
    ShardTuple,
    TaskTuple,
    decode_block,
    unpack,
)
from wordstorm.segment import merge
from wordstorm.segment.builder import ParsedPiece, SegmentBuilder
from wordstorm.segment.layout import Contents
from wordstorm.segment.writer import write
from wordstorm.store import segments, signals, updates
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys
from wordstorm.store.segments import Report, SegmentSource

_MOST_STRIKES = 3
_DEADLY = f"crashed or hung the split bolt {_MOST_STRIKES} times"
_GROUP_BYTES = 256 * 1024  # small pieces are split together, while they fit the processor's cache

_MOST_TEXT_BYTES = 4 * limits.TEXT_BYTES  # of a block, whose pieces may have been tightly packed

Texts = dict[int, PieceText]  # by place in the block
Outcome = PieceReport | PieceError
Parsing = tuple[PieceText, Callable[[], Parsed]]


@cache
def tokenizer_for(settings: Settings) -> Tokenizer:
    return Tokenizer(WordRule(settings))


class Splitter:
    """Long work calls `pause` now and then, which may itself have this handle another task."""

    def __init__(
        self, client: RedisClient, keys: Keys, pause: Callable[[], None] = lambda: None
    ) -> None:
        self._client, self._keys, self._pause = client, keys, pause

    def handle(self, task: TaskTuple) -> list[ShardTuple]:
        """Safe to call any number of times, from any number of processes, in any order."""
        if task.kind == "update":
            shards = updates.unspent_shards(self._client, self._keys, task.task)
            first = self._keys.partition * SHARDS_A_PARTITION
            return [ShardTuple(first + it, task.task, task.express, task.tag) for it in shards]
        if work := segments.read_task(self._client, self._keys, task.task):
            if task.kind == "block":
                self._split(task, decode_block(work))
            else:
                self._merge(task.task, unpack(work, Merge))
        return []

    def store(self, task: TaskId, contents: Contents, report: Report) -> None:
        data = b""
        if len(contents.pieces):
            report.segment, report.pieces = new_segment_id(), contents.pieces.tobytes()
            data = write(contents, self._pause)
        segments.finish_task(self._client, self._keys, task, report, data)

    def _split(self, task: TaskTuple, block: Block) -> None:
        """A piece that kills this process leaves a strike behind, so it cannot do so for ever.

        All of a block's suspects share the first. After that, each is tried out by itself.
        """
        texts, report, place = dict(enumerate(block.pieces())), Report(), (self._client, self._keys)
        suspects = {at: it for at, it in texts.items() if task.attempt or it.suspect}
        names = [f"{it.file}:{it.number}" for it in suspects.values()]
        for at, name, strikes in zip(
            suspects, names, signals.add_strikes(*place, names), strict=True
        ):
            if strikes > 1:
                if 1 + signals.add_strikes(*place, [f"{name}:alone"])[0] > _MOST_STRIKES:
                    report.errors[at] = PieceError(_DEADLY)
                    del texts[at]
                else:
                    write(self._build(task, block, {at: texts[at]}, Report()), self._pause)
                    signals.clear_strikes(*place, [f"{name}:alone"])
        self.store(task.task, self._build(task, block, texts, report), report)
        signals.clear_strikes(*place, [*names, *(f"{it}:alone" for it in names)])

    def _build(self, task: TaskTuple, block: Block, texts: Texts, report: Report) -> Contents:
        """Make `texts` into a segment's contents, and fill `report` in."""
        at_work, settings = signals.AtWork(self._client, self._keys, task.task), block.settings

        def pause() -> None:
            self._pause()
            at_work.say_so()

        require_icu(block.icu)
        texts, outcomes = self._opened(texts, settings, report), list[Outcome]()
        builder = SegmentBuilder(tokenizer_for(settings), pause, is_small=bool(task.express))
        with closing(parse_each((it.raw for it in texts.values()), settings, pause)) as parses:
            for group in _groups(zip(texts.values(), parses, strict=True)):
                if builder.text_bytes > _MOST_TEXT_BYTES:
                    outcomes += [PieceError("found its block full", "pass")] * len(group)
                else:
                    outcomes += self._add(builder, group, settings)
        for at, outcome in zip(texts, outcomes, strict=True):
            if isinstance(outcome, PieceError):
                report.errors[at] = outcome
            else:
                report.reports.append(outcome)
        return builder.contents()

    def _opened(self, texts: Texts, settings: Settings, report: Report) -> Texts:
        """Recognise and decode those that are whole files, and leave out any that fail."""
        opened: Texts = {}
        for at, text in texts.items():
            if text.suffix is not None:
                self._pause()
                try:
                    raw, report.opened[at] = open_whole(text.raw.data, text.suffix, settings)
                except Exception as error:
                    report.errors[at] = _piece_error(error, "read")
                    continue
                text = replace(text, raw=raw)
            opened[at] = text
        return opened

    def _add(
        self, builder: SegmentBuilder, group: list[Parsing], settings: Settings
    ) -> list[Outcome]:
        try:
            return [*builder.add([self._parsed(*parsing, settings) for parsing in group])]
        except Exception as error:
            if len(group) > 1:
                return [self._add(builder, [parsing], settings)[0] for parsing in group]
            return [_piece_error(error, "split")]

    def _parsed(
        self, piece: PieceText, parse: Callable[[], Parsed], settings: Settings
    ) -> ParsedPiece:
        if piece.raw.layout.format != "text":
            self._pause()
        if piece.is_parsed:
            parsed = msgspec.msgpack.decode(piece.raw.data, type=Parsed)
        else:
            parsed = leave_out_damaged_words(parse(), tokenizer_for(settings).rule)
        if piece.first_document and settings.keep_seconds and settings.keep_by == "date":
            _leave_out_records_before(time.time() - settings.keep_seconds, parsed)
        return ParsedPiece(piece.file, piece.number, piece.first_document, piece.arrived, parsed)

    def _merge(self, task: TaskId, wanted: Merge) -> None:
        source, parts = SegmentSource(self._client, self._keys), []
        try:
            for id, places in wanted.sources:
                parts.append(merge.select(source.open(id), places))
                self._pause()
        except SegmentError as error:
            report = Report(unreadable=error.segment)
            segments.finish_task(self._client, self._keys, task, report, b"")
        else:
            self.store(task, merge.concatenate(parts), Report())


def _leave_out_records_before(cutoff: float, parsed: Parsed) -> None:
    """The spout would take them out again, and this keeps them from showing meanwhile."""
    kept = [it for it in parsed.documents if it.date is None or it.date >= cutoff]
    parsed.documents, parsed.has_expired = kept, len(kept) < len(parsed.documents)


def _piece_error(error: Exception, verb: str) -> PieceError:
    if isinstance(error, BadFileError | PassingError):
        return PieceError.of(error)
    # Only the kind of error is passed on: its message may quote the user's text.
    return PieceError(f"could not be {verb} ({type(error).__name__})", "pass")


def _groups(pieces: Iterable[Parsing]) -> Iterator[list[Parsing]]:
    group: list[Parsing] = []
    size = 0
    for piece, parse in pieces:
        group.append((piece, parse))
        size += len(piece.raw.data)
        if size >= _GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
