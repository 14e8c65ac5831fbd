"""The ICC of repeated measurements, after fixed effects."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from reliability_checks.errors import DataError, UndefinedStatistic
from reliability_checks.ratings import Floats, Ratings
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.design import comparable, ratings_per_item
from reliability_checks.stats.estimate import Counts, Estimate, Model, Residuals, SingleRating
from reliability_checks.stats.variance.assumptions import assess, shrinkage
from reliability_checks.stats.variance.fit import (
    BOOTSTRAP_REFITTED_RATINGS,
    redrawn,
    resampled_limits,
    single_ratings_finding,
)
from reliability_checks.stats.variance.intercept import InterceptFit, fit_intercept
from reliability_checks.stats.variance.scores import item_means

_PLOTTED = 2000


def mixed_icc(
    ratings: Ratings,
    *,
    confidence: float,
    interval: IntervalMethod,
    fixed_effects: Sequence[str] = (),
    visit: str | None = None,
) -> Estimate:
    """s / (s + e) from a REML fit of fixed effects plus a random intercept for each item.

    Numeric covariates enter linearly and others as factors. The model assumes one residual
    variance, and one correlation between any two of an item's measurements; `visit` names the
    column by which those assumptions are tested. It is undefined without two items measured twice.
    """
    shared = comparable(ratings)
    model, left_out = fit_intercept(ratings, fixed_effects), None
    if shared is not ratings:
        without = fit_intercept(shared, fixed_effects, drop_collinear=True)
        if left_out := single_ratings_finding(ratings, model.fit, without.fit, 0.0):
            model = without
    fit, value = model.fit, model.fit.table.ratio(0.0)

    def refit(frequency: Floats) -> float:
        try:
            draw = redrawn(model.ratings, frequency)
            return fit_intercept(draw, fixed_effects, drop_collinear=True).fit.table.ratio(0.0)
        except DataError as error:
            raise UndefinedStatistic(str(error)) from error

    if interval == "bootstrap" and fit.table.residual:
        limits = resampled_limits(model.ratings, refit, confidence, BOOTSTRAP_REFITTED_RATINGS)
    else:
        limits = fit.limits(0.0, confidence, classic=interval == "classic")
    assumptions = assess(model, visit)
    doubts = tuple(assumption.finding for assumption in assumptions if assumption.in_doubt)
    after = f", after {', '.join(fixed_effects)}" if fixed_effects else ""
    return Estimate(
        label="Mixed ICC",
        value=value,
        interval=limits,
        calibrated_lower=fit.limits(0.0, confidence, classic=False).lower,
        counts=Counts.of(shared),
        uses_single_ratings=not left_out,
        single=SingleRating(value, limits.lower),
        test=fit.table.test(),
        variance=fit.variance(),
        model=Model(
            description=f"random intercept for each subject{after}",
            generalises_to="one measurement of other subjects like these",
            estimator=fit.estimator,
            ratings_per_item=ratings_per_item(model.ratings),
        ),
        measurement_error=fit.measurement_error(0.0),
        fixed_effects=model.fixed_effects,
        assumptions=assumptions,
        residuals=_residuals(model, visit),
        findings=(left_out, *doubts) if left_out else doubts,
    )


def _residuals(model: InterceptFit, visit: str | None) -> Residuals:
    ratings, scores = model.ratings, model.scores
    count = len(ratings.item)
    rows = np.linspace(0, count - 1, min(count, _PLOTTED)).round().astype(np.intp)
    item = ratings.item[rows]
    levels = item_means(model.adjusted, ratings)[item]
    levels *= shrinkage(model.fit.table, ratings.sizes[item])
    residual = model.adjusted[rows] - levels
    fitted = scores.origin + scores.unit * (scores.levels[scores.codes[rows]] - residual)
    labels = None
    if visit:
        column = ratings.covariates[visit]
        labels = tuple(column.scale.labels[code] for code in column.value[rows])
    return Residuals(fitted, scores.unit * residual, labels)
