"""The limits within which 95% of two raters' differences lie (Bland and Altman 1986, 1999)."""

from __future__ import annotations

import math

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.distributions import stdtrit
from reliability_checks.errors import DataError, listed
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.kinds.replicates import Replicates
from reliability_checks.ratings import Ratings
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.design import comparable, complete_items
from reliability_checks.stats.estimate import Estimate, Interval, LimitsOfAgreement
from reliability_checks.stats.variance.anova import Effect, ItemSums, MeanSquares
from reliability_checks.stats.variance.combinations import Squares
from reliability_checks.stats.variance.components import error_df
from reliability_checks.stats.variance.fit import BOOTSTRAP_RATINGS, resampled_limits
from reliability_checks.stats.variance.limits import unseen_residual
from reliability_checks.stats.variance.rater_means import RaterMeans
from reliability_checks.stats.variance.scores import in_rater_order

REACH = 1.96
"""In standard deviations, as the papers round it."""


class PairedScores(Frozen, eq=False):
    """Two raters' mean scores of the items that both rated: a row for each item."""

    cells: RaterMeans
    means: Floats
    replicates: Floats
    squares: Floats
    findings: tuple[Finding, ...]

    @staticmethod
    def of(ratings: Ratings, replicates: Replicates | None) -> PairedScores:
        comparable(ratings)
        cells = RaterMeans.of(ratings, replicates)
        if (count := cells.ratings.n_raters) > 2:
            raise DataError(
                f"Limits of agreement compare two raters, but there are {count:,}: "
                f"{listed(cells.ratings.rater_names, 6)}. Choose two with `raters`, set "
                "`per: pair`, or use sem."
            )
        both, findings = complete_items(cells.ratings)
        if both.n_items < ratings.n_items:
            cells = RaterMeans.of(ratings.select_items(cells.ratings.sizes == 2), replicates)
        rater = np.asarray(cells.ratings.rater)
        columns = cells.ratings.scores, cells.replicates, cells.squares
        means, counts, squares = (in_rater_order(each, rater, 2) for each in columns)
        return PairedScores(cells, means, counts, squares, findings)

    @property
    def difference(self) -> Floats:
        difference: Floats = self.means[:, 0] - self.means[:, 1]
        return difference

    def spread(self, frequency: Floats) -> tuple[float, Floats, Squares]:
        """The bias, and the variance of a difference of single ratings as weights of mean squares.

        They are of the differences of means, and of each rater's replicates.
        """
        items, difference = float(frequency.sum()), self.difference
        bias = float(frequency @ difference) / items
        df = np.maximum([items - 1, *(frequency @ (self.replicates - 1))], 1)
        sums = np.array([frequency @ (difference - bias) ** 2, *(frequency @ self.squares)])
        weights = np.array([1.0, *(1 - frequency @ (1 / self.replicates) / items)])
        return bias, weights, Squares(sums / df, df)

    def furthest(self, frequency: Floats) -> float:
        bias, weights, squares = self.spread(frequency)
        return (abs(bias) + REACH * math.sqrt(weights @ squares.values)) * self.cells.unit


