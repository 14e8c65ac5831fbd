"""Kendall's coefficient of concordance."""

from collections.abc import Callable

import numpy as np

from reliability_checks.codes import Floats, Ints, compact
from reliability_checks.distributions import chdtrc
from reliability_checks.ratings import Ratings
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.design import complete_items
from reliability_checks.stats.estimate import (
    Counts,
    Estimate,
    Interval,
    SignificanceTest,
    SingleRating,
)
from reliability_checks.stats.influence import Influence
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


def influence(ratings: Ratings) -> Influence:
    """One minus W is the ranks' residual sum of squares over their total.

    An item also moves the ranks of the items that a rater scored higher than it.
    """
    complete = complete_items(ratings)[0]
    raters, frequency = complete.n_raters, complete.frequency
    cell, rater_of_cell = _cells(complete)
    ranks = (_mid_ranks(cell, rater_of_cell, frequency, raters) - 0.5)[cell].reshape(-1, raters)
    residual = ranks - ranks.mean(axis=1, keepdims=True)
    within, total = (residual**2).sum(axis=1), (ranks**2).sum(axis=1)
    direct = Influence.of_ratio(complete, within, total)
    if not direct.effect.any():
        return Influence(complete, direct.effect, floor=0.0)
    slope = 2 * (residual / (frequency @ within) - ranks / (frequency @ total))
    by_cell = np.bincount(cell, (slope * frequency[:, None]).ravel())
    # Each rater's slopes sum to zero, so their sum over higher scores is minus that over lower.
    shift = (by_cell / 2 - np.cumsum(by_cell))[cell].reshape(-1, raters).sum(axis=1)
    return Influence(complete, direct.effect + shift / frequency.sum(), floor=0.0)


def _cells(ratings: Ratings) -> tuple[Ints, Ints]:
    """Number the scores that each rater gave, in order. Gives each row's, and each one's rater."""
    if ratings.rater is None or ratings.scale.scores is None:
        raise TypeError("ranks need named raters and ordered scores")
    levels, place = np.unique(ratings.scale.scores, return_inverse=True)
    cells = ratings.rater.astype(np.int64) * len(levels) + place[ratings.value]
    cell, used = compact(cells, ratings.n_raters * len(levels))
    return cell, used // len(levels)


def _mid_ranks(cell: Ints, rater_of_cell: Ints, frequency: Floats, raters: int) -> Floats:
    """Of each cell, as a share of the items."""
    items = frequency.sum()
    ties = np.bincount(cell, np.repeat(frequency, raters))
    # Cells are ordered by rater, so subtract the ranks that earlier raters used up.
    ranks: Floats = (np.cumsum(ties) - ties / 2 - rater_of_cell * items) / items
    return ranks


def _rank_analysis(ratings: Ratings) -> Callable[[Floats], tuple[MeanSquares, ItemSums]]:
    """A function from item frequencies to the analysis of variance of the raters' mid-ranks."""
    cell, rater_of_cell = _cells(ratings)

    def analyse(frequency: Floats) -> tuple[MeanSquares, ItemSums]:
        ranks = _mid_ranks(cell, rater_of_cell, frequency, ratings.n_raters)
        return anova(blocks_of(ratings, ScaledScores(ranks, cell), two_way=True), frequency)

    return analyse
