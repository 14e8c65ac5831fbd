"""The random-intercept model by REML: fixed effects, a level for each item, and a residual.

One pass sums the cross-products within items, and between items of each size. The search then
costs the same however many ratings there are.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np

from reliability_checks.codes import Floats, Ints, compact, each_once
from reliability_checks.errors import DataError, UndefinedStatistic, listed
from reliability_checks.frozen import Frozen, replace
from reliability_checks.ratings import Ratings
from reliability_checks.stats.variance.anova import Effect, ItemSums, MeanSquares
from reliability_checks.stats.variance.components import Components
from reliability_checks.stats.variance.fit import VarianceFit
from reliability_checks.stats.variance.fixed_effects import (
    FittedTerms,
    Term,
    refuse_collinear,
    saturated_error,
    terms_of,
    with_columns,
)
from reliability_checks.stats.variance.likelihood import Likelihood, RandomEffect
from reliability_checks.stats.variance.scores import ROUNDING, ScaledScores

_BLOCK = 1 << 15
_MOST_PRODUCTS = 30_000_000
_DEPENDENT = 1e-11


class InterceptFit(Frozen, eq=False):
    """`adjusted` holds the rescaled scores less their fixed effects."""

    fit: VarianceFit
    ratings: Ratings
    scores: ScaledScores
    adjusted: Floats
    row_variance: float
    """The variance of an adjusted score about its item's level."""
    design: FittedTerms
    components: Components


class _Products(Frozen, eq=False):
    """Cross-products of the intercept, the terms' columns and the scores, in that order."""

    within: Floats
    between: Floats
    sizes: Floats
    counts: Floats

    def weighted(self, ratio: float) -> Floats:
        return self.within + self.between @ (self.sizes / (1 + self.sizes * ratio))

    def take(self, columns: Ints) -> _Products:
        cells = np.ix_(columns, columns)
        return replace(self, within=self.within[cells], between=self.between[cells])


def fit_intercept(
    ratings: Ratings, names: Collection[str] = (), *, drop_collinear: bool = False
) -> InterceptFit:
    scores, terms = ScaledScores.of(ratings.value, ratings.scale), terms_of(ratings, names)
    products = _sum_products(ratings, scores, terms)
    total = products.weighted(0.0)
    used = _independent(total, total)
    if not drop_collinear:
        refuse_collinear(terms, used)
    varying = _independent(products.within[:-1, :-1], total[:-1, :-1])
    columns = used[used < len(total) - 1]
    count, items = float(products.counts @ products.sizes), float(products.counts.sum())
    item_df, residual_df = items - len(columns) + len(varying), count - items - len(varying)
    if terms and min(item_df, residual_df) < 1:
        raise saturated_error(terms, between=item_df < 1)
    if len(columns) == len(used):
        raise UndefinedStatistic(
            f"The fixed effects ({listed(names)}) explain the scores entirely, so no variance is "
            "left to share out. Check that none of them is the score itself."
        )

    products, slopes, exact = _partial_out(products.take(used), np.searchsorted(used, varying))
    likelihood = _likelihood(products, count - len(columns), residual_df)
    ratio = likelihood.ratios[0]
    weighted = products.weighted(ratio)
    inverse = np.linalg.inv(weighted[:-1, :-1])
    residual = float(np.linalg.cholesky(weighted)[-1, -1]) ** 2 / (count - len(columns))
    coefficients = np.zeros(len(total) - 1)
    coefficients[columns] = slopes + inverse @ weighted[:-1, -1]
    design = FittedTerms(
        terms, columns, len(columns) - len(varying), coefficients[columns], residual * inverse
    )

    adjusted = scores.rows() - coefficients[0]
    for term, place in with_columns(terms):
        adjusted -= term.predict(coefficients[place])
    variance, residual = ratio * residual, 0.0 if exact else residual
    item = Effect.uneven(variance, residual, products.sizes, products.counts)
    item = replace(item, df=max(1.0, item.df * item_df / (items - 1)))
    fit = VarianceFit(
        MeanSquares(item, None, residual, residual_df),
        ItemSums.of(adjusted, ratings),
        scores.unit,
        "REML",
        profile=None if exact else likelihood.profile,
    )
    return InterceptFit(fit, ratings, scores, adjusted, residual, design, Components(fit))


