#!/usr/bin/env python3
"""Run Slalom briefly on a seeded sample of a corpus, and report by kind what went wrong.

    bench/sweep.py target/release/slalom CORPUS --count 1000

Each task's result is one line of WORK/results.jsonl, and a second sweep goes on from there.
The exit code is 1 if Slalom was at fault on any task.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from pathlib import Path

import common
from common import Json, Task

OVERRUN_SECONDS = 1
HARNESS = Path(__file__).resolve().parent / "nondet.c"
OLD_C = ("-w", "-std=gnu11", "-fcommon", "-fbracket-depth=4096", "-Wno-everything")
"""Plain clang must get the chance that a Test-Comp validator would give it."""


def sample(tasks: list[Task], count: int, seed: int) -> list[Task]:
    """Takes one task from each folder in turn. A larger count extends a smaller one's sample."""
    folders: defaultdict[Path, list[Task]] = defaultdict(list)
    for task in random.Random(seed).sample(tasks, len(tasks)):
        folders[task.path.parent].append(task)
    rounds = zip_longest(*folders.values())
    return [task for turn in rounds for task in turn if task is not None][:count]


def processes_in(home: Path) -> list[int]:
    """The processes that run a binary from `home`, or work in it."""
    found = set()
    for link in (*Path("/proc").glob("[0-9]*/exe"), *Path("/proc").glob("[0-9]*/cwd")):
        with suppress(OSError):
            if link.readlink().is_relative_to(home):
                found.add(int(link.parent.name))
    return sorted(found)


def end_leftovers(home: Path) -> int:
    """Counts and ends a finished run's processes, once those that are dying have had a moment."""
    if processes_in(home / "tmp"):
        time.sleep(0.5)
    left = processes_in(home / "tmp")
    for process in left:
        with suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)
    return len(left)


def clang_builds(task: Task, home: Path, flags: list[str]) -> bool:
    """Whether plain clang builds and links the task, with the nondet functions supplied."""
    command = ["clang-19", *OLD_C, task.model_flag(flags), *common.clang_flags(flags)]
    command += [*map(str, task.sources()), str(HARNESS), "-lm", "-o", str(home / "plain")]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def examine(options: argparse.Namespace, task: Task) -> Json:
    """Runs one task. Its folder is kept only if there is something to look at."""
    home = common.fresh(task.home(options.work))
    done = common.run(options.slalom, task, home, options.time, options.flags)
    checks = {
        "panic": "panicked at" in done.log,
        "hang": done.status is None,
        "overrun": done.seconds > options.time + OVERRUN_SECONDS,
        "processes left": end_leftovers(home) > 0,
        "temporary files left": any((home / "tmp").iterdir()),
        "unexpected exit code": done.status not in (0, 2, 3, None),
        "only clang builds it": done.status == 3 and clang_builds(task, home, options.flags),
    }
    faults = [kind for kind, happened in checks.items() if happened]
    if done.status == 0 and not faults:
        shutil.rmtree(home)
    errors = [line for line in done.log.splitlines() if "error" in line or "undefined" in line]
    return {
        "task": task.name,
        "status": done.status,
        "seconds": round(done.seconds, 2),
        "faults": faults,
        "stop_reason": done.summary.get("stop_reason"),
        "executions": done.summary.get("executions"),
        "message": " | ".join(errors[:2])[:300] if done.status else "",
    }


def read_results(path: Path) -> dict[str, Json]:
    """The results so far. A line that an interrupted sweep left unfinished is cut off."""
    text = path.read_bytes() if path.exists() else b""
    whole = text[: text.rfind(b"\n") + 1]
    if whole != text:
        os.truncate(path, len(whole))
    return {result["task"]: result for result in map(json.loads, whole.splitlines())}


def report(results: list[Json]) -> None:
    print(f"{len(results)} tasks")
    for status, count in Counter(result["status"] for result in results).most_common():
        print(f"  exit {status}: {count}")
    kinds: defaultdict[str, list[Json]] = defaultdict(list)
    for result in results:
        for fault in result["faults"]:
            kinds[f"FAULT {fault}"].append(result)
        if result["status"] == 2:
            kinds["refused as bad input"].append(result)
        elif result["status"] == 3 and "only clang builds it" not in result["faults"]:
            kinds["clang does not build it either"].append(result)
        elif result["status"] == 0 and not result["executions"]:
            kinds["no execution within the time"].append(result)
    for kind, found in sorted(kinds.items()):
        print(f"{kind}: {len(found)}")
        for result in found:
            print(f"  {result['task']} ({result['seconds']} s) {result['message']}")


def main() -> int:
    parser = common.argument_parser(__doc__, "sweep", seconds=3)
    parser.add_argument("--count", type=int, default=1000, help="tasks to draw [%(default)s]")
    parser.add_argument("--seed", type=int, default=0, help="of the sample [%(default)s]")
    options = common.parse(parser)
    tasks = sample(options.tasks, options.count, options.seed)
    options.work.mkdir(parents=True, exist_ok=True)
    path = options.work / "results.jsonl"
    results = read_results(path)
    missing = [task for task in tasks if task.name not in results]
    print(f"{len(missing)} of {len(tasks)} tasks to run; the results go to {path}", flush=True)
    with path.open("a") as lines:
        for result in common.on_cores(partial(examine, options), missing, options.jobs):
            print(json.dumps(result), file=lines, flush=True)
            results[result["task"]] = result
    report([results[task.name] for task in tasks])
    return int(any(results[task.name]["faults"] for task in tasks))


if __name__ == "__main__":
    sys.exit(main())
