"""Running a whole process, for its time, its peak memory and what it prints."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

COMMAND = Path(sys.executable).with_name("reliability-checks")
# A child starts with its parent's peak memory, so a small process in between does the measuring.
_METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stderr=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
unit = 1 if sys.platform == "darwin" else 1024
print(time.perf_counter() - start, peak * unit, file=sys.stderr)
"""


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float
    output: str


def timed(command: Sequence[str | Path]) -> Timing:
    done = subprocess.run(
        [sys.executable, "-S", "-c", _METER, *command], capture_output=True, text=True, check=True
    )
    seconds, peak = map(float, done.stderr.split())
    return Timing(seconds, peak / 1e6, done.stdout)


def median(timings: Sequence[Timing]) -> Timing:
    return sorted(timings, key=lambda each: each.seconds)[(len(timings) - 1) // 2]


def timed_gate(
    dataset: dict[str, Any],
    checks: Sequence[dict[str, Any]],
    report: str | None = None,
    *,
    refused: bool = False,
) -> Timing:
    """The command on a config of these checks, from file to JSON verdict."""
    bars = [{} if "max" in check else {"min": 0.5} for check in checks]
    named = [{"name": f"check{at}"} | bars[at] | check for at, check in enumerate(checks)]
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "reliability.yaml")
        config.write_text(json.dumps({"datasets": {"d": dataset}, "checks": named}, default=str))
        command = [COMMAND, "run", config]
        reports = ["--report", Path(folder, f"report.{report}")] if report else []
        timing = timed([*command, "--format", "json", *reports])
    result = json.loads(timing.output)
    if refused and result["status"] != "error":
        raise RuntimeError("The data should have been refused.")
    if result["status"] == "error" and not refused:
        faults = [each["messages"][0] for each in result["checks"] if each["status"] == "error"]
        raise RuntimeError([*result["errors"], *faults][0])
    return timing
