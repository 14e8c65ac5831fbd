"""The same check through each way of calling it."""

import json
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.data import Shape
from benchmarks.speed.features import FEATURES, Feature
from benchmarks.speed.timing import COMMAND, median, timed

_SHAPES = {"300 ratings": Shape(100, 3, 3), "10^7 ratings": Shape(2_000_000)}
_CALLS = {
    "`run`": [COMMAND, "run"],
    "`hook`": [COMMAND, "hook", "reliability.yaml"],
    "`pytest reliability.yaml`": [sys.executable, "-m", "pytest", "reliability.yaml"],
    "`run()` in a new Python": [sys.executable, "-c", "import reliability_checks as r; r.run()"],
}
_IDLE = {"`hook`, nothing to do": [COMMAND, "hook", "notes.txt"]}


def rows(repeats: int) -> Iterator[list[str]]:
    yield ["Interface", *_SHAPES]
    calls = _CALLS | _IDLE
    columns = []
    for shape in _SHAPES.values():

        def link(folder: Path, _: int, shape: Shape = shape) -> None:
            (folder / "r.csv").symlink_to(shape.csv())

        with _repository(Feature(link, {}, {"statistic": "icc"}), 0):
            columns.append([_seconds(call, repeats) for call in calls.values()])
    for name, *cells in zip(calls, *columns, strict=True):
        yield [name, *(f"{seconds:.2f} s" for seconds in cells)]


def feature_rows(only: str, sizes: Sequence[int]) -> Iterator[list[str]]:
    """Each cell has the seconds through the command, the hook, pytest and Python."""
    yield ["Feature", *(f"{size:,}" for size in sizes)]
    for name, feature in FEATURES.items():
        if only.lower() in name.lower():
            yield [name, *(_cell(feature, n) if n <= feature.largest else "" for n in sizes)]


def _cell(feature: Feature, size: int) -> str:
    with _repository(feature, size):
        return " / ".join(f"{_seconds(call, 1):.1f}" for call in _CALLS.values())


def _seconds(call: list[str | Path], repeats: int) -> float:
    return median([timed(call) for _ in range(repeats)]).seconds


@contextmanager
def _repository(feature: Feature, size: int) -> Iterator[None]:
    """As the working directory, once its check has been seen to pass."""
    check = {"name": "c"} | ({} if "max" in feature.check else {"min": 0.1}) | feature.check
    config = {"datasets": {"d": {"path": "r.csv"} | feature.dataset}, "checks": [check]}
    with TemporaryDirectory() as folder, chdir(folder):
        feature.write(Path(folder), size)
        Path("notes.txt").touch()
        Path("reliability.yaml").write_text(json.dumps(config))
        subprocess.run(["git", "init", "-q"], check=True)
        subprocess.run(["git", "-c", "core.compression=0", "add", "."], check=True)
        done = subprocess.run(_CALLS["`run`"], capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stdout)
        yield
