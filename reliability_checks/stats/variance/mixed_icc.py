"""The ICC of repeated measurements, after fixed effects."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.errors import DataError, UndefinedStatistic
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.ratings import Ratings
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
from reliability_checks.stats.variance.fixed_effects import in_users_units
from reliability_checks.stats.variance.intercept import InterceptFit, fit_intercept
from reliability_checks.stats.variance.replicates import SubjectVisits, fit_replicates
from reliability_checks.stats.variance.scores import item_means
from reliability_checks.stats.variance.visit_pairs import visit_correlations

_PLOTTED = 2000


def mixed_icc(
    ratings: Ratings,
    *,
    confidence: float,
    interval: IntervalMethod,
    fixed_effects: Collection[str] = (),
    visit: str | None = None,
) -> Estimate:
    """s / (s + e) from a REML fit of fixed effects plus a random intercept for each item.

    Covariates enter as factors or linearly, as each says. Where a subject has several values at one
    `visit`, the model has a subject-by-visit variance v too, and the ICC is s / (s + v + e). It
    assumes one residual variance, and one correlation between any two of a subject's visits.
    It is undefined without two subjects measured twice.
    """
    shared, findings = comparable(ratings), list[Finding]()
    visits = SubjectVisits.of(ratings, visit) if visit else None
    nested_in = None
    if visits and visits.has_replicates:
        # Replicates alone say nothing of how a subject varies from visit to visit.
        if (returned := visits.cells.sizes > 1).any():
            shared, nested_in = comparable(ratings.select_items(returned)), visit
        else:
            findings.append(Finding.of("one_visit_each", column=visit))
    used, model = ratings, _fit(ratings, fixed_effects, nested_in, drop_collinear=False)
    if shared is not ratings:
        without = _fit(shared, fixed_effects, nested_in, drop_collinear=True)
        once = ratings.frequency.sum() - shared.frequency.sum()
        if left_out := single_ratings_finding(once, model.fit, without.fit, 0.0):
            used, model = shared, without
            findings.append(left_out)
    fit, value = model.fit, model.fit.table.ratio(0.0)

    def refit(frequency: Floats) -> float:
        try:
            draw = redrawn(used, frequency)
            return _fit(draw, fixed_effects, nested_in, drop_collinear=True).fit.table.ratio(0.0)
        except DataError as error:
            raise UndefinedStatistic(str(error)) from error

    if interval == "bootstrap" and fit.table.residual:
        limits = resampled_limits(used, refit, confidence, BOOTSTRAP_REFITTED_RATINGS)
    else:
        limits = fit.limits(0.0, confidence, classic=interval == "classic")
    ranges = model.components.variance_intervals(confidence, classic=interval == "classic")
    assumptions = assess(model, visit)
    findings += (assumption.finding for assumption in assumptions if assumption.in_doubt)
    within = f" and each {visit} within it" if fit.visit_variance is not None else ""
    after = f", after {', '.join(fixed_effects)}" if fixed_effects else ""
    return Estimate(
        label="Mixed ICC",
        value=value,
        interval=limits,
        calibrated_lower=fit.limits(0.0, confidence, classic=False).lower,
        counts=Counts.of(shared),
        uses_single_ratings=used is ratings,
        single=SingleRating(value, limits.lower),
        test=fit.table.test(),
        variance=fit.variance(),
        variance_intervals=replace(ranges, visit=ranges.interaction, interaction=None),
        model=Model(
            description=f"random intercept for each subject{within}{after}",
            generalises_to="one measurement of other subjects like these",
            estimator=fit.estimator,
            ratings_per_item=ratings_per_item(model.ratings),
        ),
        measurement_error=fit.measurement_error(0.0),
        fixed_effects=in_users_units(model.design, model.scores),
        visit_correlations=visit_correlations(model, visit) if visit else None,
        assumptions=assumptions,
        residuals=_residuals(model, visit),
        findings=tuple(findings),
    )


def _fit(
    ratings: Ratings, fixed_effects: Collection[str], nested_in: str | None, *, drop_collinear: bool
) -> InterceptFit:
    model = fit_intercept(ratings, fixed_effects, drop_collinear=drop_collinear)
    if nested_in is None or not model.fit.table.residual:
        return model
    visits = SubjectVisits.of(ratings, nested_in)
    return fit_replicates(model, visits) if visits.has_replicates else model


def _residuals(model: InterceptFit, visit: str | None) -> Residuals:
    ratings, scores = model.ratings, model.scores
    count = len(ratings.item)
    rows = np.linspace(0, count - 1, min(count, _PLOTTED)).round().astype(np.intp)
    item = ratings.item[rows]
    levels = item_means(model.adjusted, ratings)[item]
    levels *= shrinkage(model, ratings.sizes[item])
    residual = model.adjusted[rows] - levels
    fitted = scores.origin + scores.unit * (scores.levels[scores.codes[rows]] - residual)
    labels = None
    if visit:
        column = ratings.covariates[visit]
        labels = tuple(column.scale.labels[code] for code in column.value[rows])
    return Residuals(fitted, scores.unit * residual, labels)
