"""Moment estimates for uneven designs, in time linear in the ratings however many raters there are.

The residual variance is what least squares leaves (Henderson's third method). The others come
from the total and within-item sums of squares (his first). Balanced data gives the usual ANOVA.
"""

from __future__ import annotations

import numpy as np

from reliability_checks.codes import Floats, Ints
from reliability_checks.frozen import Frozen
from reliability_checks.ratings import Ratings
from reliability_checks.stats.variance.anova import Effect, ItemSums, MeanSquares
from reliability_checks.stats.variance.scores import ROUNDING, within_items

MOMENTS = "moments (Henderson)"
_SWEEPS = 200


class LeastSquares(Frozen, eq=False):
    """Scores as an item's level plus a rater's. `load` is each rater's number of ratings."""

    rater_levels: Floats
    load: Floats
    items: ItemSums
    residual: float
    residual_df: float


def least_squares(ratings: Ratings, rater: Ints, scores: Floats, df: float) -> LeastSquares:
    """Fit the raters' levels by conjugate gradients. Stopping early overstates the residual."""
    rater = rater.astype(np.intp)
    weight = np.repeat(ratings.frequency, ratings.sizes)
    load = np.asarray(np.bincount(rater, weight), dtype=np.float64)
    within = within_items(scores, ratings)
    gradient = np.asarray(np.bincount(rater, weight * within), dtype=np.float64)
    levels, direction = np.zeros(len(load)), gradient / load
    total = left = float((weight * within) @ within)
    size = float(gradient @ direction)
    for _ in range(_SWEEPS):
        if size <= max(1e-9 * left, 1e-24 * total, ROUNDING):
            break
        image = np.bincount(rater, weight * within_items(direction[rater], ratings))
        step = size / float(direction @ image)
        levels += step * direction
        gradient -= step * image
        left -= step * size
        previous, size = size, float(gradient @ (gradient / load))
        direction = gradient / load + size / previous * direction
    items = ItemSums.of(scores - levels[rater], ratings)
    left = float(ratings.frequency @ items.residual)
    exact = left <= max(1e-18 * total, ROUNDING * df)
    return LeastSquares(levels - levels.mean(), load, items, 0.0 if exact else left / df, df)


def moment_table(ratings: Ratings, plain: ItemSums, fit: LeastSquares | None) -> MeanSquares:
    """The moment estimates. `plain` is of the unadjusted scores; with no `fit`, one-way."""
    frequency, sizes = ratings.frequency, ratings.sizes.astype(np.float64)
    weight = frequency * sizes
    count = float(weight.sum())
    within_df = count - float(frequency.sum())
    within = float(frequency @ plain.residual) / within_df
    within = within if within > ROUNDING else 0.0
    between = float(weight @ (plain.mean - weight @ plain.mean / count) ** 2)
    explained = between - within * (float(frequency.sum()) - 1)
    rater, residual, df = None, within, within_df
    if fit:
        typical_load = float(fit.load @ fit.load) / count
        residual, df = min(fit.residual, within * (1 + 1 / typical_load)), fit.residual_df
        explained += (within - residual) * (typical_load - 1)
        ones = np.ones(len(fit.load))
        rater = Effect.uneven(within - residual, residual, fit.load, ones, by_rating=True)
    variance = explained / (count - float(weight @ sizes) / count)
    item = Effect.uneven(variance, residual, sizes, frequency, by_rating=True)
    return MeanSquares(item, rater, residual, df)


def exact_table(ratings: Ratings, fit: LeastSquares) -> MeanSquares:
    """What REML tends to when the residual is zero: the variances of the fitted levels."""
    frequency, levels = ratings.frequency, fit.rater_levels
    item = float(frequency @ fit.items.mean**2 / (frequency.sum() - 1))
    return MeanSquares(
        Effect.uneven(item, 0.0, ratings.sizes.astype(np.float64), frequency),
        Effect.uneven(float(levels.var(ddof=1)), 0.0, fit.load, np.ones(len(levels))),
        0.0,
        fit.residual_df,
    )
