"""Confidence limits of a single-rating ICC, from a table of mean squares."""

from __future__ import annotations

import math
from dataclasses import replace

from scipy.special import chdtri, fdtri, stdtrit

from reliability_checks.stats.estimate import Interval
from reliability_checks.stats.variance.search import root_between
from reliability_checks.stats.variance.table import Effect, MeanSquares
from reliability_checks.stats.variance.tails import ItemSums, design_effect, unseen_residual

_LOWEST = -100.0
_MOST_UNANIMOUS = 10


def classic_limits(table: MeanSquares, leniency: float, confidence: float) -> Interval:
    """The exact F limits, or for agreement McGraw and Wong's, as R and SPSS print them."""
    exact = not (leniency and table.rater)
    df = table.residual_df if exact else _satterthwaite_df(table)
    tail = (1 - confidence) / 2
    lower, upper = (_f_limit(table, leniency, df, level) for level in (1 - tail, tail))
    return Interval(lower, upper, confidence, "exact F" if exact else "McGraw-Wong F")


def calibrated_limits(
    table: MeanSquares,
    items: ItemSums,
    leniency: float,
    confidence: float,
    *,
    fixed_raters: bool = False,
) -> Interval:
    """Limits that allow for the number of raters, and for scores that are not normal."""
    effect = design_effect(items, table)
    table = replace(
        table,
        item=replace(table.item, df=max(1.0, table.item.df / effect)),
        residual_df=max(1.0, table.residual_df / effect),
    )
    unseen = unseen_residual(items, table)
    rater = table.rater and replace(table.rater, square=table.rater.square + unseen)
    cautious = replace(table, rater=rater, residual=table.residual + unseen)
    # The item that the sample missed may as well be one on which the stray score is unanimous.
    unanimous = unseen * table.item.size * min(table.item.size, _MOST_UNANIMOUS)
    hopeful = replace(table, item=replace(table.item, square=table.item.square + unanimous))
    tail = (1 - confidence) / 2
    if leniency and table.rater and rater:
        lower = _large_sample_limit(cautious, rater, leniency, 1 - tail, fixed_raters)
        upper = _large_sample_limit(hopeful, table.rater, leniency, tail, fixed_raters)
        method = f"calibrated MLS, {'fixed' if fixed_raters else 'random'} raters"
    else:
        lower = _f_limit(cautious, 0.0, table.residual_df, 1 - tail)
        upper = _f_limit(hopeful, 0.0, table.residual_df, tail)
        method = "calibrated F"
    value = table.ratio(leniency)
    return Interval(min(lower, value), max(upper, value), confidence, method)


def _f_limit(table: MeanSquares, leniency: float, df: float, level: float) -> float:
    quantile = min(max(float(fdtri(table.item.df, df, level)), 1e-100), 1e100)
    item = Effect(table.item.square / quantile, table.item.df, table.item.size)
    return MeanSquares(item, table.rater, table.residual, table.residual_df).ratio(leniency)


def _satterthwaite_df(table: MeanSquares) -> float:
    value = table.ratio(1.0)
    if not table.rater or math.isinf(value):
        return table.residual_df
    share = table.item.size * value / table.rater.size
    rater = share * table.rater.square
    residual = (1 - value + (table.rater.size - 1) * share) * table.residual
    spread = rater**2 / table.rater.df + residual**2 / table.residual_df
    # The sum is zero when the items' means are equal, and then any df gives the same limits.
    return max((rater + residual) ** 2 / spread, 0.01) if spread else table.residual_df


def _large_sample_limit(
    table: MeanSquares, rater: Effect, leniency: float, level: float, fixed_raters: bool
) -> float:
    """The modified large-sample limit (Ting and others 1990; Cappelleri and Ting 2003).

    The ICC exceeds x when a weighted sum of the three expected mean squares is positive. The limit
    is the x at which that sum's own confidence bound is zero. `level` over a half gives the lower.
    """
    value = table.ratio(leniency)
    if math.isinf(value):
        return value
    side = 1.0 if level > 0.5 else -1.0
    level = max(level, 1 - level)
    dfs = (table.item.df, rater.df, table.residual_df)
    falls = [1 - df / float(chdtri(df, 1 - level)) for df in dfs]
    rises = [df / float(chdtri(df, level)) - 1 for df in dfs]
    if fixed_raters:
        rater = replace(rater, square=max(rater.square, 1e-12 * table.residual))
        falls[1], rises[1] = _fixed_rater_margins(table, rater, level)
    # Cross terms make the bound exact when only two mean squares matter.
    cross = []
    for i, j in ((0, 2), (2, 0)) if fixed_raters else ((0, 2), (2, 0), (0, 1), (1, 0)):
        f = float(fdtri(dfs[i], dfs[j], level))
        cross.append((i, j, ((f - 1) ** 2 - (falls[i] * f) ** 2 - rises[j] ** 2) / f))
    per_item, per_rater = 1 / table.item.size, leniency / rater.size

    def bound(x: float) -> float:
        terms = (
            side * (1 - x) * per_item * table.item.square,
            -side * x * per_rater * rater.square,
            -side * ((1 - x) * per_item + x * (1 - per_rater)) * table.residual,
        )
        spread = 0.0
        for term, fall, rise in zip(terms, falls, rises, strict=True):
            spread += (term * (fall if term > 0 else rise)) ** 2
        for i, j, weight in cross:
            if terms[i] > 0 > terms[j]:
                spread -= weight * terms[i] * terms[j]
        return sum(terms) - math.sqrt(max(spread, 0.0))

    slope = 1 - per_item - per_rater
    end = 1.0 if side < 0 else max(-per_item / slope, _LOWEST) if slope > 0 else _LOWEST
    # The bound bends sharply at zero, where the raters' term changes sign.
    inner = (value, bound(value))
    for x in (0.0, end) if side * value > 0 else (end,):
        outer = (x, bound(x))
        if outer[1] > 0:
            return root_between(bound, outer, inner, 1e-12) if inner[1] < 0 else inner[0]
        inner = outer
    return end


def _fixed_rater_margins(table: MeanSquares, rater: Effect, level: float) -> tuple[float, float]:
    """How far the raters' expected mean square may lie below and above the observed one.

    With the raters fixed only residual noise blurs their levels, so its root is about normal.
    """
    if not rater.square:
        return 0.0, 0.0
    noise = math.sqrt(table.residual / rater.df / rater.square)
    margin = float(stdtrit(table.residual_df, level)) * noise
    return 1 - max(0.0, 1 - margin) ** 2, (1 + margin) ** 2 - 1
