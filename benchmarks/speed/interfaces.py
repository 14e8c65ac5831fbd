"""The same ICC check through each way of calling it."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from benchmarks.speed.data import Shape
from benchmarks.speed.timing import COMMAND, median, timed

_SHAPES = {"300 ratings": Shape(100, 3, 3), "10^7 ratings": Shape(2_000_000)}
_CALLS = {
    "`run`": [COMMAND, "run"],
    "`hook`, data changed": [COMMAND, "hook", "ratings.csv"],
    "`hook`, nothing to do": [COMMAND, "hook", "notes.txt"],
    "`pytest reliability.yaml`": [sys.executable, "-m", "pytest", "reliability.yaml"],
    "`run()` in a new Python": [sys.executable, "-c", "import reliability_checks as r; r.run()"],
}


def rows(repeats: int) -> Iterator[list[str]]:
    yield ["Interface", *_SHAPES]
    for name, call in _CALLS.items():
        yield [name, *(f"{_seconds(call, shape, repeats):.2f} s" for shape in _SHAPES.values())]


def _seconds(call: list[str | Path], shape: Shape, repeats: int) -> float:
    check = {"name": "scores", "statistic": "icc", "min": 0.3}
    config = {"datasets": {"d": {"path": "ratings.csv"}}, "checks": [check]}
    data = shape.csv()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("ratings.csv").symlink_to(data)
        Path("notes.txt").touch()
        Path("reliability.yaml").write_text(json.dumps(config))
        subprocess.run(["git", "init", "-q"], check=True)
        subprocess.run(["git", "add", "."], check=True)
        subprocess.run(call, check=True, capture_output=True)
        return median([timed(call) for _ in range(repeats)]).seconds
