"""Which options do commands share?"""

import contextlib
import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

from wordstorm.analysis.forms import Match
from wordstorm.cli.output import Format, progress_bar, say
from wordstorm.model.settings import CHANGEABLE

if TYPE_CHECKING:
    from wordstorm.query.index import Index
    from wordstorm.store.client import RedisClient

_MAY_BE_FALSE = {*CHANGEABLE, "partitions"}

Rows = Annotated[int, Option("-n", min=0, metavar="N", help="How many rows; 0 is all.")]
Group = Annotated[
    str | None, Option(metavar="FIELD", help="One set of rows for each value of this field.")
]
As = Annotated[Format, Option("--format", help="How to write the answer.")]


def _option(panel: str, *names: str, help: str, **more: Any) -> Any:
    more.setdefault("show_default", False)
    return Option(*names, help=help, rich_help_panel=panel, **more)


_where = functools.partial(_option, "Where")
_narrow = functools.partial(_option, "Narrowing")
_words = functools.partial(_option, "Words")
_folder = functools.partial(_option, "The folder (stored with the index)")
_reading = functools.partial(_option, "Reading (stored with the index)")


@dataclass
class Where:
    redis: Annotated[
        str | None,
        _where(
            metavar="URL", envvar="WORDSTORM_REDIS", help="A Redis to use, not the private one."
        ),
    ] = None
    index: Annotated[
        str | None,
        _where("--index", "-i", metavar="NAME", envvar="WORDSTORM_INDEX", help="Which index."),
    ] = None

    def client(self) -> "RedisClient":
        from wordstorm.runtime.connect import connect

        return connect(self.redis, say)

    def open(self) -> "Index":
        from wordstorm.store import indexes

        client = self.client()
        index = open_migrated(client, self.index)
        if not self.index and len(indexes.names(client)) > 1:
            say(f"Index '{index.name}', the one started last; -i chooses another")
        return index


def open_migrated(client: "RedisClient", name: str | None) -> "Index":
    """Open an index. If it has to be migrated first, show how that is going."""
    from wordstorm.query.index import Index

    with contextlib.ExitStack() as shown:

        @functools.cache
        def bar() -> Callable[[int, int], None]:
            say("Migrating the index to the current storage format, once; it is safe to interrupt")
            return shown.enter_context(progress_bar("Migrating"))

        return Index(client, name, lambda done, total: bar()(done, total))


@dataclass
class Narrow:
    """This and its subclasses are the Python API's shared options, by the same names."""

    within: Annotated[
        list[str] | None,
        _narrow(
            "--in", metavar="GLOB", help="Only these documents or subfolders. May be repeated."
        ),
    ] = None
    not_in: Annotated[
        list[str] | None, _narrow(metavar="GLOB", help="All but these. May be repeated.")
    ] = None
    where: Annotated[
        list[str] | None,
        _narrow(metavar="CONDITION", help="Such as party=Whig or 'year>=1900'. May be repeated."),
    ] = None
    since: Annotated[
        str | None, _narrow(metavar="WHEN", help="Only text since then: 10m, 7d, 1950, 2026-01-31.")
    ] = None
    until: Annotated[str | None, _narrow(metavar="WHEN", help="Only text before then.")] = None
    by: Annotated[
        Literal["arrival", "date"] | None,
        _narrow(help="Go by when text arrived (the default), or by its own date."),
    ] = None

    @property
    def how(self) -> dict[str, Any]:
        return vars(self)


@dataclass
class NarrowForms(Narrow):
    match: Annotated[
        Match | None,
        _words(help="Which spellings are one word. By default exact, and loose in a search."),
    ] = None
    language: Annotated[
        str | None, _words(metavar="CODE", help="For stems and lemmas; by default en.")
    ] = None


StopWords = Annotated[
    str | None, _words(metavar="LIST", help="Hide these: lucene, a language code, or a file.")
]


@dataclass
class NarrowRecords(Narrow):
    stop_words: StopWords = None


@dataclass
class NarrowWords(NarrowForms):
    stop_words: StopWords = None


