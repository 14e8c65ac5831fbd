"""The harness: draw samples of a design and count how often each limit misses the truth."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from typing import Any

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.errors import UndefinedStatistic
from reliability_checks.frozen import Frozen
from reliability_checks.ratings import Ratings
from reliability_checks.stats.catalog import STATISTICS, IntervalMethod

CONFIDENCE = 0.95
Limits = tuple[float, float, float]
"""An estimate, and its lower and upper limits."""


class Design(Frozen):
    """A way to simulate ratings whose true reliability is known."""

    family: str
    description: str
    items: int
    truth: float | Callable[[], float]
    """A function, where it is too costly to find for designs that are not run."""
    sample: Callable[[np.random.Generator], Ratings]
    statistic: str
    options: dict[str, Any]
    limits: Callable[[Design, Ratings, IntervalMethod], Limits] | None = None
    """In place of the statistic's own."""


class Misses(Frozen):
    """The shares of samples whose lower limit was above the truth, and upper limit below it."""

    lower: float
    upper: float


class Outcome(Frozen):
    design: Design
    calibrated: Misses
    classic: Misses
    width: float
    """The median over samples of the calibrated lower limit's distance from the estimate, as a
    multiple of the classic one's."""
    undefined: float
    """The share of samples with no estimate. They certify nothing, so they miss neither way."""


def simulate(design: Design, samples: int, seed: int = 0) -> Outcome:
    """Run one design. Its draws depend on its own name, not on which designs ran before."""
    name = f"{design.family} {design.description} {design.items}"
    rng = np.random.default_rng([seed, zlib.crc32(name.encode())])
    limits = np.full((2, samples, 3), np.nan)
    measure = design.limits or _limits
    truth = design.truth() if callable(design.truth) else design.truth
    for draw in range(samples):
        ratings = design.sample(rng)
        try:
            limits[:, draw] = [measure(design, ratings, m) for m in ("calibrated", "classic")]
        except UndefinedStatistic:
            continue
    calibrated, classic = limits
    with np.errstate(divide="ignore", invalid="ignore"):
        widths = (calibrated[:, 0] - calibrated[:, 1]) / (classic[:, 0] - classic[:, 1])
    return Outcome(
        design,
        _misses(calibrated, truth),
        _misses(classic, truth),
        float(np.nanmedian(widths)),
        float(np.isnan(classic[:, 0]).mean()),
    )


def _limits(design: Design, ratings: Ratings, method: IntervalMethod) -> Limits:
    statistic = STATISTICS[design.statistic]
    options = {**statistic.options, **design.options}
    estimate = statistic.compute(ratings, options, confidence=CONFIDENCE, interval=method)
    return estimate.value, estimate.interval.lower, estimate.interval.upper


def _misses(limits: Floats, truth: float) -> Misses:
    return Misses(float((limits[:, 1] > truth).mean()), float((limits[:, 2] < truth).mean()))
