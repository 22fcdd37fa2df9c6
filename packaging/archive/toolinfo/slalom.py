"""BenchExec's tool-info module for Slalom."""

# BenchExec has no type annotations.
# mypy: disable-error-code="import-not-found, import-untyped, misc"

import argparse
import os
from collections.abc import Sequence

from benchexec import result
from benchexec.tools.template import BaseTool2, UnsupportedFeatureException

DATA_MODELS = {"ILP32": ["--m32"], "LP64": []}
FAILURES = {2: "bad input", 3: "does not build", 4: "fault"}


class Tool(BaseTool2):
    """
    Tool info for Slalom, a gray-box test generator for C.
    The test suite is written to slalom-out/test-suite/.
    """

    REQUIRED_PATHS = ("bin", "slalom-tools")

    def name(self) -> str:
        return "Slalom"

    def executable(self, tool_locator: BaseTool2.ToolLocator) -> str:
        return str(tool_locator.find_executable("slalom", subdir="bin"))

    def version(self, executable: str) -> str:
        return str(self._version_from_tool(executable, line_prefix="slalom"))

    def program_files(self, executable: str) -> list[str]:
        if not os.path.isdir(os.path.join(os.path.dirname(executable), "..", "slalom-tools")):
            return [executable]
        paths = self.REQUIRED_PATHS
        return list(self._program_files_from_executable(executable, paths, parent_dir=True))

    def cmdline(
        self,
        executable: str,
        options: Sequence[str],
        task: BaseTool2.Task,
        rlimits: BaseTool2.ResourceLimits,
    ) -> list[str]:
        """Slalom refuses a repeated flag, so those in the definition take the place of ours."""
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        for flag in ("--goal", "--time", "--jobs"):
            parser.add_argument(flag)
        given, others = parser.parse_known_args(options)

        data_model = (task.options or {}).get("data_model", "LP64")
        if data_model not in DATA_MODELS:
            raise UnsupportedFeatureException(f"Slalom has no data model '{data_model}'")
        flags = [flag for flag in DATA_MODELS[data_model] if flag not in others]
        if task.property_file and not given.goal:
            flags += ["--goal", task.property_file]
        if not given.time and (seconds := time_allowed(rlimits, given.jobs)):
            flags += ["--time", f"{seconds:.1f}"]
        # Without a container, all runs have the same working folder.
        if "--force" not in others and "--resume" not in others:
            flags.append("--force")
        return [executable, "run", *task.input_files, *flags, *options]

    def determine_result(self, run: BaseTool2.Run) -> str:
        code = run.exit_code.value
        if code == 0:
            return str(result.RESULT_DONE)
        if code in FAILURES:
            return f"{result.RESULT_ERROR} ({FAILURES[code]})"
        return str(result.RESULT_ERROR)


def time_allowed(rlimits: BaseTool2.ResourceLimits, jobs: str | None) -> float | None:
    """The wall-clock time that stays within the limits, with a margin of 2% and two seconds."""
    if jobs == "auto":
        cores = rlimits.cpu_cores or len(os.sched_getaffinity(0))
    else:
        cores = max(int(jobs), 1) if jobs and jobs.isdecimal() else 1
    limits = [rlimits.cputime and rlimits.cputime / cores, rlimits.walltime]
    limit: float | None = min(filter(None, limits), default=None)
    return limit and max(0.98 * limit - 2, limit / 2)
