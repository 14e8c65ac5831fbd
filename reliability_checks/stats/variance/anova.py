"""The ANOVA table in which every fit reports, and the analysis of a balanced design."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np

from reliability_checks.codes import Floats, Ints
from reliability_checks.distributions import fdtrc
from reliability_checks.errors import UndefinedStatistic
from reliability_checks.frozen import Frozen
from reliability_checks.ratings import Ratings
from reliability_checks.stats.estimate import SignificanceTest
from reliability_checks.stats.variance.scores import (
    ROUNDING,
    ScaledScores,
    in_rater_order,
    item_means,
)

_BLOCK = 1 << 15


class Effect(Frozen):
    """The mean square of items or of raters. It estimates residual + `size` x their variance."""

    square: float
    df: float
    size: float

    @staticmethod
    def uneven(
        variance: float, residual: float, sizes: Floats, counts: Floats, *, by_rating: bool = False
    ) -> Effect:
        """The effect of groups of unequal `sizes`, with Satterthwaite's degrees of freedom.

        REML weights each group by its information; moments, `by_rating`, by its size.
        """
        spread = max(variance, 0.0) + residual / sizes
        spread = spread / spread.max() if spread.any() else np.ones(len(sizes))
        weight = sizes if by_rating else spread**-2
        size = float((counts @ weight) / (counts @ (weight / sizes)))
        shares = weight * spread
        groups = float((counts @ shares) ** 2 / (counts @ shares**2))
        return Effect(max(0.0, residual + size * variance), max(1.0, groups - 1), size)


class MeanSquares(Frozen):
    """An ANOVA table. An uneven design has that of an equally informative balanced one."""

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

    def error(self, error_share: float) -> float:
        """The error variance of one rating, counting `error_share` of the rater variance."""
        return max(0.0, self.residual + error_share * self.rater_variance)

    def ratio(self, error_share: float) -> float:
        """The ICC of one rating: `error_share` is 1 for agreement and 0 for consistency."""
        total = self.item_variance + self.error(error_share)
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


def constant_raters() -> UndefinedStatistic:
    return UndefinedStatistic(
        "Each rater gave the same score to every item, so the data cannot show that raters tell "
        "items apart. Add items that differ."
    )


class ItemSums(Frozen, eq=False):
    """Per item: its mean less the grand mean, and its residual sum of squares."""

    mean: Floats
    residual: Floats
    size: Ints | int
    frequency: Floats

    @staticmethod
    def of(scores: Floats, ratings: Ratings) -> ItemSums:
        """From scores with every effect but the item's already subtracted."""
        means, frequency = item_means(scores, ratings), ratings.frequency
        squares = (scores - np.repeat(means, ratings.lengths)) ** 2
        residual = np.add.reduceat(ratings.counted(squares), ratings.starts)
        means -= frequency @ means / frequency.sum()
        return ItemSums(means, residual, ratings.sizes, frequency)


def blocks_of(ratings: Ratings, scores: ScaledScores, *, two_way: bool) -> Iterator[Floats]:
    """The scores of equally rated items, as consecutive items x ratings matrices."""
    size = len(ratings.item) // ratings.n_items
    stride = max(1, _BLOCK // size) * size
    for start in range(0, len(ratings.item), stride):
        rows = slice(start, start + stride)
        if two_way and ratings.rater is not None:
            yield in_rater_order(scores.rows(rows), ratings.rater[rows], size)
        else:
            yield scores.rows(rows).reshape(-1, size)


def anova(
    blocks: Iterable[Floats], frequency: Floats, *, two_way: bool = True
) -> tuple[MeanSquares, ItemSums]:
    """Mean squares of items, raters (if `two_way`) and residuals. Frequencies may be zero."""
    means, squares = np.empty(len(frequency)), np.empty(len(frequency))
    levels = drift = np.zeros(1)
    start, k = 0, 0
    for block in blocks:
        k = block.shape[1]
        items = slice(start, start + len(block))
        weight = frequency[items]
        # With raters along the rows, NumPy's inner loops are long.
        residual = np.array(block.T, order="C")
        means[items] = residual.sum(axis=0) / k
        residual -= means[items]
        if two_way:
            if not start:
                # Subtracting the first block's rater means avoids cancellation in later sums.
                levels = (residual @ weight / max(weight.sum(), 1.0))[:, None]
            residual -= levels
            drift = drift + residual @ weight
        squares[items] = np.einsum("ji,ji->i", residual, residual)
        start = items.stop

    n = float(frequency.sum())
    means -= frequency @ means / n
    residual_df = (n - 1 if two_way else n) * (k - 1)
    residual_square = (float(frequency @ squares) - float(drift @ drift) / n) / residual_df
    item_square = k * float(np.einsum("i,i,i->", frequency, means, means)) / (n - 1)
    levels = levels.ravel() + drift / n
    table = MeanSquares(
        Effect(item_square if item_square > ROUNDING else 0.0, n - 1, k),
        Effect(n * float(levels @ levels) / (k - 1), k - 1, n) if two_way else None,
        residual_square if residual_square > ROUNDING else 0.0,
        residual_df,
    )
    if not (table.item.square or table.residual):
        raise constant_raters()
    return table, ItemSums(means, squares, k, frequency)
