"""The Python API. Each method is the command of the same name, and `n=0` means all rows.

Heavy modules are imported by the methods that need them, which keeps commands quick to start.
"""

import copy
import functools
import inspect
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar, Unpack, cast, get_args

from wordstorm.model.errors import UsageError
from wordstorm.model.progress import Progress, quietly
from wordstorm.model.settings import Settings
from wordstorm.model.states import ReceiptState
from wordstorm.query import rows, state, waiting
from wordstorm.query.answers import Answer, Stream, spooled
from wordstorm.query.narrowing import (
    Conditions,
    Listing,
    Matching,
    Measure,
    Narrowing,
    Sought,
    Texts,
    first,
    texts,
)
from wordstorm.store import indexes
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys
from wordstorm.store.partitions import IndexReader

if TYPE_CHECKING:
    from wordstorm.query.asking import Asked
    from wordstorm.query.export import Inverted, Posting, Total
    from wordstorm.query.scope import Scope

T = TypeVar("T")
Method = TypeVar("Method", bound=Callable[..., object])


def _strict(method: Method) -> Method:
    """Refuse a keyword that is neither the method's own nor in the type of its `**options`."""
    _, *own, shared = inspect.signature(method).parameters.values()
    known = [it.name for it in own if it.kind != it.VAR_POSITIONAL and it.name != "progress"]
    known += get_args(shared.annotation)[0].__annotations__

    @functools.wraps(method)
    def checked(*arguments: object, **options: object) -> object:
        if unknown := options.keys() - {*known, *(it.name for it in own)}:
            name = method.__name__
            raise UsageError(f"{name} has no option '{min(unknown)}'; it takes {', '.join(known)}")
        return method(*arguments, **options)

    return cast(Method, checked)


