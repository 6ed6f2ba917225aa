"""Inject faults into a cluster or a local run, and check every count at the end."""

import argparse
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

from support.chaos import ClusterVictim, LocalVictim, run_chaos, shuffled
from support.churn import CHURNS


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=120)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--local", action="store_true", help="`wordstorm run`, not a cluster")
    parser.add_argument("--mode", choices=CHURNS, default="default", help="what becomes of files")
    parser.add_argument("--compact", action="store_true", help="count with --compact")
    parser.add_argument("--redis", choices=("single", "cluster", "sentinel"), default="single")
    parser.add_argument("--partitions", type=int, help="by default, one for each primary")
    parser.add_argument("--only", action="append", metavar="FAULT", help="inject only these kinds")
    parser.add_argument("--without-guard", action="store_true", help="this run should fail")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="work here, and leave the logs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = (options.keep or Path(scratch)).resolve()
        cluster = partial(ClusterVictim, guarded=not options.without_guard, redis=options.redis)
        with (LocalVictim if options.local else cluster)(
            home, mode=options.mode, compact=options.compact, partitions=options.partitions
        ) as victim:
            faults = shuffled(options.only or victim.faults, options.faults, options.seed)
            report = run_chaos(victim, faults, options.seed)
    print("| Fault | Times | Median recovery | Longest |\n|---|--:|--:|--:|")
    for kind in victim.faults:
        if took := [seconds for fault, seconds in report.recoveries if fault == kind]:
            print(f"| {kind} | {len(took)} | {statistics.median(took):.1f} s | {max(took):.1f} s |")
    print(
        f"\n{len(faults)} faults, {report.changes:,} changes to files, {report.postings:,} postings"
    )
    print(
        f"WRONG: {report.wrong}"
        if report.wrong
        else "Every total and posting is that of what was written"
    )
    sys.exit(bool(report.wrong))


if __name__ == "__main__":
    main()
