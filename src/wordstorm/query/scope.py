"""Which rows of a snapshot does a question look at?"""

from functools import cached_property

import numpy as np

from wordstorm.model.arrays import Array, Mask
from wordstorm.query.globs import matching
from wordstorm.query.narrowing import Filters
from wordstorm.query.snapshot import Snapshot
from wordstorm.segment.columns import prefetch


class Scope:
    """A file's pieces arrive at different times, so only some of a document may be in scope."""

    def __init__(self, snapshot: Snapshot, filters: Filters) -> None:
        self.snapshot, self.filters = snapshot, filters

    @cached_property
    def rows(self) -> Mask:
        since = self.filters.since
        return (
            self.rows_of_any_time
            if since is None
            else self.rows_of_any_time & (self.times >= since)
        )

    @cached_property
    def rows_of_any_time(self) -> Mask:
        globs = self.filters.globs
        return matching(self.snapshot, globs) if globs else self.snapshot.live

    @cached_property
    def words(self) -> int:
        """How many words are in scope, stop words included."""
        snapshot = self.snapshot
        if self.filters.is_whole:
            return int(snapshot.pieces["words"].sum(where=snapshot.live_pieces))
        return snapshot.words_in(self.rows)

    @cached_property
    def times(self) -> Array:
        """Each row's arrival, or its date. That is right for `rows_of_any_time`."""
        snapshot = self.snapshot
        times = snapshot.pieces["arrived"].copy()
        if self.filters.by == "arrival":
            return snapshot.by_row(times)
        live = snapshot.live_pieces.nonzero()[0]
        labels, places = snapshot.labels(live)
        modified = np.array([label.modified for label in labels])[places]
        times[live] = np.where(modified, modified, times[live])
        times = snapshot.by_row(times)
        wanted = snapshot.segments_with(self.rows_of_any_time)
        dated = {at: snapshot.segments[at] for at in wanted if snapshot.segments[at].has("date")}
        prefetch((segment, "date", None) for segment in dated.values())
        for at, segment in dated.items():
            dates = segment.numbers("date")
            np.copyto(times[snapshot.rows_of(at)], dates, where=~np.isnan(dates))
        return times
