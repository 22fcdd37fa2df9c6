#!/usr/bin/env python3
"""Compare the MC/DC figure of a run with that of llvm-cov on its exported tests.

    slalom run parse.c --goal mcdc
    bench/mcdc.py target/release/slalom slalom-out

Start it where the run was started. The exported file is built by the command that `slalom export`
prints, with clang and its flags for coverage, and runs under bwrap. For a program from slalom-cc,
set OBJECTS to its sources. The exit code is 1 if the figures differ.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import common

COMPILER = "clang-19 -w -fprofile-instr-generate -fcoverage-mapping -fcoverage-mcdc -iquote ."
"""Without the last flag, a source that a harness includes is a system header, and not measured."""


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(slalom: str, out: Path, work: Path) -> tuple[int, int]:
    """The conditions that llvm-cov finds a pair for, and all, outside Slalom's own files."""
    binary, merged = work / "regression", work / "merged"
    printed = output(slalom, "export", out, "-o", binary.with_suffix(".c")).splitlines()
    _, arguments = printed[1].split(" && ")[0].split(maxsplit=1)
    output("bash", "-c", f"{COMPILER} {arguments} -fno-sanitize=all")
    variables = {"LLVM_PROFILE_FILE": str(work / "%m.profraw"), "TMPDIR": str(work)}
    confined = [*common.BWRAP, "--bind", str(work), str(work), str(binary)]
    # The tests of findings fail.
    subprocess.run(confined, env=os.environ | variables, stdout=subprocess.DEVNULL, check=False)
    output("llvm-profdata-19", "merge", "-o", merged, *work.glob("*.profraw"))
    exported = output("llvm-cov-19", "export", "--summary-only", "--instr-profile", merged, binary)
    figures = [
        file["summary"]["mcdc"]
        for file in json.loads(exported)["data"][0]["files"]
        if Path(file["filename"]).resolve().parent not in (work, out.resolve())
    ]
    return sum(one["covered"] for one in figures), sum(one["count"] for one in figures)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("slalom", help="the binary")
    parser.add_argument("out", type=Path, help="the output folder of a run with --goal mcdc")
    args = parser.parse_args()
    own = json.loads((args.out / "summary.json").read_text())["coverage"]["mcdc"]
    with tempfile.TemporaryDirectory() as work:
        covered, total = measure(args.slalom, args.out, Path(work).resolve())
    print(f"Slalom {own['covered']} of {own['total']}, llvm-cov {covered} of {total}")
    return int((own["covered"], own["total"]) != (covered, total))


if __name__ == "__main__":
    sys.exit(main())
