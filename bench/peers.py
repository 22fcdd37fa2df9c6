#!/usr/bin/env python3
"""Compare Slalom with libFuzzer and AFL++ on one libFuzzer harness.

    bench/peers.py target/release/slalom harness.c library.c -- -Iinclude -lm

Each tool gets one core, no seeds, the same time and the same longest input. Slalom's time includes
its build, and the others' does not. libFuzzer is built with -O2 and uses its value profile; it is
started again if a crash ends it. AFL++ runs in persistent mode, with a CmpLog build.

Coverage is llvm-cov's count of branches, in all files but the harness, when the saved inputs are
replayed. Results are kept, so a tool runs again only if it, the code or the settings have changed.
"""

import argparse
import hashlib
import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import common

CLANG, AFL_CLANG = "clang-19", "afl-clang-fast"
DRIVER = Path(__file__).resolve().parent / "peers_driver.c"
AFL_SETTINGS = ("NO_UI", "NO_AFFINITY", "SKIP_CPUFREQ", "I_DONT_CARE_ABOUT_MISSING_CRASHES")
BUILDS = {
    "coverage": [
        *(CLANG, "-fprofile-instr-generate", "-fcoverage-mapping", str(DRIVER)),
        *("-mllvm", "-runtime-counter-relocation"),
    ],
    "libfuzzer": [CLANG, "-O2", "-fsanitize=fuzzer"],
    "afl": [AFL_CLANG, "-O2", "-fsanitize=fuzzer"],
    "cmplog": ["env", "AFL_LLVM_CMPLOG=1", AFL_CLANG, "-O2", "-fsanitize=fuzzer"],
}
NEEDS = {"slalom": [], "libfuzzer": ["libfuzzer"], "afl": ["afl", "cmplog"]}


@dataclass(frozen=True)
class Job:
    """One run of one tool, in a folder of its own."""

    options: argparse.Namespace
    builds: Path
    tool: str
    seed: int
    home: Path


@dataclass(frozen=True)
class Result:
    covered: int
    branches: int
    speed: float


Fuzzed = tuple[list[Path], int]
"""The inputs that a run saved, and its executions."""


