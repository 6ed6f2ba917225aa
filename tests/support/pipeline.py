"""The spout's and bolts' real steps against a real Redis, with the test in Storm's place.

The test decides what is delivered and when, and can move the spout's clock forward.
"""

import contextlib
import functools
import os
import secrets
import threading
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor

import msgspec

from support import oracle
from support.waiting import until
from wordstorm.admin.verify.run import verify
from wordstorm.model.clock import steady_time
from wordstorm.model.errors import WordstormError
from wordstorm.pipeline.config import TopologyConfig, open_index, open_partition
from wordstorm.pipeline.count import ShardCounter
from wordstorm.pipeline.split import Splitter
from wordstorm.pipeline.spout.loop import SpoutLoop
from wordstorm.pipeline.tasks import decode_block
from wordstorm.pipeline.tuning import Tuning
from wordstorm.query.expiry import old_pieces
from wordstorm.query.index import Index
from wordstorm.query.waiting import CatchingUp
from wordstorm.source.watch import Watch
from wordstorm.store.keys import Keys
from wordstorm.store.partitions import IndexReader
from wordstorm.store.segments import read_task

SMALL = Tuning(
    piece_bytes=32,
    block_bytes=100,
    update_bytes=200,
    totals_only_factor=1,
    express_bytes=32,
    segment_bytes=2000,
    checkpoint_bytes=64,
)


mend = functools.partial(verify, repair=True)


class Deaf(Watch):
    """Like a network mount, which sends no events."""

    def renew(self):
        pass


class Traced(Watch):
    """Notes the last of the marks that `Pipeline.await_events` leaves in the folder."""

    mark = None

    def dispatch(self, event):
        if (name := os.path.basename(event.src_path)).startswith(".mark-"):
            self.mark = name
        else:
            self.hear(event)

    def hear(self, event):
        super().dispatch(event)

    def catch_up(self):
        pass


