"""REML estimates of variance ratios, and profile-likelihood limits of their ICC."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.distributions import ndtri
from reliability_checks.errors import UndefinedStatistic
from reliability_checks.frozen import Frozen
from reliability_checks.stats.estimate import Interval

_LARGEST_LOG_F = 80.0
_RESTARTS = 8
_FEW_LEVELS = 30
_FEW_RATINGS = 50
_REACH = 8.0
"""How far one search may move a log F. Much further, and the equations lose all their digits."""
_STEP = 5e-4
_CLEAR_OF_ZERO = 3.0
_UNSOLVABLE = 1e10
"""Stands for an infinite deviance, from which a line search could not step back."""


class RandomEffect(Frozen):
    """Items, raters or visits: how many there are, and the mean number of ratings of each."""

    levels: float
    size: float


class Likelihood:
    """A REML deviance as a function of each effect's variance over the residual variance.

    The first effect is the items'. Searches run over log F = log(1 + size x ratio), scaled so that
    a balanced design's deviance has a curvature of about 1. SciPy's first step is then Newton's,
    which matters when `is_costly`: each evaluation factors a large matrix.
    """

    def __init__(
        self,
        deviance: Callable[..., float],
        effects: Sequence[RandomEffect],
        guesses: Sequence[Sequence[float]],
        *,
        is_costly: bool = False,
    ) -> None:
        self._deviance_of_ratios, self._guesses, self._is_costly = deviance, guesses, is_costly
        self._sizes = np.array([each.size for each in effects])
        self._scale = np.sqrt([max((each.levels - 1) * (1 - 1 / each.size), 1) for each in effects])
        self._fewest_levels = min(each.levels for each in effects)
        self._evaluated: dict[bytes, float] = {}

    @property
    def ratios(self) -> list[float]:
        """The REML estimates."""
        return self._ratios_at(self._best)

    def profile(self, error_share: float, confidence: float) -> Interval:
        """The least and greatest ICC whose deviance is within a chi-square quantile of the best.

        `error_share` of the second effect's variance counts as error.
        """
        size, z = float(self._sizes[0]), float(ndtri((1 + confidence) / 2))

        def log_f(point: Floats) -> float:
            item, *others = self._ratios_at(point)
            return math.log1p(size * item / (1 + error_share * sum(others)))

        odds = (math.expm1(self._extreme(log_f, side, z)) for side in (-1, 1))
        lower, upper = (each / (each + size) for each in odds)
        return Interval(lower, upper, confidence, "REML profile")

    @cached_property
    def _best(self) -> Floats:
        from scipy.optimize import minimize

        starts: list[Floats] = [*np.log1p(self._sizes * self._guesses) * self._scale]
        point: Floats = min(starts, key=self._deviance)
        if self._is_costly and len(point) > 1 and self._sizes.max() < _FEW_RATINGS:
            point = self._rescaled(point)
        for _ in range(_RESTARTS):
            found = minimize(
                self._deviance,
                point,
                jac=self._gradient,
                method="L-BFGS-B",
                bounds=self._around(point),
                options={"ftol": 0, "gtol": 2e-3 if self._is_costly else 2e-7, "maxls": 10},
            )
            point = found.x
            slope = self._gradient(point)
            # At a variance of zero, the deviance may still fall towards negative ones.
            if np.abs(np.minimum(slope, point)).max() < 0.05 and found.fun < _UNSOLVABLE:
                return point
        raise _no_convergence()

    def _rescaled(self, point: Floats) -> Floats:
        """Raters with few ratings flatten the deviance, so scale by its measured curvature."""
        slope = _rises(self._deviance, point, _STEP) / _STEP
        curvature = 2 * (_rises(self._deviance, point, 1.0) - slope)
        stretch: Floats = np.sqrt(curvature.clip(0.01, 100))
        self._scale, self._evaluated = self._scale * stretch, {}
        return point * stretch

    def _extreme(self, function: Callable[[Floats], float], side: int, z: float) -> float:
        """The least (`side` -1) or greatest value of `function` within z^2 of the best deviance."""
        best, slope = self._best, _gradient(function, self._best)
        if self._is_costly and (point := self._on_parabolas_axis(side * slope, z)) is not None:
            return function(point)
        radius = z * math.sqrt(2)
        step = side * radius / float(np.linalg.norm(slope))
        # If the deviance were a parabola, this would be the answer.
        starts = [np.maximum(best + step * slope, 0)]
        if side < 0 and len(best) > 1 and self._fewest_levels < _FEW_LEVELS:
            # With few raters the region is not convex, so also approach it from an ICC of zero.
            starts += [np.zeros(2), np.array([0.0, best[1] + radius])]
        ceiling = self._deviance(best) + z * z
        found = [self._search(function, step, start, ceiling) for start in starts]
        # A limit that cannot be found rules nothing out.
        values = [value for value in found if value is not None]
        return min(values, default=0.0) if side < 0 else max(values, default=_LARGEST_LOG_F)

    def _on_parabolas_axis(self, slope: Floats, z: float) -> Floats | None:
        """The limit in a few evaluations, where no variance is near zero; otherwise None.

        A parabola gives its direction, and an error in that moves it only by the error's square.
        """
        best = self._best
        if best.min() < _CLEAR_OF_ZERO * z or np.linalg.eigvalsh(self._curvature).min() <= 0:
            return None
        step = np.linalg.solve(self._curvature, slope)
        step *= z * math.sqrt(2 / (slope @ step))
        for _ in range(_RESTARTS):
            rise = self._deviance(best + step) - self._deviance(best)
            if not 0.25 < (stretch := z / math.sqrt(max(rise, 1e-9))) < 4:
                break
            step *= stretch
            if abs(stretch - 1) < 0.02:
                return best + step
        return None

    def _search(
        self, function: Callable[[Floats], float], weight: float, point: Floats, ceiling: float
    ) -> float | None:
        """`function` where `weight` times it is greatest, with the deviance under `ceiling`."""
        from scipy.optimize import minimize

        def objective(point: Floats) -> float:
            return -weight * function(point)

        for _ in range(_RESTARTS):
            bounds = self._around(point)
            found = minimize(
                objective,
                point,
                jac=lambda point: _gradient(objective, point),
                method="SLSQP",
                bounds=bounds,
                constraints={
                    "type": "ineq",
                    "fun": lambda point: ceiling - self._deviance(point),
                    "jac": lambda point: -self._gradient(point),
                },
                options={"ftol": 1e-4 if self._is_costly else 1e-8},
            )
            point = np.maximum(found.x, 0)
            value, spare = function(point), ceiling - self._deviance(point)
            if spare > -0.01 and value < 1e-9:
                return 0.0
            is_hemmed_in = (np.abs(point[:, None] - bounds) < 1e-6)[bounds > 0].any()
            if abs(spare) < 0.01 and not is_hemmed_in:
                return value
        return None

    def _around(self, point: Floats) -> Floats:
        reach = _REACH * self._scale
        return np.column_stack([np.maximum(point - reach, 0), point + reach])

    def _ratios_at(self, point: Floats) -> list[float]:
        ratios: list[float] = (np.expm1(np.maximum(point, 0) / self._scale) / self._sizes).tolist()
        return ratios

    def _deviance(self, point: Floats) -> float:
        if (key := point.tobytes()) not in self._evaluated:
            deviance = self._deviance_of_ratios(*self._ratios_at(point))
            self._evaluated[key] = deviance if math.isfinite(deviance) else _UNSOLVABLE
        return self._evaluated[key]

    def _gradient(self, point: Floats) -> Floats:
        if not self._is_costly:
            return _gradient(self._deviance, point)
        # Taking the curvature to be 1 saves an evaluation for each effect.
        return _rises(self._deviance, point, _STEP) / _STEP - _STEP / 2

    @cached_property
    def _curvature(self) -> Floats:
        """From second differences. `_rises` at the best point are known from its search."""
        moved = self._best + _STEP * np.eye(len(self._best))
        rises = np.array([_rises(self._deviance, each, _STEP) for each in moved])
        return (rises - _rises(self._deviance, self._best, _STEP)) / _STEP**2


def _gradient(function: Callable[[Floats], float], point: Floats) -> Floats:
    """Second-order forward differences, which never try a negative variance."""
    return (4 * _rises(function, point, _STEP) - _rises(function, point, 2 * _STEP)) / (2 * _STEP)


def _rises(function: Callable[[Floats], float], point: Floats, step: float) -> Floats:
    moved = point + step * np.eye(len(point))
    return np.array([function(each) - function(point) for each in moved])


def _no_convergence() -> UndefinedStatistic:
    return UndefinedStatistic(
        "The variance model did not converge, so there is no estimate to trust. "
        "Add items that several raters share, or simplify the model."
    )
