"""Which rows of a snapshot does a question look at, and what has it to say of how it was read?"""

import difflib
from functools import cache, cached_property
from typing import TypeVar

import numpy as np

from wordstorm.model.arrays import Array, Mask
from wordstorm.model.errors import UsageError
from wordstorm.model.fields import folder_of
from wordstorm.query.answers import MOST_ROWS, listed
from wordstorm.query.fields.columns import Column, Fields
from wordstorm.query.fields.conditions import Condition
from wordstorm.query.filters import Filters
from wordstorm.query.globs import matching, named
from wordstorm.query.lexicon import Lexicon
from wordstorm.query.snapshot import Snapshot

T = TypeVar("T")

_COMPARED_NAMES = 2000


class Scope:
    """A file's pieces arrive at different times, so only some of a document may be in scope."""

    def __init__(self, snapshot: Snapshot, filters: Filters) -> None:
        self.snapshot, self.filters, self.fields = snapshot, filters, Fields(snapshot)
        self.notes = list(filters.notes)
        self.missed: list[str] = []  # the patterns that were not found
        self.is_streamed = False
        self.offset: int | None = None  # of the page that is wanted, if the answer is paged
        self.total = 0  # how many rows all its pages have
        self.lexicon_of = cache(lambda segments: Lexicon(snapshot, filters.forms, segments))

    def say(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    @property
    def is_paged(self) -> bool:
        return self.offset is not None

    def reach(self, n: int) -> int:
        """Return how many rows must be ranked, to give `n` of them. 0 is all."""
        return n and n + (self.offset or 0)

    def page(self, ranked: list[T], n: int, total: int | None = None) -> list[T]:
        """Return the `n` rows that are wanted. Without `total`, `ranked` are all that there are."""
        self.total = len(ranked) if total is None else total
        return ranked[self.offset : self.reach(n) or None]

    def refuse_stop_words(self, question: str) -> None:
        if self.filters.hidden:
            raise UsageError(f"{question} goes by all the words, and so takes no --stop-words")

    def require_room(self, rows: int, *, can_stream: bool = False) -> None:
        if rows > MOST_ROWS and not (can_stream and self.is_streamed):
            other = ", or use the command line or Index.stream" * can_stream
            raise UsageError(f"the answer has over {MOST_ROWS:,} rows; narrow it, lower -n{other}")

    @cached_property
    def rows(self) -> Mask:
        rows, since = self.rows_since_ever, self.filters.since
        return rows if since is None else rows & (self.times >= since)

    @cached_property
    def rows_since_ever(self) -> Mask:
        rows, until = self.rows_of_any_time, self.filters.until
        return rows if until is None else rows & (self.times < until)

    @cached_property
    def rows_of_any_time(self) -> Mask:
        filters = self.filters
        rows = self.named(filters.globs, "--in") if filters.globs else self.snapshot.live
        if filters.excluded:
            rows = rows & ~self.named(filters.excluded, "--not-in")
        for glob in filters.required:
            rows = rows & self.named([glob], "--in")
        if filters.is_of_a_document:
            rows = rows & self.document
        for condition in filters.conditions:
            rows = rows & self.meeting(condition)
        for condition in filters.exceptions:
            rows = rows & ~self.meeting(condition)
        return rows

    @cached_property
    def document(self) -> Mask:
        """The rows of what the options `named` and `id` mean, however else it is narrowed."""
        snapshot, name, id = self.snapshot, self.filters.named, self.filters.id
        if name:
            return named(snapshot, name, id)
        found: Mask = snapshot.live & (snapshot.ids(np.arange(snapshot.row_count)) == id)
        return found

    @cached_property
    def words(self) -> int:
        """How many words are in scope, stop words included."""
        snapshot = self.snapshot
        if self.filters.is_whole:
            return int(snapshot.pieces["words"].sum(where=snapshot.live_pieces))
        return snapshot.words_in(self.rows)

    @cached_property
    def lexicon(self) -> Lexicon:
        return self.lexicon_of(tuple(self.snapshot.segments_with(self.rows)))

    @cached_property
    def times(self) -> Array:
        """Each live row's arrival, or its date."""
        snapshot, fields, by = self.snapshot, self.fields, self.filters.by
        if by != "date":
            if by is None and fields.has_dates:
                self.say("Time is that of arrival; --by date goes by the documents' own dates")
            return snapshot.by_row(snapshot.pieces["arrived"])
        self._say_which_are_undated(self.rows_of_any_time)
        return fields.times

    def column(self, field: str) -> Column:
        name = self.fields.known(field)
        if name == "year":
            self._say_which_are_undated(self.snapshot.live)
        return self.fields.column(name)

    def _say_which_are_undated(self, rows: Mask) -> None:
        undated = self.snapshot.joins.first_rows(rows & np.isnan(self.fields.dates))
        if lacking := np.count_nonzero(undated):
            self.say(
                f"Documents with no date go by their file's time: {lacking:,} of them; "
                "`wordstorm fields` can date them"
            )

    def named(self, globs: list[str], option: str) -> Mask:
        """Return the live rows that any of `globs` means."""
        found = np.zeros(self.snapshot.row_count, np.bool_)
        for glob in globs:
            found |= (rows := matching(self.snapshot, glob))
            if not rows.any():
                self.say(f"{option} '{glob}' matches no document{self._names_like(glob)}".strip())
        return found

    def meeting(self, condition: Condition) -> Mask:
        """Return the live rows for which `condition` holds."""
        fields, live = self.fields, self.snapshot.live
        name, format = fields.known(condition.field), self.filters.settings.date_format
        if name in fields.given.names:
            format = fields.given.source(name).date_format
        column = self.column(name)
        results = list(map(condition.test(format), map(bytes.decode, column.values)))
        rows: Mask = np.array(results, np.bool_)[column.codes] & live
        if None in results:
            unlike = np.array([it is None for it in results])[column.codes] & live
            if values := sorted(map(bytes.decode, column.distinct(unlike))):
                self.say(f"{condition.said} leaves out what it cannot compare: {listed(values, 3)}")
        if not rows.any():
            values = sorted(map(bytes.decode, column.distinct(live)))
            known = f"its values are {listed(values, 12)}" if values else "none has that field"
            verb = "leaves out" if condition.is_negated else "matches"
            self.say(f"{condition.said} {verb} no document; {known}")
        return live & ~rows if condition.is_negated else rows

    def _names_like(self, glob: str) -> str:
        if "=" in glob:
            return "; a field's value goes after --where or --part"
        files = [label.name for label in self.snapshot.files[0]]
        names = sorted({*map(folder_of, files)} - {""}) + sorted(files)
        bare = glob.strip("*/").casefold()
        alike = [it for it in names if bare in it.casefold()]
        alike = alike or difflib.get_close_matches(glob, names[:_COMPARED_NAMES]) or names
        return f"; these would: {listed(alike, 3)}" if alike else ""
