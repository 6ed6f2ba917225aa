"""The topology: a folder's text, in blocks, to word counts in Redis."""

from typing import Any, ClassVar

from streamparse import Grouping, Topology

from bolts.count import CountBolt
from bolts.split import SplitBolt
from spouts.folder import FolderSpout

PARK = "org.apache.storm.policy.WaitStrategyPark"
TIMEOUT_SECONDS = 10


class WordCount(Topology):
    folder = FolderSpout.spec(par=1)  # `run` and `submit` make this one for each partition
    split = SplitBolt.spec(inputs={folder: Grouping.fields("lane")}, par=2)
    count = CountBolt.spec(inputs={split: Grouping.fields("shard")}, par=3)

    config: ClassVar[dict[str, Any]] = {
        # A replay is harmless, so a task that may have died with its worker is soon sent again.
        "topology.message.timeout.secs": TIMEOUT_SECONDS,
        # By default idle executors spin, on cores that Python needs. The spout waits by itself.
        "topology.spout.wait.strategy": PARK,
        "topology.spout.wait.park.microsec": 100,
        "topology.bolt.wait.strategy": PARK,
        "topology.bolt.wait.park.microsec": 4000,
    }
