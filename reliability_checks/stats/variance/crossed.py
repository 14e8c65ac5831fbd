"""Items crossed with raters, with any gaps: by REML, or by moments when that is too slow."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from reliability_checks.codes import Floats, Ints, stable_order
from reliability_checks.errors import DataError
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import count_pairs
from reliability_checks.ratings import Ratings
from reliability_checks.stats.design import count_panels
from reliability_checks.stats.variance.anova import Effect, ItemSums, MeanSquares, constant_raters
from reliability_checks.stats.variance.crossed_equations import (
    FIXED,
    CrossedEquations,
    stored_pairs,
)
from reliability_checks.stats.variance.fit import VarianceFit
from reliability_checks.stats.variance.likelihood import Likelihood, RandomEffect
from reliability_checks.stats.variance.moments import (
    MOMENTS,
    LeastSquares,
    exact_table,
    least_squares,
    moment_table,
)
from reliability_checks.stats.variance.scores import ScaledScores

MOST_DENSE = 3_000
"""REML factors a matrix as wide as the raters, or as the items if they are fewer."""
_MOST_PAIRS = 30_000_000
_CHEAP = 200
_THIN = 30
"""With fewer pairs than this for each rater, the equations may be sparse."""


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


class _Model(Frozen, eq=False):
    ratings: Ratings
    rough: LeastSquares
    equations: CrossedEquations
    has_more_raters: bool
    """Than items. Dense equations are then as wide as the items."""
    eliminates_raters: bool = False

    @staticmethod
    def of(
        ratings: Ratings, rater: Ints, scores: Floats, rough: LeastSquares, guess: MeanSquares
    ) -> _Model | None:
        """None when the equations would be too large."""
        raters, items = ratings.n_raters, ratings.n_items
        swap = raters > max(items, _CHEAP) and all(ratings.frequency == 1)
        width, sizes = (items, np.bincount(rater)) if swap else (raters, ratings.sizes)
        if width > MOST_DENSE or stored_pairs(sizes, width) > _MOST_PAIRS:
            return None

        def offsets(levels: Floats, variance: float) -> Floats:
            return levels if variance > 1000 * rough.residual else np.zeros(len(levels))

        levels = offsets(rough.rater_levels, guess.rater_variance)
        # Sparse equations lose digits when either variance dwarfs the residual.
        is_moderate = max(guess.item_variance, guess.rater_variance) <= 1000 * rough.residual
        is_thin = width > _CHEAP and is_moderate and count_pairs(ratings.sizes) < _THIN * raters
        if is_thin or not swap:
            equations = CrossedEquations(ratings, rater, scores, levels)
            if (is_thin and equations.goes_sparse(width)) or not swap:
                return _Model(ratings, rough, equations, swap)
        order = stable_order(rater)
        by_rater = Ratings.build(
            rater[order],
            ratings.item[order],
            ratings.value[order],
            ratings.scale,
            item_names=ratings.rater_names,
            rater_names=ratings.item_names,
        )
        levels = offsets(rough.items.mean, guess.item_variance)
        equations = CrossedEquations(by_rater, ratings.item[order], scores[order], levels)
        return _Model(ratings, rough, equations, swap, eliminates_raters=True)

    def solve(self, item: float, rater: float) -> tuple[float, float]:
        return self.equations.solve(*((rater, item) if self.eliminates_raters else (item, rater)))

    def fit(self, start: VarianceFit, fixed: bool) -> VarianceFit:
        ratings, load, guess = self.ratings, self.rough.load, start.table
        count, items = float(load.sum()), float(ratings.frequency.sum())
        df = count - (len(load) if fixed else 1)

        solve = cache(self.solve)

        def deviance(item: float, rater: float = FIXED) -> float:
            determinant, squares = solve(item, rater)
            return determinant + df * math.log(squares)

        item, rater = (
            max(variance, 0.0) / self.rough.residual
            for variance in (guess.item_variance, guess.rater_variance)
        )
        guesses = [(item, rater)]
        cheap = self.equations.members + 2 <= _CHEAP
        if cheap:
            guesses += [(0.0, rater), (item, 0.0), (1.0, 1.0), (4 * item + 1, 4 * rater + 1)]
        effects = [RandomEffect(items, count / items)]
        if not fixed:
            effects.append(RandomEffect(len(load), count / len(load)))
        starts = [guess[: len(effects)] for guess in guesses]
        likelihood = Likelihood(deviance, effects, starts, is_costly=not cheap)
        item, rater = [*likelihood.ratios, FIXED][:2]
        residual = solve(item, rater)[1] / df
        table = self._table(item, rater, residual, fixed)
        return replace(start, table=table, estimator="REML", profile=likelihood.profile)

    def _table(self, item: float, rater: float, residual: float, fixed: bool) -> MeanSquares:
        ratings, load = self.ratings, self.rough.load
        sizes, raters = ratings.sizes.astype(np.float64), len(load)
        items = Effect.uneven(item * residual, residual, sizes, ratings.frequency)
        if fixed:
            return MeanSquares(items, None, residual, self.rough.residual_df)
        # A rater's effective number of ratings: each counts only against others of the same item.
        seen = load
        if not self.has_more_raters:
            seen = np.clip(self.equations.information(item) * raters / (raters - 1), 1.0, load)
        levels = Effect.uneven(rater * residual, residual, seen, np.ones(raters))
        spent = float((rater * seen / (1 + rater * seen)).mean()) * (raters - 1)
        df = max(float(ratings.frequency @ (sizes - 1)) - spent, self.rough.residual_df)
        return MeanSquares(items, levels, residual, df)
