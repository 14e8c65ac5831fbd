"""Items crossed with raters, with any gaps: by REML, or by moments when that is too slow."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from reliability_checks.errors import DataError
from reliability_checks.findings import Finding
from reliability_checks.ratings import Floats, Ints, Ratings, stable_order
from reliability_checks.stats.variance.equations import Equations, stored_pairs
from reliability_checks.stats.variance.fit import Fit
from reliability_checks.stats.variance.likelihood import PRECISE, Likelihood
from reliability_checks.stats.variance.moments import (
    LeastSquares,
    exact_table,
    least_squares,
    moment_table,
)
from reliability_checks.stats.variance.panels import count_panels
from reliability_checks.stats.variance.scores import Scores
from reliability_checks.stats.variance.table import Effect, MeanSquares, constant_raters
from reliability_checks.stats.variance.tails import ItemSums

MOMENTS = "moments (Henderson)"
MOST_DENSE = 3_000
"""REML factors a matrix as wide as the raters, or as the items if they are fewer."""
_MOST_PAIRS = 30_000_000
_CHEAP = 200
_FIXED = 1e12
"""A variance ratio at which random raters are as free as fixed ones."""


def fit_crossed(ratings: Ratings, rater: Ints, method: str, *, fixed: bool) -> Fit | None:
    """The fit, or None when too few raters meet twice to tell their levels from the residual."""
    panels = count_panels(ratings, rater)
    df = float(ratings.frequency @ (ratings.sizes - 1)) - ratings.n_raters + panels
    if df < 1:
        return None
    usual = np.empty(ratings.n_raters, dtype=ratings.value.dtype)
    usual[rater] = ratings.value
    if (usual[rater] == ratings.value).all():
        raise constant_raters()
    scaled = Scores.of(ratings.value, ratings.scale)
    scores = scaled.rows()
    rough = least_squares(ratings, rater, scores, df)
    table = moment_table(ratings, ItemSums.of(scores, ratings), rough)
    findings = (Finding.of("disconnected_panels", panels=panels),) if panels > 1 else ()
    fit = Fit(table, rough.items, scaled.unit, MOMENTS, findings=findings)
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
        self, ratings: Ratings, rough: LeastSquares, equations: Equations, swapped: bool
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
        if len(levels) > MOST_DENSE or stored_pairs(groups.sizes, len(levels)) > _MOST_PAIRS:
            return None
        offsets = levels if variance > 1000 * rough.residual else np.zeros(len(levels))
        return _Model(ratings, rough, Equations(groups, member, scores, offsets), swapped)

    def solve(self, item: float, rater: float) -> tuple[float, float]:
        return self.equations.solve(*((rater, item) if self.swapped else (item, rater)))

    def fit(self, start: Fit, fixed: bool) -> Fit:
        ratings, load, guess = self.ratings, self.rough.load, start.table
        count, items = float(load.sum()), float(ratings.frequency.sum())
        df = count - (len(load) if fixed else 1)

        def deviance(item: float, rater: float) -> float:
            determinant, squares = self.solve(item, _FIXED if fixed else rater)
            return determinant + df * math.log(squares)

        item, rater = (
            max(variance, 0.0) / self.rough.residual
            for variance in (guess.item_variance, guess.rater_variance)
        )
        guesses = [(item, rater)]
        cheap = len(self.equations.matrix) <= _CHEAP
        if cheap:
            guesses += [(0.0, rater), (item, 0.0), (1.0, 1.0), (4 * item + 1, 4 * rater + 1)]
        rater_size = None if fixed else count / len(load)
        likelihood = Likelihood(
            deviance, count / items, rater_size, guesses, PRECISE if cheap else 0.01
        )
        item, rater = likelihood.ratios
        residual = self.solve(item, _FIXED if fixed else rater)[1] / df
        table = self._table(item, rater, residual, fixed)
        return replace(start, table=table, estimator="REML", profile=likelihood.profile)

    def _table(self, item: float, rater: float, residual: float, fixed: bool) -> MeanSquares:
        ratings, load = self.ratings, self.rough.load
        sizes, raters = ratings.sizes.astype(np.float64), len(load)
        items = Effect.uneven(item * residual, residual, sizes, ratings.frequency)
        if fixed:
            return MeanSquares(items, None, residual, self.rough.residual_df)
        # A rater's level is seen only against the other raters of the same items.
        seen = load if self.swapped else self.equations.information(item) * raters / (raters - 1)
        seen = np.clip(seen, 1.0, load)
        levels = Effect.uneven(rater * residual, residual, seen, np.ones(raters))
        spent = float((rater * seen / (1 + rater * seen)).mean()) * (raters - 1)
        df = max(float(ratings.frequency @ (sizes - 1)) - spent, self.rough.residual_df)
        return MeanSquares(items, levels, residual, df)
