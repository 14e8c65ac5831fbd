"""Widening an interval for items that come in clusters, such as the sentences of a document.

The items' influences are summed within clusters, and clusters are counted for the degrees of
freedom (Vanbelle 2017). A statistic's own interval already holds the variance between items, and
whatever else it allows for, such as a sample of raters. So each margin gains just the excess of
the clusters' over the items', added as an independent error is.
"""

from __future__ import annotations

from dataclasses import replace
from math import inf, isfinite, sqrt

import numpy as np
from scipy.special import gammaincinv, ndtri, stdtrit

from reliability_checks.findings import Finding
from reliability_checks.stats.estimate import Clusters, Estimate, Interval
from reliability_checks.stats.influence import Influence, Totals

FEW_CLUSTERS = 30
# The Edgeworth term of a studentised mean, (2 z^2 + 1) / 6 at the 95% level, rounded up.
_SKEW_ALLOWANCE = 1.5
_UNSEEN_SHORTFALL = 4.0
"""A cluster that the sample missed may fall this many times as far short. Set by simulation."""
_ERROR_ROOM = 10.0
"""An error is mirrored as a reliability that falls short by one part in this many."""


def widened(estimate: Estimate, influence: Influence, column: str, *, classic: bool) -> Estimate:
    """The estimate with limits and a standard error that allow for the clusters of `column`."""
    clusters, items, value = influence.by_cluster, influence.by_item, estimate.value
    if clusters is None or clusters.count == items.count or not isfinite(value):
        return estimate
    own, shortfall = estimate.interval, 1 - value

    def limits(lower: float, upper: float, classic: bool) -> tuple[float, float]:
        if clusters.count < 2:
            return min(lower, influence.floor), max(upper, 1.0)
        wide, narrow = (_margins(u, shortfall, own.confidence, classic) for u in (clusters, items))
        down, up = (
            max(sqrt(margin**2 + shortfall**2 * max(more**2 - less**2, 0)), shortfall * more)
            for margin, more, less in zip((value - lower, upper - value), wide, narrow, strict=True)
        )
        return min(lower, max(value - down, influence.floor)), max(upper, min(value + up, 1.0))

    lower, upper = limits(own.lower, own.upper, classic)
    calibrated, se, single = estimate.calibrated_lower, estimate.se, estimate.single
    if se is not None:
        se = sqrt(se**2 + shortfall**2 * max(clusters.variance - items.variance, 0))
    if single and value > own.lower > -inf:
        growth = (value - lower) / (value - own.lower)
        least = single.estimate - (single.estimate - single.lower) * growth
        single = replace(single, lower=min(single.lower, max(least, -1.0)))
    found = Clusters(column, clusters.count, clusters.effective_count)
    return replace(
        estimate,
        interval=Interval(lower, upper, own.confidence, f"{own.method}, widened for clusters"),
        calibrated_lower=None if calibrated is None else limits(calibrated, value, False)[0],
        se=se if clusters.count > 1 else None,
        single=single,
        variance_intervals=None,
        clusters=found,
        findings=(_finding(found), *estimate.findings),
    )


def error_widened(
    estimate: Estimate, influence: Influence, column: str, *, classic: bool
) -> Estimate:
    """The same for a statistic of error, which is its own shortfall."""
    own, unit = estimate.interval, _ERROR_ROOM * estimate.value or 1.0
    mirrored = replace(
        estimate,
        value=1 - estimate.value / unit,
        interval=replace(own, lower=1 - own.upper / unit, upper=1 - own.lower / unit),
    )
    wider = widened(mirrored, replace(influence, floor=-inf), column, classic=classic)
    if wider is mirrored:
        return estimate
    lower, upper = ((1 - each) * unit for each in (wider.interval.upper, wider.interval.lower))
    wider = replace(
        wider, value=estimate.value, interval=replace(wider.interval, lower=lower, upper=upper)
    )
    if (limits := estimate.limits) is None:
        return wider
    # The intervals of the bias and of each limit took the items for independent.
    bare = replace(limits, bias_interval=None, lower_interval=None, upper_interval=None)
    findings = (bare.finding if each == limits.finding else each for each in wider.findings)
    return replace(wider, limits=bare, findings=tuple(findings))


def _finding(clusters: Clusters) -> Finding:
    if clusters.effective >= FEW_CLUSTERS - 0.5:
        return Finding.of("clustered", column=clusters.column, count=clusters.count)
    return Finding.of("few_clusters", **vars(clusters))


def _margins(
    units: Totals, shortfall: float, confidence: float, classic: bool
) -> tuple[float, float]:
    """How far the shortfall may lie above and below the estimate's, as shares of it.

    As for single items, it is bounded by a gamma distribution after allowing for one more unit,
    whose size grows with the skew.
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
    worst = min(_UNSEEN_SHORTFALL, 1 / shortfall) if shortfall > 0 else 1.0
    return max(most - 1, unseen * (worst - 1)), max(1 - least, unseen * (1 - 1 / _UNSEEN_SHORTFALL))


def _gamma_quantile(mean: float, variance: float, probability: float) -> float:
    if variance < 1e-18:
        return mean
    return float(gammaincinv(mean**2 / variance, probability)) * variance / mean
