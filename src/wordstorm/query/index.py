"""The Python API. Each method is the command of the same name, and `n=0` means all rows.

Heavy modules are imported by the methods that need them, which keeps `top` quick to start.
"""

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Literal, Unpack

from wordstorm.analysis.words import WordRule
from wordstorm.model.errors import NoIndexError, UsageError
from wordstorm.model.files import Request, State
from wordstorm.query import counts, rows, state
from wordstorm.query.scope import Narrowing, Progress, Scope, first
from wordstorm.store import indexes
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys
from wordstorm.store.reads import Reader

if TYPE_CHECKING:
    from pathlib import Path

    from wordstorm.query.export import Inverted, Posting, Total


def _quietly(done: int, total: int) -> None:
    pass


class Index:
    """One index, live: each answer is as of the moment of asking. Threads may share it."""

    def __init__(self, client: RedisClient, name: str | None = None) -> None:
        name = name or next(iter(indexes.names(client)), None)
        if name is None:
            raise NoIndexError("there is no index yet; make one with `wordstorm run FOLDER`")
        self.name = name
        self.reader = Reader(client, Keys(name))
        self.settings = indexes.require(client, self.reader.keys).settings
        self._rule = WordRule(self.settings)

    def __repr__(self) -> str:
        return f"<wordstorm index '{self.name}' in {self.reader.client}>"

    def _scope(self, narrowing: Narrowing, n: int = 0) -> Scope:
        if n < 0:
            raise UsageError("-n must be 0, for all, or more")
        return Scope(self.reader, self._rule, **narrowing)

    def top(self, n: int = 10, **narrowing: Unpack[Narrowing]) -> list[rows.WordCount]:
        """The commonest words; ties go by word."""
        return counts.top(self._scope(narrowing, n), n)

    def count(self, *words: str, **narrowing: Unpack[Narrowing]) -> list[rows.WordCount]:
        """Each word's total, which is 0 for a word that was never seen."""
        return counts.count(self._scope(narrowing), words)

    def docs(
        self, word: str, n: int = 0, **narrowing: Unpack[Narrowing]
    ) -> list[rows.DocumentCount]:
        """The documents that have `word`, those with most first."""
        return counts.docs(self._scope(narrowing, n), word, n)

    def search(self, query: str, n: int = 10, **narrowing: Unpack[Narrowing]) -> list[rows.Hit]:
        """The best documents. `query` takes OR, NOT, "a phrase", prefix* and brackets."""
        from wordstorm.query.search import search

        return search(self._scope(narrowing, n), query, n)

    def kwic(
        self,
        query: str,
        n: int = 0,
        *,
        sort: Literal["document", "left", "right"] = "document",
        width: int = 40,
        **narrowing: Unpack[Narrowing],
    ) -> list[rows.Line]:
        """Each occurrence of a word, prefix* or phrase, with `width` characters on each side."""
        from wordstorm.query.kwic import kwic

        return kwic(self._scope(narrowing, n), query, n, sort, width)

    def ngrams(
        self,
        size: int,
        n: int = 20,
        *,
        progress: Progress = _quietly,
        **narrowing: Unpack[Narrowing],
    ) -> list[rows.Ngram]:
        """The commonest sequences of `size` words."""
        from wordstorm.query.sequences import ngrams

        return ngrams(self._scope(narrowing, n), size, n, progress)

    def collocates(
        self,
        word: str,
        n: int = 20,
        *,
        window: int = 5,
        progress: Progress = _quietly,
        **narrowing: Unpack[Narrowing],
    ) -> list[rows.Collocate]:
        """The words within `window` words of `word`, by log-Dice."""
        from wordstorm.query.sequences import collocates

        return collocates(self._scope(narrowing, n), word, n, window, progress)

    def compare(
        self, glob: str, other: str | None = None, n: int = 20, **narrowing: Unpack[Narrowing]
    ) -> list[rows.KeyWord]:
        """The words that mark the documents that match `glob`, against `other` or the rest."""
        from wordstorm.query.keyness import compare

        return compare(self._scope(narrowing, n), glob, other, n)

    def trend(
        self, *words: str, every: str | None = None, n: int = 0, **narrowing: Unpack[Narrowing]
    ) -> list[rows.Period]:
        """Each word's count in each period, or in the last `n`."""
        from wordstorm.query.trend import trend

        return trend(self._scope(narrowing, n), words, every, n)

    def rising(self, n: int = 20, **narrowing: Unpack[Narrowing]) -> list[rows.KeyWord]:
        """The words that mark the text of `since`, or of the latest tenth, against all before."""
        from wordstorm.query.keyness import rising

        return rising(self._scope(narrowing, n), n)

    def records(
        self, key: str | None = None, n: int = 0, **narrowing: Unpack[Narrowing]
    ) -> list[rows.Record]:
        """The records that `--record` pulled out of pages, grouped by key."""
        from wordstorm.query.stored import records

        return list(islice(records(self._scope(narrowing, n), key), n or None))

    def text(self, document: str, part: int = 1) -> rows.Text:
        """The text that was counted for a document, about a megabyte at a time."""
        from wordstorm.query.stored import text

        return text(self._scope({}), document, part)

    def export(
        self,
        what: Literal["totals", "postings", "inverted", "records"],
        **narrowing: Unpack[Narrowing],
    ) -> "Iterator[Total | Posting | Inverted | rows.Record]":
        """Every row of one kind, sorted by code point, as a stream."""
        from wordstorm.query import export, stored

        scope = self._scope(narrowing)
        match what:
            case "totals":
                return export.totals(scope)
            case "postings":
                return export.postings(scope)
            case "inverted":
                return export.inverted(scope)
            case "records":
                return stored.records(scope)
        raise UsageError(f"cannot export '{what}'; use totals, postings, inverted or records")

    def export_matrix(self, directory: "Path", **narrowing: Unpack[Narrowing]) -> None:
        """Write counts.mtx, documents.txt and words.txt into an existing directory."""
        from wordstorm.query.export import write_matrix

        write_matrix(self._scope(narrowing), directory)

    def status(self) -> rows.Status:
        return state.status(self.reader)

    def files(self, state: State | None = None, n: int = 0) -> list[rows.Receipt]:
        """A receipt for each file, by path."""
        from wordstorm.query.state import files

        return first(files(self.reader, state), n)

    def wait(self, timeout: float | None = None) -> list[str]:
        """Wait until all that is in the folder now has been dealt with. Raise on time-out.

        Returns the problems, such as an unreadable subfolder, that left some of it out.
        """
        return state.ask_spout(self.reader, Request(), timeout).blocking_problems
