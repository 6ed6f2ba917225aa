"""The commands that ask the index something."""

import sys
import time
from typing import Annotated, Literal

from typer import Argument, Option

from wordstorm.cli import drawings
from wordstorm.cli.options import As, Narrow, Rows, Where
from wordstorm.cli.output import progress_bar, say, show
from wordstorm.model.errors import StoreError
from wordstorm.query import rows
from wordstorm.query.narrowing import first

Word = Annotated[str, Argument(metavar="WORD")]
Words = Annotated[list[str], Argument(metavar="WORD...")]
Query = Annotated[list[str], Argument(metavar="QUERY")]

_TERMINAL_LINES = 50


def top(
    where: Where,
    narrow: Narrow,
    n: Rows = 10,
    format: As = "table",
    watch: Annotated[bool, Option("--watch", help="Keep refreshing until interrupted.")] = False,
) -> None:
    """The commonest words.

    wordstorm top -n 20 --stop-words en --since 10m
    """
    index, shown = where.open(), None
    while True:
        try:
            if (found := index.top(n, **narrow.how)) != shown:
                if watch and sys.stdout.isatty():
                    sys.stdout.write("\x1b[H\x1b[2J")
                show(shown := found, rows.WordCount, format)
                sys.stdout.flush()
        except StoreError as error:
            if not watch:
                raise
            say(str(error))
        if not watch:
            return
        time.sleep(1)


def count(words: Words, where: Where, narrow: Narrow, n: Rows = 0, format: As = "table") -> None:
    """How often each word occurs.

    wordstorm count hello jerry
    """
    show(first(where.open().count(*words, **narrow.how), n), rows.WordCount, format)


def docs(word: Word, where: Where, narrow: Narrow, n: Rows = 0, format: As = "table") -> None:
    """The inverted index: which documents have a word, and how often.

    wordstorm docs hello
    """
    show(where.open().docs(word, n, **narrow.how), rows.DocumentCount, format)


def search(query: Query, where: Where, narrow: Narrow, n: Rows = 10, format: As = "table") -> None:
    """The documents that match a query best, by BM25.

    wordstorm search '"hello tom" AND (jer* OR spike) NOT tyke'
    """
    show(where.open().search(" ".join(query), n, **narrow.how), rows.Hit, format, drawings.hits)


def kwic(
    query: Query,
    where: Where,
    narrow: Narrow,
    n: Annotated[
        int | None,
        Option(
            "-n", min=0, metavar="N", help="How many lines; by default all, or 50 on a terminal."
        ),
    ] = None,
    sort: Annotated[
        Literal["document", "left", "right"], Option(help="By place, or by the words on one side.")
    ] = "document",
    width: Annotated[int, Option(help="Characters of context on each side.")] = 40,
    format: As = "table",
) -> None:
    """Every occurrence of a word, prefix* or phrase, in its context.

    wordstorm kwic hello tom --sort right
    """
    paged = n is None and format == "table" and sys.stdout.isatty()
    most = _TERMINAL_LINES if paged else n or 0
    found = where.open().kwic(" ".join(query), most, sort=sort, width=width, **narrow.how)
    show(found, rows.Line, format, drawings.concordance)
    if paged and len(found) == most:
        say(f"These are the first {most}; -n 0 shows all")


def ngrams(
    size: Annotated[int, Argument(metavar="SIZE")],
    where: Where,
    narrow: Narrow,
    n: Rows = 20,
    format: As = "table",
) -> None:
    """The commonest sequences of SIZE words.

    wordstorm ngrams 3 --stop-words en
    """
    with progress_bar("Counting") as progress:
        found = where.open().ngrams(size, n, progress=progress, **narrow.how)
    show(found, rows.Ngram, format)


def collocates(
    word: Word,
    where: Where,
    narrow: Narrow,
    n: Rows = 20,
    window: Annotated[int, Option(help="How many words to look each way.")] = 5,
    format: As = "table",
) -> None:
    """The words that keep a word company, by log-Dice.

    wordstorm collocates hello --window 3
    """
    with progress_bar("Counting") as progress:
        found = where.open().collocates(word, n, window=window, progress=progress, **narrow.how)
    show(found, rows.Collocate, format)


def compare(
    glob: Annotated[str, Argument(metavar="GLOB")],
    where: Where,
    narrow: Narrow,
    other: Annotated[str | None, Argument(metavar="[OTHER]")] = None,
    n: Rows = 20,
    format: As = "table",
) -> None:
    """The words that mark some documents against others, or against the rest.

    wordstorm compare 'a*' 'b*'
    """
    show(where.open().compare(glob, other, n, **narrow.how), rows.KeyWord, format)


def trend(
    words: Words,
    where: Where,
    narrow: Narrow,
    every: Annotated[
        str | None, Option(metavar="PERIOD", help="10s, 5m, 1h, 1d, 1w, month or year.")
    ] = None,
    n: Rows = 0,
    format: As = "table",
) -> None:
    """Counts over time. -n keeps the latest periods.

    wordstorm trend hello tom --by date --every month
    """
    found = where.open().trend(*words, every=every, n=n, **narrow.how)
    show(found, rows.Period, format, drawings.chart)


def rising(where: Where, narrow: Narrow, n: Rows = 20, format: As = "table") -> None:
    """The words that mark the latest text, that of --since, against all before it.

    wordstorm rising --since 1h
    """
    show(where.open().rising(n, **narrow.how), rows.KeyWord, format)


def records(
    where: Where,
    narrow: Narrow,
    key: Annotated[str | None, Argument(metavar="[KEY]")] = None,
    n: Rows = 0,
    format: As = "table",
) -> None:
    """The records that `run --record` pulled out of pages, grouped by key.

    wordstorm records ada
    """
    show(where.open().records(key, n, **narrow.how), rows.Record, format)


def text(
    document: Annotated[str, Argument(metavar="DOCUMENT")],
    where: Where,
) -> None:
    """The text that was counted for a document, even one that is gone.

    wordstorm text a.txt
    """
    sys.stdout.writelines(map(drawings.prose, where.open().whole_text(document)))
