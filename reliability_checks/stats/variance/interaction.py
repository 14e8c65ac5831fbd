"""Items crossed with raters who repeat their ratings: the model with an item-by-rater variance.

A score is the sum of effects of the item, the rater, the two together, and the replicate
(Eliasziw and others 1994). A balanced design has the analysis of variance, and any other REML.
"""

from __future__ import annotations

import math

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask, run_starts, stable_order
from reliability_checks.errors import DataError
from reliability_checks.frozen import replace
from reliability_checks.grouped import spans, tally
from reliability_checks.stats.variance.anova import Effect, ItemSums, MeanSquares, constant_raters
from reliability_checks.stats.variance.components import Components, Within
from reliability_checks.stats.variance.icc import Form, solve
from reliability_checks.stats.variance.likelihood import Likelihood, RandomEffect
from reliability_checks.stats.variance.rater_means import RaterMeans
from reliability_checks.stats.variance.scores import ROUNDING

MOST_RATERS = 300
_MOST_PAIRS = 5_000_000
_NEGLIGIBLE = 1e-6


def fit_interaction(means: RaterMeans, form: Form) -> Components:
    """Some item has two raters, and some rater has two ratings of an item."""
    ratings, weight = means.ratings, means.weight
    df = float(weight @ (means.replicates - 1))
    square = float(weight @ means.squares) / df
    is_exact, is_even = square <= ROUNDING, means.replicates.min() == means.replicates.max()
    # The rater variance is always estimated, whether or not the ICC counts it.
    form = replace(form, agreement=True, average=False)
    fit = solve(ratings, replace(form, method="anova"), keep_all=True).fit
    # Where replicates hardly differ, a mean is as precise however many it has.
    if are_alike := is_exact or square <= _NEGLIGIBLE * fit.table.residual * fit.unit**2:
        fit = solve(ratings, form, keep_all=True).fit
    if is_exact and fit.table.item.square + fit.table.residual <= ROUNDING:
        raise constant_raters()
    sums = ItemSums(
        fit.items.mean,
        means.by_item(means.squares) / fit.unit**2,
        1 + means.by_item(means.replicates - 1).astype(np.int64),
        ratings.frequency,
    )
    replicates = float(weight.sum() / (weight @ (1 / means.replicates)))
    within = Within(0.0 if is_exact else square / fit.unit**2, df, replicates, sums)
    fit = replace(fit, balanced=fit.balanced and is_even)
    if not (are_alike or form.method == "anova" or (fit.balanced and form.method == "auto")):
        table, within = _by_reml(means, fit.table, within, fit.unit)
        fit = replace(fit, table=table, estimator="REML")
    elif not fit.balanced and fit.estimator == "ANOVA":
        fit = replace(fit, estimator="ANOVA of the raters' means")
    return Components(
        replace(fit, unit=fit.unit * means.unit), within, form.model == "twoway_mixed"
    )


def _by_reml(
    means: RaterMeans, start: MeanSquares, within: Within, unit: float
) -> tuple[MeanSquares, Within]:
    """The table of an equally informative balanced design. `start` is that of the moments."""
    ratings, weight = means.ratings, means.weight
    equations = _Equations(means, unit, with_raters=start.rater is not None)
    count, cells = float(weight @ means.replicates), float(weight.sum())

    def solved(item: float, interaction: float, rater: float = 0.0) -> tuple[float, float]:
        determinant, squares = equations.solve(item, interaction, rater)
        return determinant, squares + within.square * within.df

    def deviance(*ratios: float) -> float:
        determinant, squares = solved(*ratios)
        return determinant + (count - 1) * math.log(squares) if squares > 0 else math.inf

    levels = [float(ratings.frequency.sum()), cells, *([ratings.n_raters] if start.rater else [])]
    moments = (
        start.item_variance,
        start.residual - within.square / within.replicates,
        start.rater_variance,
    )
    guess = np.maximum(moments[: len(levels)], 0) / within.square
    guesses = [guess.tolist(), (guess + 0.3).tolist(), (guess / 3).tolist()]
    ratios = Likelihood(deviance, [RandomEffect(n, count / n) for n in levels], guesses).ratios
    error = solved(*ratios)[1] / (count - 1)
    item, interaction, rater = [*(error * ratio for ratio in ratios), 0.0][:3]

    residual = interaction + error / within.replicates
    # Each mean is worth as many typical ones as would have the same precision.
    worth = residual / (interaction + error / means.replicates)
    items = Effect.uneven(item, residual, means.by_item(worth), ratings.frequency)
    raters = None
    if start.rater:
        compared = worth * weight * (ratings.sizes > 1).repeat(ratings.sizes)
        load = np.maximum(tally(np.asarray(ratings.rater), compared, ratings.n_raters), 1)
        raters = Effect.uneven(rater, residual, load, np.ones(len(load)))
    return MeanSquares(items, raters, residual, start.residual_df), replace(within, square=error)


