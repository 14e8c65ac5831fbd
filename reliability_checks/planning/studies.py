"""Items needed, by simulating the study and taking the same limits that a check would.

Each kind of study turns one fixed set of quasi-random points into samples of any size, so the
share of successes changes smoothly with the number of items and can be bisected.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from typing import Literal, Protocol

import numpy as np
from scipy.stats import binom, chi2, ncx2, qmc

from reliability_checks.codes import Floats
from reliability_checks.errors import UndefinedStatistic
from reliability_checks.frozen import Frozen
from reliability_checks.planning.formulas import MOST_ITEMS
from reliability_checks.ratings import Names, Ratings, Scale
from reliability_checks.stats.catalog import STATISTICS, IntervalMethod
from reliability_checks.stats.estimate import Interval
from reliability_checks.stats.variance.anova import Effect, ItemSums, MeanSquares
from reliability_checks.stats.variance.limits import calibrated_limits, classic_limits

_SIZES = np.unique(np.geomspace(3, MOST_ITEMS, 1000).round().astype(int)).tolist()
_DRAWS = 256
_SHAPE_ITEMS = 500


class Study(Protocol):
    def intervals(self, items: int) -> list[Interval | None]:
        """The interval of each simulated sample; None where the statistic is undefined."""


class IccStudy(Frozen, kw_only=True):
    """Normal scores, with `raters` ratings of every item and a single-rating ICC of `expected`."""

    expected: float
    raters: int
    model: str = "twoway_random"
    type: str = "agreement"
    rater_share: float = 0.0
    """For two-way agreement, the share of the error that is differences in the raters' levels."""
    interval: IntervalMethod = "calibrated"
    confidence: float = 0.95

    def intervals(self, items: int) -> list[Interval | None]:
        error_share, rng = float(self.type == "agreement"), np.random.default_rng(0)
        if self.interval == "classic":
            return [classic_limits(t, error_share, self.confidence) for t in self._tables(items)]
        return [
            calibrated_limits(
                table,
                self._item_sums(items, rng),
                error_share,
                self.confidence,
                fixed_raters=self.model == "twoway_mixed",
            )
            for table in self._tables(items)
        ]

    def _tables(self, items: int) -> list[MeanSquares]:
        """Mean squares drawn from their sampling distributions, at no cost for each item."""
        raters, points, is_oneway = self.raters, _points(), self.model == "oneway"
        rater = (1 - self.expected) * self.rater_share
        residual = 1 - self.expected - rater
        df = (items if is_oneway else items - 1) * (raters - 1)
        by_item = (residual + raters * self.expected) * chi2.ppf(points[0], items - 1) / (items - 1)
        by_residual = residual * chi2.ppf(points[1], df) / df
        if self.model == "twoway_mixed" and rater:
            shift = items * (raters - 1) * rater / residual
            by_rater = residual * ncx2.ppf(points[2], raters - 1, shift) / (raters - 1)
        else:
            by_rater = (residual + items * rater) * chi2.ppf(points[2], raters - 1) / (raters - 1)
        return [
            MeanSquares(
                Effect(item, items - 1, raters),
                None if is_oneway else Effect(level, raters - 1, items),
                error,
                df,
            )
            for item, level, error in np.column_stack([by_item, by_rater, by_residual]).tolist()
        ]

    def _item_sums(self, items: int, rng: np.random.Generator) -> ItemSums:
        """Normal items' shares of the sums. The limits use their shape only, not their scale."""
        drawn = min(items, _SHAPE_ITEMS)
        means, squares = rng.normal(size=drawn), rng.chisquare(self.raters - 1, drawn)
        return ItemSums(means - means.mean(), squares, self.raters, np.full(drawn, items / drawn))


class KappaStudy(Frozen, kw_only=True):
    """Two raters who say yes to a share `prevalence` of the items, at a kappa of `expected`."""

    expected: float
    prevalence: float
    raters: Literal[2] = 2
    interval: IntervalMethod = "calibrated"
    confidence: float = 0.95

    def intervals(self, items: int) -> list[Interval | None]:
        points, yes = _points(), self.prevalence
        disagreement = 2 * yes * (1 - yes) * (1 - self.expected)
        split = binom.ppf(points[0], items, disagreement)
        both = binom.ppf(points[1], items - split, (yes - disagreement / 2) / (1 - disagreement))
        first = binom.ppf(points[2], split, 0.5)
        tables = np.column_stack([items - split - both, split - first, first, both])
        return [self._interval(counts) for counts in tables]

    def _interval(self, counts: Floats) -> Interval | None:
        """`counts` are of no/no, no/yes, yes/no and yes/yes."""
        (cells,), kappa = np.nonzero(counts), STATISTICS["cohen_kappa"]
        ratings = Ratings.build(
            cells.repeat(2),
            np.tile([0, 1], len(cells)),
            np.column_stack(np.divmod(cells, 2)).ravel(),
            Scale(Names.of(["no", "yes"])),
            item_names=Names(4, str),
            rater_names=Names(2, str),
            frequency=counts,
        )
        try:
            return kappa.compute(
                ratings, kappa.options, confidence=self.confidence, interval=self.interval
            ).interval
        except UndefinedStatistic:
            return None


STUDIES: dict[str, Callable[..., Study]] = {"icc": IccStudy, "cohen_kappa": KappaStudy}


def _success_rate(study: Study, items: int, succeeds: Callable[[Interval], bool]) -> float:
    return sum(each is not None and succeeds(each) for each in study.intervals(items)) / _DRAWS


def items_needed(study: Study, succeeds: Callable[[Interval], bool], chance: float) -> int | None:
    """The items at which the interval succeeds with this chance; None if no size will do."""
    if _success_rate(study, MOST_ITEMS, succeeds) < chance:
        return None
    place = bisect_left(_SIZES, True, key=lambda n: _success_rate(study, n, succeeds) >= chance)
    return int(_SIZES[place])


@cache
def _points() -> Floats:
    """Three rows of probabilities that fill the unit cube far more evenly than random ones."""
    points: Floats = qmc.Sobol(3, scramble=False).random(_DRAWS).T + 0.5 / _DRAWS
    return points
