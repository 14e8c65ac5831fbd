"""Judges and items needed, by formula. It imports no NumPy, so `plan` starts fast.

The item formulas hold for an ICC's classic interval, when raters are alike in level.
"""

from __future__ import annotations

import math
from statistics import NormalDist

from reliability_checks.errors import ConfigError
from reliability_checks.frozen import Frozen
from reliability_checks.stats.spearman_brown import ratings_to_reach, reliability_of_mean

_normal_quantile = NormalDist().inv_cdf
_CURVE_POINTS = 12
MOST_ITEMS = 1_000_000
_MOST_RATERS = 1_000_000


class CurvePoint(Frozen):
    """The reliability of the mean of this many judges' ratings."""

    judges: int
    lower: float
    estimate: float | None


def judges_needed(lower_bound: float, target: float) -> int | None:
    """The judges whose mean rating reaches `target`, by Spearman-Brown: t(1-r) / (r(1-t)).

    `lower_bound` is the reliability of a single rating, best taken as a pilot's lower limit.
    None when no number is enough: the bound is not above 0, or the target is a perfect 1.

    >>> judges_needed(0.5, 0.8)
    4
    """
    for name, value in (("lower bound", lower_bound), ("target", target)):
        if not value <= 1:
            raise ConfigError(
                f"The {name} is a reliability, so it is at most 1, but it is {value:g}."
                + _percent_hint(value)
            )
    if lower_bound <= 0:
        return None
    if lower_bound >= target:
        return 1
    needed = ratings_to_reach(lower_bound, target)
    return _round_up(needed) if math.isfinite(needed) else None


def judges_curve(
    lower_bound: float, target: float, *, estimate: float | None = None
) -> tuple[CurvePoint, ...]:
    """Reliability against judges, at about a dozen points from 1 to past the number needed."""
    singles = (lower_bound,) if estimate is None else (lower_bound, estimate)
    marks = {needed for single in singles if (needed := judges_needed(single, target))}
    last = max(max(marks, default=0) + 2, 6)
    if last <= _CURVE_POINTS:
        marks.update(range(1, last + 1))
    else:
        marks.update(round((1.25 * last) ** (step / 9)) for step in range(10))
    return tuple(
        CurvePoint(
            judges,
            reliability_of_mean(max(lower_bound, 0.0), judges),
            None if estimate is None else reliability_of_mean(max(estimate, 0.0), judges),
        )
        for judges in sorted(marks)
    )


def items_for_width(icc: float, *, raters: int, width: float, confidence: float = 0.95) -> int:
    """Items at which an ICC's interval is expected to be `width` wide in all (Bonett 2002).

    About half of such studies get a wider interval; see `items_for_assured_width`.

    >>> items_for_width(0.85, raters=4, width=0.2)
    20
    """
    check_design(icc, raters, width=width, confidence=confidence)
    reach = _normal_quantile((1 + confidence) / 2) * _spread(icc, raters) / width
    small_sample = 5 * icc if raters == 2 and icc >= 0.7 else 0
    return _items(8 * reach**2 / (raters * (raters - 1)) + small_sample)


def items_for_assured_width(
    icc: float, *, raters: int, width: float, assurance: float, confidence: float = 0.95
) -> int:
    """Items at which the interval is at most `width` wide with chance `assurance` (Zou 2012).

    >>> items_for_assured_width(0.7, raters=3, width=0.2, assurance=0.8)
    81
    """
    check_design(icc, raters, width=width, confidence=confidence)
    check_chance("assurance", assurance)
    reach = _normal_quantile((1 + confidence) / 2) * _spread(icc, raters)
    slope = abs(raters - 2 + 2 * icc - 2 * raters * icc)
    root = math.sqrt(reach**2 + 2 * width * reach * _normal_quantile(assurance) * slope)
    return _items(2 * ((reach + root) / width) ** 2 / (raters * (raters - 1)))


def items_for_threshold(
    icc: float, *, raters: int, threshold: float, power: float = 0.8, confidence: float = 0.95
) -> int:
    """Items at which the lower limit clears `threshold` with chance `power`.

    The formula is Walter, Eliasziw and Donner's (1998). `confidence` is two-sided, as in a
    check, so 0.9 is their one-sided test at 0.05.

    >>> items_for_threshold(0.9, raters=2, threshold=0.7, confidence=0.9)
    18
    """
    check_design(icc, raters, confidence=confidence)
    check_chance("power", power)
    check_threshold(icc, threshold)
    gap = math.log(_variance_ratio(icc, raters) / _variance_ratio(threshold, raters))
    reach = _normal_quantile((1 + confidence) / 2) + _normal_quantile(power)
    return _items(2 * raters * (reach / gap) ** 2 / (raters - 1))


def _spread(icc: float, raters: int) -> float:
    return (1 - icc) * (1 + (raters - 1) * icc)


def _variance_ratio(icc: float, raters: int) -> float:
    return (1 + (raters - 1) * icc) / (1 - icc)


def _items(degrees_of_freedom: float) -> int:
    return 1 + _round_up(degrees_of_freedom)


def _round_up(number: float) -> int:
    # 0.5 and 0.8 need exactly 4 judges, which floating point makes 4.000000000000001.
    return max(1, math.ceil(number - 1e-9))


def check_design(icc: float, raters: int, fewest: int = 2, /, **shares: float) -> None:
    for name, value in {"expected reliability": icc, **shares}.items():
        check_share(name, value)
    if not fewest <= raters <= _MOST_RATERS:
        raise ConfigError(
            f"Each item needs from {fewest} to {_MOST_RATERS:,} raters, not {raters}."
        )


def check_threshold(expected: float, threshold: float) -> None:
    if threshold != 0:
        check_share("threshold", threshold)
    if expected - threshold < 1e-9:
        raise ConfigError(
            f"The expected reliability ({expected:g}) must be above the threshold ({threshold:g}): "
            "more items narrow the interval, but do not raise the reliability."
        )


def check_share(name: str, value: float) -> None:
    if not 1e-9 < value < 1 - 1e-9:
        raise ConfigError(
            f"The {name} must be above 0 and below 1, but it is {value:g}.{_percent_hint(value)}"
        )


def check_chance(name: str, value: float) -> None:
    check_share(name, value)
    if value < 0.5:
        raise ConfigError(
            f"The {name} is the chance that the study succeeds, so it must be at least 0.5, "
            f"but it is {value:g}. 0.8 is usual."
        )


def _percent_hint(value: float) -> str:
    return f" For {value:g}%, write {value / 100:g}." if 2 <= value < 100 else ""
