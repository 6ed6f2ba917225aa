"""The fault run: break things while files change, then compare Redis with what was written.

The seed fixes the faults and the changes to files. When each lands is up to the machine.
"""

import contextlib
import itertools
import random
import signal
import sys
import time
from dataclasses import dataclass, field

import psutil
import redis
from redis.exceptions import RedisClusterException

from support import oracle
from support.cable import Cable
from support.churn import CHURNS
from support.cluster import NIMBUS, StormCluster, kill
from support.commands import Commands, descendants
from support.redis_server import RedisServer, cut_append_only_file
from support.replicated import RedisCluster, Sentinels
from support.waiting import until
from wordstorm.source.routing import partition_of

INDEX, PASSWORD = "chaos", "chaos-secret"
# Storm fails a tuple within twice its time-out, and kills a bolt that is silent for 30 s.
FREEZE_SECONDS = 25
CUT_SECONDS = 8  # past the lease
RECOVERY_SECONDS = 240


class Victim:
    """Recovery is timed from the end of a fault, unless it gives an earlier moment."""

    def __init__(self, home, *, mode="mirror", compact=False, partitions=None):
        options = {"default": [], "mirror": ["--mirror"], "done-dir": ["--done-dir", home / "done"]}
        self.mode, self.compact = mode, compact
        self.options = [*options[mode], *["--compact"] * compact]
        self.options += ["--partitions", partitions] if partitions else []
        self.partitions = partitions or 1
        self.home, self.folder, self._stack = home, home / "texts", contextlib.ExitStack()
        self.folder.mkdir(parents=True)
        self.chance = random.Random()
        self.faults = {
            "kill the spout": lambda: self.kill_one("FolderSpout"),
            "kill a split bolt": lambda: self.kill_one("SplitBolt"),
            "kill a count bolt": lambda: self.kill_one("CountBolt"),
            "freeze a count bolt": lambda: self.freeze("CountBolt"),
            "freeze a split bolt": lambda: self.freeze("SplitBolt"),
            "kill Redis": self.kill_redis,
            "forget": self.forget,
        }

    def __enter__(self):
        with contextlib.ExitStack() as self._stack:
            self.begin()
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def forget(self):
        """It is no fault, but it is a second writer. At the end, these files must be forgotten."""
        # It waits for the backlog, which the writer may keep up for as long as it runs.
        with (
            self.wordstorm.running("forget", "unwanted-*") as forgetting,
            contextlib.suppress(psutil.TimeoutExpired),
        ):
            forgetting.wait(60)

    def lost_bytes(self):
        """--done-dir moves a file once Redis has synced, and a crash takes nothing synced."""
        return 0 if self.mode == "done-dir" else self.chance.randrange(100_000)

    def shows(self, *words):
        # redis-py's cluster client raises AttributeError when it is sent to a node that is new.
        with contextlib.suppress(redis.RedisError, RedisClusterException, AttributeError):
            parts = oracle.partitions(self.client, INDEX)
            each = [client.zmscore(prefix + "counts", list(words)) for client, prefix in parts]
            return all(map(any, zip(*each, strict=True)))

    def one(self, named):
        """Choose among a whole topology's processes, not those of one that is coming or going."""
        until(self.is_whole, RECOVERY_SECONDS, "all of one topology runs")
        return self.chance.choice(until(lambda: self.processes(named), RECOVERY_SECONDS, named))

    def is_whole(self):
        return len(self.processes("FolderSpout")) == self.partitions

    def kill_one(self, named):
        process, before = self.one(named), set(self.processes(named))
        kill(process)
        killed_at = time.monotonic()
        # A file could slip through before Storm notices, which would flatter the time to recover.
        until(lambda: set(self.processes(named)) - before, RECOVERY_SECONDS, f"a new {named}")
        return killed_at

    def freeze(self, named):
        process = self.one(named)
        with contextlib.suppress(psutil.NoSuchProcess):
            process.suspend()
            time.sleep(FREEZE_SECONDS)
            process.resume()


