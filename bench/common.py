"""What the benchmarks share: their arguments, their tasks, and pinned runs of Slalom."""

import argparse
import glob
import json
import os
import queue
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

REPOSITORY = Path(__file__).resolve().parent.parent
EXAMPLES = REPOSITORY / "examples"
BWRAP = (
    *("bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--unshare-all"),
    *("--die-with-parent", "--new-session", "--cap-drop", "ALL"),
)
HANG_SECONDS = 30
"""A run that takes this much longer than its time is killed."""

Json = dict[str, Any]
Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Task:
    """A C program or a task file."""

    path: Path
    name: str

    def home(self, work: Path) -> Path:
        """The folder for this task's runs."""
        return work / self.name.replace("/", "_")

    def sources(self) -> list[Path]:
        """The C files."""
        if self.path.suffix not in (".yml", ".yaml"):
            return [self.path]
        text = self.path.read_text(errors="replace")
        entry = re.search(r"^input_files:(.*(?:\n\s*-.*)*)", text, re.MULTILINE)
        names = re.findall(r"[^\s'\"\[\],]+\.[ci]\b", entry[1]) if entry else []
        patterns = (os.path.join(glob.escape(str(self.path.parent)), name) for name in names)
        return [Path(found) for pattern in patterns for found in sorted(glob.glob(pattern))]

    def model_flag(self, flags: Sequence[str]) -> str:
        """The compiler flag for the data model, given Slalom's flags."""
        is_task = self.path.suffix in (".yml", ".yaml")
        text = self.path.read_text(errors="replace") if is_task else ""
        return "-m32" if "--m32" in flags or re.search(r"data_model:\W*ILP32", text) else "-m64"


@dataclass(frozen=True)
class Finished:
    """How a run of Slalom went. `status` is None if it had to be killed."""

    status: int | None
    seconds: float
    log: str
    summary: Json


def argument_parser(manual: str | None, name: str, seconds: float) -> argparse.ArgumentParser:
    """A parser with the arguments that every benchmark takes."""
    parser = argparse.ArgumentParser(
        description=manual,
        epilog="Flags after -- are passed on to `slalom run`.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("slalom", type=Path, help="the binary")
    add("tasks", type=Path, nargs="*", help="programs, task files, folders, lists [examples/*.c]")
    add("--corpus", type=Path, default=os.environ.get("CORPUS"), help="root of lists [$CORPUS]")
    add("--time", type=float, default=seconds, help="seconds for each run [%(default)s]")
    add("--work", type=Path, default=REPOSITORY / "target/bench" / name, help="[%(default)s]")
    add("--jobs", type=int, help="how many cores to use [all]")
    return parser


def parse(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """The options, with what follows `--` as `flags`."""
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    options = parser.parse_intermixed_args(words[:split])
    options.flags = words[split + 1 :]
    options.slalom, options.work = options.slalom.resolve(), options.work.resolve()
    if not (options.slalom.is_file() and os.access(options.slalom, os.X_OK)):
        parser.error(f"{options.slalom} is not a program that can be run")
    # The examples in folders of their own need further sources or flags.
    paths = options.tasks or sorted(EXAMPLES.glob("*.c"))
    options.tasks = [task for path in paths for task in find(path, options.corpus)]
    if not options.tasks:
        parser.error("no task was found")
    if len({task.home(options.work) for task in options.tasks}) < len(options.tasks):
        parser.error("two tasks have the same name")
    return options


def find(path: Path, corpus: Path | None) -> list[Task]:
    """The tasks that one argument names.

    A folder gives its task files at any depth, or its C files if it has none. A list has one
    path, or one JSON object with a "task", on each line.
    """
    if not path.exists():
        sys.exit(f"{path} does not exist")
    if path.is_dir():
        files = [f for f in path.rglob("*.yml") if b"input_files" in f.read_bytes()]
        files = files or list(path.rglob("*.c"))
        return [Task(file.resolve(), str(file.relative_to(path))) for file in sorted(files)]
    if path.suffix in (".c", ".i", ".yml", ".yaml"):
        path = path.resolve()
        root = corpus.resolve() if corpus else Path.cwd()
        return [Task(path, str(path.relative_to(root if path.is_relative_to(root) else "/")))]
    lines = [line.strip() for line in path.read_text().splitlines()]
    lines = [line for line in lines if line and not line.startswith("#")]
    names = [json.loads(line)["task"] if line.startswith("{") else line for line in lines]
    tasks = [Task(((corpus or path.parent) / name).resolve(), name) for name in names]
    for task in tasks:
        if not task.path.is_file():
            sys.exit(f"{path} names {task.path}, which does not exist: check --corpus")
    return tasks


def on_cores(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int | None
) -> Iterator[Result]:
    """Maps `work` over `items`. Each thread, and what it starts, is pinned to its own core."""
    cores: queue.SimpleQueue[int] = queue.SimpleQueue()
    for core in sorted(os.sched_getaffinity(0))[:jobs]:
        cores.put(core)

    def pin() -> None:
        os.sched_setaffinity(0, {cores.get()})

    pool = ThreadPoolExecutor(cores.qsize(), initializer=pin)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)


def fresh(folder: Path) -> Path:
    """Makes `folder` an empty one."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def confinement(task: Task, home: Path) -> list[str]:
    """What goes before a command that runs a foreign program outside Slalom's sandbox."""
    if task.path.is_relative_to(EXAMPLES):
        return []
    return [*BWRAP, "--bind", str(home), str(home), "--chdir", str(home)]


def start(
    slalom: Path, task: Task, home: Path, flags: Sequence[str], *, confine: bool = False
) -> subprocess.Popen[bytes]:
    """Starts `slalom run`, with `out`, `tmp` and `log` in `home`."""
    prefix = confinement(task, home) if confine or "--no-sandbox" in flags else []
    command = [*prefix, str(slalom), "run", str(task.path), "--out", "out", *flags]
    environment = {**os.environ, "TMPDIR": str(fresh(home / "tmp"))}
    with (home / "log").open("wb") as log:
        return subprocess.Popen(
            command, cwd=home, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )


def run(
    slalom: Path,
    task: Task,
    home: Path,
    seconds: float,
    flags: Sequence[str],
    *,
    confine: bool = False,
) -> Finished:
    """Runs `slalom run` to its end."""
    began = time.monotonic()
    process = start(slalom, task, home, ["--time", str(seconds), *flags], confine=confine)
    try:
        status = process.wait(seconds + HANG_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
        status = None
    took = time.monotonic() - began
    return Finished(status, took, (home / "log").read_text(errors="replace"), read_summary(home))


def read_summary(home: Path) -> Json:
    """The summary of the run in `home`, which is empty if it wrote none."""
    summary = home / "out/summary.json"
    figures: Json = json.loads(summary.read_text()) if summary.exists() else {}
    return figures


def clang_flags(flags: Sequence[str]) -> list[str]:
    """Those of Slalom's flags that are for the compiler."""
    return list(flags[flags.index("--") + 1 :]) if "--" in flags else []


def replay(slalom: Path, task: Task, out: Path, flags: Sequence[str]) -> Json:
    """The result of `slalom replay --json`. Raises ValueError if the suite is refused."""
    command = [str(slalom), "replay", str(task.path), str(out), "--json"]
    command += ["--m32"] if "--m32" in flags else []
    done = subprocess.run([*command, "--", *clang_flags(flags)], capture_output=True, check=False)
    if done.returncode != 0:
        raise ValueError(f"replay exits {done.returncode}: {done.stderr.decode(errors='replace')}")
    result: Json = json.loads(done.stdout)
    return result
