#!/usr/bin/env python3
"""Kill runs at seeded random moments, and check that nothing is lost.

    bench/kills.py target/release/slalom --count 200

After each SIGKILL the folder must be a valid suite with every branch, and the error, that it had
before; and so it must be after --resume has then run to its end. The kills fall on new runs and on
resumed ones: at any moment, just after a test appears, and during the final reduction, which
SIGTERM starts. The exit code is 1 if a check fails.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import common
from common import Task

MOMENTS = ("any moment", "a new test", "reduction")
ERROR = -1
"""The goal of calling reach_error. Other goals are the numbers of branches."""


def tests_in(out: Path) -> set[Path]:
    return {path for path in out.glob("test-suite/*.xml") if path.name != "metadata.xml"}


def check_valid(out: Path) -> None:
    """Raises ValueError unless a validator would accept every file."""
    tests = tests_in(out)
    metadata, summary = out / "test-suite/metadata.xml", out / "summary.json"
    roots = dict.fromkeys(tests, "testcase")
    if tests or metadata.exists():
        roots[metadata] = "test-metadata"
    for path, root in roots.items():
        try:
            text = path.read_text()
            tag = ElementTree.fromstring(text).tag
        except (OSError, ElementTree.ParseError) as error:
            raise ValueError(f"{path}: {error}") from error
        first, _, rest = text.partition("\n")
        if tag != root or not first.startswith("<?xml ") or not rest.startswith("<!DOCTYPE "):
            raise ValueError(f"{path} is not a Test-Comp {root}")
    if summary.exists():
        json.loads(summary.read_text())


def goals(options: argparse.Namespace, task: Task, out: Path, needed: set[int]) -> set[int]:
    """The goals of a folder. Raises ValueError unless it is valid and has the `needed` ones."""
    check_valid(out)
    reached = set()
    if tests_in(out):
        replay = common.replay(options.slalom, task, out, options.flags)
        reached = {index for index, branch in enumerate(replay["branches"]) if branch["covered"]}
        reached |= {ERROR for test in replay["tests"] if test["error_reached"]}
    if needed - reached:
        raise ValueError(f"goals {sorted(needed - reached)} are lost")
    return reached


def wait_for_test(process: subprocess.Popen[bytes], out: Path, known: set[Path]) -> None:
    while process.poll() is None and tests_in(out) <= known:
        time.sleep(0.001)


def kill(
    process: subprocess.Popen[bytes], out: Path, moment: str, seconds: float, rng: random.Random
) -> bool:
    """Kills the run at such a moment. False if it had ended by then."""
    if moment == "any moment":
        time.sleep(rng.uniform(0, seconds))
    else:
        wait_for_test(process, out, tests_in(out))
        time.sleep(rng.uniform(0, 0.02))
    if moment == "reduction":
        process.terminate()
        time.sleep(rng.uniform(0, 0.004))
    process.kill()
    return process.wait() < 0


def trial(options: argparse.Namespace, number: int) -> tuple[str, str | None]:
    """Makes one kill that hits a live run. Gives its kind, and what went wrong if anything did."""
    rng = random.Random(f"{options.seed} {number}")
    task = options.tasks[number % len(options.tasks)]
    resumed, moment = rng.random() < 0.5, rng.choice(MOMENTS)
    home = options.work / f"{number}-{task.home(options.work).name}"
    out, seconds = home / "out", options.time
    try:
        while True:
            common.fresh(home)
            before: set[int] = set()
            if resumed:
                budget = ["--max-executions", str(rng.randint(1, 2000)), *options.flags]
                common.run(options.slalom, task, home, options.time, budget)
                before = goals(options, task, out, before)
            flags = ["--time", str(options.time), *["--resume"] * resumed, *options.flags]
            if kill(common.start(options.slalom, task, home, flags), out, moment, seconds, rng):
                break
            # The run had ended already, so aim earlier.
            moment, seconds = "any moment", seconds / 2
        after = goals(options, task, out, before)
        flags = ["--resume", "--max-executions", str(rng.randint(1, 2000)), *options.flags]
        done = common.run(options.slalom, task, home, options.time, flags)
        if done.status != 0:
            raise ValueError(f"--resume exits {done.status}: {done.log}")
        goals(options, task, out, after)
        shutil.rmtree(home)
        problem = None
    except ValueError as error:
        problem = f"{home}: {error}"
    return f"{'resumed' if resumed else 'new'} run, at {moment}", problem


def main() -> int:
    parser = common.argument_parser(__doc__, "kills", seconds=2)
    parser.add_argument("--count", type=int, default=200, help="kills [%(default)s]")
    parser.add_argument("--seed", type=int, default=0, help="of the moments [%(default)s]")
    options = common.parse(parser)
    kinds: Counter[str] = Counter()
    failures = 0
    trials = common.on_cores(partial(trial, options), range(options.count), options.jobs)
    for kind, problem in trials:
        kinds[kind] += 1
        if problem:
            failures += 1
            print(f"FAILED ({kind}) {problem}", flush=True)
    for kind, count in sorted(kinds.items()):
        print(f"{count:5}  {kind}")
    print(f"{options.count - failures} of {options.count} kills lost nothing")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