class Late(Traced):
    """Like a busy machine, on which a file can be read before its events come."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self._held = deque()

    def hear(self, event):
        self._held.append(event)

    def catch_up(self):
        while self._held:
            super().hear(self._held.popleft())


class Pipeline:
    def __init__(self, redis, folder, *, tuning=None, events=True, **settings):
        """`events` is True, False or "late". Late ones come only with `await_events`."""
        self.folder, self.client, self.name = folder, redis.client, f"test-{secrets.token_hex(4)}"
        self.config = TopologyConfig(str(folder), redis.url, self.name, settings, self.name)
        self.store, self.keys = self.config.client(), self.config.keys()
        self.tuning, self._watches = tuning or Tuning(), []
        self._watch_kind = {True: Traced, False: Deaf, "late": Late}[events]
        self._splitter = functools.cache(lambda tag: Splitter(*self._partition(tag)))
        self._counter = ShardCounter(self._partition)
        self.partitions, self.stalled = (
            [self.keys],
            set(),
        )  # the numbers of spouts that take no step
        if "partitions" in settings:
            meta = open_index(self.store, self.keys, os.fsencode(folder), settings)
            self.partitions = meta.partitions(self.name)
            self.config = msgspec.structs.replace(self.config, tags=meta.tags)
            for keys in self.partitions:
                open_partition(self.store, keys, meta)
        self.spouts = [None] * len(self.partitions)
        self._skipped, self._spouts = 0.0, []
        self.sent = []  # every task that has been emitted
        self.texts_sent = []
        folder.mkdir(exist_ok=True)
        self.restart()

    def _partition(self, tag):
        return self.store.at(Keys(self.name, tag)), Keys(self.name, tag)

    def _watch(self, *arguments):
        self._watches.append(self._watch_kind(*arguments))
        return self._watches[-1]

    def await_events(self):
        """They come by the real clock, and watchdog can hold them back for half a second."""
        watches = [it for it in self._watches if it._observer]
        mark = self.folder / f".mark-{secrets.token_hex(4)}"
        mark.touch()
        mark.unlink()
        until(lambda: all(it.mark == mark.name for it in watches), 30, "the events come")
        for watch in watches:
            watch.catch_up()

    @property
    def spout(self):
        return self.spouts[0]

    def clock(self):
        return steady_time() + self._skipped

    def skip(self, seconds):
        """Time passes for the lease too."""
        self._skipped += seconds
        for keys in self.partitions if seconds else ():
            with contextlib.suppress(WordstormError):
                if (left := self.store.at(keys).execute("PTTL", keys.lease)) > 0:
                    self.store.at(keys).execute("PEXPIRE", keys.lease, round(left - 1000 * seconds))

    def idle(self, seconds):
        """Time passes, and the spouts keep their leases."""
        self._skipped += seconds

    def restart(self, *partitions, **settings):
        """Start new spouts, leaving the old ones as a crash would."""
        self.config = msgspec.structs.replace(self.config, settings=self.config.settings | settings)
        parts = self.config, self.tuning, self.clock, self._watch
        for it in partitions or range(len(self.partitions)):
            self.spouts[it] = SpoutLoop(*parts, partition=it, mend=mend, find_by_date=old_pieces)
            self._spouts.append(self.spouts[it])

    def close(self):
        for spout in self._spouts:
            spout.pause()
        self.store.close()

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def step(self):
        going = (it for at, it in enumerate(self.spouts) if at not in self.stalled)
        tasks = [task for spout in going for task in spout.step()]
        self.sent += tasks
        for task in tasks:
            if task.kind == "block" and (work := read_task(*self._partition(task.tag), task.task)):
                self.texts_sent += [piece.raw.data for piece in decode_block(work).pieces()]
        return tasks

    def next_tasks(self, kind=None):
        """Step until the spout emits something, delivering all that is not of `kind`."""
        for _ in range(1000):
            tasks = self.step()
            self.deliver(*(it for it in tasks if kind not in {None, it.kind}))
            if tasks := [it for it in tasks if kind in {None, it.kind}]:
                return tasks
            self.skip(0.1)
        raise AssertionError("the spout emits nothing")

    def split(self, task):
        return self._splitter(task.tag).handle(task)

    def apply(self, *shares):
        """Apply some shards of one update."""
        self._counter.handle(shares)

    def deliver(self, *tasks):
        for task in tasks:
            if shares := self.split(task):
                self.apply(*shares)
            self.spouts[Keys(self.name, task.tag).partition].on_ack_or_fail(task.task)

    def run_for(self, seconds):
        """Keep going while the spout's clock moves on by `seconds`. Only events and timers act."""
        for _ in range(round(seconds / 0.1)):
            self.spout.rest(at_most=0.005)
            self.deliver(*self.step())
            self.skip(0.1)

    @contextlib.contextmanager
    def running(self):
        """Count in another thread, by the real clock, as a topology would."""

        def count():
            while not stopping.is_set():
                self.spout.rest(at_most=0.02)
                self.deliver(*self.step())

        stopping = threading.Event()
        with ThreadPoolExecutor(1) as thread:
            counting = thread.submit(count)
            try:
                yield self
            finally:
                stopping.set()
                counting.result()

    @contextlib.contextmanager
    def stopped(self):
        self.close()
        yield
        self.restart()

    def settle(self, files=None, forget=()):
        """Write `files`, and do as `wordstorm wait` does."""
        self.write(files or {})
        time.sleep(0.025)  # a file that is younger than the file system's tick is read twice
        deadline = time.monotonic() + 40
        reader = IndexReader(self.store, self.keys, self.partitions)
        with CatchingUp(reader, [list(forget)] * len(self.partitions)) as question:
            while not (answer := question.poll()):
                assert time.monotonic() < deadline, f"never settles: {self.spout.problem}"
                tasks = self.step()
                self.deliver(*tasks)
                self.skip(0 if tasks else 0.1)
        while tasks := self.step():  # merges, which `wait` does not wait for
            self.deliver(*tasks)
        return answer

    def _stored(self, partition):
        return self.client.keys(self.partitions[partition].prefix + "*")

    def snapshot(self, partition=0):
        return {
            it: (max(self.client.pttl(it), 0), self.client.dump(it))
            for it in self._stored(partition)
        }

    def go_back_to(self, snapshot, partition=0):
        """Have Redis lose all since `snapshot`, with no connection breaking, as in a failover."""
        self.client.delete("none", *self._stored(partition))
        for key, value in snapshot.items():
            self.client.restore(key, *value)

    @property
    def index(self):
        return Index(self.store, self.name)

    def postings(self):
        return oracle.stored_postings(self.client, self.name)

    def answered_postings(self):
        return Counter({(it.word, it.document): it.count for it in self.index.export("postings")})

    def totals(self):
        return oracle.totals_of(self.postings())

    def _keys(self):
        return {
            it.decode().removeprefix(self.keys.prefix)
            for it in self.client.keys(self.keys.prefix + "*")
        }

    def public_keys(self):
        return {it for it in self._keys() if it in {"counts", "names"} or it.startswith("word:")}

    def stored_segments(self):
        return {it.removeprefix("segment:") for it in self._keys() if it.startswith("segment:")}

    def listed_segments(self):
        return {it.decode() for it in self.client.hkeys(self.keys.manifest)}

    def states(self):
        return {receipt.path: receipt.state for receipt in self.index.files()}

    def reason(self, path):
        return next(receipt.reason for receipt in self.index.files() if receipt.path == path)

    def check(self, texts):
        """The postings must be those of `texts`, by name: now, and again after a restart."""
        for _ in range(2):
            self.settle()
            found, expected = self.postings(), oracle.postings_of(texts)
            assert found == expected, f"too many: {found - expected}; too few: {expected - found}"
            assert self.answered_postings() == expected
            assert self.index.status().words == self.postings().total()
            self.restart()
        self.settle()
