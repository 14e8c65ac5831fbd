"""Root finding and minimising, since importing scipy.optimize takes longer than most checks."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from reliability_checks.errors import UndefinedStatistic

Point = tuple[float, float]
Curvature = tuple[float, float, float]
"""Second derivatives: by x twice, by x and y, by y twice."""

_DIFFERENCE = 2e-3
_LONGEST_STEP = 3.0
_ITERATIONS = 100


@dataclass(frozen=True)
class Minimum:
    point: Point
    value: float
    curvature: Curvature


def root_between(
    function: Callable[[float], float],
    one: tuple[float, float],
    other: tuple[float, float],
    tolerance: float,
) -> float:
    """The root between two (argument, value) points of opposite sign (Anderson and Bjorck)."""
    (a, fa), (b, fb) = one, other
    for _ in range(200):
        if fa == fb:
            break
        x = b - fb * (b - a) / (fb - fa)
        if abs(x - b) <= tolerance:
            return x
        fx = function(x)
        if (fx > 0) == (fb > 0):
            shrink = 1 - fx / fb
            fa *= shrink if shrink > 0 else 0.5
        else:
            a, fa = b, fb
        b, fb = x, fx
    return b


def minimise(
    function: Callable[[float, float], float], start: Point, tolerance: float, *, both: bool
) -> Minimum:
    """Newton's method over x >= 0, and over y >= 0 if `both`, in as few evaluations as it can.

    A step shorter than `tolerance` is the last, and leaves an error of about its square.
    """
    (x, y), value = start, function(*start)
    for _ in range(_ITERATIONS):
        slope, curvature = _derivatives(function, (x, y), value, both)
        if not all(map(math.isfinite, (*slope, *curvature))):
            break
        gain, dx, dy = _newton_step((x, y), slope, curvature)
        length = max(abs(dx), abs(dy))
        if length <= tolerance or gain < 1e-11:
            return Minimum((x + dx, y + dy), value - gain, curvature)
        share = min(1.0, _LONGEST_STEP / length)
        while not (reached := function(x + share * dx, y + share * dy)) < value:
            share /= 4
            if share * length < 1e-7:
                if gain < 1e-3:  # Only rounding noise is left.
                    return Minimum((x, y), value, curvature)
                raise _no_convergence()
        x, y, value = x + share * dx, y + share * dy, reached
    raise _no_convergence()


def _derivatives(
    function: Callable[[float, float], float], at: Point, value: float, both: bool
) -> tuple[Point, Curvature]:
    """Forward differences, which stay inside the bounds. The curvature is made positive."""
    (x, y), h = at, _DIFFERENCE
    right = function(x + h, y) - value
    xx = (function(x + 2 * h, y) - value - 2 * right) / h**2
    up, xy, yy = 0.0, 0.0, 0.0
    if both:
        up = function(x, y + h) - value
        yy = (function(x, y + 2 * h) - value - 2 * up) / h**2
        xy = (function(x + h, y + h) - value - right - up) / h**2
    slope = (right / h - xx * h / 2, up / h - yy * h / 2)
    xx, yy = max(abs(xx), 1e-6), max(abs(yy), 1e-6)
    most = 0.9999 * math.sqrt(xx * yy)
    return slope, (xx, min(max(xy, -most), most), yy)


def _newton_step(at: Point, slope: Point, curvature: Curvature) -> tuple[float, float, float]:
    """The gain and the step to the quadratic model's lowest point within the bounds."""
    (x, y), (gx, gy), (xx, xy, yy) = at, slope, curvature
    determinant = xx * yy - xy * xy
    steps = [((xy * gy - yy * gx) / determinant, (xy * gx - xx * gy) / determinant)]
    if steps[0][0] < -x or steps[0][1] < -y:
        steps = [(-x, max(-y, (xy * x - gy) / yy)), (max(-x, (xy * y - gx) / xx), -y)]
    return max(
        (-(gx * dx + gy * dy + xy * dx * dy + (xx * dx * dx + yy * dy * dy) / 2), dx, dy)
        for dx, dy in steps
    )


def _no_convergence() -> UndefinedStatistic:
    return UndefinedStatistic(
        "The variance model did not converge, so there is no estimate to trust. "
        "Add items that several raters share, or simplify the model."
    )
