"""Two raters' scores: Pearson's correlation and Lin's concordance."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.distributions import ndtri, stdtr, stdtrit
from reliability_checks.errors import UndefinedStatistic, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.ratings import Ratings
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.design import complete_items
from reliability_checks.stats.estimate import (
    Counts,
    Estimate,
    Interval,
    MeanDifference,
    SignificanceTest,
    SingleRating,
)
from reliability_checks.stats.variance.anova import anova
from reliability_checks.stats.variance.fit import BOOTSTRAP_RATINGS, resampled_limits
from reliability_checks.stats.variance.limits import calibrated_limits
from reliability_checks.stats.variance.scores import ROUNDING, ScaledScores, in_rater_order

_BLOCK = 1 << 14
_NOTABLE_OFFSET = 0.02
"""An offset is worth a caution when it takes this share off the concordance."""


class _Pair(Frozen, eq=False):
    """Complete pairs, each rater's first score subtracted. `apart` is the gap between those."""

    ratings: Ratings
    scores: Floats
    apart: float
    unit: float
    left_out: tuple[Finding, ...]

    @staticmethod
    def of(ratings: Ratings) -> _Pair:
        complete, left_out = complete_items(ratings)
        if complete.rater is None:
            raise TypeError("a correlation needs two named raters")
        unit = ScaledScores.of(complete.value, complete.scale).unit
        scores = np.array(in_rater_order(complete.scores, complete.rater, 2).T, order="C")
        first = scores[:, :1].copy()
        scores -= first
        scores /= unit
        return _Pair(complete, scores, float(first[0, 0] - first[1, 0]) / unit, unit, left_out)

    def moments(self, frequency: Floats) -> _Moments:
        n = float(frequency.sum())
        means = self.scores @ frequency / n
        x, y = self.scores - means[:, None]
        xx, yy, xy = (
            float(np.einsum("i,i,i->", frequency, a, b)) / n for a, b in ((x, x), (y, y), (x, y))
        )
        for rater, variance in enumerate((xx, yy)):
            if variance <= ROUNDING * means[rater] ** 2:
                raise UndefinedStatistic(
                    f"Rater {quoted(self.ratings.rater_names[rater])} gave every item the same "
                    "score, so there is no correlation to measure. Add items that differ."
                )
        x -= y
        gaps = float(np.einsum("i,i,i->", frequency, x, x)) / n
        return _Moments(n, xx, yy, xy, gaps, self.apart + float(means[0] - means[1]))

    def blocks(self, spreads: tuple[float, float], apart: float) -> Iterator[Floats]:
        for start in range(0, self.ratings.n_items, _BLOCK):
            block = self.scores[:, start : start + _BLOCK] / np.array(spreads)[:, None]
            block[0] += apart
            yield block.T


class _Moments(Frozen):
    """Moments divided by n. `gaps` is the variance of the differences and `offset` their mean."""

    n: float
    xx: float
    yy: float
    xy: float
    gaps: float
    offset: float

    def correlation(self) -> float:
        return min(1.0, max(-1.0, self.xy / math.sqrt(self.xx) / math.sqrt(self.yy)))

    def concordance(self) -> float:
        return min(1.0, max(-1.0, 2 * self.xy / (self.xx + self.yy + self.offset**2)))


def pearson_r(ratings: Ratings, *, confidence: float, interval: IntervalMethod) -> Estimate:
    """The linear correlation of complete pairs, with a paired test of the raters' means.

    It is blind to an offset or a difference in scale, and undefined when a rater never varies.
    """
    pair = _Pair.of(ratings)
    moments = pair.moments(pair.ratings.frequency)
    r, n = moments.correlation(), moments.n
    if n <= 3:
        limits = Interval(-1.0, 1.0, confidence, "Fisher z")
    elif interval == "classic":
        limits = _z_limits(r, 1 / (n - 3), confidence, "Fisher z")
    elif interval == "bootstrap" and abs(r) < 1 - 1e-12:
        limits = _resampled(pair, _Moments.correlation, confidence)
    else:
        # r is the consistency ICC of standardised scores, whose scales cost a degree of freedom.
        spreads = math.sqrt(moments.xx), math.sqrt(moments.yy)
        table, items = anova(pair.blocks(spreads, 0.0), pair.ratings.frequency)
        table = replace(table, item=replace(table.item, df=n - 2), residual_df=n - 2)
        limits = calibrated_limits(table, items, 0.0, confidence)
    estimate = _estimate("Pearson's r", r, limits, pair, moments)
    t, p_value = _t_test(r, math.sqrt((1 - r * r) / (n - 2)), n - 2) if n > 2 else (None, 1.0)
    return replace(
        estimate,
        test=SignificanceTest(p_value, t=t, df1=n - 2),
        findings=estimate.findings + _hidden_offset(estimate, moments),
    )


