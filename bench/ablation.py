#!/usr/bin/env python3
"""Measure what the search loses without each of its parts, and without groups of them.

    bench/ablation.py target/release/slalom TASKS --time 2
    bench/ablation.py target/release/slalom TASKS --time 8 -- --goal error
    bench/ablation.py target/release/slalom --commands LIBRARIES.txt --time 8

A run's value is the share of the branches that it covers, or with `--goal error` whether it reaches
the error. Each program is first searched with every part, once for each seed. A configuration then
gets the first seed on each program where one of its parts has run, and the other seeds too unless
all those runs agree. Runs are kept in WORK/runs.jsonl as they end, and none is made twice.
The programs of `--commands` are built beforehand, with `slalom build`.
"""

import argparse
import json
import math
import os
import shlex
import statistics
import subprocess
import sys
import threading
from dataclasses import asdict, dataclass
from pathlib import Path

import common
from common import Task

STAGES = [
    *("domains", "hints", "library", "descent", "walks", "mutation", "indirect"),
    *("counters", "saturation", "raised-limits", "plain", "solver", "exploration"),
    *("havoc", "replacement", "fields", "grammar", "sizes", "nesting", "transitions", "calls"),
]
FEEDBACK = ["closeness", "hit-counts", "states", "paths", "group-testing", "scheduler"]
FEEDBACK += ["approaches"]
NEEDS = {
    **dict.fromkeys(["finite-domain", "inverse", "newton", "all-guards"], "solver"),
    "skimming": "exploration",
    **dict.fromkeys(["tokens", "checksums", "contexts", "windows", "filter"], "havoc"),
}
"""The analysis that has to have run for a part to matter, where that is not the part itself."""
GROUPS = [
    "hints,descent",
    "counters,saturation",
    "walks,mutation",
    "states,paths,hit-counts",
    "replacement,fields",
    "finite-domain,inverse,newton",
]
"""Parts that can stand in for each other."""


@dataclass(frozen=True)
class Run:
    """One search. `needed` is the executions up to its last new test."""

    program: str
    disabled: str
    seed: int
    value: float
    executions: int
    needed: int
    analyses: list[str]