def _sum_products(ratings: Ratings, scores: ScaledScores, terms: Sequence[Term]) -> _Products:
    width = sum(term.width for term in terms) + 2
    size_code, sizes = compact(ratings.sizes, int(ratings.sizes.max()) + 1)
    counts = np.bincount(size_code, ratings.frequency)
    if len(sizes) * width * width > _MOST_PRODUCTS:
        raise DataError(
            f"The fixed effects ({listed(term.name for term in terms)}) have too many values for "
            f"items of {len(sizes):,} different sizes. Merge values or leave a column out."
        )
    within, between = np.zeros((width, width)), np.zeros((width, width, len(sizes)))
    edges = np.append(ratings.starts, len(ratings.item))
    cuts = each_once(ratings.item[::_BLOCK], [ratings.n_items])
    for first, last in pairwise(cuts):
        rows, size = slice(edges[first], edges[last]), ratings.sizes[first:last]
        block = np.empty((width, rows.stop - rows.start))
        block[0], block[-1] = 1.0, scores.rows(rows)
        for term, place in with_columns(terms):
            term.write(rows, block[place])
        lengths, starts = ratings.lengths[first:last], edges[first:last] - rows.start
        means = np.add.reduceat(ratings.counted(block, rows), starts, axis=1) / size
        block -= np.repeat(means, lengths, axis=1)
        if (ratings.frequency[first:last] != 1).any():
            root = np.sqrt(ratings.frequency[first:last])
            block *= np.repeat(root, lengths)
            means *= root
        within += ratings.counted(block, rows) @ block.T
        for one in np.flatnonzero(np.bincount(size_code[first:last])):
            chosen = np.compress(size_code[first:last] == one, means, axis=1)
            between[:, :, one] += chosen @ chosen.T
    return _Products(within, between, sizes.astype(np.float64), counts.astype(np.float64))


def _independent(products: Floats, total: Floats) -> Ints:
    """The columns that are not collinear with earlier ones. `total` sets the scale of rounding."""
    left, found = products.copy(), []
    for column in range(len(left)):
        if left[column, column] > _DEPENDENT * total[column, column]:
            found.append(column)
            rest = left[column, column:].copy()
            left[column:, column:] -= np.outer(rest, rest / rest[0])
    return np.array(found, dtype=np.intp)


def _partial_out(products: _Products, varying: Ints) -> tuple[_Products, Floats, bool]:
    """Subtract a within-item regression that fits almost exactly, to avoid cancellation.

    Returns the new products, the slopes taken out, and whether the residual is exactly zero.
    """
    within, slopes = products.within.copy(), np.zeros(len(products.within) - 1)
    found = np.linalg.solve(within[np.ix_(varying, varying)], within[varying, -1])
    left, total = float(within[-1, -1] - found @ within[varying, -1]), products.weighted(0.0)
    floor = max(1e-13 * within[-1, -1], 1e-24 * total[-1, -1], ROUNDING)
    if left > max(1e-3 * within[-1, -1], floor):
        return products, slopes, False
    slopes[varying] = found
    change = np.eye(len(within))
    change[-1, :-1] = -slopes
    within[-1], within[:, -1] = 0.0, 0.0
    within[-1, -1] = max(left, floor)
    between = np.moveaxis(change @ np.moveaxis(products.between, 2, 0) @ change.T, 0, 2)
    return replace(products, within=within, between=between), slopes, left <= floor


def _likelihood(products: _Products, df: float, residual_df: float) -> Likelihood:
    def deviance(ratio: float) -> float:
        try:
            logs = np.log(np.linalg.cholesky(products.weighted(ratio)).diagonal())
        except np.linalg.LinAlgError:
            return math.inf
        levels = products.counts @ np.log1p(products.sizes * ratio)
        return float(levels + 2 * (logs[:-1].sum() + df * logs[-1]))

    # An uneven design can have two minima, so the search starts from the best of several.
    spread = products.between[-1, -1].sum() / products.counts.sum()
    highest = float(spread / products.within[-1, -1] * residual_df)
    guesses = [(highest * share,) for share in (0.0, 0.01, 0.1, 0.3, 0.7, 2.0)]
    items = float(products.counts.sum())
    effect = RandomEffect(items, float(products.counts @ products.sizes) / items)
    return Likelihood(deviance, [effect], guesses)
