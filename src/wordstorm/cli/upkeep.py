"""The commands that look after an index and the private Redis."""

import os
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

import msgspec
import typer
from typer import Argument, Option

from wordstorm.cli import drawings
from wordstorm.cli.options import As, Rows, Where
from wordstorm.cli.output import lines, progress_bar, say, show
from wordstorm.model.errors import NoIndexError, StoreError, UsageError, WordstormError
from wordstorm.model.states import ReceiptState
from wordstorm.query import rows, state, tabular
from wordstorm.query.narrowing import first
from wordstorm.query.waiting import is_attended
from wordstorm.runtime import private_redis
from wordstorm.store import indexes as stored
from wordstorm.store import lease
from wordstorm.store.keys import Keys

_INDEX_SECONDS = 30


@dataclass(frozen=True)
class _Fact:
    name: str
    value: object


def status(where: Where, format: As = "table") -> None:
    """Whether it is running, how far it has got, and any problems.

    wordstorm status --format json
    """
    found = where.open().status()
    if format == "json":
        print(tabular.json_text(found))
    elif format == "table":
        sys.stdout.writelines(drawings.status_lines(found))
    else:
        facts = msgspec.to_builtins(found)
        facts |= {f"files_{name}": count for name, count in facts.pop("files").items()}
        facts |= {f"settings_{name}": value for name, value in facts.pop("settings").items()}
        each = facts.pop("partitions")
        facts |= {
            f"partition_{n}_{name}": it
            for n, one in enumerate(each)
            for name, it in [*one.items()][1:]
        }
        sys.stdout.writelines(lines([_Fact(*fact) for fact in facts.items()], _Fact, format))


def files(
    where: Where,
    state: Annotated[ReceiptState | None, Option(help="Only files in this state.")] = None,
    n: Rows = 0,
    format: As = "table",
) -> None:
    """A receipt for each file.

    wordstorm files --state failed
    """
    show(where.open().files(state, n), rows.Receipt, format)


def wait(
    where: Where,
    timeout: Annotated[
        float | None, Option(min=0, metavar="SECONDS", help="Exit with 1 after this long.")
    ] = None,
) -> None:
    """Return once all that is in the folder now has been dealt with.

    wordstorm wait --timeout 600
    """
    client, began = where.client(), time.monotonic()
    # `run` may have been started only just now, and not have made or claimed its index yet.
    while time.monotonic() - began < (_INDEX_SECONDS if timeout is None else timeout):
        name = where.index or next(iter(stored.names(client)), None)
        parts = stored.partitions(client, Keys(name)) if name else []
        if any(lease.read(client.at(it), it) for it in parts):
            break
        time.sleep(0.1)
    index = where.open()
    for problem in index.wait(None if timeout is None else timeout - (time.monotonic() - began)):
        say(f"Problem: {problem}")


def forget(paths: Annotated[list[str], Argument(metavar="PATH...")], where: Where) -> None:
    """Remove the counts of files that are gone. A PATH may be a subfolder or a glob.

    wordstorm forget old/report.txt
    """
    from wordstorm.query.forgetting import forget
    from wordstorm.source.paths import display

    reader = where.open().reader
    folder = display(stored.folder_of(reader.client, reader.keys))
    names = [
        display(os.fsencode(path)).removeprefix(f"{folder}/").removeprefix("./") for path in paths
    ]
    for name in forget(reader, names):
        say(f"Forgot {name}")


