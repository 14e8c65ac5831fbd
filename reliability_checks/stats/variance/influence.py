"""Each item's influence on the statistics of scores, by way of its share of the sums of squares.

That is exact for a balanced design. For a REML fit it is the influence on the moment estimate.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.kinds.replicates import Replicates
from reliability_checks.ratings import Ratings
from reliability_checks.stats.design import complete_items, non_overlap, ratings_per_item
from reliability_checks.stats.influence import Influence
from reliability_checks.stats.variance.anova import ItemSums
from reliability_checks.stats.variance.bland_altman import REACH, PairedScores
from reliability_checks.stats.variance.intercept import fit_intercept
from reliability_checks.stats.variance.moments import least_squares
from reliability_checks.stats.variance.rater_means import RaterMeans
from reliability_checks.stats.variance.scores import ROUNDING, ScaledScores, in_rater_order


def icc(ratings: Ratings, *, model: str, type: str, unit: str, **options: Any) -> Influence:
    if "replicates" in options:
        item, error = _item_and_error(ratings, model=model, type=type, unit=unit, **options)
        if min(error.value, total := item.value + error.value) <= ROUNDING:
            return Influence(ratings, np.zeros(ratings.n_items))
        effect = error.slope / error.value - (item.slope + error.slope) / total
        return Influence(ratings, effect, error.weight)
    shared = ratings.shared()
    scores = ScaledScores.of(shared.value, shared.scale).rows()
    plain = adjusted = ItemSums.of(scores, shared)
    error_share = float(type == "agreement")
    if model != "oneway" and shared.rater is not None:
        adjusted = least_squares(shared, shared.rater, scores, 1.0).items
        if unit == "average" and not error_share:
            error_share = non_overlap(shared, shared.rater)
    squares = error_share * plain.residual + (1 - error_share) * adjusted.residual
    return _of_icc(
        shared, adjusted, squares, ratings_per_item(shared) if unit == "average" else 1.0
    )


def sem(ratings: Ratings, **options: Any) -> Influence:
    error = _item_and_error(ratings, **options)[1]
    effect = error.slope / (2 * error.value) if error.value > ROUNDING else 0 * error.slope
    return Influence(ratings, effect, error.weight)


def limits_of_agreement(ratings: Ratings, *, replicates: Replicates | None = None) -> Influence:
    pair = PairedScores.of(ratings, replicates)
    both, ones = pair.cells.ratings, np.ones(len(pair.means))
    bias, weights, squares = pair.spread(both.frequency)
    if (sd := float(weights @ squares.values) ** 0.5) ** 2 <= ROUNDING:
        return Influence(both, 0 * ones)
    on_variance = _mean(both.frequency, (pair.difference - bias) ** 2, ones)[1]
    for weight, sums, count in zip(weights[1:], pair.squares.T, pair.replicates.T, strict=True):
        if count.max() > 1:
            on_variance += weight * _mean(both.frequency, sums, count - 1)[1]
    on_bias = np.copysign(1, bias) * _mean(both.frequency, pair.difference, ones)[1]
    return Influence(both, (on_bias + REACH * on_variance / (2 * sd)) / (abs(bias) + REACH * sd))


class _Variance(NamedTuple):
    value: float
    slope: Floats
    """Its derivative by each item's frequency."""
    weight: Floats


