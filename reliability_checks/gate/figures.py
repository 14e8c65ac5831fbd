"""Numbers for people to read. Rounding never moves a value onto or across a bar."""

import math
from collections.abc import Iterable

TOLERANCE = 1e-12


def reaches(value: float, bar: float) -> bool:
    """False for NaN."""
    return value >= bar - TOLERANCE


def figure(value: float, bars: Iterable[float | None] = (), digits: int = 3) -> str:
    if not math.isfinite(value):
        return "-inf" if value < 0 else "n/a"
    if abs(value) >= 100:
        return f"{value:.3g}"
    levels = [bar for bar in bars if bar is not None]
    while digits < 13 and any(
        reaches(value, b) != reaches(round(value, digits), b) for b in levels
    ):
        digits += 1
    return f"{round(value, digits) + 0.0:.{digits}f}"


def bar(threshold: float) -> str:
    """A threshold in full, with at least two decimals."""
    return f"{threshold:.2f}" if round(threshold, 2) == threshold else repr(threshold)