def limits_of_agreement(
    ratings: Ratings,
    *,
    confidence: float,
    interval: IntervalMethod,
    replicates: Replicates | None = None,
) -> Estimate:
    """The limit that is further from zero: the size of the bias plus 1.96 standard deviations.

    Differences are the first rater's minus the second's, on the items that both rated. With
    replicates, the limits are still those of single ratings. They assume that differences are about
    normal, and as large at every level. Undefined without two such items.
    """
    pair = PairedScores.of(ratings, replicates)
    both, unit = pair.cells.ratings, pair.cells.unit
    bias, weights, squares = pair.spread(both.frequency)
    sd, level = math.sqrt(weights @ squares.values), (1 + confidence) / 2
    if interval == "classic":
        of_bias, inward, outward = _classic_margins(weights, squares, level)
        method = "Bland-Altman"
    else:
        of_bias, inward, outward = _calibrated_margins(pair, bias, weights, squares, level)
        method = "calibrated MOVER"

    def around(centre: float, below: float, above: float) -> Interval:
        return Interval((centre - below) * unit, (centre + above) * unit, confidence, method)

    lower, upper = bias - REACH * sd, bias + REACH * sd
    value = max(-lower, upper)
    limits = around(value, min(inward, value), outward)
    if interval == "bootstrap" and sd:
        drawn = resampled_limits(both, lambda f: -pair.furthest(f), confidence, BOOTSTRAP_RATINGS)
        limits = replace(drawn, lower=-drawn.upper, upper=-drawn.lower)
    found = LimitsOfAgreement(
        (both.rater_names[0], both.rater_names[1]),
        bias * unit,
        lower * unit,
        upper * unit,
        sd * unit,
        around(bias, of_bias, of_bias),
        around(lower, outward, inward),
        around(upper, inward, outward),
    )
    return Estimate(
        label="Outer limit",
        value=value * unit,
        interval=limits,
        counts=pair.cells.counts(),
        limits=found,
        findings=(found.finding, *pair.findings),
    )


def _classic_margins(weights: Floats, squares: Squares, level: float) -> tuple[float, float, float]:
    """Of the bias, and of a limit towards and away from it, by Bland and Altman's errors."""
    terms, items = weights * squares.values, squares.df[0] + 1
    t, variance = float(stdtrit(squares.df[0], level)), float(terms.sum())
    of_sd = float((terms**2 / squares.df).sum()) / (2 * variance) if variance else 0.0
    margin = t * math.sqrt(terms[0] / items + REACH**2 * of_sd)
    return t * math.sqrt(terms[0] / items), margin, margin


def _calibrated_margins(
    pair: PairedScores, bias: float, weights: Floats, squares: Squares, level: float
) -> tuple[float, float, float]:
    """The same from the limits of the bias and of the standard deviation (Zou 2013)."""
    frequency, levels = pair.cells.ratings.frequency, pair.means.mean(axis=1)
    parts = [
        ItemSums(2 * levels, (pair.difference - bias) ** 2, 2, frequency),
        *(
            ItemSums(levels, sums, count.astype(np.int64), frequency)
            for sums, count in zip(pair.squares.T, pair.replicates.T, strict=True)
        ),
    ]
    df, unseen = np.ones(3), np.zeros(3)
    for at in np.flatnonzero(weights > 1e-12):
        items, nominal = parts[at], squares.df[at]
        df[at] = error_df(items, nominal)
        table = MeanSquares(Effect(0.0, 1.0, 1.0), None, squares.values[at], nominal)
        unseen[at] = unseen_residual(items, table)
    sd = math.sqrt(weights @ squares.values)
    least = math.sqrt(max(Squares(squares.values, df).lower_limit(weights, level), 0.0))
    most = math.sqrt(Squares(squares.values + unseen, df).upper_limit(weights, level))
    error = math.sqrt(squares.values[0] / (squares.df[0] + 1))
    of_bias = float(stdtrit(squares.df[0], level)) * error
    # In skewed differences the bias and the spread err together, so their margins partly add.
    skew = _correlation_of_errors(pair.difference - bias, frequency) * math.copysign(1, bias)

    def joined(of_sd: float) -> float:
        return math.sqrt(of_bias**2 + of_sd**2 + 2 * max(skew, 0.0) * of_bias * of_sd)

    return of_bias, joined(REACH * (sd - least)), joined(REACH * (most - sd))


def _correlation_of_errors(deviation: Floats, frequency: Floats) -> float:
    """Of a sample's mean with its variance."""
    second, third, fourth = (np.average(deviation**k, weights=frequency) for k in (2, 3, 4))
    spread = second * (fourth - second**2)
    return min(float(third / math.sqrt(spread)), 1.0) if spread > 1e-12 * second**3 else 0.0
