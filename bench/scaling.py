#!/usr/bin/env python3
"""Measure what more cores give, and what a client costs its server.

    bench/scaling.py target/release/slalom TASKS
    bench/scaling.py target/release/slalom TASKS --clients 32

Without --clients: the executions a second of --jobs N over those of --jobs 1. With it: a server on
the first core, and clients on the others. Bytes are those of the loopback interface, TLS and TCP
included, so nothing else may use it. Tasks whose search ends early are left out.
"""

import argparse
import os
import re
import secrets
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import common
from common import Json, Task

SETTLE_SECONDS = 2.0
"""What happens this long after the last client has connected counts as joining."""

Row = dict[str, float]


def speed(summary: Json) -> float | None:
    """Executions a second, if the search lasted until it was stopped."""
    if summary.get("stop_reason") not in ("time", "signal") or not summary["search_seconds"]:
        return None
    return float(summary["executions"] / summary["search_seconds"])


def measure_jobs(options: argparse.Namespace, task: Task) -> Row | None:
    speeds = []
    for jobs in (1, options.jobs or len(os.sched_getaffinity(0))):
        home = common.fresh(task.home(options.work) / f"jobs{jobs}")
        flags = ["--jobs", str(jobs), *options.flags]
        found = speed(common.run(options.slalom, task, home, options.time, flags).summary)
        if not found:
            return None
        speeds.append(found)
    return {"one job/s": speeds[0], "all jobs/s": speeds[1], "ratio": speeds[1] / speeds[0]}


@contextmanager
def running(
    cores: list[int], start: Callable[[], subprocess.Popen[bytes]]
) -> Iterator[subprocess.Popen[bytes]]:
    """A process on these cores, which is ended afterwards."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        process = start()
    finally:
        os.sched_setaffinity(0, allowed)
    try:
        yield process
    finally:
        process.terminate()
        process.wait()


def costs(server: int) -> tuple[float, float, int]:
    """The time, the CPU seconds of the server's threads but for its search's, and the bytes."""
    threads = [one for one in Path(f"/proc/{server}/task").iterdir() if one.name != str(server)]
    nanoseconds = sum(int((one / "schedstat").read_text().split()[0]) for one in threads)
    sent = int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())
    return time.monotonic(), nanoseconds / 1e9, sent


def wait_until(server: subprocess.Popen[bytes], happened: Callable[[], bool]) -> None:
    while not happened():
        if server.poll() is not None:
            raise FileNotFoundError("the server has ended")
        time.sleep(0.01)


def serve(options: argparse.Namespace, task: Task, home: Path) -> Row:
    """What the clients of one run cost together."""
    first, *others = sorted(os.sched_getaffinity(0))
    flags = ["--time", "1h", "--listen", "0", *options.flags]
    log = home / "log"
    with running([first], lambda: common.start(options.slalom, task, home, flags)) as server:
        wait_until(server, lambda: any(home.glob("out/test-suite/test-*.xml")))
        address = re.findall(r"Listening on (\S+)", log.read_text())[0]
        command = [options.slalom, "client", address, "--jobs", str(options.clients)]
        before = costs(server.pid)
        with running(others or [first], lambda: subprocess.Popen(command, stderr=subprocess.DEVNULL)):
            wait_until(server, lambda: log.read_text().count(" joined") >= options.clients)
            time.sleep(SETTLE_SECONDS)
            joined = costs(server.pid)
            time.sleep(options.time)
            after = costs(server.pid)
    seconds = after[0] - joined[0]
    return {
        "join kB": (joined[2] - before[2]) / 1e3,
        "join ms": (joined[1] - before[1]) * 1e3,
        "kB/s": (after[2] - joined[2]) / 1e3 / seconds,
        "ms/s": (after[1] - joined[1]) * 1e3 / seconds,
    }


def measure_clients(options: argparse.Namespace, task: Task) -> Row | None:
    home = common.fresh(task.home(options.work) / "clients")
    try:
        row = {name: cost / options.clients for name, cost in serve(options, task, home).items()}
    except (FileNotFoundError, ProcessLookupError):
        return None
    summary = common.read_summary(home)
    if not speed(summary):
        return None
    seconds = summary["search_seconds"]
    theirs = sum(member["executions"] for member in summary["team"]) / seconds
    row["runs/s"] = theirs / options.clients
    return row


def main() -> int:
    parser = common.argument_parser(__doc__, "scaling", seconds=10)
    parser.add_argument("--clients", type=int, help="measure this many clients")
    options = common.parse(parser)
    if options.clients is not None and options.clients < 1:
        parser.error("--clients must be at least 1")
    os.environ["SLALOM_SECRET"] = secrets.token_hex(16)
    rows: list[Row] = []
    for task in options.tasks:
        row = (measure_clients if options.clients else measure_jobs)(options, task)
        if row:
            if not rows:
                print("".join(f"{name:>14}" for name in row))
            print("".join(f"{value:14.2f}" for value in row.values()), task.name, flush=True)
            rows.append(row)
    if not rows:
        print(f"No search lasted: see the logs in {options.work}")
        return 1
    medians = (statistics.median(row[name] for row in rows) for name in rows[0])
    print("".join(f"{value:14.2f}" for value in medians), f"median over {len(rows)} tasks")
    return 0


if __name__ == "__main__":
    sys.exit(main())
