"""The spout's and bolts' real steps against a real Redis, with the test in Storm's place.

The test decides what is delivered and when, and can move the spout's clock forward.
"""

import secrets
import time
from collections import Counter

from support import oracle
from wordstorm.folder.watch import Watch
from wordstorm.ingest.assignment import Assignment
from wordstorm.ingest.count import count
from wordstorm.ingest.intake import Intake
from wordstorm.ingest.split import Splitter
from wordstorm.ingest.tuning import Tuning
from wordstorm.query.index import Index
from wordstorm.store.model import Request
from wordstorm.store.signals import Question

SMALL = Tuning(piece_bytes=32, block_bytes=100)


class Deaf(Watch):
    """Like a network mount, which sends no events."""

    def renew(self):
        pass


class Pipeline:
    def __init__(self, redis, folder, *, tuning=None, events=True, **settings):
        self.folder, self.client, self.name = folder, redis.client, f"test-{secrets.token_hex(4)}"
        self.assignment = Assignment(str(folder), redis.url, self.name, settings, self.name)
        self.server, self.keys = self.assignment.server(), self.assignment.keys()
        self.tuning, self._watch = tuning or Tuning(), Watch if events else Deaf
        self._splitter = Splitter(self.server, self.keys)
        self._skipped, self._intakes = 0.0, []
        self.sent = []  # every block that has been emitted
        folder.mkdir(exist_ok=True)
        self.restart()

    def clock(self):
        return time.monotonic() + self._skipped

    def skip(self, seconds):
        self._skipped += seconds

    def restart(self):
        """Start a new spout, leaving the old one as a crash would."""
        self.intake = Intake(self.assignment, self.tuning, self.clock, self._watch)
        self._intakes.append(self.intake)

    def close(self):
        for intake in self._intakes:
            intake.pause()
        self.server.close()

    def write(self, files):
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def step(self):
        shipments = self.intake.step()
        self.sent += shipments
        return shipments

    def next_blocks(self):
        """Step until the spout emits something."""
        for _ in range(1000):
            if shipments := self.step():
                return shipments
            self.skip(0.1)
        raise AssertionError("the spout emits nothing")

    def split(self, shipment):
        return [(shard, shipment.block, it) for shard, it in self._splitter.split(*shipment)]

    def apply(self, share):
        count(self.server, self.keys, *share)

    def deliver(self, *shipments):
        for shipment in shipments:
            for share in self.split(shipment):
                self.apply(share)
            self.intake.land(shipment.block)

    def run_for(self, seconds):
        """Keep going while the spout's clock moves on by `seconds`. Only events and timers act."""
        for _ in range(round(seconds / 0.1)):
            self.intake.rest(at_most=0.005)
            self.deliver(*self.step())
            self.skip(0.1)

    def settle(self, files=None, forget=()):
        """Write `files`, and do as `wordstorm wait` does."""
        self.write(files or {})
        time.sleep(0.025)  # a file that is younger than the file system's tick is read twice
        deadline = time.monotonic() + 40
        with Question(self.server, self.keys, Request(list(forget))) as question:
            while not (answer := question.poll()):
                assert time.monotonic() < deadline, f"never settles: {self.intake.trouble}"
                shipments = self.step()
                self.deliver(*shipments)
                self.skip(0 if shipments else 0.1)
        return answer

    def snapshot(self):
        return {key: self.client.dump(key) for key in self.client.keys(self.keys.prefix + "*")}

    def go_back_to(self, snapshot):
        """Have Redis lose all since `snapshot`, with no connection breaking, as in a failover."""
        self.client.delete("none", *self.client.keys(self.keys.prefix + "*"))
        for key, value in snapshot.items():
            self.client.restore(key, 0, value)

    @property
    def index(self):
        return Index(self.server, self.name)

    def postings(self):
        return oracle.stored_postings(self.client, self.name)

    def totals(self):
        totals = Counter()
        for (word, _), times in self.postings().items():
            totals[word] += times
        return totals

    def states(self):
        return {receipt.path: receipt.state for receipt in self.index.files()}

    def reason(self, path):
        return next(receipt.reason for receipt in self.index.files() if receipt.path == path)

    def check(self, texts):
        """The postings must be those of `texts`, by name: now, and again after a restart."""
        for _ in range(2):
            self.settle()
            assert self.postings() == oracle.postings_of(texts)
            assert self.index.status().words == self.postings().total()
            self.restart()
        self.settle()
