"""The command that follows counts as they change."""

import contextlib
import sys
from typing import Annotated, Literal, cast

from typer import Option

from wordstorm.cli.options import NarrowWords, Where
from wordstorm.cli.output import lines, say
from wordstorm.cli.questions import Words
from wordstorm.cli.running import stop_on_signals
from wordstorm.query import following, tabular
from wordstorm.query.narrowing import Matching
from wordstorm.query.rows import Change


def follow(
    words: Words,
    where: Where,
    narrow: NarrowWords,
    format: Annotated[
        Literal["json", "csv", "tsv"], Option("--format", help="How to write each line.")
    ] = "json",
) -> None:
    """A line with each pattern's count, and another whenever one changes, until interrupted.

    wordstorm follow error 'timed out' --since 5m
    """
    stop_on_signals()
    changes = following.follow(where.open(), (*words,), cast(Matching, narrow.how), say)
    as_json = (tabular.json_text(it) + "\n" for it in changes)
    with contextlib.suppress(KeyboardInterrupt):
        for line in as_json if format == "json" else lines(changes, Change, format):
            sys.stdout.write(line)
            sys.stdout.flush()
