"""Confidence limits of a single-rating ICC, from a table of mean squares.

Yes/no scores, skewed scores, and a mix of easy and hard items all make mean squares vary more than
normal theory says. The calibrated limits measure by how much, from each item's share of the sums.
"""

from __future__ import annotations

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np

from reliability_checks.codes import Ints
from reliability_checks.distributions import chdtri, fdtri, stdtrit
from reliability_checks.frozen import replace
from reliability_checks.stats.estimate import Interval
from reliability_checks.stats.variance.anova import Effect, ItemSums, MeanSquares

_Terms = tuple[float, float, float]
_LOWEST = -100.0
_MOST_UNANIMOUS = 10
_BLOCK = 1 << 15
_UNSEEN_ITEMS = 1.5
"""Set by simulation, on samples of 50 items with a rare yes/no score."""
_TAIL_ALLOWANCE, _SMALL_SAMPLE = 3.5, 20


def classic_limits(table: MeanSquares, error_share: float, confidence: float) -> Interval:
    """The exact F limits, or for agreement McGraw and Wong's, as R and SPSS print them."""
    exact = not (error_share and table.rater)
    df = table.residual_df if exact else _satterthwaite_df(table)
    tail = (1 - confidence) / 2
    lower, upper = (_f_limit(table, error_share, df, level) for level in (1 - tail, tail))
    return Interval(lower, upper, confidence, "exact F" if exact else "McGraw-Wong F")


def calibrated_limits(
    table: MeanSquares,
    items: ItemSums,
    error_share: float,
    confidence: float,
    *,
    fixed_raters: bool = False,
) -> Interval:
    """Limits that allow for the number of raters, and for scores that are not normal."""
    effect = _design_effect(items, table)
    table = replace(
        table,
        item=replace(table.item, df=max(1.0, table.item.df / effect)),
        residual_df=max(1.0, table.residual_df / effect),
    )
    unseen = unseen_residual(items, table)
    rater = table.rater and replace(table.rater, square=table.rater.square + unseen)
    cautious = replace(table, rater=rater, residual=table.residual + unseen)
    # For the upper limit, the unseen item is one on which all raters give the unusual score.
    unanimous = unseen * table.item.size * min(table.item.size, _MOST_UNANIMOUS)
    hopeful = replace(table, item=replace(table.item, square=table.item.square + unanimous))
    tail = (1 - confidence) / 2
    if error_share and table.rater and rater:
        lower = _large_sample_limit(cautious, rater, error_share, 1 - tail, fixed_raters)
        upper = _large_sample_limit(hopeful, table.rater, error_share, tail, fixed_raters)
        method = f"calibrated MLS, {'fixed' if fixed_raters else 'random'} raters"
    else:
        lower = _f_limit(cautious, 0.0, table.residual_df, 1 - tail)
        upper = _f_limit(hopeful, 0.0, table.residual_df, tail)
        method = "calibrated F"
    value = table.ratio(error_share)
    return Interval(min(lower, value), max(upper, value), confidence, method)


def _f_limit(table: MeanSquares, error_share: float, df: float, level: float) -> float:
    quantile = min(max(float(fdtri(table.item.df, df, level)), 1e-100), 1e100)
    item = Effect(table.item.square / quantile, table.item.df, table.item.size)
    return MeanSquares(item, table.rater, table.residual, table.residual_df).ratio(error_share)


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
    table: MeanSquares, rater: Effect, error_share: float, level: float, fixed_raters: bool
) -> float:
    """The modified large-sample limit (Ting and others 1990; Cappelleri and Ting 2003).

    The ICC exceeds x when a weighted sum of the three expected mean squares is positive. The limit
    is the x at which that sum's own confidence bound is zero. `level` over a half gives the lower.
    """
    value = table.ratio(error_share)
    if math.isinf(value):
        return value
    side = 1.0 if level > 0.5 else -1.0
    level = max(level, 1 - level)
    dfs = (table.item.df, rater.df, table.residual_df)
    falls = [1 - df / _chi_square_exceeded(df, 1 - level) for df in dfs]
    rises = [df / _chi_square_exceeded(df, level) - 1 for df in dfs]
    if fixed_raters:
        rater = replace(rater, square=max(rater.square, 1e-12 * table.residual))
        falls[1], rises[1] = fixed_rater_margins(table, rater, level)
    # Cross terms make the bound exact when only two mean squares matter.
    cross = []
    for i, j in ((0, 2), (2, 0)) if fixed_raters else ((0, 2), (2, 0), (0, 1), (1, 0)):
        f = _f_quantile(dfs[i], dfs[j], level)
        cross.append((i, j, ((f - 1) ** 2 - (falls[i] * f) ** 2 - rises[j] ** 2) / f))
    per_item, per_rater = 1 / table.item.size, error_share / rater.size

    def terms(x: float) -> _Terms:
        return (
            side * (1 - x) * per_item * table.item.square,
            -side * x * per_rater * rater.square,
            -side * ((1 - x) * per_item + x * (1 - per_rater)) * table.residual,
        )

    def zero_between(inner: float, outer: float) -> float | None:
        """Where the sum of the terms equals its margin of error. No term changes sign here."""
        start, finish = terms(inner), terms(outer)
        change = (finish[0] - start[0], finish[1] - start[1], finish[2] - start[2])
        signs = terms((inner + outer) / 2)
        weights = [(i, i, (falls if signs[i] > 0 else rises)[i] ** 2) for i in range(3)]
        weights += [(i, j, -weight) for i, j, weight in cross if signs[i] > 0 > signs[j]]

        def excess(u: _Terms, v: _Terms) -> float:
            """For u = v, the squared sum less the squared margin."""
            margin = sum(weight * (u[i] * v[j] + u[j] * v[i]) for i, j, weight in weights) / 2
            return sum(u) * sum(v) - margin

        if sum(finish) <= 0 or excess(finish, finish) <= 0:
            return None
        a, b, c = excess(change, change), excess(start, change), excess(start, start)
        if c >= 0 and sum(start) >= -1e-12 * sum(change):
            return inner
        # The root of a t^2 + 2 b t + c at which it rises, in the form that does not cancel.
        root = math.sqrt(max(b * b - a * c, 0.0))
        return inner + (outer - inner) * (-c / (b + root) if b > 0 else (root - b) / a)

    slope = 1 - per_item - per_rater
    end = 1.0 if side < 0 else max(-per_item / slope, _LOWEST) if slope > 0 else _LOWEST
    # The raters' term changes sign at zero, so each side of zero has its own equation.
    for inner, outer in pairwise((value, 0.0, end) if side * value > 0 else (value, end)):
        if (limit := zero_between(inner, outer)) is not None:
            return limit
    return end


