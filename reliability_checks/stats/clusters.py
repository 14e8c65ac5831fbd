"""Widening an interval for items that come in clusters, such as the sentences of a document.

The items' influences are summed within clusters, and clusters are counted for the degrees of
freedom (Vanbelle 2017). A statistic's own interval already holds the variance between items, and
whatever else it allows for, such as a sample of raters. So each margin gains just the excess of
the clusters' over the items', added as an independent error is.
"""

from __future__ import annotations

from math import inf, isfinite, sqrt

import numpy as np

from reliability_checks.distributions import gammaincinv, ndtri, stdtrit
from reliability_checks.findings import Finding
from reliability_checks.frozen import asdict, replace
from reliability_checks.stats.estimate import Clusters, Estimate, Interval
from reliability_checks.stats.influence import Influence, Totals

FEW_CLUSTERS = 30
# The Edgeworth term of a studentised mean, (2 z^2 + 1) / 6 at the 95% level, rounded up.
_SKEW_ALLOWANCE = 1.5
_UNSEEN_SHORTFALL = 4.0
"""A cluster that the sample missed may fall this many times as far short. Set by simulation."""


def widened(estimate: Estimate, influence: Influence, column: str, *, classic: bool) -> Estimate:
    """The estimate with limits and a standard error that allow for the clusters of `column`."""
    clusters, items, value = influence.by_cluster, influence.by_item, estimate.value
    if clusters is None or clusters.count == items.count or not isfinite(value):
        return estimate
    own, is_error = estimate.interval, influence.is_error
    shortfall, (least, most) = (
        (value, (0.0, inf)) if is_error else (1 - value, (influence.floor, 1.0))
    )
    # An error is the root of a variance. A reliability is no worse than chance.
    worst = sqrt(_UNSEEN_SHORTFALL) if is_error else min(_UNSEEN_SHORTFALL, 1 / (shortfall or 1))

    def margins(units: Totals, classic: bool) -> tuple[float, float]:
        """Below and above the value."""
        worse, better = (shortfall * m for m in _margins(units, worst, own.confidence, classic))
        return (better, worse) if is_error else (worse, better)

    def limits(lower: float, upper: float, classic: bool) -> tuple[float, float]:
        down = up = inf
        if clusters.count > 1:
            wide, narrow = margins(clusters, classic), margins(items, classic)
            down, up = map(_with_excess, (value - lower, upper - value), wide, narrow)
        return min(lower, max(value - down, least)), max(upper, min(value + up, most))

    lower, upper = limits(own.lower, own.upper, classic)
    calibrated, se, single = estimate.calibrated_lower, estimate.se, estimate.single
    if se is not None:
        se = sqrt(se**2 + shortfall**2 * max(clusters.variance - items.variance, 0))
    if single and value > own.lower > -inf:
        growth = (value - lower) / (value - own.lower)
        least = single.estimate - (single.estimate - single.lower) * growth
        single = replace(single, lower=min(single.lower, max(least, -1.0)))
    found = Clusters(column, clusters.count, clusters.effective_count)
    estimate = _without_other_intervals(estimate)
    return replace(
        estimate,
        interval=Interval(lower, upper, own.confidence, f"{own.method}, widened for clusters"),
        calibrated_lower=None if calibrated is None else limits(calibrated, value, False)[0],
        se=se if clusters.count > 1 else None,
        single=single,
        clusters=found,
        findings=(_finding(found), *estimate.findings),
    )


def _with_excess(own: float, of_clusters: float, of_items: float) -> float:
    return max(sqrt(own**2 + max(of_clusters**2 - of_items**2, 0)), of_clusters)


def _without_other_intervals(estimate: Estimate) -> Estimate:
    """Those of the variances and of each limit of agreement took the items to be independent."""
    estimate = replace(estimate, variance_intervals=None)
    if (limits := estimate.limits) is None:
        return estimate
    bare = replace(limits, bias_interval=None, lower_interval=None, upper_interval=None)
    findings = (bare.finding if each == limits.finding else each for each in estimate.findings)
    return replace(estimate, limits=bare, findings=tuple(findings))


def _finding(clusters: Clusters) -> Finding:
    if clusters.effective >= FEW_CLUSTERS - 0.5:
        return Finding.of("clustered", column=clusters.column, count=clusters.count)
    return Finding.of("few_clusters", **asdict(clusters))


def _margins(units: Totals, worst: float, confidence: float, classic: bool) -> tuple[float, float]:
    """How far the shortfall may lie above and below the estimate's, as shares of it.

    As for single items, it is bounded by a gamma distribution after allowing for one more unit,
    whose size grows with the skew. A unit that the sample missed may fall `worst` times as short.
    """
    tail = (1 - confidence) / 2
    if classic:
        margin = -float(stdtrit(units.count - 1, tail)) * sqrt(units.variance)
        return margin, margin
    # A large unit pulls the estimate towards itself, which hides part of its influence.
    effect = units.effect / np.maximum(1 - units.share, 1e-6)
    squares = units.copies * effect**2
    student = float(stdtrit(max(units.effective_count - 1, 1), tail) / ndtri(tail))
    variance = float(squares.sum()) * student**2
    skew = _SKEW_ALLOWANCE * float(squares @ effect) / (float(squares.sum()) or 1)
    rise = max(skew, variance)
    fall = min(max(-skew, 0) + _SKEW_ALLOWANCE / units.effective_count, 0.5)
    most = _gamma_quantile(1 + rise, variance + rise**2, 1 - tail)
    least = _gamma_quantile(1 - fall, variance + fall**2, tail)
    # Clusters of some kind may be this common, and yet have stayed out of the sample.
    unseen = 1 - tail ** (1 / units.effective_count)
    return max(most - 1, unseen * (worst - 1)), max(1 - least, unseen * (1 - 1 / _UNSEEN_SHORTFALL))


def _gamma_quantile(mean: float, variance: float, probability: float) -> float:
    if variance < 1e-18:
        return mean
    return float(gammaincinv(mean**2 / variance, probability)) * variance / mean
