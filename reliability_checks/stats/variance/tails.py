"""How far data departs from the normal theory behind textbook limits.

Yes/no scores, skewed scores, and a mix of easy and hard items all make mean squares vary more
than their degrees of freedom say. Each item's share of the sums shows by how much.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from reliability_checks.ratings import Floats, Ints, Ratings
from reliability_checks.stats.variance.scores import item_means
from reliability_checks.stats.variance.table import MeanSquares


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
    """The observed sampling variance of log F over its normal-theory value, and at least 1."""
    frequency = items.frequency
    count, df = float(frequency.sum()), _residual_df(items)
    expected = max(table.item_variance, 0.0) + table.residual / items.size
    between = items.mean**2 / np.maximum(expected, 1e-100)
    between_sum, within_sum = float(frequency @ between), float(frequency @ items.residual)
    influence = np.zeros(len(frequency))
    if between_sum:
        influence += between / between_sum - 1 / count
    if within_sum and table.residual:
        influence -= items.residual / within_sum - (items.size - 1) / df
    observed = float(frequency @ influence**2) * count / (count - 1)
    return max(1.0, observed / (2 / count + 2 / df))


def unseen_residual(items: ItemSums, table: MeanSquares) -> float:
    """What one more disagreeing item would add to the residual mean square.

    When disagreement sits in a few items, a sample often misses some. Only the excess over normal
    theory counts. With no disagreement at all, one rating is taken to slip to the nearest score.
    """
    df = _residual_df(items)
    total = float(items.frequency @ items.residual)
    if not (table.residual and total):
        gaps = np.diff(np.unique(items.mean))
        gaps = gaps[gaps > 1e-9]
        step = float(gaps.min()) if len(gaps) else 0.0
        return step * step / (df + float(items.frequency.sum()))
    typical = float(items.frequency @ items.residual**2) / total
    normal = total / df * float((items.frequency * (items.size**2 - 1.0)).sum()) / df
    return table.residual * max(0.0, typical - normal) / total


def _residual_df(items: ItemSums) -> float:
    return float((items.frequency * (items.size - 1)).sum())
