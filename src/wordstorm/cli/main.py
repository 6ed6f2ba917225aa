"""Which commands are there, and how do they end? 0 is success, 1 a failure, 2 a wrong call."""

import io
import sys
from collections.abc import Callable

import typer
from typer._click import Context, exceptions
from typer.core import TyperCommand

from wordstorm.cli import corpus, deploying, exporting, following, questions, running, upkeep
from wordstorm.cli.options import with_groups
from wordstorm.cli.output import say
from wordstorm.model.errors import UsageError, WordstormError
from wordstorm.query import state

COMMANDS: dict[str, list[Callable[..., None]]] = {
    "Count": [running.run, upkeep.wait, upkeep.status, upkeep.files, exporting.explain],
    "Ask about words": [
        questions.top,
        questions.count,
        questions.docs,
        questions.search,
        questions.kwic,
        questions.ngrams,
        questions.collocates,
        questions.compare,
        questions.trend,
        questions.rising,
        following.follow,
    ],
    "Ask about the corpus": [
        corpus.summary,
        corpus.fields,
        corpus.duplicates,
        corpus.overlap,
        corpus.records,
        corpus.text,
        exporting.export,
        running.serve,
    ],
    "Look after": [
        upkeep.verify,
        upkeep.forget,
        upkeep.indexes,
        upkeep.drop,
        upkeep.url,
        upkeep.stop,
    ],
    "Deploy": [deploying.submit, deploying.kill, deploying.init],
}


class _Command(TyperCommand):
    def parse_args(self, ctx: Context, args: list[str]) -> list[str]:
        try:
            _, _, given = self.make_parser(ctx).parse_args(list(args))
        except exceptions.NoSuchOption as error:
            known = ", ".join(it for one in self.params for it in one.opts if it.startswith("-"))
            name = error.option_name
            raise UsageError(f"{self.name} has no option {name}; it takes {known}") from None
        for it in given:
            if given.count(it) > 1 and not it.multiple and not getattr(it, "is_flag", True):
                raise UsageError(f"{self.name} takes {it.opts[0]} only once")
        return super().parse_args(ctx, args)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"wordstorm {state.version()}")
        raise typer.Exit


def _wordstorm(
    version: bool = typer.Option(False, "--version", callback=_version, help="Show the version."),
) -> None:
    """Live, exact word counts and an inverted index of a folder, on Apache Storm and Redis."""


def application(only: str | None = None) -> typer.Typer:
    """Build the command line. Building just the command that was called saves start-up time."""
    app = typer.Typer(
        callback=_wordstorm,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # which would show local variables, passwords among them
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    every = [(panel, command) for panel, commands in COMMANDS.items() for command in commands]
    for panel, command in [it for it in every if it[1].__name__ == only] or every:
        app.command(cls=_Command, rich_help_panel=panel)(with_groups(command))
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        application(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="wordstorm")
    except WordstormError as error:
        say(f"wordstorm: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
