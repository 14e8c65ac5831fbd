"""Variance components as weighted sums of mean squares, which is what their limits need.

The squares are those of items, raters and the residual, and with replicates a fourth: of the
replicates about their mean. The first three are then from the analysis of those means.
"""

from __future__ import annotations

from functools import cached_property, partial

import numpy as np

from reliability_checks.codes import Floats, Ints
from reliability_checks.frozen import Frozen, replace
from reliability_checks.stats.estimate import Interval, Variance, VarianceIntervals
from reliability_checks.stats.variance.anova import Effect, ItemSums, MeanSquares
from reliability_checks.stats.variance.combinations import Squares
from reliability_checks.stats.variance.fit import VarianceFit
from reliability_checks.stats.variance.limits import (
    fixed_rater_margins,
    tail_allowance,
    unseen_residual,
)

_ITEMS, _RATERS, _RESIDUAL, _WITHIN = np.eye(4)
_ERROR_TAILS = 1.6
"""The power of the allowance for tails that an error's own limits need. Set by simulation."""


class Within(Frozen, eq=False):
    """The scatter of replicates about their means, in the units of the fit of those means."""

    square: float
    df: float
    replicates: float
    """How many there are to a mean: the harmonic mean, if that varies."""
    items: ItemSums
    """Each item's sum of squares, with one more than its degrees of freedom as its size."""


class Components(Frozen, eq=False):
    """Each variance is a vector of weights, so that sums of variances are sums of vectors."""

    fit: VarianceFit
    within: Within | None = None
    fixed_raters: bool = False

    @property
    def item(self) -> Floats:
        return (_ITEMS - _RESIDUAL) / self.fit.table.item.size

    @property
    def rater(self) -> Floats:
        rater = self.fit.table.rater
        return (_RATERS - _RESIDUAL) / rater.size if rater else np.zeros(4)

    @property
    def interaction(self) -> Floats:
        return _RESIDUAL - _WITHIN / self.within.replicates if self.within else np.zeros(4)

    @property
    def residual(self) -> Floats:
        weights: Floats = _WITHIN if self.within else _RESIDUAL
        return weights

    def value(self, weights: Floats) -> float:
        """In the squared units of the scores."""
        return float(weights @ self._nominal.values) * self.fit.unit**2

    def variance(self) -> Variance:
        return Variance(
            self.value(self.item),
            self.value(self.rater) if self.fit.table.rater else None,
            self.value(self.residual),
            interaction=self.value(self.interaction) if self.within else None,
        )

    def variance_intervals(self, confidence: float, *, classic: bool) -> VarianceIntervals:
        limits = partial(self.limits, confidence=confidence, classic=classic)
        return VarianceIntervals(
            limits(self.item),
            limits(self.rater) if self.fit.table.rater else None,
            limits(self.residual),
            interaction=limits(self.interaction) if self.within else None,
        )

    def limits(self, weights: Floats, confidence: float, *, classic: bool) -> Interval:
        """Of a variance."""
        level = (1 + confidence) / 2
        low, high = (self._nominal,) * 2 if classic else self._calibrated
        lower, upper = low.lower_limit(weights, level), high.upper_limit(weights, level)
        if not classic:
            # What a sample may have missed raises one component and lowers another.
            lower = min(lower, high.lower_limit(weights, level))
            upper = max(upper, low.upper_limit(weights, level))
        is_exact = classic and self.fit.balanced and np.count_nonzero(weights) == 1
        method = "exact chi-square" if is_exact else self._method(weights, classic)
        square = self.fit.unit**2
        return Interval(max(lower, 0.0) * square, max(upper, 0.0) * square, confidence, method)

    def share_limits(
        self, signal: Floats, error: Floats, confidence: float, *, classic: bool
    ) -> Interval:
        """Of the reliability `signal` / (`signal` + `error`)."""
        level, total = (1 + confidence) / 2, signal + error
        if classic:
            rising = 1 if error[:3].any() else 3
            limit = partial(self._nominal.satterthwaite_limit, signal, total, rising)
            return Interval(limit(level), limit(1 - level), confidence, "Satterthwaite F")
        low, high = self._calibrated
        lower = min(each.ratio_limit(signal, total, level, -1) for each in (low, high))
        upper = low.ratio_limit(signal, total, level, 1)
        return Interval(lower, upper, confidence, self._method(total, classic))

    def _method(self, weights: Floats, classic: bool) -> str:
        raters = f", {'fixed' if self.fixed_raters else 'random'} raters" if weights[1] else ""
        return f"{'' if classic else 'calibrated '}MLS{raters}"

    def _squares(self, table: MeanSquares, within: Within | None) -> Squares:
        pairs = [
            (table.item.square, table.item.df),
            (table.rater.square, table.rater.df) if table.rater else (0.0, 1.0),
            (table.residual, table.residual_df),
            (within.square, within.df) if within else (0.0, 1.0),
        ]
        margins = None
        if self.fixed_raters and table.rater:
            rater = replace(table.rater, square=max(table.rater.square, 1e-12 * table.residual))
            pairs[1], margins = (rater.square, rater.df), partial(fixed_rater_margins, table, rater)
        values, df = np.array(pairs).T
        return Squares(values, df, margins)

    @cached_property
    def _nominal(self) -> Squares:
        return self._squares(self.fit.table, self.within)

    @cached_property
    def _calibrated(self) -> tuple[Squares, Squares]:
        """With the degrees of freedom that the items bear out; and then with unseen errors too."""
        table, items, within = self.fit.table, self.fit.items, self.within
        item_df = _effective_df(items.mean**2, 1, items.frequency, table.item.df)
        table = replace(
            table,
            item=replace(table.item, df=item_df),
            residual_df=error_df(items, table.residual_df),
        )
        unseen = unseen_residual(items, table)
        rater = table.rater and replace(table.rater, square=table.rater.square + unseen)
        cautious = replace(table, rater=rater, residual=table.residual + unseen)
        if within is None:
            return self._squares(table, None), self._squares(cautious, None)
        within = replace(within, df=error_df(within.items, within.df))
        scatter = MeanSquares(Effect(0.0, 1.0, 1.0), None, within.square, within.df)
        more = replace(within, square=within.square + unseen_residual(within.items, scatter))
        return self._squares(table, within), self._squares(cautious, more)


def error_df(items: ItemSums, nominal: float) -> float:
    """The degrees of freedom that the items' sums of squared errors bear out."""
    return _effective_df(items.residual, items.size - 1, items.frequency, nominal, _ERROR_TAILS)


def _effective_df(
    sums: Floats, df: Ints | int, frequency: Floats, nominal: float, tails: float = 1.0
) -> float:
    """The degrees of freedom of a mean square, from how unevenly the items add to it.

    `sums` and `df` are each item's part. It is never more than normal theory gives.
    """
    df = np.broadcast_to(df, sums.shape)
    items, total = float(frequency @ (df > 0)), float(frequency @ sums)
    if total and items > 1:
        influence = sums / total - df / float(frequency @ df)
        spread = float(frequency @ influence**2) * items / (items - 1)
        nominal = min(nominal, 2 / max(spread, 1e-300))
    return max(1.0, nominal / tail_allowance(items) ** tails)