@dataclass
class NarrowList(NarrowWords):
    min_count: Annotated[int, _words(min=0, metavar="N", help="The least count to list.")] = 0
    min_documents: Annotated[
        int, _words(min=0, metavar="N", help="The fewest documents to list.")
    ] = 0


@dataclass
class Watching:
    compact: Annotated[
        bool | None,
        _folder(
            "--compact/--no-compact", help="Leave out the keys word:WORD and names. Can be changed."
        ),
    ] = None
    mirror: Annotated[bool, _folder("--mirror", help="Remove a deleted file's counts.")] = False
    done_dir: Annotated[
        str | None, _folder(metavar="DIR", help="Move each file here once it is counted.")
    ] = None
    include: Annotated[
        list[str] | None,
        _folder(metavar="GLOB", help="Count only these files. May be repeated, and changed."),
    ] = None
    exclude: Annotated[
        list[str] | None,
        _folder(metavar="GLOB", help="Leave these out. May be repeated, and changed."),
    ] = None
    ignore: Annotated[
        bool | None,
        _folder("--ignore/--no-ignore", help="Obey .gitignore and .wordstormignore (the default)."),
    ] = None
    partitions: Annotated[
        int | None,
        _folder(
            metavar="N",
            help="Divide the index. On a Redis Cluster, by default one for each primary.",
        ),
    ] = None
    keep: Annotated[
        str | None,
        _folder(
            metavar="AGE",
            help="Take text out once it is this old, such as 7d; or forever. Can be changed.",
        ),
    ] = None
    keep_by: Annotated[
        Literal["arrival", "date"] | None,
        _folder(help="Text's age goes by its arrival (the default), or by its own date."),
    ] = None


@dataclass
class Reading:
    words: Annotated[
        str, _reading(metavar="RULE", help="unicode (default), whitespace, tab or regex:PATTERN.")
    ] = ""
    keep_case: Annotated[bool, _reading("--keep-case", help="Count Tom and tom apart.")] = False
    read_as: Annotated[
        str | None, _reading(metavar="FORMAT", help="Read every file of text as this format.")
    ] = None
    encoding: Annotated[
        str | None, _reading(metavar="NAME", help="The encoding of files with no byte-order mark.")
    ] = None
    text_field: Annotated[
        list[str] | None,
        _reading(metavar="NAME", help="The column or JSON field to count. May be repeated."),
    ] = None
    date_field: Annotated[
        str | None, _reading(metavar="NAME", help="The column or field with a record's date.")
    ] = None
    date_format: Annotated[
        str | None, _reading(metavar="FORMAT", help="How dates are spelled, such as %d/%m/%Y.")
    ] = None
    select: Annotated[
        str | None, _reading(metavar="CSS", help="Count only these parts of pages and XML.")
    ] = None
    record: Annotated[
        str | None, _reading(metavar="CSS", help="Pull a record out of each such part of a page.")
    ] = None
    key: Annotated[
        str | None, _reading(metavar="CSS", help="A record's key; CSS@attr works too.")
    ] = None
    value: Annotated[str | None, _reading(metavar="CSS", help="A record's value; likewise.")] = None


def given(*groups: Watching | Reading) -> dict[str, Any]:
    """Return the settings that the user has named, by field."""
    named = (pair for group in groups for pair in vars(group).items())
    return {name: it for name, it in named if it or (it is not None and name in _MAY_BE_FALSE)}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a parameter whose type is one of the groups above as an option."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {it.name: it.annotation for it in own if is_dataclass(it.annotation)}
    fields = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @functools.wraps(command)
    def wrapper(**options: Any) -> None:
        made = {
            name: group(**{field: options.pop(field) for field in fields[name]})
            for name, group in groups.items()
        }
        command(**options, **made)

    parameters = [it for it in own if it.name not in groups]
    parameters += [it for some in fields.values() for it in some.values()]
    keywords = [it.replace(kind=it.KEYWORD_ONLY) for it in parameters]
    wrapper.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {it.name: it.annotation for it in keywords}
    return wrapper
