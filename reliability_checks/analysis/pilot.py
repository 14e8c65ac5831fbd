"""Judges and items needed, from a pilot's result."""

from __future__ import annotations

from dataclasses import dataclass

from reliability_checks.analysis.planning import CurvePoint


@dataclass(frozen=True)
class Judges:
    """How many ratings of each item would reach the target."""

    needed: int | None
    """From the lower limit of a single rating's reliability. None when no number is enough."""
    target: float
    lower_bound: float
    from_estimate: int | None
    in_use: float
    """The mean number of ratings per item."""
    explanation: str | None
    """Why `needed` is None."""
    majority: int | None = None
    """For nominal labels, the judges whose majority vote reaches the target, by the estimate."""
    curve: tuple[CurvePoint, ...] = ()
    sentences: tuple[str, ...] = ()
    """Like `majority` and `curve`, only in a detailed plan."""


@dataclass(frozen=True)
class MoreItems:
    """What would settle an inconclusive result."""

    more: int | None
    """None when more items will not help."""
    total: int | None
    power: float
    needs_raters: bool
    sentence: str
