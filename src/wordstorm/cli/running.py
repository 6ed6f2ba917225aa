"""The commands that count on this machine, and that serve the page."""

import contextlib
import os
import signal
import time
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from msgspec.structs import replace
from typer import Argument, Option

from wordstorm.cli.options import Reading, Watching, Where, given, open_migrated
from wordstorm.cli.output import say
from wordstorm.model.errors import StoreError, UsageError, WordstormError
from wordstorm.query.index import Index
from wordstorm.query.waiting import CatchingUp
from wordstorm.runtime.places import require_room
from wordstorm.source.paths import display
from wordstorm.store.address import PASSWORD_VARIABLE
from wordstorm.store.keys import Keys, index_name_for
from wordstorm.store.signals import Answer

if TYPE_CHECKING:
    from wordstorm.pipeline.config import TopologyConfig
    from wordstorm.runtime.local_storm import LocalStorm
    from wordstorm.store.client import RedisClient
    from wordstorm.web.site import Site

Folder = Annotated[Path, Argument(metavar="FOLDER", readable=False)]
Reattach = Annotated[bool, Option("--reattach", help="The index's folder has moved to FOLDER.")]
Host = Annotated[str, Option(help="Where the page listens. Beyond loopback it needs a token.")]
Port = Annotated[int, Option(min=0, max=65535, help="The page's port; 0 takes a free one.")]
Token = Annotated[
    str | None,
    Option(
        envvar="WORDSTORM_TOKEN",
        help="What every visitor must present. Without one, only you get in.",
        show_default=False,
    ),
]

MetricWords = Annotated[
    list[str] | None,
    Option("--metric-word", metavar="PATTERN", help="Add its count to /metrics. May be repeated."),
]

_LISTED_FAILURES = _LISTED_KINDS = 10
_REFRESH_SECONDS = 0.5


def run(
    folder: Folder,
    where: Where,
    watching: Watching,
    reading: Reading,
    once: Annotated[bool, Option("--once", help="Count what is there, and exit.")] = False,
    reattach: Reattach = False,
    web: Annotated[bool, Option("--web", help="Serve the live page too.")] = False,
    host: Host = "127.0.0.1",
    port: Port = 8765,
    token: Token = None,
    metric_word: MetricWords = None,
) -> None:
    """Watch a folder and count it, on Storm, until interrupted.

    wordstorm run ~/texts --web
    """
    from wordstorm.admin.erase import erase_while_stopped
    from wordstorm.pipeline.config import check_settings
    from wordstorm.runtime.prepare import assign, require_folder

    link, folder, chosen = folder.absolute(), require_folder(folder), given(watching, reading)
    keys = Keys(where.index or index_name_for(folder.name))
    if metric_word and not web:
        raise UsageError("--metric-word goes with --web")
    check_settings(chosen)
    require_room()
    with contextlib.ExitStack() as stack:
        storm = stack.enter_context(_local_storm(where, keys))
        client = where.client()
        config = assign(client, keys, folder, chosen, reattach=reattach)
        if link != folder:
            config = replace(config, link=display(os.fsencode(link)))
        open_migrated(client, keys.index)
        stack.callback(erase_while_stopped, client, keys, say)
        if web:
            from wordstorm.web.serving import in_background

            site = _site(where, client, keys.index, metric_word, is_counting=True)
            say(f"The page is at {stack.enter_context(in_background(site, host, port, token))}")
        answer = _count(storm, client, config, private=not where.redis, once=once)
    if once:
        _sum_up(Index(client, keys.index), answer)


def count_once(where: Where, keys: Keys, folder: Path) -> None:
    from wordstorm.runtime.prepare import assign

    require_room()
    with _local_storm(where, keys) as storm:
        client = where.client()
        config = assign(client, keys, folder, {}, reattach=False)
        _count(storm, client, config, private=not where.redis, once=True)


def _local_storm(where: Where, keys: Keys) -> "LocalStorm":
    from wordstorm.runtime.connect import password
    from wordstorm.runtime.local_storm import LocalStorm

    return LocalStorm(keys.index, say, {PASSWORD_VARIABLE: password(where.redis)})


def _count(
    storm: "LocalStorm",
    client: "RedisClient",
    config: "TopologyConfig",
    *,
    private: bool,
    once: bool,
) -> Answer:
    """Count until interrupted, or with `once` until done."""
    from wordstorm.cli.dashboard import Dashboard
    from wordstorm.runtime.local_run import LocalRun

    stop_on_signals()
    index = Index(client, config.index)
    question, refreshed_at = CatchingUp(index.reader), 0.0
    try:
        with (
            LocalRun(storm, client, config, private, say) as local,
            Dashboard() as dashboard,
            question,
        ):
            while True:
                if time.monotonic() - refreshed_at >= _REFRESH_SECONDS:
                    refreshed_at = time.monotonic()
                    local.tend()
                    dashboard.refresh(index, local.problem)
                with contextlib.suppress(StoreError):
                    if once and (answer := question.poll()):
                        return answer
                if once:
                    question.require_room()
                time.sleep(0.05 if once else _REFRESH_SECONDS)
    except KeyboardInterrupt:
        if once:
            raise
        say("Stopped. The counts stay in Redis, and the next run goes on from them")
    return Answer()


def stop_on_signals() -> None:
    def interrupt(*_: Any) -> None:
        raise KeyboardInterrupt

    # A shell starts background jobs with SIGINT ignored, and `nohup` does the same for SIGHUP.
    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, interrupt)


def _sum_up(index: Index, answer: Answer) -> None:
    from wordstorm.cli.dashboard import summary

    status = index.status()
    say(f"Index '{index.name}': {summary(status)}")
    if status.files["skipped"]:
        kinds = Counter(it.reason for it in index.files("skipped", 0)).most_common()
        for reason, count in kinds[:_LISTED_KINDS]:
            say(f"Skipped {count:,}: {reason}")
        if others := sum(count for _, count in kinds[_LISTED_KINDS:]):
            say(f"Skipped {others:,} of other kinds; see `wordstorm files --state skipped`")
    if answer.ignored:
        say(
            f"Ignored {answer.ignored:,}: files or folders that .gitignore or .wordstormignore "
            "lists; --no-ignore reads them"
        )
    for receipt in index.files("failed", _LISTED_FAILURES) if status.files["failed"] else ():
        say(f"Failed: {receipt.path}: {receipt.reason}")
    if failed := status.files["failed"]:
        raise WordstormError(
            f"{failed:,} of the files failed; see `wordstorm files --state failed`"
        )
    if problems := answer.blocking_problems:
        raise WordstormError(f"not all of the folder was dealt with: {'; '.join(problems)}")


def _site(
    where: Where,
    client: "RedisClient",
    index: str | None,
    words: list[str] | None,
    *,
    is_counting: bool = False,
) -> "Site":
    from wordstorm.web.metrics import require_pattern
    from wordstorm.web.site import Site

    for word in words or ():
        require_pattern(word)
    return Site(client, index, is_counting, not where.redis, (*dict.fromkeys(words or ()),))


def serve(
    where: Where,
    host: Host = "127.0.0.1",
    port: Port = 8765,
    token: Token = None,
    metric_word: MetricWords = None,
) -> None:
    """Serve the live page, its JSON API and /metrics.

    wordstorm serve --port 8765
    """
    from wordstorm.web.serving import in_background

    client = where.client()
    client.info()
    stop_on_signals()
    with in_background(
        _site(where, client, where.index, metric_word), host, port, token
    ) as address:
        say(f"The page is at {address}")
        with contextlib.suppress(KeyboardInterrupt):
            while True:
                time.sleep(60)
