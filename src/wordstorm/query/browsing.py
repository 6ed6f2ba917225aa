"""What does the page ask, beyond the Python API? Pages of rows, and what is behind a number."""

from collections import Counter
from typing import Unpack

from wordstorm.model.errors import UsageError
from wordstorm.model.states import RECEIPT_STATES, ReceiptState
from wordstorm.query import rows
from wordstorm.query.answers import Answer
from wordstorm.query.index import Index
from wordstorm.query.narrowing import Matching, Narrowing, Sought
from wordstorm.query.state import files
from wordstorm.store.client import RedisClient


class Browser(Index):
    """With an `offset`, a list starts at that row and knows its `total`."""

    def __init__(self, client: RedisClient, name: str | None, offset: int | None = None) -> None:
        super().__init__(client, name)
        self._offset = offset

    def documents(
        self, word: Sought | None = None, n: int = 0, **options: Unpack[Matching]
    ) -> Answer[rows.Document]:
        """Unlike `docs`, this keeps apart the documents that share a name."""
        from wordstorm.query.inventory import documents

        return self._rows(rows.Document, lambda it: documents(it, word, n), options, n)

    def spellings(
        self, word: Sought, n: int = 0, **options: Unpack[Matching]
    ) -> Answer[rows.Spelling]:
        """The words and phrases that a pattern finds, commonest first."""
        from wordstorm.query.spellings import spellings

        return self._rows(rows.Spelling, lambda it: spellings(it, word, n), options, n)

    def facts(self, **options: Unpack[Narrowing]) -> Answer[rows.Fact]:
        from wordstorm.query.inventory import facts

        return self._rows(rows.Fact, facts, options)

    def values(
        self, field: str, containing: str = "", n: int = 0, **options: Unpack[Narrowing]
    ) -> Answer[rows.Value]:
        from wordstorm.query.inventory import values

        return self._rows(rows.Value, lambda it: values(it, field, containing, n), options, n)

    def folders(
        self, containing: str = "", n: int = 0, **options: Unpack[Narrowing]
    ) -> Answer[rows.Value]:
        from wordstorm.query.inventory import folders

        return self._rows(rows.Value, lambda it: folders(it, containing, n), options, n)

    def excerpt(
        self,
        word: Sought | None = None,
        search: str | None = None,
        at: int = 0,
        page: int | None = None,
        **options: Unpack[Matching],
    ) -> rows.Excerpt:
        """A page of the document `named`, with a pattern or the words of a search marked."""
        from wordstorm.query.excerpts import excerpt
        from wordstorm.query.lookup import Lookup
        from wordstorm.query.scope import Scope
        from wordstorm.query.search import marked

        def question(scope: Scope) -> rows.Excerpt:
            lookup = Lookup(scope)
            if search:
                return excerpt(lookup, marked(search, lookup), at, page)
            return excerpt(lookup, None if word is None else lookup.pattern(word), at, page)

        if not options.get("named") or (word and search):
            raise UsageError("excerpt takes named, and at most one of word and search")
        if search:
            options["match"] = options.get("match") or "loose"
        return self._ask(question, options).answer

    def files(
        self,
        state: ReceiptState | None = None,
        n: int = 0,
        name: str = "",
        **options: Unpack[Narrowing],
    ) -> Answer[rows.Receipt]:
        """The receipts of those in scope whose path holds `name`."""
        found, start = self._receipts(state, name, options), self._offset or 0
        answer = Answer(found[start : (n and start + n) or None], rows.Receipt, list)
        answer.total = None if self._offset is None else len(found)
        return answer

    def states(self, name: str, **options: Unpack[Narrowing]) -> Answer[rows.Value]:
        counts = Counter(it.state for it in self._receipts(None, name, options))
        return Answer((rows.Value(it, counts[it]) for it in RECEIPT_STATES), rows.Value, list)

    def _receipts(
        self, state: ReceiptState | None, name: str, options: Narrowing
    ) -> list[rows.Receipt]:
        from wordstorm.query.filters import Filters
        from wordstorm.query.inventory import paths_in, paths_passing

        found, filters = files(self.reader, None), Filters(self.settings, **options)
        if not filters.is_whole:
            paths = paths_passing({it.path for it in found}, filters)
            paths |= self._ask(paths_in, options).answer
            found = [it for it in found if it.path in paths]
        sought = name.casefold()
        return [it for it in found if state in {None, it.state} and sought in it.path.casefold()]
