"""What does the terminal show while a run goes on?"""

import contextlib
import sys
import time
from collections import deque
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from wordstorm.cli.drawings import bar, file_counts
from wordstorm.cli.output import say
from wordstorm.model.errors import WordstormError
from wordstorm.query import state
from wordstorm.query.index import Index
from wordstorm.query.rows import Status
from wordstorm.query.tabular import inert

_RATE_SECONDS = 3
_LINE_SECONDS = 2


class Dashboard:
    """Redraws in place on a terminal. Anywhere else it writes a line when something has changed."""

    def __init__(self) -> None:
        self._live = None
        if sys.stderr.isatty():
            self._live = Live(console=Console(stderr=True), auto_refresh=False, transient=True)
        self._samples: deque[tuple[float, int]] = deque()
        self._drawn: object = None
        self._peak_backlog = 0
        self._announced = False
        self._problems: list[str] = []
        self._line, self._line_at = "", 0.0

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            with contextlib.suppress(OSError):  # the terminal may have been closed
                self._live.stop()

    def refresh(self, index: Index, cause: str | None) -> None:
        """A `cause` is shown in place of the problems that follow from it."""
        try:
            status = state.status(index.reader, may_lag=True)
            top = index.reader.commonest(10 if self._live else 5)
        except WordstormError as error:
            self._report([cause or f"counting is paused: {error}"])
            return
        if status.running and not self._announced:
            self._announced = True
            say(f"Counting {status.folder} as index '{status.index}'; Ctrl-C stops")
        # Partitions start one by one, which is no problem.
        problems = [it for it in status.problems if self._announced or state.NO_SPOUT not in it]
        self._report([cause] if cause else problems)
        self._peak_backlog = max(self._peak_backlog, status.backlog) if status.backlog else 0
        headline = self._headline(status)
        if self._live and self._drawn != (headline, top, status.backlog):
            self._drawn = headline, top, status.backlog
            self._live.update(self._picture(headline, status, top), refresh=True)
        elif not self._live and status.running and time.monotonic() > self._line_at + _LINE_SECONDS:
            commonest = ", ".join(f"{word} {count:,}" for word, count in top)
            if (line := f"{headline}; top: {commonest or 'none'}") != self._line:
                self._line, self._line_at = line, time.monotonic()
                say(line)

    def _report(self, problems: list[str]) -> None:
        for problem in problems:
            if problem not in self._problems:
                say(f"Problem: {problem}")
        if self._problems and not problems:
            say("The problem has cleared")
        self._problems = problems

    def _headline(self, status: Status) -> str:
        now = time.monotonic()
        self._samples.append((now, status.words))
        while self._samples[0][0] < now - _RATE_SECONDS:
            self._samples.popleft()
        then, words_then = self._samples[0]
        rate = (status.words - words_then) / (now - then) if now > then else 0
        return summary(status) + (f"; {rate:,.0f} words/s" if rate >= 1 else "")

    def _picture(self, headline: str, status: Status, top: list[tuple[str, int]]) -> RenderableType:
        if not status.running:
            return Text("Waiting for Storm…", "dim")
        parts: list[RenderableType] = [Text(headline, "bold")]
        if status.backlog:
            backlog = Table.grid(padding=(0, 1))
            done = ProgressBar(self._peak_backlog, self._peak_backlog - status.backlog, width=40)
            backlog.add_row(done, f"{status.backlog:,} files to go")
            parts.append(backlog)
        words = Table.grid(padding=(0, 2))
        words.add_column(max_width=30, no_wrap=True)
        words.add_column(justify="right")
        for word, count in top:
            drawn = Text(bar(count / top[0][1], 30), "cyan")
            words.add_row(Text(inert(word)), f"{count:,}", drawn)
        return Group(*parts, words if top else Text("Drop a text file into the folder", "dim"))


def summary(status: Status) -> str:
    return (
        f"{status.words:,} words ({status.distinct_words:,} distinct); files: {file_counts(status)}"
    )