def lin_ccc(ratings: Ratings, *, confidence: float, interval: IntervalMethod) -> Estimate:
    """2 cov / (var x + var y + offset^2) of complete pairs (Lin 1989, variance as corrected 2000).

    It is undefined when a rater never varies.
    """
    pair = _Pair.of(ratings)
    moments = pair.moments(pair.ratings.frequency)
    value, variance = moments.concordance(), _lin_variance(moments)
    if moments.n <= 2:
        limits = Interval(-1.0, 1.0, confidence, "Lin z")
    elif interval == "classic":
        limits = _z_limits(value, variance, confidence, "Lin z")
    elif interval == "bootstrap" and moments.gaps > ROUNDING:
        limits = _resampled(pair, _Moments.concordance, confidence)
    else:
        # In the population, concordance is the agreement ICC of two fixed raters.
        table, items = anova(pair.blocks((1.0, 1.0), pair.apart), pair.ratings.frequency)
        limits = calibrated_limits(table, items, 1.0, confidence, fixed_raters=True)
    estimate = _estimate("Lin's CCC", value, limits, pair, moments)
    return replace(estimate, se=math.sqrt(variance) * (1 - value**2) if moments.n > 2 else None)


def _estimate(
    label: str, value: float, limits: Interval, pair: _Pair, moments: _Moments
) -> Estimate:
    lower, upper = max(-1.0, min(limits.lower, value)), max(limits.upper, value)
    df = moments.n - 1
    error = math.sqrt(moments.gaps / df) if moments.gaps > ROUNDING else 0.0
    offset = moments.offset if moments.offset**2 > ROUNDING else 0.0
    margin = float(stdtrit(df, (1 + limits.confidence) / 2)) * error
    first, second = pair.ratings.rater_names
    return Estimate(
        label=label,
        value=value,
        interval=replace(limits, lower=lower, upper=upper),
        counts=Counts.of(pair.ratings),
        single=SingleRating(value, lower),
        mean_difference=MeanDifference(
            (first, second),
            offset * pair.unit,
            (offset - margin) * pair.unit,
            (offset + margin) * pair.unit,
            _t_test(offset, error, df)[1],
        ),
        findings=pair.left_out,
    )


def _hidden_offset(estimate: Estimate, moments: _Moments) -> tuple[Finding, ...]:
    means = estimate.mean_difference
    if not means or means.lower <= 0 <= means.upper:
        return ()
    if moments.offset**2 < _NOTABLE_OFFSET * (moments.xx + moments.yy):
        return ()
    higher, lower = means.raters if means.difference > 0 else means.raters[::-1]
    finding = Finding.of(
        "offset_hidden_from_correlation",
        higher=higher,
        lower=lower,
        difference=abs(means.difference),
        concordance=moments.concordance(),
    )
    return (finding,)


def _lin_variance(moments: _Moments) -> float:
    """The variance of atanh(concordance), in a form that holds when r is zero."""
    r, c = moments.correlation(), moments.concordance()
    if abs(c) == 1 or moments.n <= 2:
        return 0.0
    spread = math.sqrt(moments.xx) * math.sqrt(moments.yy)
    accuracy = 2 * spread / (moments.xx + moments.yy + moments.offset**2)
    shift = moments.offset**2 / spread * accuracy
    from_offset = c * c * (2 * (1 - c) * shift - shift * shift / 2) / (1 - c * c)
    return max(0.0, (1 - r * r) * accuracy**2 + from_offset) / (1 - c * c) / (moments.n - 2)


def _z_limits(value: float, variance: float, confidence: float, method: str) -> Interval:
    if abs(value) == 1:
        return Interval(value, value, confidence, method)
    z, margin = math.atanh(value), float(ndtri((1 + confidence) / 2)) * math.sqrt(variance)
    return Interval(math.tanh(z - margin), math.tanh(z + margin), confidence, method)


def _resampled(pair: _Pair, statistic: Callable[[_Moments], float], confidence: float) -> Interval:
    return resampled_limits(
        pair.ratings, lambda drawn: statistic(pair.moments(drawn)), confidence, BOOTSTRAP_RATINGS
    )


def _t_test(effect: float, error: float, df: float) -> tuple[float | None, float]:
    """t, unless it is infinite, and its two-sided p-value."""
    if not error:
        return None, 0.0 if effect else 1.0
    return effect / error, 2 * float(stdtr(df, -abs(effect) / error))
