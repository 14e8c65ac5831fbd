"""Items crossed with raters, with any gaps: by REML, or by moments when that is too slow."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from reliability_checks.errors import DataError
from reliability_checks.findings import Finding
from reliability_checks.ratings import Floats, Ints, Ratings, stable_order
from reliability_checks.stats.design import count_panels
from reliability_checks.stats.variance.anova import Effect, ItemSums, MeanSquares, constant_raters
from reliability_checks.stats.variance.fit import VarianceFit
from reliability_checks.stats.variance.likelihood import Likelihood, RandomEffect
from reliability_checks.stats.variance.moments import (
    LeastSquares,
    exact_table,
    least_squares,
    moment_table,
)
from reliability_checks.stats.variance.scores import ScaledScores, item_means

MOMENTS = "moments (Henderson)"
MOST_DENSE = 3_000
"""REML factors a matrix as wide as the raters, or as the items if they are fewer."""
_MOST_PAIRS = 30_000_000
_CHEAP = 200
_FIXED = 1e12
"""A variance ratio at which random raters are as free as fixed ones."""
_BLOCK = 1 << 20
_LEAST_RATIO = 1e-4


def fit_crossed(ratings: Ratings, rater: Ints, method: str, *, fixed: bool) -> VarianceFit | None:
    """The fit, or None if raters overlap too little to separate their means from the residual."""
    panels = count_panels(ratings, rater)
    df = float(ratings.frequency @ (ratings.sizes - 1)) - ratings.n_raters + panels
    if df < 1:
        return None
    usual = np.empty(ratings.n_raters, dtype=ratings.value.dtype)
    usual[rater] = ratings.value
    if (usual[rater] == ratings.value).all():
        raise constant_raters()
    scaled = ScaledScores.of(ratings.value, ratings.scale)
    scores = scaled.rows()
    rough = least_squares(ratings, rater, scores, df)
    table = moment_table(ratings, ItemSums.of(scores, ratings), rough)
    findings = (Finding.of("disconnected_panels", panels=panels),) if panels > 1 else ()
    fit = VarianceFit(table, rough.items, scaled.unit, MOMENTS, findings=findings)
    if method != "anova" and not rough.residual:
        fit = replace(fit, table=exact_table(ratings, rough), estimator="REML")
    elif method != "anova" and (model := _Model.of(ratings, rater, scores, rough, table)):
        fit = model.fit(fit, fixed)
    elif method == "reml":
        raise DataError(
            f"REML takes at most {MOST_DENSE:,} raters (or as many items, with any number of "
            f"raters) and {_MOST_PAIRS:,} pairs of them; there are {ratings.n_raters:,} raters. "
            "Remove `method: reml` to get a moment estimate."
        )
    return replace(fit, table=replace(fit.table, rater=None)) if fixed else fit


class _Model:
    """The crossed model, with items or raters (`swapped`) as the eliminated factor."""

    def __init__(
        self, ratings: Ratings, rough: LeastSquares, equations: _Equations, swapped: bool
    ) -> None:
        self.ratings, self.rough, self.equations, self.swapped = ratings, rough, equations, swapped

    @staticmethod
    def of(
        ratings: Ratings, rater: Ints, scores: Floats, rough: LeastSquares, guess: MeanSquares
    ) -> _Model | None:
        """None when the equations would be too large."""
        groups, member, levels, variance = ratings, rater, rough.rater_levels, guess.rater_variance
        swapped = ratings.n_raters > max(ratings.n_items, _CHEAP) and all(ratings.frequency == 1)
        if swapped:
            order = stable_order(rater)
            member, scores = ratings.item[order], scores[order]
            groups = Ratings.build(
                rater[order],
                member,
                ratings.value[order],
                ratings.scale,
                item_names=ratings.rater_names,
                rater_names=ratings.item_names,
            )
            levels, variance = rough.items.mean, guess.item_variance
        if len(levels) > MOST_DENSE or _stored_pairs(groups.sizes, len(levels)) > _MOST_PAIRS:
            return None
        offsets = levels if variance > 1000 * rough.residual else np.zeros(len(levels))
        return _Model(ratings, rough, _Equations(groups, member, scores, offsets), swapped)

    def solve(self, item: float, rater: float) -> tuple[float, float]:
        return self.equations.solve(*((rater, item) if self.swapped else (item, rater)))

    def fit(self, start: VarianceFit, fixed: bool) -> VarianceFit:
        ratings, load, guess = self.ratings, self.rough.load, start.table
        count, items = float(load.sum()), float(ratings.frequency.sum())
        df = count - (len(load) if fixed else 1)

        def deviance(item: float, rater: float = _FIXED) -> float:
            determinant, squares = self.solve(item, rater)
            return determinant + df * math.log(squares)

        item, rater = (
            max(variance, 0.0) / self.rough.residual
            for variance in (guess.item_variance, guess.rater_variance)
        )
        guesses = [(item, rater)]
        cheap = len(self.equations.matrix) <= _CHEAP
        if cheap:
            guesses += [(0.0, rater), (item, 0.0), (1.0, 1.0), (4 * item + 1, 4 * rater + 1)]
        effects = [RandomEffect(items, count / items)]
        if not fixed:
            effects.append(RandomEffect(len(load), count / len(load)))
        starts = [guess[: len(effects)] for guess in guesses]
        likelihood = Likelihood(deviance, effects, starts, is_costly=not cheap)
        item, rater = [*likelihood.ratios, _FIXED][:2]
        residual = self.solve(item, rater)[1] / df
        table = self._table(item, rater, residual, fixed)
        return replace(start, table=table, estimator="REML", profile=likelihood.profile)

    def _table(self, item: float, rater: float, residual: float, fixed: bool) -> MeanSquares:
        ratings, load = self.ratings, self.rough.load
        sizes, raters = ratings.sizes.astype(np.float64), len(load)
        items = Effect.uneven(item * residual, residual, sizes, ratings.frequency)
        if fixed:
            return MeanSquares(items, None, residual, self.rough.residual_df)
        # A rater's effective number of ratings: each counts only against others of the same item.
        seen = load if self.swapped else self.equations.information(item) * raters / (raters - 1)
        seen = np.clip(seen, 1.0, load)
        levels = Effect.uneven(rater * residual, residual, seen, np.ones(raters))
        spent = float((rater * seen / (1 + rater * seen)).mean()) * (raters - 1)
        df = max(float(ratings.frequency @ (sizes - 1)) - spent, self.rough.residual_df)
        return MeanSquares(items, levels, residual, df)


def _stored_pairs(sizes: Ints, members: int) -> float:
    """At most how many entries the equations would keep for groups of these sizes."""
    counts = np.bincount(sizes)
    size = np.arange(len(counts), dtype=np.float64)
    return float(np.minimum(counts * size * (size - 1), members * members).sum() / 2)


class _Equations:
    """The mixed-model equations, summed so that no step of the search reads a rating.

    One factor's block is diagonal and is eliminated: its levels are the items of `groups`. Groups
    of equal size share a weight, so what they add to the dense block of the other factor, which
    `member` codes, is summed once for each size.

    `offsets`, which sum to zero, are rough levels of the members. Taking them out first avoids
    cancellation when they dwarf the residuals.
    """

    def __init__(self, groups: Ratings, member: Ints, scores: Floats, offsets: Floats) -> None:
        members = len(offsets)
        scores = scores - offsets[member]
        frequency, means = groups.frequency, item_means(scores, groups)
        means_by_row = np.repeat(means, groups.sizes)
        weight, within = np.repeat(frequency, groups.sizes), scores - means_by_row
        centre = float(frequency @ means / frequency.sum())
        means -= centre
        sizes, size_class = np.unique(groups.sizes, return_inverse=True)
        cell = np.repeat(size_class * members, groups.sizes) + member
        shape = (len(sizes), members)

        self.offsets = offsets if offsets.any() else None
        self.sizes = sizes.astype(np.float64)
        self.counts = np.bincount(size_class, frequency)
        self.totals = self.sizes * np.array(
            [np.bincount(size_class, frequency * means**power) for power in range(3)]
        )
        self.loads = np.bincount(cell, weight, math.prod(shape)).reshape(shape)
        self.sums = np.bincount(cell, weight * (means_by_row - centre), math.prod(shape))
        self.sums = self.sums.reshape(shape)
        self.within_sums = np.bincount(member, weight * within, members)
        self.within_squares = float((weight * within) @ within)
        self.typical_load = float(weight.sum()) / members
        pairs = [
            _pairs(member, groups.starts[chosen], int(size), frequency[chosen], members)
            for size in sizes
            for chosen in [np.flatnonzero(groups.sizes == size)]
        ]
        self.pair_cells = np.concatenate([cells for cells, _ in pairs])
        self.pair_counts = np.concatenate([counts for _, counts in pairs])
        self.pairs_by_size = np.array([len(cells) for cells, _ in pairs])
        self.matrix = np.empty((members + 2, members + 2))

    def information(self, group_ratio: float) -> Floats:
        """Each member's effective number of ratings, once the groups' effects are estimated."""
        return (1 - group_ratio / (1 + self.sizes * group_ratio)) @ self.loads

    def solve(self, group_ratio: float, member_ratio: float) -> tuple[float, float]:
        """The log determinant and the penalised residual sum of squares, at these ratios."""
        from scipy.linalg.lapack import dpotrf  # Cholesky in place, where NumPy's makes two copies.

        if self.offsets is not None:
            member_ratio = max(member_ratio, _LEAST_RATIO)
        kept = 1 / (1 + self.sizes * group_ratio)
        root = math.sqrt(member_ratio)
        ones, ones_by_scores, squares = self.totals @ kept
        by_scores = root * (self.within_sums + kept @ self.sums)
        if self.offsets is not None:
            by_scores -= self.offsets / root
            squares += self.offsets @ self.offsets / member_ratio

        # The upper triangle holds the intercept, the members and the scores, in that order.
        # Members are collinear with the intercept. Adding a constant to their block keeps that
        # direction well conditioned, and only multiplies the determinant by 1 + `ridge`.
        matrix, ridge = self.matrix, member_ratio * self.typical_load
        matrix.fill(ridge / (len(matrix) - 2))
        flat, last = matrix.reshape(-1), len(matrix) + 1
        shared = np.repeat(-member_ratio * group_ratio * kept, self.pairs_by_size)
        shared *= self.pair_counts
        np.add.at(flat, self.pair_cells, shared)
        flat[last:-1:last] += 1 + member_ratio * self.information(group_ratio)
        matrix[0, 0], matrix[0, -1] = ones, ones_by_scores
        matrix[0, 1:-1], matrix[1:-1, -1] = root * (kept @ self.loads), by_scores
        matrix[-1, -1] = squares + self.within_squares
        factor, failed = dpotrf(matrix.T, lower=True, clean=False, overwrite_a=True)
        if failed:
            return math.inf, math.inf
        pivots = factor.diagonal()
        determinant = 2 * np.log(pivots[:-1]).sum() - self.counts @ np.log(kept)
        return float(determinant) - math.log1p(ridge), float(pivots[-1]) ** 2


def _pairs(
    member: Ints, starts: Ints, size: int, frequency: Floats, members: int
) -> tuple[Ints, Floats]:
    """The matrix cells of the pairs of members that meet in these groups, and how often."""
    width = members + 2
    if len(starts) * size * (size - 1) <= members * members:
        return _listed_pairs(member, starts, size, frequency, width)
    together = np.zeros((width, width))
    # Multiplying indicator matrices beats listing pairs when a group holds many of the members.
    dense = size * 20 > members
    stride = max(1, _BLOCK // (width if dense else size * size))
    for first in range(0, len(starts), stride):
        some, weight = starts[first : first + stride], frequency[first : first + stride]
        if dense:
            present = np.zeros((len(some), width))
            columns = member[some[:, None] + np.arange(size)] + 1
            np.put_along_axis(present, columns, np.sqrt(weight)[:, None], axis=1)
            together += present.T @ present
        else:
            np.add.at(together.reshape(-1), *_listed_pairs(member, some, size, weight, width))
    cells = np.flatnonzero(np.triu(together, 1))
    return cells, together.reshape(-1)[cells]


def _listed_pairs(
    member: Ints, starts: Ints, size: int, frequency: Floats, width: int
) -> tuple[Ints, Floats]:
    present = np.sort(member[starts[:, None] + np.arange(size)], axis=1).astype(np.intp) + 1
    first, second = np.triu_indices(size, 1)
    cells = present[:, first] * width + present[:, second]
    return cells.ravel(), np.repeat(frequency, len(first))