def fixed_rater_margins(table: MeanSquares, rater: Effect, level: float) -> tuple[float, float]:
    """How far the raters' expected mean square may lie below and above the observed one.

    With fixed raters only residual noise affects it, so its square root is about normal.
    """
    if not rater.square:
        return 0.0, 0.0
    noise = math.sqrt(table.residual / rater.df / rater.square)
    margin = float(stdtrit(table.residual_df, level)) * noise
    return 1 - max(0.0, 1 - margin) ** 2, (1 + margin) ** 2 - 1


def _design_effect(items: ItemSums, table: MeanSquares) -> float:
    """The sampling variance of log F over its normal-theory value.

    It is the observed ratio, if above 1, times an allowance for tails that a small sample has not
    shown: one that misses the hard items has both a small residual and normal-looking tails. The
    allowance was set by simulation, on items of which one in five is hard.
    """
    count, df = float(items.frequency.sum()), _residual_df(items)
    spread = max(table.item_variance, 0.0)
    sums, products = np.zeros(4), np.zeros((4, 4))
    for start in range(0, len(items.mean), _BLOCK):
        some = slice(start, start + _BLOCK)
        size = items.size if isinstance(items.size, int) else items.size[some]
        parts = np.ones((4, len(items.mean[some])))
        parts[1] = items.mean[some] ** 2 / np.maximum(spread + table.residual / size, 1e-30)
        parts[2], parts[3] = size - 1, items.residual[some]
        weighted = parts * items.frequency[some]
        sums += weighted.sum(axis=1)
        products += weighted @ parts.T
    # An item's influence is its share of each sum of squares, less the share expected of it.
    influence = np.zeros(4)
    if sums[1] > 1e-9 * count:
        influence[:2] = -1 / count, 1 / sums[1]
    if sums[3] and table.residual:
        influence[2:] = 1 / df, -1 / sums[3]
    both, residuals = (
        float(influence[part] @ products[part, part] @ influence[part]) * count / (count - 1)
        for part in (slice(None), slice(2, None))
    )
    # The two influences can cancel by chance, so never go below what the residuals alone show.
    observed = max(both, 2 / count + residuals)
    return max(1.0, observed / (2 / count + 2 / df)) * tail_allowance(count)


def tail_allowance(items: float) -> float:
    """The factor by which calibrated limits inflate a variance, for tails not yet seen."""
    return 1 + _TAIL_ALLOWANCE / math.sqrt(max(items, _SMALL_SAMPLE))


def unseen_residual(items: ItemSums, table: MeanSquares) -> float:
    """What disagreeing items that the sample missed would add to the residual mean square.

    When disagreement sits in a few items, a sample often misses some. Only the excess over normal
    theory counts. With no disagreement at all, one rating is taken to slip to the nearest score.
    """
    df = _residual_df(items)
    total = float(items.frequency @ items.residual)
    if not (table.residual and total):
        gaps = np.diff(np.unique(items.mean))
        gaps = gaps[gaps > 1e-9]
        step = float(gaps.min()) if len(gaps) else 0.0
        return _UNSEEN_ITEMS * step * step / (df + float(items.frequency.sum()))
    typical = float(np.einsum("i,i,i->", items.frequency, items.residual, items.residual)) / total
    normal = total / df * _total(items, items.size**2 - 1) / df
    return _UNSEEN_ITEMS * table.residual * max(0.0, typical - normal) / total


def _residual_df(items: ItemSums) -> float:
    return _total(items, items.size - 1)


def _total(items: ItemSums, values: Ints | int) -> float:
    frequency = items.frequency
    return float(frequency.sum() * values if isinstance(values, int) else frequency @ values)


# Groups of the same size ask for the same quantiles, each of which takes a search.
@lru_cache(maxsize=1024)
def _chi_square_exceeded(df: float, probability: float) -> float:
    return float(chdtri(df, probability))


@lru_cache(maxsize=1024)
def _f_quantile(df1: float, df2: float, level: float) -> float:
    return float(fdtri(df1, df2, level))
