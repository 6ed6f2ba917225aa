"""The commands that put the topology on a Storm cluster."""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wordstorm.cli.options import Reading, Watching, Where, given, open_migrated
from wordstorm.cli.output import say
from wordstorm.cli.running import Reattach
from wordstorm.model.errors import UsageError, WordstormError
from wordstorm.store import indexes, server
from wordstorm.store.client import RedisClient
from wordstorm.store.keys import Keys, index_name_for

_STOP_SECONDS = 60  # for the workers of a topology that has been killed

Nimbus = Annotated[str | None, Option(metavar="HOST:PORT", help="The cluster's Nimbus.")]
Env = Annotated[str | None, Option(metavar="NAME", help="An environment in ./config.json.")]


def init(directory: Annotated[Path, Argument(metavar="DIR")]) -> None:
    """Write an ordinary streamparse project, to edit and to submit with `sparse`.

    wordstorm init my-topology
    """
    from wordstorm.runtime.project import write_project

    write_project(directory)
    say(f"Wrote {directory}. Fill in its config.json, and run `sparse submit` there")


def submit(
    where: Where,
    watching: Watching,
    reading: Reading,
    folder: Annotated[
        Path | None, Argument(metavar="FOLDER", readable=False, help="As the workers see it.")
    ] = None,
    nimbus: Nimbus = None,
    env: Env = None,
    workers: Annotated[int | None, Option(min=1, help="Worker JVMs. [default: 1]")] = None,
    splitters: Annotated[
        int | None, Option(min=1, help="Split bolts. [default: 2 a worker]")
    ] = None,
    counters: Annotated[
        int | None, Option(min=1, help="Count bolts. [default: 2, and 1 a partition]")
    ] = None,
    password_file: Annotated[
        str | None, Option(metavar="PATH", help="The file on the workers with Redis's password.")
    ] = None,
    reattach: Reattach = False,
    timeout: Annotated[float, Option(min=1, help="Seconds to wait for the spout.")] = 120,
) -> None:
    """Deploy to a Storm cluster, in place of the index's running topology if it has one.

    wordstorm submit /srv/texts --nimbus storm1:6627 --redis redis://redis1:6379 --workers 2
    """
    import msgspec

    from wordstorm.pipeline.tasks import SHARDS_A_PARTITION
    from wordstorm.runtime import cluster as clusters
    from wordstorm.runtime.prepare import assign, wait_for_leases

    cluster = clusters.Cluster.named(nimbus, env)
    options = cluster.options
    path, redis = (
        folder or options.get("wordstorm.folder"),
        where.redis or options.get("wordstorm.redis"),
    )
    if not path or not redis:
        raise UsageError("give the FOLDER and a --redis URL, both as the workers see them")
    folder = Path(os.path.abspath(path))
    keys = Keys(where.index or options.get("wordstorm.index") or index_name_for(folder.name))
    chosen = options.get("wordstorm.settings", {}) | given(watching, reading)
    password_file = password_file or options.get("wordstorm.password_file")
    here = password_file if password_file and os.path.exists(password_file) else None
    client, name = RedisClient(redis, here), clusters.topology_name(keys.index)
    # All that can be checked is checked before the running topology is taken down.
    cluster.running(name)
    config = assign(client, keys, folder, chosen, reattach=reattach)
    config = msgspec.structs.replace(config, password_file=password_file)
    partitions = len(config.partitions())
    if counters and counters > SHARDS_A_PARTITION * partitions:
        raise UsageError(f"--counters may be at most {SHARDS_A_PARTITION} for each partition")
    if clusters.kill(cluster, name):
        say(f"Took down the running '{name}'")  # the new spout waits for the old one's lease
    else:
        wait_for_leases(client, keys)
    if not indexes.require(client, keys).is_current:
        wait_for_leases(client, keys, patience_seconds=_STOP_SECONDS)
        open_migrated(client, keys.index)
    each = (server.problems(client.at(it).info()) for it in config.partitions())
    for problem in dict.fromkeys(it for some in each for it in some):
        say(f"Problem: {problem}")
    workers = workers or options.get("topology.workers", 1)
    clusters.submit(cluster, config, workers, splitters or 2 * workers, counters or 2 + partitions)
    clusters.await_spout(cluster, client, config, timeout, say)
    say(f"It is live. Try: wordstorm top -i {keys.index} --redis {client.url_without_password}")


def kill(where: Where, nimbus: Nimbus = None, env: Env = None) -> None:
    """Take an index's topology off the cluster. Its counts stay.

    wordstorm kill --nimbus storm1:6627 -i texts
    """
    from wordstorm.runtime import cluster as clusters

    cluster = clusters.Cluster.named(nimbus, env)
    options = cluster.options
    index = where.index or options.get("wordstorm.index")
    if not index and (folder := options.get("wordstorm.folder")):
        index = index_name_for(Path(folder).name)
    names = [clusters.topology_name(index)] if index else cluster.ours()
    if len(names) > 1 and where.redis:
        names = [clusters.topology_name(indexes.latest(where.client()))]
    if len(names) > 1:
        raise UsageError(f"the cluster runs {', '.join(names)}; choose one's index with -i")
    if not names or not clusters.kill(cluster, names[0]):
        raise WordstormError(f"the cluster is not running {names[0] if names else 'wordstorm'}")
    say(f"Took down '{names[0]}'")
