"""A root finder, since importing scipy.optimize takes longer than most checks."""

from collections.abc import Callable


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
