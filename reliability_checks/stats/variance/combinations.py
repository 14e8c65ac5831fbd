"""Confidence limits of weighted sums of independent mean squares, and of their ratios."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.distributions import chdtri, fdtri
from reliability_checks.frozen import Frozen, field

_STEPS, _ROUNDS = np.linspace(0, 1, 257), 4
"""A limit is bracketed on ever finer grids, to a part in four billion."""
_LOWEST_RATIO = -1.0


class Squares(Frozen, eq=False):
    """Mean squares with their degrees of freedom. A variance is `weights @ values`."""

    values: Floats
    df: Floats
    fixed_margins: Callable[[float], tuple[float, float]] | None = None
    """If the second is of fixed raters: for a level, by what share it may fall and rise."""
    _margins: dict[float, tuple[Floats, Floats, Floats]] = field(default_factory=dict)

    def lower_limit(self, weights: Floats, level: float) -> float:
        """The modified large-sample limit of a weighted sum (Ting and others 1990).

        It is exact for one mean square, and for the sign of a difference of two.
        """
        return float(self._lower_limits(weights, level))

    def upper_limit(self, weights: Floats, level: float) -> float:
        return -self.lower_limit(-weights, level)

    def _lower_limits(self, weights: Floats, level: float) -> Floats:
        """For each row of weights."""
        if level not in self._margins:
            self._margins[level] = self._margins_at(level)
        falls, rises, cross = self._margins[level]
        terms = weights * self.values
        added, taken = np.maximum(terms, 0), np.maximum(-terms, 0)
        spread = added**2 @ falls**2 + taken**2 @ rises**2 + (added @ cross * taken).sum(axis=-1)
        limits: Floats = terms.sum(axis=-1) - np.sqrt(np.maximum(spread, 0))
        return limits

    def _margins_at(self, level: float) -> tuple[Floats, Floats, Floats]:
        falls = 1 - self.df / chdtri(self.df, 1 - level)
        rises = self.df / chdtri(self.df, level) - 1
        f = fdtri(self.df[:, None], self.df, level)
        cross = ((f - 1) ** 2 - (falls[:, None] * f) ** 2 - rises**2) / f
        if self.fixed_margins:
            falls[1], rises[1] = self.fixed_margins(level)
            cross[1], cross[:, 1] = 0.0, 0.0
        return falls, rises, cross

    def ratio_limit(self, above: Floats, below: Floats, level: float, side: int) -> float:
        """The lower (`side` -1) or upper limit of a share: where `above` - x `below` may be 0."""
        total = float(below @ self.values)
        inner = float(above @ self.values) / total if total > 0 else 0.0
        outer = 1.0 if side > 0 else min(_LOWEST_RATIO, inner)
        for _ in range(_ROUNDS):
            shares = inner + (outer - inner) * _STEPS
            is_ruled_out = self._lower_limits(side * (shares[:, None] * below - above), level) > 0
            if not is_ruled_out[1:].any():
                break
            first = int(is_ruled_out[1:].argmax())
            inner, outer = shares[first : first + 2].tolist()
        return outer

    def satterthwaite_limit(self, above: Floats, below: Floats, signal: int, level: float) -> float:
        """The F limit of a share, which rises with the first `signal` mean squares.

        The two groups of squares get Satterthwaite's degrees of freedom, as in McGraw and Wong's
        interval. A `level` over a half gives the lower limit.
        """
        value = float(above @ self.values / (below @ self.values))
        terms = (above - value * below) * self.values
        dfs = [
            max(terms[part].sum() ** 2 / spread, 0.01) if spread else self.df[part][-1]
            for part in (slice(signal), slice(signal, None))
            for spread in [float((terms[part] ** 2 / self.df[part]).sum())]
        ]
        values = self.values.copy()
        values[:signal] /= min(max(float(fdtri(dfs[0], dfs[1], level)), 1e-100), 1e100)
        total = float(below @ values)
        return float(above @ values) / total if total > 0 else -math.inf
