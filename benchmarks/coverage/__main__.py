"""Run the coverage study and print its table in Markdown."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from statistics import fmean

from benchmarks.coverage.study import Design, Outcome, simulate

WORST_MISS = 0.04
WIDEST = 1.5
_AGREEMENT = "benchmarks.coverage.agreement"
_MODULES = (
    _AGREEMENT,
    "benchmarks.coverage.scores",
    "benchmarks.coverage.replicates",
    "benchmarks.coverage.matches",
    "benchmarks.coverage.regions",
    "benchmarks.coverage.traps",
    "benchmarks.coverage.clusters",
    "benchmarks.coverage.differences",
)
_COLUMNS = (
    "Family",
    "Designs",
    "Lower too high: ours",
    "Textbook",
    "Upper too low: ours",
    "Textbook",
    "Width",
)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coverage", description=__doc__)
    parser.add_argument(
        "--family",
        action="append",
        help="a row of the table, or a module such as `scores` for all of its rows; repeatable",
    )
    parser.add_argument("--samples", type=int, default=2000, help="per design (default 2000)")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args(arguments)
    families = _families(options.family)
    if not families or options.samples < 1:
        parser.error(f"give 1 or more samples, and a family from: {', '.join(_families(None))}")
    print(f"| {' | '.join(_COLUMNS)} |\n|---|{'--:|' * (len(_COLUMNS) - 1)}")
    every: list[Outcome] = []
    for family, designs in families.items():
        outcomes = [simulate(design, options.samples, options.seed) for design in designs]
        print(_row(family, outcomes), flush=True)
        every += outcomes
    print(_row("**All**", every), end="\n\n")
    for outcome in every:
        if max(outcome.calibrated.lower, outcome.calibrated.upper) > WORST_MISS or (
            _width_counts(outcome.design) and outcome.width > WIDEST
        ):
            print(_off_target(outcome))


def _families(wanted: list[str] | None) -> dict[str, list[Design]]:
    families: dict[str, list[Design]] = {}
    for module in _MODULES:
        for design in import_module(module).designs():
            if not wanted or design.family in wanted or module.rpartition(".")[2] in wanted:
                families.setdefault(design.family, []).append(design)
    return families


def _width_counts(design: Design) -> bool:
    """The width target is for kappa-like values up to 0.8, from 200 items up."""
    kappa_like = design.family in import_module(_AGREEMENT).FAMILIES
    return kappa_like and design.items >= 200 and design.truth < 0.805


def _row(name: str, outcomes: list[Outcome]) -> str:
    cells = [name, str(len(outcomes))]
    for limit in ("lower", "upper"):
        for method in ("calibrated", "classic"):
            rates = [getattr(getattr(outcome, method), limit) for outcome in outcomes]
            cells.append(f"{fmean(rates):.1%} ({max(rates):.1%})")
    widths = [outcome.width for outcome in outcomes if _width_counts(outcome.design)]
    cells.append(f"{fmean(widths):.2f} ({max(widths):.2f})" if widths else "")
    return f"| {' | '.join(cells)} |"


def _off_target(outcome: Outcome) -> str:
    design = outcome.design
    return (
        f"- {design.family}, {design.items} items, {design.description}: "
        f"lower {outcome.calibrated.lower:.1%}, upper {outcome.calibrated.upper:.1%}, "
        f"width {outcome.width:.2f}, undefined {outcome.undefined:.1%}"
    )


if __name__ == "__main__":
    main()