def verify(
    where: Where,
    repair: Annotated[bool, Option("--repair", help="Mend what differs.")] = False,
    format: As = "table",
) -> None:
    """Recount by the plain rule, and name what differs. Counting pauses meanwhile.

    wordstorm verify --repair
    """
    from wordstorm.admin.verify.findings import Verdict
    from wordstorm.admin.verify.partitions import verify_all
    from wordstorm.cli.running import count_once

    index = where.open()
    parts, keys = index.reader.parts, index.reader.keys
    index.reader.summaries()  # which sees that each partition is there

    def check(*, repair: bool) -> Verdict:
        with progress_bar("Recounting") as progress:
            return verify_all(parts, repair=repair, progress=progress)

    if attended := is_attended(index.reader.client, keys):
        index.wait()
    verdict = check(repair=repair)
    if repair and not verdict.ok:
        for difference in verdict.differences:
            say(f"Mending: {difference}")
        if attended:
            index.wait()
        elif verdict.files_behind:
            count_once(where, keys, Path(index.status().folder))
        verdict = check(repair=False)
    if format == "json":
        print(tabular.json_text(verdict))
    elif format != "table":
        facts = [_Fact("difference", difference) for difference in verdict.differences]
        sys.stdout.writelines(lines([_Fact("ok", verdict.ok), *facts], _Fact, format))
    elif verdict.ok:
        checked = f"{verdict.files_checked:,} files were read again"
        print(f"Every total and posting equals a recount ({checked}; others go by stored text)")
    else:
        sys.stdout.writelines(tabular.inert(it) + "\n" for it in verdict.differences)
    if not verdict.ok:
        found = len(verdict.differences) + verdict.more_differences
        advice = (
            "could not be mended" if repair else "found; `wordstorm verify --repair` mends them"
        )
        raise WordstormError(f"{found:,} differences {advice}")


def indexes(where: Where, n: Rows = 0, format: As = "table") -> None:
    """The indexes in this Redis, and their folders.

    wordstorm indexes
    """
    show(first(state.list_indexes(where.client()), n), rows.IndexInfo, format)


def drop(where: Where, yes: Annotated[bool, Option("--yes", help="Do not ask.")] = False) -> None:
    """Delete an index. Its folder is not touched.

    wordstorm drop -i books
    """
    client = where.client()
    known = stored.names(client, unfinished=True)
    name = where.index or next(iter(known), None)
    if name is None or name not in known:
        raise NoIndexError(f"there is no index {f'{name!r} ' if name else ''}to drop")
    if not yes and not sys.stdin.isatty():
        raise UsageError(f"dropping index '{name}' cannot be undone; add --yes to go on")
    if not yes and not typer.confirm(f"Delete index '{name}' for good?", err=True):
        raise WordstormError("nothing was dropped")
    stored.drop(client, Keys(name))
    if not where.redis:
        private_redis.remove_partitions(name)
    say(f"Dropped index '{name}'")


def url(
    where: Where,
    partition: Annotated[
        int | None, Option(min=0, metavar="N", help="That of the server with this partition.")
    ] = None,
) -> None:
    """The Redis URL. That of the private Redis has its password; no other's does.

    redis-cli -u "$(wordstorm url)"
    """
    whole = where.client().url_without_password if where.redis else private_redis.url(say)
    if partition is not None:
        parts = where.open().reader.parts
        if partition >= len(parts):
            raise UsageError(f"the index's partitions are 0 to {len(parts) - 1}")
        parts[partition].summary()
        if node := parts[partition].client.node:
            split = urlsplit(whole)
            login = "".join(split.netloc.rpartition("@")[:2])
            whole = split._replace(netloc=f"{login}{node[0]}:{node[1]}").geturl()
    print(whole)


def stop(where: Where) -> None:
    """Stop the private Redis. Its data stays, and any command starts it again.

    wordstorm stop
    """
    from wordstorm.admin.erase import erase_while_stopped
    from wordstorm.store.client import RedisClient

    if where.redis:
        raise UsageError("`stop` is only for the private Redis, and another one has been named")
    if address := private_redis.running_url():
        client = RedisClient(address)
        for name in stored.names(client):
            try:
                is_counted = is_attended(client, Keys(name))
            except StoreError:
                continue  # one of its partitions' own is down, which a run would not leave so
            if is_counted:
                raise WordstormError(f"index '{name}' is being counted; interrupt its `run` first")
        for name in stored.names(client):
            erase_while_stopped(client, Keys(name), say)
    say("Stopped the private Redis" if private_redis.stop() else "The private Redis is not running")
