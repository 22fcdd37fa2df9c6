#!/usr/bin/env python3
"""Measure the share of Slalom's branches that its suites reach again on a gcc -O0 build.

    bench/replay_gcc.py target/release/slalom
    bench/replay_gcc.py target/release/slalom LIST --corpus CORPUS --work WORK --reuse

`slalom replay --json` gives Slalom's branches, and gcov gives gcc's. They are compared line by
line, because gcov knows no columns and gcc turns conditions round:

  - Where both compilers have the same number of branches on a line, each one that Slalom covers
    beyond gcc's count is missed.
  - Where they differ, the line's branches are missed if gcc has code there that never ran.
    Otherwise they are unmatched, and left out of the share.

A branch that the summary counts and `slalom replay` does not reach is missed too. A line that goes
one way for Slalom and the other way for gcc shows only through the branches that follow it.
"""

import argparse
import json
import os
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import common
from common import Task

HERE = Path(__file__).resolve().parent
Line = tuple[str, int]


@dataclass
class Lines:
    """One compiler's branches on each line, and how many of them were taken."""

    total: Counter[Line] = field(default_factory=Counter)
    taken: Counter[Line] = field(default_factory=Counter)
    runs: Counter[Line] = field(default_factory=Counter)


@dataclass
class Tally:
    """What became of the branches that Slalom reports."""

    again: int = 0
    missed: int = 0
    unmatched: int = 0
    remark: str = ""


def call(command: list[str], folder: Path) -> bytes:
    done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if done.returncode != 0:
        message = done.stderr.decode(errors="replace").strip().splitlines()[-3:]
        raise ValueError(f"{command[0]} exits {done.returncode}: {' | '.join(message)}")
    return done.stdout


def build(task: Task, folder: Path, flags: list[str]) -> list[str]:
    """Builds `folder/program`, and names the object files that have counters."""
    gcc = ["gcc", task.model_flag(flags), "-O0", "-w", "-fno-pie", "-no-pie"]
    objects = [f"{index}.o" for index in range(len(task.sources()))]
    for source, name in zip(task.sources(), objects, strict=True):
        counting = ["--coverage", "-fdata-sections", "-fcommon", *common.clang_flags(flags)]
        call([*gcc, *counting, "-c", str(source), "-o", name], folder)
    if len(objects) == 1:
        # The harness and libgcov must not get the program's own malloc or read.
        call(["objcopy", "--keep-global-symbol=main", *objects], folder)
    harness = [str(HERE / "nondet.c"), str(HERE / "gcov_driver.c"), "-T", str(HERE / "counters.ld")]
    libraries = ["-lgcov", "-lm", "-Wl,--unresolved-symbols=ignore-all"]
    call([*gcc, *objects, *harness, *libraries, "-o", "program"], folder)
    return objects


def gcc_lines(task: Task, home: Path, flags: list[str]) -> Lines:
    folder = common.fresh(home / "gcc")
    objects = build(task, folder, flags)
    with (folder / "values").open("w") as values:
        for test in sorted(home.glob("out/test-suite/*.xml")):
            root = ElementTree.parse(test).getroot()
            if root.tag == "testcase":
                print(*(value.text for value in root.iter("input")), file=values)
    call([*common.confinement(task, folder), "./program"], folder)
    lines = Lines()
    for report in call(["gcov", "-b", "--json-format", "--stdout", *objects], folder).splitlines():
        for file in json.loads(report)["files"]:
            for line in file["lines"]:
                key = (os.path.basename(file["file"]), line["line_number"])
                lines.runs[key] += line["count"] != 0
                lines.total[key] += len(line["branches"])
                lines.taken[key] += sum(branch["count"] > 0 for branch in line["branches"])
    return lines


def slalom_lines(options: argparse.Namespace, task: Task, home: Path) -> Lines:
    lines = Lines()
    for branch in common.replay(options.slalom, task, home / "out", options.flags)["branches"]:
        key = (os.path.basename(branch["file"]), branch["line"])
        lines.total[key] += 1
        lines.taken[key] += branch["covered"]
    return lines


def compare(ours: Lines, gcc: Lines, reported: int) -> Tally:
    tally = Tally(missed=max(0, reported - ours.taken.total()))
    places = ["not in Slalom's own replay"] if tally.missed else []
    for line, covered in ours.taken.items():
        if gcc.total[line] == ours.total[line]:
            again = min(covered, gcc.taken[line])
        elif line in gcc.runs and not gcc.runs[line]:
            again = 0
        else:
            tally.unmatched += covered
            continue
        tally.again += again
        tally.missed += covered - again
        if again < covered:
            places.append(f"{line[0]}:{line[1]}")
    tally.remark = ", ".join(places[:3])
    return tally


def measure(options: argparse.Namespace, task: Task) -> Tally | str:
    """The task's tally, or why it has none."""
    home = task.home(options.work)
    if not options.reuse:
        common.run(options.slalom, task, common.fresh(home), options.time, options.flags)
    try:
        coverage = json.loads((home / "out/summary.json").read_text())["coverage"]
        if coverage is None:
            return "the run did not search"
        ours, gcc = slalom_lines(options, task, home), gcc_lines(task, home, options.flags)
    except (OSError, ValueError) as error:
        return str(error)
    return compare(ours, gcc, coverage["branches"]["covered"])


def main() -> int:
    parser = common.argument_parser(__doc__, "replay_gcc", seconds=5)
    parser.add_argument("--reuse", action="store_true", help="take each suite from WORK/TASK/out")
    options = common.parse(parser)
    print(f"{'again':>8} {'missed':>8} {'unmatched':>10}  task")
    tallies = []
    results = common.on_cores(partial(measure, options), options.tasks, options.jobs)
    for task, result in zip(options.tasks, results, strict=True):
        if isinstance(result, str):
            print(f"{'-':>8} {'-':>8} {'-':>10}  {task.name}  {result}", flush=True)
            continue
        tallies.append(result)
        figures = f"{result.again:8} {result.missed:8} {result.unmatched:10}"
        print(f"{figures}  {task.name}  {result.remark}".rstrip(), flush=True)
    again, missed = sum(t.again for t in tallies), sum(t.missed for t in tallies)
    if again + missed:
        print(
            f"{again / (again + missed):.2%} of {again + missed} branches are reached again;",
            f"{sum(t.unmatched for t in tallies)} more are unmatched;",
            f"{len(tallies)} of {len(options.tasks)} tasks were measured",
        )
    return int(len(tallies) < len(options.tasks))


if __name__ == "__main__":
    sys.exit(main())
