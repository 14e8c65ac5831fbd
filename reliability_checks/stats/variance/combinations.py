"""Confidence limits of weighted sums of independent mean squares, and of their ratios."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri, fdtri

from reliability_checks.ratings import Floats

_HALVINGS = 40
_LOWEST_RATIO = -1.0


@dataclass(frozen=True, eq=False)
class Squares:
    """Mean squares with their degrees of freedom. A variance is `weights @ values`."""

    values: Floats
    df: Floats
    fixed_margins: Callable[[float], tuple[float, float]] | None = None
    """If the second is of fixed raters: for a level, by what share it may fall and rise."""

    def lower_limit(self, level: float) -> Callable[[Floats], float]:
        """The modified large-sample limit of a weighted sum (Ting and others 1990).

        It is exact for one mean square, and for the sign of a difference of two.
        """
        falls = 1 - self.df / chdtri(self.df, 1 - level)
        rises = self.df / chdtri(self.df, level) - 1
        f = fdtri(self.df[:, None], self.df, level)
        cross = ((f - 1) ** 2 - (falls[:, None] * f) ** 2 - rises**2) / f
        if self.fixed_margins:
            falls[1], rises[1] = self.fixed_margins(level)
            cross[1], cross[:, 1] = 0.0, 0.0

        def limit(weights: Floats) -> float:
            terms = weights * self.values
            added, taken = np.maximum(terms, 0), np.maximum(-terms, 0)
            spread = falls**2 @ added**2 + rises**2 @ taken**2 + added @ cross @ taken
            return float(terms.sum()) - math.sqrt(max(spread, 0.0))

        return limit

    def ratio_limit(self, above: Floats, below: Floats, level: float, side: int) -> float:
        """The lower (`side` -1) or upper limit of a share: where `above` - x `below` may be 0."""
        limit, total = self.lower_limit(level), float(below @ self.values)
        inner = float(above @ self.values) / total if total > 0 else 0.0
        outer = 1.0 if side > 0 else min(_LOWEST_RATIO, inner)
        for _ in range(_HALVINGS):
            middle = (inner + outer) / 2
            is_ruled_out = limit(side * (middle * below - above)) > 0
            inner, outer = (inner, middle) if is_ruled_out else (middle, outer)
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