class LocalVictim(Victim):
    def begin(self):
        self.wordstorm = Commands(self.home / "home", WORDSTORM_INDEX=INDEX)
        self.faults |= {
            "kill the JVM": lambda: self.kill_one("Launcher"),
            "kill the run": self.kill_run,
        }
        self._stack.callback(self.wordstorm, "stop")
        self.client = redis.Redis.from_url(self.wordstorm("url").stdout.strip())
        self.start_run()

    def start_run(self):
        self.run = self._stack.enter_context(
            self.wordstorm.running("run", self.folder, *self.options)
        )

    def processes(self, named):
        return descendants(self.run, named)

    def kill_run(self):
        kill(self.run)
        self.start_run()

    def kill_redis(self):
        directory = self.chance.choice(sorted(self.wordstorm.home.rglob("redis.pid"))).parent
        self.run.send_signal(signal.SIGSTOP)  # or it would start Redis again before the cut
        kill(psutil.Process(int((directory / "redis.pid").read_text())))
        cut_append_only_file(directory, self.lost_bytes())
        self.run.send_signal(signal.SIGCONT)


class ClusterVictim(Victim):
    def __init__(self, home, *, guarded=True, redis="single", **options):
        super().__init__(home, **options)
        self._guarded, self._redis = guarded, redis

    def begin(self):
        enter = self._stack.enter_context
        url = self._start_one_redis() if self._redis == "single" else self._start_replicated()
        self.cluster = enter(StormCluster(self.home / "storm", WORDSTORM_REDIS_PASSWORD=PASSWORD))
        self.processes = self.cluster.processes
        self.wordstorm = Commands(self.home / "home", WORDSTORM_REDIS=url, WORDSTORM_INDEX=INDEX)
        if not self._guarded:
            self.take_out_the_guard()
        self.faults |= {
            "kill a worker": lambda: self.kill_one("daemon.worker.Worker"),
            "kill a Supervisor": lambda: self.kill_daemon(f"supervisor-{self.chance.choice('12')}"),
            "kill Nimbus": lambda: self.kill_daemon("nimbus"),
            "submit again": self.submit_again,
        }
        self.submit()
        self.partitions = len(self.wordstorm.json("status")["partitions"])

    def _start_one_redis(self):
        server = RedisServer(self.home / "redis", "--appendonly", "yes", password=PASSWORD)
        self.redis = self._stack.enter_context(server)
        self.client, self.cable = self.redis.client, Cable(self.redis.port)
        self.faults["cut the link to Redis"] = self.cut_link
        return f"redis://:{PASSWORD}@127.0.0.1:{self.cable.port}/0"

    def _start_replicated(self):
        kind = RedisCluster if self._redis == "cluster" else Sentinels
        self.nodes = self._stack.enter_context(kind(self.home / "redis", password=PASSWORD))
        self.client = self.nodes.client
        self.faults |= {
            "fail over": lambda: self.nodes.fail_over(self._a_key()),
            "freeze a primary": lambda: self.nodes.fail_over(self._a_key(), freezing=True),
        }
        if kind is RedisCluster:
            self.faults["move a slot"] = self.move_slot
        return self.nodes.url

    def move_slot(self):
        self.nodes.move_slot(self._a_key())
        self.client = self.nodes.client

    def _a_key(self):
        return self.chance.choice([it for _, it in oracle.partitions(self.client, INDEX)]) + "meta"

    def is_whole(self):
        return super().is_whole() and len(self.processes("daemon.worker.Worker")) == 2

    def take_out_the_guard(self):
        """Submit from a copy of the project whose count bolts do not look at their tickets."""
        project = self.home / "unguarded"
        self.wordstorm("init", project)
        counting = project / "src/wordstorm/store/projections.py"
        assert counting.read_text().count("if not may_apply:") == 1
        counting.write_text(counting.read_text().replace("if not may_apply:", "if False:"))
        self.wordstorm.environment["PYTHONPATH"] = str(project / "src")

    def submit(self):
        self.wordstorm(
            "submit",
            self.folder,
            *self.options,
            "--nimbus",
            NIMBUS,
            "--workers",
            2,
            "--splitters",
            2,
            "--counters",
            3,
            "--timeout",
            RECOVERY_SECONDS,
        )

    def submit_again(self):
        self.cluster.await_supervisors()
        began = time.monotonic()
        self.submit()
        return began

    def kill_daemon(self, daemon):
        kill(self.cluster.daemons[daemon])

    def kill_redis(self):
        server = self.redis if self._redis == "single" else self.nodes.primary_of(self._a_key())
        server.kill()
        cut_append_only_file(server.directory, self.lost_bytes())
        server.start()
        if self._redis != "single":
            self.nodes.await_agreement()

    def cut_link(self):
        self.cable.is_cut = True
        time.sleep(CUT_SECONDS)
        self.cable.is_cut = False


