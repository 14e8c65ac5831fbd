"""The search for the REML estimates, and their profile-likelihood limits."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from scipy.special import ndtri

from reliability_checks.stats.estimate import Interval
from reliability_checks.stats.variance.search import Minimum, minimise, root_between

PRECISE = 1e-5
_FARTHEST = 80.0


@dataclass(frozen=True)
class Likelihood:
    """A REML deviance of the item and rater variances, each as a ratio to the residual one.

    The search runs over log(1 + size x ratio), the log of an expected F, in which a balanced
    design's deviance is convex. `rater_size` is None without random raters.
    """

    deviance: Callable[[float, float], float]
    item_size: float
    rater_size: float | None
    guesses: Sequence[tuple[float, float]]
    tolerance: float = PRECISE

    @cached_property
    def best(self) -> Minimum:
        guesses = self.guesses
        item, rater = guesses[0] if len(guesses) == 1 else min(guesses, key=self._of_ratios)
        start = (math.log1p(self.item_size * item), math.log1p((self.rater_size or 0.0) * rater))
        return minimise(
            lambda x, y: self._of_ratios(self._ratios(x, y)),
            start,
            self.tolerance,
            both=self.rater_size is not None,
        )

    @property
    def ratios(self) -> tuple[float, float]:
        return self._ratios(*self.best.point)

    def profile(self, leniency: float, confidence: float) -> Interval:
        """The ICC values at which the deviance has risen by a chi-square quantile."""
        z = float(ndtri((1 + confidence) / 2))
        centre = self._log_odds(*self.best.point, leniency)
        error, drift = self._spread(leniency)

        def excess(log_odds: float) -> float:
            odds = math.expm1(log_odds) / self.item_size

            def along(y: float, _: float = 0.0) -> float:
                rater = self._ratios(0.0, y)[1]
                return self.deviance(odds * (1 + leniency * rater), rater)

            if self.rater_size is None:
                lowest = along(0.0)
            else:
                y = max(0.0, self.best.point[1] + drift * (log_odds - centre))
                lowest = minimise(along, (y, 0.0), max(self.tolerance, 3e-3), both=False).value
            return math.sqrt(max(0.0, lowest - self.best.value)) - z

        limits = []
        for step in (-z * error, z * error):
            odds = math.expm1(_crossing(excess, (centre, -z), step, self.tolerance / 5))
            limits.append(odds / (odds + self.item_size))
        return Interval(limits[0], limits[1], confidence, "REML profile")

    def _of_ratios(self, ratios: tuple[float, float]) -> float:
        return self.deviance(*ratios)

    def _ratios(self, x: float, y: float) -> tuple[float, float]:
        rater = math.expm1(y) / self.rater_size if self.rater_size else 0.0
        return math.expm1(x) / self.item_size, rater

    def _log_odds(self, x: float, y: float, leniency: float) -> float:
        """The coordinate in which an ICC is profiled. It is x when the raters do not count."""
        return math.log1p(math.expm1(x) / (1 + leniency * self._ratios(x, y)[1]))

    def _spread(self, leniency: float) -> tuple[float, float]:
        """The coordinate's standard error, and how y moves with it, to start the search from."""
        (x, y), (xx, xy, yy), h = self.best.point, self.best.curvature, 1e-6
        here = self._log_odds(x, y, leniency)
        by_x = (self._log_odds(x + h, y, leniency) - here) / h
        by_y = (self._log_odds(x, y + h, leniency) - here) / h
        toward_x, toward_y = yy * by_x - xy * by_y, xx * by_y - xy * by_x
        spread = max(by_x * toward_x + by_y * toward_y, 1e-300)
        error = math.sqrt(2 * spread / (xx * yy - xy * xy))
        return min(max(error, 1e-4), 1.0), min(max(toward_y / spread, -2.0), 2.0)


def _crossing(
    excess: Callable[[float], float], inner: tuple[float, float], step: float, tolerance: float
) -> float:
    """Walk from `inner` to where `excess`, which is nearly linear, reaches zero."""
    while True:
        at = min(max(inner[0] + step, 0.0), _FARTHEST)
        outer = (at, min(excess(at), 1e6))
        if outer[1] > 0:
            return root_between(excess, inner, outer, tolerance)
        if at in (0.0, _FARTHEST):
            return at
        rise = outer[1] - inner[1]
        step *= min(-outer[1] / rise, 4.0) if rise > 0 else 4.0
        if abs(step) <= tolerance:
            return max(at + step, 0.0)
        inner = outer
