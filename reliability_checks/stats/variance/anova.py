"""Analysis of variance of a balanced design, in one pass over blocks that fit the cache."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from reliability_checks.ratings import Floats, Ratings
from reliability_checks.stats.variance.scores import ROUNDING, Scores, in_rater_order
from reliability_checks.stats.variance.table import Effect, MeanSquares, constant_raters
from reliability_checks.stats.variance.tails import ItemSums

_BLOCK = 1 << 15


def blocks_of(ratings: Ratings, scores: Scores, *, two_way: bool) -> Iterator[Floats]:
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
                # Taking out the raters' levels in the first block leaves little to cancel later.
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