@dataclass
class Report:
    recoveries: list = field(default_factory=list)  # (fault, seconds)
    changes: int = 0
    postings: int = 0
    wrong: str | None = None


def await_probe(victim, churn, number):
    """Drop a file for each partition, with words for every shard, and wait until all show."""
    names, words = (f"probe{number}-{n}.txt" for n in itertools.count()), []
    for partition in range(victim.partitions):
        name = next(it for it in names if partition_of(it.encode(), victim.partitions) == partition)
        words += (own := [f"probe{number}p{partition}x{n}" for n in range(60)])
        churn.drop(victim.folder / name, " ".join(own))
    until(lambda: victim.shows(*words), RECOVERY_SECONDS, "a new file is counted")


def run_chaos(victim, faults, seed):
    report, churn = Report(), CHURNS[victim.mode](victim.folder, seed, victim.shows)
    victim.chance.seed(seed)
    await_probe(victim, churn, 0)
    churn.start()
    try:
        for number, fault in enumerate(faults, 1):
            time.sleep(victim.chance.uniform(0.5, 1.5))
            began = victim.faults[fault]() or time.monotonic()
            await_probe(victim, churn, number)
            report.recoveries.append((fault, time.monotonic() - began))
            print(f"{number:4}  {fault}: {report.recoveries[-1][1]:.1f} s", file=sys.stderr)
    finally:
        churn.stop()
    victim.wordstorm("wait", "--timeout", RECOVERY_SECONDS)
    victim.forget()
    report.changes = churn.changes
    try:
        report.postings = check(victim, churn)
    except AssertionError as error:
        report.wrong = str(error)
    return report


def check(victim, churn):
    """Totals go by what was written. Each file that still exists must have its own postings."""
    rows, totals = victim.wordstorm.json("export", "postings"), churn.totals()
    kept = victim.home / "done" if victim.mode == "done-dir" else victim.folder
    texts = {name: it for name, it in oracle.texts_in(kept).items() if "unwanted-" not in name}
    expected = oracle.postings_of(texts)
    found = [{(it["word"], it["document"]): it["count"] for it in rows}]
    found += [] if victim.compact else [oracle.stored_postings(victim.client, INDEX)]
    for postings in found:
        missing = expected.items() - postings.items()
        assert not missing, f"{len(missing)} postings differ, such as {min(missing)}"
        wrong = oracle.totals_of(postings).items() ^ totals.items()
        word = min(wrong, default=[None])[0]
        own = {name: count for (it, name), count in postings.items() if it == word}
        assert not wrong, f"{len(wrong)} sums differ: '{word}' is {totals[word]}, and has {own}"
    assert oracle.stored_totals(victim.client, INDEX) == totals, "the totals differ"
    verdict = victim.wordstorm.json("verify", status=None)
    assert verdict["ok"], f"verify finds: {verdict['differences'][:3]}"
    return len(rows)


def shuffled(kinds, count, seed):
    """Return `count` faults, in which every kind comes once before any comes again."""
    chance = random.Random(seed)
    rounds = (chance.sample(sorted(kinds), len(kinds)) for _ in itertools.count())
    return list(itertools.islice(itertools.chain.from_iterable(rounds), count))