class Index:
    """One index, live: each answer is that of one moment. Threads may share it."""

    _is_streamed = False
    _offset: int | None = None

    def __init__(
        self, client: RedisClient, name: str | None = None, migrating: Progress = quietly
    ) -> None:
        """An index in an earlier storage format is migrated first, with calls of `migrating`."""
        self.name = name or indexes.latest(client)
        meta = indexes.require(client, keys := Keys(self.name))
        self.reader = IndexReader(client, keys, meta.partitions(self.name))
        if not meta.is_current:
            from wordstorm.pipeline.migration import migrate

            migrate(client, self.reader.keys, migrating)
        self.settings = meta.settings

    def __repr__(self) -> str:
        return f"<wordstorm index '{self.name}' in {self.reader.client}>"

    def _ask(
        self, question: "Callable[[Scope], T]", options: Narrowing, commonest: int = 0
    ) -> "Asked[T]":
        from wordstorm.query.asking import ask
        from wordstorm.query.filters import Filters

        return ask(self.reader, Filters(self.settings, **options), question, commonest)

    def _rows(
        self,
        kind: type[T],
        question: "Callable[[Scope], Iterable[T]]",
        options: Narrowing,
        n: int = 0,
        *,
        commonest: bool = False,
    ) -> Answer[T]:
        def taken(scope: "Scope") -> Iterable[T]:
            scope.is_streamed, scope.offset = self._is_streamed, self._offset
            return spooled(question(scope), kind) if scope.is_streamed else list(question(scope))

        if n < 0:
            raise UsageError("-n must be 0, for all, or more")
        asked = self._ask(taken, options, n if commonest else 0)
        notes = asked.notes(is_empty=not asked.answer and not self._offset)
        if self._is_streamed:
            return cast(Answer[T], Stream(iter(asked.answer), kind, notes))
        answer = Answer(asked.answer, kind, notes)
        answer.total = None if self._offset is None else asked.total
        return answer

    def stream(self, question: str, *arguments: Any, **options: Any) -> Stream[Any]:
        """Ask `kwic` or `ngrams` for any number of rows. They wait on disk, and not in memory."""
        if question not in {"kwic", "ngrams"}:
            raise UsageError(f"'{question}' cannot be streamed; kwic and ngrams can")
        streamed = copy.copy(self)
        streamed._is_streamed = True
        return cast(Stream[Any], getattr(streamed, question)(*arguments, **options))

    @_strict
    def top(
        self,
        n: int = 10,
        *,
        group: str | None = None,
        dispersion: bool = False,
        **options: Unpack[Listing],
    ) -> Answer[rows.WordCount]:
        """The commonest words, or those of each value of the field `group`. Ties go by word."""
        from wordstorm.query.top import top

        kind = rows.word_count(grouped=bool(group), dispersed=dispersion)
        return self._rows(
            kind, lambda it: top(it, n, group, dispersion), options, n, commonest=True
        )

    @_strict
    def count(
        self, *words: Sought, n: int = 0, group: str | None = None, **options: Unpack[Listing]
    ) -> Answer[rows.WordCount]:
        """Each pattern's total, which is 0 for one that was never seen."""
        from wordstorm.query.counts import count

        kind = rows.word_count(grouped=bool(group))
        return self._rows(kind, lambda it: it.page(count(it, words, group), n), options, n)

    @_strict
    def docs(
        self, word: str, n: int = 0, **options: Unpack[Matching]
    ) -> Answer[rows.DocumentCount]:
        """The documents that have a pattern, those with most first."""
        from wordstorm.query.counts import docs

        return self._rows(rows.DocumentCount, lambda it: docs(it, word, n), options, n)

    @_strict
    def search(self, query: str, n: int = 10, **options: Unpack[Matching]) -> Answer[rows.Hit]:
        """The best documents. `query` joins patterns with OR, NOT and brackets, and is loose."""
        from wordstorm.query.search import search

        options["match"] = options.get("match") or "loose"
        return self._rows(rows.Hit, lambda it: search(it, query, n), options, n)

    @_strict
    def kwic(
        self,
        query: Sought,
        n: int = 0,
        *,
        sort: str = "document",
        width: int = 40,
        sample: int | None = None,
        seed: int | None = None,
        period: str | None = None,
        spelled: Texts = None,
        near: str | None = None,
        window: int | None = None,
        left: int | None = None,
        right: int | None = None,
        **options: Unpack[Matching],
    ) -> Answer[rows.Line]:
        """Each occurrence of a pattern, with `width` characters on each side.

        `period`, as START/END, gives what `trend` counts in it, and `near` what `collocates` does.
        """
        from wordstorm.query.kwic import Options, kwic
        from wordstorm.query.windows import Window

        if not near and {window, left, right} != {None}:
            raise UsageError("window, left and right go with near")
        if near and spelled:
            raise UsageError("near does not go with spelled")
        chosen = near, Window.of(window, left, right), (*texts(spelled),), period
        own = Options(sort, width, sample, seed, *chosen)
        return self._rows(rows.Line, lambda it: kwic(it, query, n, own), options, n)

    @_strict
    def ngrams(
        self, size: int, n: int = 20, *, progress: Progress = quietly, **options: Unpack[Listing]
    ) -> Answer[rows.Ngram]:
        """The commonest sequences of `size` words."""
        from wordstorm.query.ngrams import ngrams

        return self._rows(rows.Ngram, lambda it: ngrams(it, size, n, progress), options, n)

    @_strict
    def collocates(
        self,
        word: Sought,
        n: int = 20,
        *,
        window: int | None = None,
        left: int | None = None,
        right: int | None = None,
        measure: Measure = "log-dice",
        progress: Progress = quietly,
        **options: Unpack[Listing],
    ) -> Answer[rows.Collocate]:
        """The words near a pattern: by default, within five words on each side."""
        from wordstorm.query.collocates import collocates
        from wordstorm.query.windows import Window

        own = word, n, Window.of(window, left, right), measure, progress
        return self._rows(rows.Collocate, lambda it: collocates(it, *own), options, n)

    @_strict
    def compare(
        self,
        glob: str | None = None,
        other: str | None = None,
        n: int = 20,
        *,
        part: Conditions = None,
        against: Conditions = None,
        against_index: str | None = None,
        **options: Unpack[Listing],
    ) -> Answer[rows.KeyWord]:
        """The words that mark `glob` or `part`: against `other` or `against`, or else the rest.

        With `against_index`, the other side is of that index.
        """
        from wordstorm.query import keyness
        from wordstorm.query.filters import conditions

        one = keyness.Part(glob, conditions(part, "--part"))
        two = keyness.Part(other, conditions(against, "--against"))
        if not against_index:
            return self._rows(rows.KeyWord, lambda it: keyness.compare(it, one, two, n), options, n)
        index = Index(self.reader.client, against_index)
        keyness.require_alike(self.settings, index.settings, against_index)
        forms = Matching(match=options.get("match"), language=options.get("language"))
        known = index._ask(lambda it: keyness.reference(it, two), forms).answer
        return self._rows(
            rows.KeyWord, lambda it: keyness.compare_with(it, one, known, n), options, n
        )

    @_strict
    def trend(
        self,
        *words: Sought,
        every: str | None = None,
        n: int = 0,
        group: str | None = None,
        **options: Unpack[Matching],
    ) -> Answer[rows.Period]:
        """Each pattern's count in each period, or in the last `n`."""
        from wordstorm.query.trend import trend

        kind = rows.GroupPeriod if group else rows.Period
        return self._rows(kind, lambda it: trend(it, words, every, n, group), options, n)

    @_strict
    def rising(self, n: int = 20, **options: Unpack[Listing]) -> Answer[rows.KeyWord]:
        """The words that mark the text of `since`, or of the latest tenth, against all before."""
        from wordstorm.query.keyness import rising

        return self._rows(rows.KeyWord, lambda it: rising(it, n), options, n)

    @_strict
    def summary(
        self, group: str | None = None, n: int = 0, **options: Unpack[Matching]
    ) -> Answer[rows.Summary]:
        """The size of the corpus, or of each value of the field `group`."""
        from wordstorm.query.sizes import summary

        return self._rows(rows.Summary, lambda it: first(summary(it, group), n), options, n)

    @_strict
    def fields(
        self,
        n: int = 0,
        *,
        from_names: Texts = None,
        from_table: str | Path | None = None,
        date_format: str | None = None,
        remove: Texts = None,
        **options: Unpack[Narrowing],
    ) -> Answer[rows.Field]:
        """The fields, after any have been taken from templates or a table, or removed."""
        from wordstorm.query.fields import giving, listing

        table = Path(from_table) if from_table else None
        own = texts(from_names), table, date_format, texts(remove)
        given = self._ask(lambda it: giving.give(it, *own), options).answer if any(own) else {}
        return self._rows(rows.Field, lambda it: first(listing.fields(it, given), n), options, n)

    @_strict
    def duplicates(
        self, n: int = 0, *, progress: Progress = quietly, **options: Unpack[Matching]
    ) -> Answer[rows.Duplicates]:
        """The sets of documents that have the same words in the same order, largest first."""
        from wordstorm.query.duplicates import duplicates

        return self._rows(rows.Duplicates, lambda it: duplicates(it, n, progress), options, n)

    @_strict
    def overlap(
        self,
        file: str | Path | Iterable[str],
        size: int = 13,
        n: int = 0,
        *,
        text_field: Texts = None,
        progress: Progress = quietly,
        **options: Unpack[Matching],
    ) -> Answer[rows.Overlap]:
        """How many n-grams the index has of each line or record of a file, or of each of a list."""
        from wordstorm.query.overlap import overlap, sample_of

        words, keep_case, fields = self.settings.words, self.settings.keep_case, texts(text_field)
        sample = sample_of(file, Settings(words=words, keep_case=keep_case, text_field=(*fields,)))
        own = sample, size, progress
        return self._rows(rows.Overlap, lambda it: first(overlap(it, *own), n), options, n)

    @_strict
    def records(
        self, key: str | None = None, n: int = 0, **options: Unpack[Narrowing]
    ) -> Answer[rows.Record]:
        """The records that `--record` pulled out of pages, grouped by key."""
        from wordstorm.query.stored import paged_records

        return self._rows(rows.Record, lambda it: paged_records(it, key, n), options, n)

    def text(self, document: str, part: int = 1) -> rows.Text:
        """The text that was counted for a document, about a megabyte at a time."""
        from wordstorm.query.stored import text

        return self._ask(lambda scope: text(scope, document, part), {}).answer

    def whole_text(self, document: str) -> Iterator[str]:
        """All the parts of `text`, as they were at one moment."""
        from wordstorm.query.stored import whole_text

        return self._ask(lambda scope: whole_text(scope, document), {}).answer

    @_strict
    def export(
        self, what: Literal["totals", "postings", "inverted", "records"], **options: Unpack[Listing]
    ) -> "Stream[Total | Posting | Inverted | rows.Record]":
        """Every row of one kind, sorted by code point."""
        from wordstorm.query.export import KINDS

        if what not in KINDS:
            raise UsageError(f"cannot export '{what}'; use totals, postings, inverted or records")
        kind, question = KINDS[what]
        asked = self._ask(question, options)
        return Stream(asked.answer, kind, asked.notes(is_empty=False))

    @_strict
    def export_matrix(self, directory: Path, **options: Unpack[Listing]) -> list[str]:
        """Write counts.mtx, documents.txt and words.txt into a directory, and return the notes."""
        from wordstorm.query.export import write_matrix

        return self._ask(lambda it: write_matrix(it, directory), options).notes(is_empty=False)()

    @_strict
    def follow(self, *words: Sought, **options: Unpack[Matching]) -> Iterator[rows.Change]:
        """Each pattern's count, and then a row whenever one changes. It outlasts an outage."""
        from wordstorm.query.following import follow

        return follow(self, words, options)

    def status(self) -> rows.Status:
        return state.status(self.reader)

    def files(self, state: ReceiptState | None = None, n: int = 0) -> Answer[rows.Receipt]:
        """A receipt for each file, by path."""
        from wordstorm.query.state import files

        return Answer(first(files(self.reader, state), n), rows.Receipt, list)

    def wait(self, timeout: float | None = None) -> list[str]:
        """Wait until all that is in the folder now has been dealt with. Raise on time-out.

        Returns the problems, such as an unreadable subfolder, that left some of it out.
        """
        return waiting.wait(self.reader, timeout).blocking_problems
