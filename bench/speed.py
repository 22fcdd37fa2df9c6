#!/usr/bin/env python3
"""Compare the executions a second of two configurations, within the real search.

    bench/speed.py target/release/slalom
    bench/speed.py target/release/slalom --first= --second=--no-sandbox

The default is the reset executor over the fork executor. The second line gives the share of the
speed that the sandbox leaves.
"""

import argparse
import shlex
import statistics
import sys
from functools import partial

import common
from common import Task


def speeds(options: argparse.Namespace, task: Task) -> list[float]:
    """The task's speed in each configuration, on one core; 0 where it did not search."""
    configurations = [[*shlex.split(c), *options.flags] for c in (options.first, options.second)]
    # If one side needs bwrap, both get it.
    confine = any("--no-sandbox" in flags for flags in configurations)
    found = []
    for side, flags in zip(("first", "second"), configurations, strict=True):
        home = common.fresh(task.home(options.work) / side)
        summary = common.run(
            options.slalom, task, home, options.time, flags, confine=confine
        ).summary
        seconds = summary.get("search_seconds")
        found.append(summary["executions"] / seconds if seconds else 0.0)
    return found


def main() -> int:
    parser = common.argument_parser(__doc__, "speed", seconds=5)
    parser.add_argument("--first", default="--executor reset", help="flags [%(default)s]")
    parser.add_argument("--second", default="--executor fork", help="flags [%(default)s]")
    options = common.parse(parser)
    print(f"{'first/s':>12} {'second/s':>12} {'ratio':>8}  task")
    measured = []
    results = common.on_cores(partial(speeds, options), options.tasks, options.jobs)
    for task, (first, second) in zip(options.tasks, results, strict=True):
        ratio = f"{first / second:.2f}" if first and second else "-"
        print(f"{first:12.0f} {second:12.0f} {ratio:>8}  {task.name}", flush=True)
        if first and second:
            measured.append((first, second, first / second))
    if not measured:
        print(f"No task searched in both configurations: see the logs in {options.work}")
        return 1
    first, second, median = (statistics.median(column) for column in zip(*measured, strict=True))
    tasks = f"{len(measured)} of {len(options.tasks)} tasks"
    print(f"{first:12.0f} {second:12.0f} {median:8.2f}  median over {tasks}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
