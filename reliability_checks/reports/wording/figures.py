"""Numbers for people to read. Rounding never moves a value onto or across a bar."""

import math
from collections.abc import Iterable

from reliability_checks.gate.decide import reaches

Bars = tuple[float, float | None]
"""A check's minimum and its warning level."""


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


def quantity(value: float, bars: Iterable[float | None] = (), digits: int = 3) -> str:
    """A number in the scores' units, to significant digits. The `bars` are maxima."""
    if not math.isfinite(value):
        return "n/a" if math.isnan(value) else f"{value:g}"
    levels = [bar for bar in bars if bar is not None]
    if 1 <= abs(value) < 1e9:
        digits = max(digits, len(str(int(abs(value)))))
    while digits < 15 and any((value > b) != (float(f"{value:.{digits}g}") > b) for b in levels):
        digits += 1
    return f"{value + 0.0:#.{digits}g}".rstrip(".") if value else "0"


def bar(threshold: float) -> str:
    """A threshold in full, with at least two decimals."""
    return f"{threshold:.2f}" if round(threshold, 2) == threshold else repr(threshold)


def movement(earlier: float, change: float, max_drop: float | None, is_max: bool = False) -> str:
    """A change past `max_drop` never shows as equal to it."""
    if is_max:
        size, was = quantity(change, [max_drop]), quantity(earlier)
    else:
        size, was = figure(-change, [max_drop and max_drop + 2e-12]), figure(earlier)
    return f"{'Down' if change < 0 else 'Up'} {size.lstrip('-')} from {was} in the baseline"
