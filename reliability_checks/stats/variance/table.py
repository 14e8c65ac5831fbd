"""The table of mean squares, in which every fit reports its variance components."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import fdtrc

from reliability_checks.errors import UndefinedStatistic
from reliability_checks.ratings import Floats
from reliability_checks.stats.estimate import SignificanceTest


@dataclass(frozen=True)
class Effect:
    """The mean square of items or of raters. It estimates residual + `size` x their variance."""

    square: float
    df: float
    size: float

    @staticmethod
    def uneven(
        variance: float, residual: float, sizes: Floats, counts: Floats, *, by_rating: bool = False
    ) -> Effect:
        """The effect of groups of unequal `sizes`, with Satterthwaite's degrees of freedom.

        A likelihood weighs groups by their information, and moments weigh them `by_rating`.
        """
        spread = max(variance, 0.0) + residual / sizes
        spread = spread / spread.max() if spread.any() else np.ones(len(sizes))
        weight = sizes if by_rating else spread**-2
        size = float((counts @ weight) / (counts @ (weight / sizes)))
        shares = weight * spread
        groups = float((counts @ shares) ** 2 / (counts @ shares**2))
        return Effect(max(0.0, residual + size * variance), max(1.0, groups - 1), size)


@dataclass(frozen=True)
class MeanSquares:
    """An analysis of variance, or that of a balanced design as informative as an uneven one."""

    item: Effect
    rater: Effect | None
    residual: float
    residual_df: float

    @property
    def item_variance(self) -> float:
        return (self.item.square - self.residual) / self.item.size

    @property
    def rater_variance(self) -> float:
        return (self.rater.square - self.residual) / self.rater.size if self.rater else 0.0

    def error(self, leniency: float) -> float:
        """The error variance of one rating, when this share of the rater variance counts."""
        return max(0.0, self.residual + leniency * self.rater_variance)

    def ratio(self, leniency: float) -> float:
        """The ICC of one rating: `leniency` is 1 for agreement and 0 for consistency."""
        total = self.item_variance + self.error(leniency)
        if total <= 1e-12 * self.residual:
            return -math.inf
        return self.item_variance / total

    def test(self) -> SignificanceTest:
        """The F test that items do not differ. F is left out when it is infinite."""
        df1, df2 = self.item.df, self.residual_df
        if not self.residual:
            return SignificanceTest(0.0, df1=df1, df2=df2)
        f = self.item.square / self.residual
        return SignificanceTest(float(fdtrc(df1, df2, f)), f=f, df1=df1, df2=df2)


def step_up(single: float, ratings: float) -> float:
    """Spearman-Brown: the reliability of a mean of ratings, minus infinity beyond its pole."""
    denominator = 1 + (ratings - 1) * single
    return ratings * single / denominator if denominator > 1e-12 else -math.inf


def constant_raters() -> UndefinedStatistic:
    return UndefinedStatistic(
        "Each rater gave the same score to every item, so the data cannot show that raters tell "
        "items apart. Add items that differ."
    )
