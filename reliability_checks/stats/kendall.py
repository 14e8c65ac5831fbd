"""Kendall's coefficient of concordance."""

from collections.abc import Callable

import numpy as np
from scipy.special import chdtrc

from reliability_checks.ratings import Floats, Ratings, compact
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.design import complete_items
from reliability_checks.stats.estimate import (
    Counts,
    Estimate,
    Interval,
    SignificanceTest,
    SingleRating,
)
from reliability_checks.stats.variance.anova import ItemSums, MeanSquares, anova, blocks_of
from reliability_checks.stats.variance.fit import BOOTSTRAP_RATINGS, resampled_limits
from reliability_checks.stats.variance.limits import calibrated_limits
from reliability_checks.stats.variance.scores import ScaledScores


def kendall_w(ratings: Ratings, *, confidence: float, interval: IntervalMethod) -> Estimate:
    """How alike the raters rank the items that all of them scored (Kendall and Smith 1939).

    With mid-ranks and the correction for ties, W = (1 + (k - 1) r) / k, where r, the mean rank
    correlation, is the consistency ICC of the ranks. Textbooks give W no interval, so `classic`
    is `calibrated`.
    """
    complete, left_out = complete_items(ratings)
    raters, analyse = complete.n_raters, _rank_analysis(complete)
    table, items = analyse(complete.frequency)
    correlation = table.ratio(0.0)
    if interval == "bootstrap" and table.residual:
        limits = resampled_limits(
            complete, lambda drawn: analyse(drawn)[0].ratio(0.0), confidence, BOOTSTRAP_RATINGS
        )
    else:
        limits = calibrated_limits(table, items, 0.0, confidence)
    value, lower, upper = (
        max(0.0, (1 + (raters - 1) * r) / raters) for r in (correlation, limits.lower, limits.upper)
    )
    chi_square = raters * table.item.df * value
    return Estimate(
        label="Kendall's W",
        value=value,
        interval=Interval(lower, upper, confidence, f"{limits.method} on ranks"),
        counts=Counts.of(complete),
        single=SingleRating(correlation, limits.lower),
        test=SignificanceTest(
            float(chdtrc(table.item.df, chi_square)), chi_square=chi_square, df1=table.item.df
        ),
        findings=left_out,
    )


def _rank_analysis(ratings: Ratings) -> Callable[[Floats], tuple[MeanSquares, ItemSums]]:
    """A function from item frequencies to the analysis of variance of the raters' mid-ranks."""
    if ratings.rater is None or ratings.scale.scores is None:
        raise TypeError("ranks need named raters and ordered scores")
    levels, place = np.unique(ratings.scale.scores, return_inverse=True)
    cells = ratings.rater.astype(np.int64) * len(levels) + place[ratings.value]
    cell, used = compact(cells, ratings.n_raters * len(levels))

    def analyse(frequency: Floats) -> tuple[MeanSquares, ItemSums]:
        items = frequency.sum()
        ties = np.bincount(cell, np.repeat(frequency, ratings.n_raters))
        # Cells are ordered by rater, so subtract the ranks that earlier raters used up.
        ranks = np.cumsum(ties) - ties / 2 - used // len(levels) * items
        return anova(blocks_of(ratings, ScaledScores(ranks / items, cell), two_way=True), frequency)

    return analyse
