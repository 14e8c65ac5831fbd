"""Crowds that accuracy's limits do not cover: half of the errors are independent slips, and half
are on rare items that mislead everyone. A sample that lacks those looks like a crowd with none."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from benchmarks.coverage.matches import ERROR_RATES, FAMILIES, ITEMS, design, some_hard
from benchmarks.coverage.study import Design


def designs() -> Iterator[Design]:
    spread, task = partial(some_hard, rate=1, part=0.5), FAMILIES["accuracy"]
    for raters, items, error in product((2, 3, 10), ITEMS, ERROR_RATES):
        family = f"traps-{raters}-ratings"
        yield design(family, task, spread, "slips and traps", items, error, (raters, raters))