def _item_and_error(
    ratings: Ratings,
    *,
    model: str,
    type: str,
    unit: str = "single",
    replicates: Replicates | None = None,
    between: str = "raters",
    **_: Any,
) -> tuple[_Variance, _Variance]:
    """The variance that counts as signal, and the error, for ratings that may have replicates."""
    cells = RaterMeans.of(ratings, replicates)
    means, frequency, ones = cells.ratings, ratings.frequency, np.ones(ratings.n_items)
    items = ItemSums.of(means.scores, means)
    if type != "agreement" and model != "oneway" and means.rater is not None:
        items = least_squares(means, means.rater, means.scores, 1.0).items
    # Each is a variance with its derivatives: of means, between raters, and within raters.
    spread, apart, within = (
        np.append(*_mean(frequency, sums, df)) if df.any() else np.zeros(len(df) + 1)
        for sums, df in (
            (items.mean**2, ones),
            (items.residual, means.sizes - ones),
            (cells.by_item(cells.squares), cells.by_item(cells.replicates - 1)),
        )
    )
    per_mean = float(np.average(1 / cells.replicates, weights=cells.weight))
    per_item = 1 / ratings_per_item(means)
    signal = spread - per_item * apart
    if between == "replicates":
        signal = signal + apart - per_mean * within
        error = within * (per_mean if unit == "average" else 1)
        is_used = cells.by_item(cells.replicates - 1) > 0
    else:
        error = per_item * apart if unit == "average" else apart + (1 - per_mean) * within
        is_used = means.sizes > 1
    weight = is_used * ones
    return _Variance(signal[0], signal[1:], weight), _Variance(error[0], error[1:], weight)


def cronbach_alpha(ratings: Ratings) -> Influence:
    return icc(complete_items(ratings)[0], model="twoway_mixed", type="consistency", unit="average")


def mixed_icc(ratings: Ratings, *, fixed_effects: Collection[str] = (), **_: Any) -> Influence:
    shared = ratings.shared()
    items = fit_intercept(shared, fixed_effects, drop_collinear=True).fit.items
    return _of_icc(shared, items, items.residual, 1.0)


def pearson_r(ratings: Ratings) -> Influence:
    """One minus r is half the mean squared difference of the standardised scores."""
    complete, scores, weight = _pairs(ratings)
    scores -= weight @ scores
    x, y = (scores / np.sqrt(weight @ scores**2)).T
    return _evenly(Influence.of_ratio(complete, (x - y) ** 2, x**2 + y**2))


def lin_ccc(ratings: Ratings) -> Influence:
    """One minus the concordance is the mean squared difference over that of unrelated scores."""
    complete, scores, weight = _pairs(ratings)
    means = weight @ scores
    x, y = (scores - means).T
    offset = means[0] - means[1]
    unrelated = x**2 + y**2 + offset**2 + 2 * offset * (x - y)
    return _evenly(Influence.of_ratio(complete, (x - y + offset) ** 2, unrelated))


def _pairs(ratings: Ratings) -> tuple[Ratings, Floats, Floats]:
    """The complete pairs, their scores with a column for each rater, and each one's weight."""
    complete = complete_items(ratings)[0]
    scores = ScaledScores.of(complete.value, complete.scale).rows()
    weight = complete.frequency / complete.frequency.sum()
    return complete, in_rater_order(scores, np.asarray(complete.rater), 2), weight


def _evenly(influence: Influence) -> Influence:
    return Influence(influence.ratings, influence.effect)


def _of_icc(ratings: Ratings, items: ItemSums, squares: Floats, averaged: float) -> Influence:
    """The shortfall is the error of a mean of `averaged` ratings, over that plus the item variance.

    `squares` holds each item's sum of the squares that count as error.
    """
    frequency, df = ratings.frequency, ratings.sizes.astype(np.float64) - 1
    error, on_error = _mean(frequency, squares / averaged, df)
    residual, on_residual = _mean(frequency, items.residual, df)
    noise = float(frequency @ (1 / ratings.sizes) / frequency.sum())
    item, on_item = _mean(frequency, items.mean**2 - residual / ratings.sizes, np.ones(len(df)))
    if min(error, item + error) <= ROUNDING:
        return Influence(ratings, np.zeros(len(df)))
    on_total = on_item - noise * on_residual + on_error
    return Influence(ratings, on_error / error - on_total / (item + error))


def _mean(frequency: Floats, sums: Floats, counts: Floats) -> tuple[float, Floats]:
    """The total of `sums` over that of `counts`, and its derivative by each item's frequency."""
    total = frequency @ counts
    mean = float(frequency @ sums / total)
    return mean, (sums - mean * counts) / total
