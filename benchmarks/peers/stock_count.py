"""The word count of streamparse's tutorials: one tuple and one trip to Redis for each word."""

import os
import re
from pathlib import Path

import redis
from streamparse import Bolt, Grouping, Spout, Topology


class Lines(Spout):
    outputs = ("name", "line")

    def initialize(self, storm_conf, context):
        self.folder, self.lines, self.number = Path(os.environ["FOLDER"]), None, 0
        redis.Redis.from_url(os.environ["REDIS"]).set("started", 1)

    def next_tuple(self):
        if self.lines is None and self.folder.exists():
            paths = self.folder.iterdir()
            self.lines = (
                [it.name, line] for it in paths for line in it.read_text("utf-8").splitlines()
            )
        if values := next(self.lines or iter(()), None):
            self.number += 1
            self.emit(values, tup_id=self.number)


class Split(Bolt):
    outputs = ("word", "name")

    def process(self, tup):
        for word in re.findall(r"\w+", tup.values.line.lower()):
            self.emit([word, tup.values.name])


class Count(Bolt):
    def initialize(self, storm_conf, context):
        self.redis = redis.Redis.from_url(os.environ["REDIS"])

    def process(self, tup):
        word, name = tup.values
        writes = self.redis.pipeline(transaction=False)
        writes.zincrby("counts", 1, word).hincrby(f"word:{word}", name).execute()


class WordCount(Topology):
    lines = Lines.spec()
    split = Split.spec(inputs=[lines])
    count = Count.spec(inputs={split: Grouping.fields("word")}, par=2)


WordCount.config = {"topology.max.spout.pending": 500}