def call(command: Sequence[object]) -> str:
    """The output of a command that must succeed."""
    words = [str(word) for word in command]
    if not shutil.which(words[0]):
        sys.exit(f"{words[0]} is not installed: it is in Debian's clang-19, llvm-19 or afl++")
    done = subprocess.run(words, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stdout


def confined(job: Job, command: Sequence[object], seconds: float, given: str = "") -> str:
    """Runs foreign code, which may write only to the job's folder. Returns the end of its log."""
    home = str(job.home)
    words = [*common.BWRAP, "--bind", home, home, "--chdir", home, *map(str, command)]
    with (job.home / "log").open("a+b") as log:
        start = log.tell()
        try:
            subprocess.run(
                words, input=given.encode(), stdout=log, stderr=log, timeout=seconds, check=False
            )
        except subprocess.TimeoutExpired:
            print(f"{job.tool} had to be killed: see {log.name}", file=sys.stderr)
        log.seek(max(start, log.seek(0, os.SEEK_END) - 100_000))
        return log.read().decode(errors="replace")


def slalom(job: Job) -> Fuzzed:
    options, out = job.options, job.home / "out"
    command = [options.slalom, "run", *options.sources, "--out", out, f"--seed={job.seed}"]
    command += [f"--time={options.time}", f"--max-length={options.max_length}", *options.flag]
    (job.home / "log").write_text(call([*command, "--", *options.flags]))
    executions = json.loads((out / "summary.json").read_text())["executions"]
    return list(out.glob("corpus/*")), executions


def libfuzzer(job: Job) -> Fuzzed:
    corpus, end = common.fresh(job.home / "corpus"), time.monotonic() + job.options.time
    executions, starts = 0, 0
    while (left := end - time.monotonic()) > 0.5:
        command = [job.builds / "libfuzzer", corpus, "-use_value_profile=1", "-timeout=1"]
        command += [f"-max_len={job.options.max_length}", f"-max_total_time={round(left)}"]
        command += [f"-seed={1 + job.seed + 1000 * starts}", "-print_final_stats=1"]
        log = confined(job, [*command, "-verbosity=0", "-close_fd_mask=3"], left + 30)
        executions += sum(map(int, re.findall(r"number_of_executed_units: *(\d+)", log)))
        starts += 1
    faults = [file for kind in ("crash", "timeout", "oom") for file in job.home.glob(f"{kind}-*")]
    return [*corpus.iterdir(), *faults], executions


def afl(job: Job) -> Fuzzed:
    # AFL++ cannot start from nothing.
    (common.fresh(job.home / "in") / "first").write_bytes(b"\n")
    command: list[object] = ["env", *(f"AFL_{name}=1" for name in AFL_SETTINGS), "afl-fuzz"]
    command += ["-i", "in", "-o", "out", "-s", job.seed, "-G", job.options.max_length]
    command += ["-V", math.ceil(job.options.time), "-c", job.builds / "cmplog", "-l", "2"]
    confined(job, [*command, "--", job.builds / "afl"], job.options.time + 30)
    stats = job.home / "out/default/fuzzer_stats"
    executions = re.search(r"execs_done *: *(\d+)", stats.read_text()) if stats.exists() else None
    if not executions:
        sys.exit(f"AFL++ did not run: see {job.home / 'log'}")
    return list(stats.parent.glob("*/id:*")), int(executions[1])


TOOLS: dict[str, Callable[[Job], Fuzzed]] = {"slalom": slalom, "libfuzzer": libfuzzer, "afl": afl}


def coverage(job: Job, inputs: Sequence[Path]) -> tuple[int, int]:
    """How many of the library's branches the inputs take, and how many there are."""
    program, profile = job.builds / "coverage", job.home / "profile"
    # With %c the counters live in the file, which every process shares.
    command = ["env", "LLVM_PROFILE_FILE=counts%c", program]
    confined(job, command, 600, "".join(f"{path}\n" for path in inputs))
    call(["llvm-profdata-19", "merge", job.home / "counts", "-o", profile])
    report = call(["llvm-cov-19", "export", "-summary-only", "-instr-profile", profile, program])
    counts = [
        file["summary"]["branches"]
        for file in json.loads(report)["data"][0]["files"]
        if Path(file["filename"]).resolve() not in (job.options.sources[0], DRIVER)
    ]
    return sum(count["covered"] for count in counts), sum(count["count"] for count in counts)


def measure(job: Job) -> Result:
    saved = job.home / "result.json"
    if not saved.exists():
        common.fresh(job.home)
        began = time.monotonic()
        inputs, executions = TOOLS[job.tool](job)
        speed = executions / (time.monotonic() - began)
        saved.write_text(json.dumps(asdict(Result(*coverage(job, inputs), speed))))
    return Result(**json.loads(saved.read_text()))


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def build(options: argparse.Namespace, builds: Path, name: str) -> None:
    if not (builds / name).exists():
        builds.mkdir(parents=True, exist_ok=True)
        call([*BUILDS[name], "-w", *options.sources, *options.flags, "-o", builds / name])


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog="Flags after -- go to every compiler.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("slalom", type=Path, help="the binary")
    add("sources", type=Path, nargs="+", help="the harness, and then the library's C files")
    add("--tool", action="append", choices=list(TOOLS), help="a tool to run; repeatable [all]")
    add("--time", type=float, default=60, help="seconds for each run [%(default)s]")
    add("--runs", type=int, default=3, help="runs of each tool [%(default)s]")
    add("--max-length", type=int, default=4096, help="bytes of an input [%(default)s]")
    add("--flag", action="append", default=[], help="a flag for `slalom run`, as --flag=--m32")
    add("--work", type=Path, default=common.REPOSITORY / "target/bench/peers", help="[%(default)s]")
    add("--jobs", type=int, default=1, help="how many cores to use [%(default)s]")
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    options = parser.parse_intermixed_args(words[:split])
    options.flags = words[split + 1 :]
    options.slalom, options.work = options.slalom.resolve(), options.work.resolve()
    options.sources = [source.resolve() for source in options.sources]
    for file in (options.slalom, *options.sources):
        if not file.is_file():
            parser.error(f"{file} is not a file")
    if min(options.time, options.runs, options.max_length, options.jobs) < 1:
        parser.error("--time, --runs, --max-length and --jobs must be at least 1")
    return options


def main() -> int:
    options = parse()
    code = call([CLANG, "-E", "-w", *options.sources, *options.flags])
    builds = options.work / digest(code, options.flags, BUILDS)
    print(f"{'tool':10} {'branches':>8} {'of':>6} {'runs/s':>9}  each run")
    for tool in options.tool or TOOLS:
        for name in ("coverage", *NEEDS[tool]):
            build(options, builds, name)
        own = (options.slalom.read_bytes(), options.flag) if tool == "slalom" else ()
        folder = builds / f"{tool}-{digest(options.time, options.max_length, own)}"
        job = partial(Job, options, builds, tool)
        jobs = [job(seed, folder / str(seed)) for seed in range(options.runs)]
        results = list(common.on_cores(measure, jobs, options.jobs))
        covered = [result.covered for result in results]
        speed = statistics.median(result.speed for result in results)
        median = f"{statistics.median(covered):8g} {results[0].branches:6}"
        print(f"{tool:10} {median} {speed:9.0f}  {' '.join(map(str, covered))}", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