class _Equations:
    """Generalised least squares on the raters' means. Variances are ratios to the replicates'.

    Items are eliminated one by one, which leaves a dense block as wide as the raters.
    """

    def __init__(self, means: RaterMeans, unit: float, *, with_raters: bool) -> None:
        ratings = means.ratings
        rater = np.asarray(ratings.rater) * with_raters
        self._raters = int(rater.max()) + 1
        scores = (ratings.scores - ratings.scores.mean()) / unit
        scale, self._counts = np.sqrt(ratings.frequency), ratings.frequency.copy()
        scores *= scale.repeat(ratings.sizes)
        keep = _condense(means, scale, scores, self._counts)
        rows, self._sizes = keep.repeat(ratings.sizes), ratings.sizes[keep]
        self._scale, self._counts = scale[keep].repeat(self._sizes), self._counts[keep]
        self._scores, self._rater = scores[rows], rater[rows]
        self._replicates, self._starts = means.replicates[rows], self._sizes.cumsum() - self._sizes
        partners = self._sizes.repeat(self._sizes)
        if self._raters > MOST_RATERS or partners.sum() > _MOST_PAIRS:
            raise DataError(
                f"With uneven replicates, REML takes at most {MOST_RATERS} raters and "
                f"{_MOST_PAIRS:,} pairs of their means. Set `method: anova` for a moment estimate."
            )
        self._first: Ints = np.arange(len(partners)).repeat(partners)
        self._second = spans(self._starts.repeat(self._sizes), partners)
        self._pair = self._rater[self._first] * self._raters + self._rater[self._second]

    def solve(self, item: float, interaction: float, rater: float) -> tuple[float, float]:
        """The log determinant, and the generalised residual sum of squares of the means."""
        k, sizes, starts, scale = self._raters, self._sizes, self._starts, self._scale
        inflation = 1 + self._replicates * interaction
        weight = self._replicates / inflation
        total = np.add.reduceat(weight, starts)
        level = np.add.reduceat(weight * self._scores, starts) / total
        kept = 1 / (1 + item * total)
        deviation = self._scores - level.repeat(sizes)
        squares = float(weight @ deviation**2 + (total * kept) @ level**2)
        scaled, own_kept = weight * scale, kept.repeat(sizes)
        sums = tally(self._rater, scaled * (deviation + (level * kept).repeat(sizes)), k)
        ones = tally(self._rater, scaled * scale * own_kept, k)
        shared = (item * own_kept * scaled)[self._first] * scaled[self._second]
        block = np.diag(tally(self._rater, scaled * scale, k))
        block -= tally(self._pair, shared, k * k).reshape(k, k)

        # The raters, the intercept and the scores, in that order.
        root, matrix = math.sqrt(rater), np.zeros((k + 2, k + 2))
        matrix[:k, :k] = np.eye(k) + rater * block
        matrix[k, : k + 1] = *(root * ones), ones.sum()
        matrix[k + 1] = *(root * sums), sums.sum(), 2 * squares + 1
        try:
            pivots = np.linalg.cholesky(matrix).diagonal()
        except np.linalg.LinAlgError:
            return math.inf, math.inf
        logs = np.add.reduceat(np.log(inflation), starts) - np.log(kept)
        determinant = float(self._counts @ logs + 2 * np.log(pivots[:-1]).sum())
        # The margin in the last pivot lets the means fit exactly.
        return determinant, max(float(pivots[-1]) ** 2 - squares - 1, 0.0)


def _condense(means: RaterMeans, scale: Floats, scores: Floats, counts: Floats) -> Mask:
    """Let a few items stand for all with the same raters and replicates; the mask of those kept.

    Such items enter only through their cross-products, so the rows of their QR factor will do.
    Those rows are written into the arrays.
    """
    ratings, keep = means.ratings, np.ones(len(scale), dtype=np.bool_)
    rng, rater = np.random.default_rng(0), np.asarray(ratings.rater)
    of_rater = rng.integers(2**62, size=ratings.n_raters)
    of_count = rng.integers(2**62, size=int(means.replicates.max()) + 1)
    marks = of_rater[rater] * of_count[means.replicates.astype(np.intp)]
    pattern = np.unique(np.add.reduceat(marks, ratings.starts), return_inverse=True)[1]
    order = stable_order(pattern)
    starts = run_starts(pattern[order])
    sizes = np.diff(starts, append=len(order))
    is_common = sizes > 4 * (ratings.sizes[order[starts]] + 1)
    for start, size in zip(starts[is_common], sizes[is_common], strict=True):
        alike = order[start : start + size]
        rows = ratings.starts[alike, None] + np.arange(ratings.sizes[alike[0]])
        factor = np.asarray(np.linalg.qr(np.column_stack([scale[alike], scores[rows]]), mode="r"))
        few = alike[: len(factor)]
        scale[few], scores[rows[: len(few)]] = factor[:, 0], factor[:, 1:]
        counts[few], keep[alike[len(few) :]] = counts[alike].sum() / len(few), False
    return keep
