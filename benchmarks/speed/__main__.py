"""Prints each benchmark as a Markdown table."""

import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from benchmarks.speed import interfaces, sources, survey, versus
from benchmarks.speed.data import FOLDER, Shape

_IN_MEMORY = """
import sys, timeit, pandas
frame = pandas.read_csv(sys.argv[1])
{setup}
print(min(timeit.repeat(lambda: {call}, number=1, repeat=200)))
"""


@click.command()
@click.option("--survey", "wide", is_flag=True, help="Time every statistic and format instead.")
@click.option("--features", is_flag=True, help="Time features through each interface instead.")
@click.option("--only", default="", help="Only the rows whose name holds this.")
@click.option("--repeats", default=5, help="Runs of each workload; the median is shown.")
@click.option("--size", "sizes", type=int, multiple=True, help="Ratings, for those two.")
@click.option("--python", type=Path, help="A Python with the peers; by default one is set up.")
@click.option("--postgres", metavar="URL", help="A scratch database to make a table in, and time.")
def main(
    wide: bool,
    features: bool,
    only: str,
    repeats: int,
    sizes: tuple[int, ...],
    python: Path | None,
    postgres: str | None,
) -> None:
    """Make simulated data, and time reliability-checks on it beside other packages."""
    if wide:
        return _print(survey.rows(only, list(sizes or survey.SIZES)))
    if features:
        return _print(interfaces.feature_rows(only, sizes or (10**3, 10**5, 10**6, 10**7)))
    python = python or _python_with_peers()
    _print(versus.rows(python, only, repeats))
    print()
    _print(sources.rows(only, repeats, postgres))
    if only:
        return None
    print()
    _print(interfaces.rows(repeats))
    ours = _in_memory(
        sys.executable, "from reliability_checks import measure", "measure(frame, 'icc')"
    )
    call = "intraclass_corr(frame, 'item', 'rater', 'rating')"
    theirs = _in_memory(python, "from pingouin import intraclass_corr", call)
    return print(f"\n300 ratings in memory: measure {ours:.2f} ms, pingouin {theirs:.1f} ms")


def _in_memory(python: str | Path, setup: str, call: str) -> float:
    script = _IN_MEMORY.format(setup=setup, call=call)
    return 1000 * float(subprocess.check_output([python, "-c", script, Shape(100, 3, 3).csv()]))


def _python_with_peers() -> Path:
    python = FOLDER / "peers" / "bin" / "python"
    subprocess.run([sys.executable, "-m", "venv", FOLDER / "peers"], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", *versus.PACKAGES], check=True)
    return python


def _print(rows: Iterable[list[str]]) -> None:
    for at, row in enumerate(rows):
        print(f"| {' | '.join(row)} |", flush=True)
        if not at:
            print("| --- " + "| --: " * (len(row) - 1) + "|")


if __name__ == "__main__":
    main()