class Runs:
    """The runs that were made, in this call or an earlier one."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.lock = options, threading.Lock()
        options.work.mkdir(parents=True, exist_ok=True)
        self.file: Path = options.work / "runs.jsonl"
        lines = self.file.read_text().splitlines() if self.file.exists() else []
        runs = (Run(**json.loads(line)) for line in lines)
        self.known = {(run.program, run.disabled, run.seed): run for run in runs}

    def get(self, task: Task, disabled: str, seed: int, baseline: list[Run]) -> Run:
        """A run. One that soon has all that the `baseline` ever had is not searched further."""
        key = task.name, disabled, seed
        if key not in self.known:
            best = max((run.value for run in baseline), default=math.inf)
            enough = 4 * max((run.needed for run in baseline), default=0) + 2000
            is_quick = any(3 * enough < run.executions for run in baseline)
            run = self.search(task, disabled, seed, enough) if is_quick else None
            if run is None or run.value < best:
                run = self.search(task, disabled, seed, None)
            with self.lock, self.file.open("a") as file:
                print(json.dumps(asdict(run)), file=file)
                self.known[key] = run
        return self.known[key]

    def search(self, task: Task, disabled: str, seed: int, executions: int | None) -> Run:
        options = self.options
        home = common.fresh(task.home(options.work))
        flags = [f"--seed={seed}", "--sanitize=none", "--jobs=1"]
        flags += [f"--disable={part}" for part in disabled.split(",") if part]
        flags += [f"--max-executions={executions}"] if executions else []
        flags += [] if disabled else [f"--record={home / 'record'}"]
        flags += [*options.flags, *options.arguments.get(task, [])]
        finished = common.run(options.slalom, task, home, options.time, flags, confine=True)
        summary = finished.summary
        if not summary:
            sys.exit(f"{task.name} has no result:\n{finished.log}")
        # A run whose build has used up its time has no coverage.
        branches = summary["coverage"]["branches"] if summary["coverage"] else {"covered": 0}
        value = branches["covered"] / (branches.get("total") or 1)
        if summary["config"]["goal"] == "error":
            value = summary["error_reached"]
        done = needed = 0
        for line in (home / "record").open() if (home / "record").exists() else []:
            activation = json.loads(line)
            done += activation["executions"]
            needed = done if activation["finds"] else needed
        common.fresh(home).rmdir()
        analyses = list(summary["analyses"])
        return Run(task.name, disabled, seed, 100 * value, summary["executions"], needed, analyses)


def build(options: argparse.Namespace, task: Task) -> None:
    """Fills the cache, from the folder that the program's runs start in."""
    command = [options.slalom, "build", task.path, "--sanitize=none", *options.arguments[task]]
    home = common.fresh(task.home(options.work))
    done = subprocess.run(command, cwd=home, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{task.name} does not build:\n{done.stderr}")


def values(runs: Runs, task: Task, disabled: str) -> list[float] | None:
    """The value for each seed. None if no part that is turned off would have run."""
    seeds = range(runs.options.seeds)
    baseline = [runs.get(task, "", seed, []) for seed in seeds]
    if not disabled:
        return [run.value for run in baseline]
    active = {name for run in baseline for name in run.analyses} | set(FEEDBACK)
    if not any(NEEDS.get(part, part) in active for part in disabled.split(",")):
        return None
    first = runs.get(task, disabled, 0, baseline).value
    if all(run.value == first for run in baseline):
        return [first for _ in seeds]
    return [runs.get(task, disabled, seed, baseline).value for seed in seeds]


def describe(disabled: str, tasks: list[Task], pairs: list[tuple[list[float], list[float]]]) -> str:
    """A row: the mean change, its standard error, and the programs that lose with every seed."""
    change = statistics.fmean(statistics.fmean(own) - statistics.fmean(base) for own, base in pairs)
    changed = [(own, base) for own, base in pairs if own is not base]
    variance = sum(statistics.variance(side) / len(side) for pair in changed for side in pair)
    lost = [task.path.stem for task, (own, base) in zip(tasks, pairs) if max(own) < min(base)]
    return f"{change:+7.2f} {math.sqrt(variance) / len(pairs):5.2f}  {disabled}  {' '.join(lost)}"


def main() -> int:
    parser = common.argument_parser(__doc__, "ablation", seconds=2)
    parser.add_argument("--seeds", type=int, default=3, help="at least 2 [%(default)s]")
    parser.add_argument("--commands", type=Path, help="on each line, a source and more arguments")
    parser.add_argument("--only", nargs="+", help="configurations: parts, joined by commas [all]")
    options = common.parse(parser)
    lines = options.commands.read_text().splitlines() if options.commands else []
    commands = [shlex.split(line) for line in lines]
    options.arguments = {Task(Path(first), Path(first).stem): rest for first, *rest in commands}
    tasks, runs = list(options.arguments) or options.tasks, Runs(options)
    os.environ["XDG_CACHE_HOME"] = str(options.work / "cache")
    list(common.on_cores(lambda task: build(options, task), options.arguments, options.jobs))

    def measure(disabled: str) -> list[list[float] | None]:
        return list(common.on_cores(lambda t: values(runs, t, disabled), tasks, options.jobs))

    baseline = [found or [] for found in measure("")]
    means = (statistics.fmean(found[seed] for found in baseline) for seed in range(options.seeds))
    print("With every part:", *(f"{mean:.2f}" for mean in means))
    print(" change error  turned off, and the programs that lose with every seed")
    for disabled in options.only or [*dict.fromkeys([*STAGES, *FEEDBACK, *NEEDS]), *GROUPS]:
        pairs = [(own or base, base) for own, base in zip(measure(disabled), baseline, strict=True)]
        print(describe(disabled, tasks, pairs), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
