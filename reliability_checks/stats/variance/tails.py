"""How far data departs from the normal theory behind textbook limits.

Yes/no scores, skewed scores, and a mix of easy and hard items all make mean squares vary more
than their degrees of freedom say. Each item's share of the sums shows by how much.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from reliability_checks.ratings import Floats, Ints, Ratings
from reliability_checks.stats.variance.scores import item_means
from reliability_checks.stats.variance.table import MeanSquares

_BLOCK = 1 << 15
_UNSEEN_ITEMS = 1.5
"""Set by simulation, on samples of 50 items with a rare yes/no score."""
_DOUBT, _SMALL_SAMPLE = 3.5, 20


@dataclass(frozen=True, eq=False)
class ItemSums:
    """Per item: its mean less the grand mean, and its residual sum of squares."""

    mean: Floats
    residual: Floats
    size: Ints | int
    frequency: Floats

    @staticmethod
    def of(scores: Floats, ratings: Ratings) -> ItemSums:
        """From scores that are rid of every effect but the item's."""
        means, frequency = item_means(scores, ratings), ratings.frequency
        residual = np.add.reduceat((scores - np.repeat(means, ratings.sizes)) ** 2, ratings.starts)
        means -= frequency @ means / frequency.sum()
        return ItemSums(means, residual, ratings.sizes, frequency)


def design_effect(items: ItemSums, table: MeanSquares) -> float:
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
    # By chance, light-tailed item means or hard items at the extremes can hide the residuals' tail.
    observed = max(both, 2 / count + residuals)
    allowance = 1 + _DOUBT / math.sqrt(max(count, _SMALL_SAMPLE))
    return max(1.0, observed / (2 / count + 2 / df)) * allowance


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
