"""Judges and items needed, from a pilot's result."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.planning.formulas import (
    CurvePoint,
    judges_curve,
    judges_needed,
)
from reliability_checks.planning.majority import PANELS, majority_judges
from reliability_checks.ratings import Ratings
from reliability_checks.stats.catalog import Options
from reliability_checks.stats.estimate import Estimate
from reliability_checks.stats.spearman_brown import reliability_of_mean

POWER = 0.8
_FASTER_DECAY = 0.3
"""How much faster than the standard error a small-sample allowance shrinks. Set by simulation."""
_MOST_GROWTH = 1000
_MOST_RATERS = 1000
_SHARES_SAMPLE = 200_000


class Judges(Frozen):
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
    majority_if_ambiguous: int | None = None
    """The same, if disagreement comes from ambiguous items rather than from slips."""
    curve: tuple[CurvePoint, ...] = ()
    sentences: tuple[str, ...] = ()
    """The findings in words. Like the majorities and the curve, only in a detailed plan."""
    findings: tuple[Finding, ...] = ()
    """The judges needed, or why there is no such number; then what a majority vote needs."""

    unshown = ("findings",)


class MoreItems(Frozen):
    """What would settle an inconclusive result, if the estimate is the true value."""

    more: int | None
    """None when more items will not help."""
    total: int | None
    power: float
    needs_raters: bool
    finding: Finding

    unshown = ("finding",)

    @property
    def sentence(self) -> str:
        return str(self.finding)

    def shown(self) -> dict[str, Any]:
        return super().shown() | {"sentence": self.sentence}


def plan_judges(
    estimate: Estimate, ratings: Ratings | None, *, target: float, kind: RatingKind
) -> Judges | None:
    """The judges needed. None for a statistic that gives no single rating's reliability.

    With `ratings` the plan is a detailed one, with a curve and the judges for a majority vote.
    """
    if estimate.single is None:
        return None
    lower, value = _bounded(estimate.single.lower), _bounded(estimate.single.estimate)
    needed = judges_needed(lower, target)
    from_estimate = judges_needed(value, target)
    in_use = estimate.counts.ratings / estimate.counts.items
    variance = estimate.variance
    if variance and estimate.model and (variance.visit, variance.interaction) != (None, None):
        # Replicates are no further visits or raters.
        in_use = estimate.model.ratings_per_item or in_use
    checks_mean = _is_of_mean(estimate)
    figures = {"target": target, "in_use": in_use, "checks_mean": checks_mean}
    why_none = None
    if needed and needed > in_use:
        finding = Finding.of("judges_needed", needed=needed, from_estimate=from_estimate, **figures)
    elif needed and checks_mean and estimate.interval.lower < target:
        finding = Finding.of("judges_too_uneven", target=target, needed=needed)
    elif needed:
        finding = Finding.of("judges_suffice", needed=needed, **figures)
    else:
        why_none = _why_no_number(value, target)
        finding = (
            Finding.of("judges_by_estimate", from_estimate=from_estimate, **figures)
            if from_estimate
            else why_none
        )
    judges = Judges(
        needed=needed,
        target=target,
        lower_bound=estimate.single.lower,
        from_estimate=from_estimate,
        in_use=in_use,
        explanation=str(why_none) if why_none else None,
        findings=(finding,),
    )
    if ratings is None:
        return judges
    # The simulated vote knows only whether two labels are the same.
    is_voted = kind.name == "labels" or kind.metric == "nominal"
    if is_voted and from_estimate not in (None, 1):
        judges = _with_majority(judges, value, _label_shares(ratings))
    curve = judges_curve(lower, target, estimate=value)
    return replace(judges, curve=curve, sentences=tuple(map(str, judges.findings)))


def _is_of_mean(estimate: Estimate) -> bool:
    """Whether the estimate is the reliability of an item's mean rating."""
    single = estimate.single
    return bool(estimate.model and single and not math.isclose(single.estimate, estimate.value))


def _bounded(reliability: float) -> float:
    return min(reliability, 1.0) if reliability > 0 else 0.0


def _why_no_number(value: float, target: float) -> Finding:
    if target >= 1:
        return Finding.of("judges_cannot_reach_one")
    return Finding.of("judges_uncertain" if value > 0 else "judges_cannot_help")


def _label_shares(ratings: Ratings) -> Floats:
    rows: slice | np.ndarray = slice(None)
    if len(ratings.value) > _SHARES_SAMPLE:
        rows = np.random.default_rng(0).integers(len(ratings.value), size=_SHARES_SAMPLE)
    uses = np.bincount(
        ratings.value[rows], ratings.counted(ratings.frequency[ratings.item[rows]], rows)
    )
    shares: Floats = uses / uses.sum()
    return shares


def _with_majority(judges: Judges, kappa: float, shares: Floats) -> Judges:
    even = majority_judges(kappa, shares, judges.target, ambiguous=False)
    ambiguous = majority_judges(kappa, shares, judges.target, ambiguous=True)
    if even is None:
        finding, ambiguous = Finding.of("majority_may_not_reach"), None
    else:
        ambiguous = ambiguous and max(ambiguous, even)
        finding = Finding.of(
            "majority_needed", judges=even, if_ambiguous=ambiguous, largest_tried=PANELS[-1]
        )
    return replace(
        judges, majority=even, majority_if_ambiguous=ambiguous, findings=(*judges.findings, finding)
    )


def plan_items(
    estimate: Estimate, *, threshold: float, options: Options, is_share: bool = False
) -> MoreItems:
    """The items to add for the lower limit to clear `threshold`, which the estimate reaches.

    On a scale where the estimate's spread does not depend on its value, the distance down to the
    limit has three parts. The standard error shrinks with the root of the items, the allowance for
    a small sample somewhat faster, and the part owed to having few raters not at all.
    """
    raters = estimate.counts.raters or 0
    few_raters = _rater_limit(estimate, options)
    if few_raters and few_raters(raters) <= threshold < estimate.value:
        return _more_raters(few_raters, raters, threshold)
    steady = _share_stabiliser if is_share else _variance_stabiliser(estimate, options)
    top = steady(estimate.value)
    room, distance = top - steady(threshold), top - steady(estimate.interval.lower)
    fixed = top - steady(few_raters(raters)) if few_raters else 0.0
    shrinking = math.sqrt(max(distance**2 - fixed**2, distance**2 / 25))
    quantile = NormalDist().inv_cdf
    z, items = quantile((1 + estimate.interval.confidence) / 2), estimate.counts.items
    error = shrinking / z
    if estimate.se is not None:
        error = min(error, top - steady(estimate.value - estimate.se))
    elif estimate.interval.method.startswith("calibrated") and not few_raters:
        from reliability_checks.stats.variance.limits import tail_allowance

        error /= math.sqrt(tail_allowance(items))

    # With no disagreement seen, the whole margin is allowance, and it shrinks with the root.
    decay = 0.5 + _FASTER_DECAY * z * error / shrinking

    def settles(total: int) -> bool:
        # The items already rated stay, so only the new ones can move the estimate.
        share = items / total
        drift = quantile(POWER) * error * math.sqrt(share * (1 - share))
        margin = z * error * math.sqrt(share) + (shrinking - z * error) * share**decay
        return math.hypot(fixed, margin) + drift <= room

    totals = range(items + 1, items * _MOST_GROWTH)
    place = bisect_left(totals, True, key=settles)
    if place == len(totals):
        return MoreItems(
            None, None, POWER, False, Finding.of("too_close_to_settle", threshold=threshold)
        )
    more = _two_digits(max(totals[place] - items, 5))
    finding = Finding.of("more_items_needed", more=more, total=items + more, power=POWER)
    if (compared := estimate.compared_items or items) > items:
        to_compare = _two_digits(math.ceil(more * compared / items))
        finding = Finding.of("more_marked_items_needed", **finding.data, to_compare=to_compare)
    return MoreItems(more, items + more, POWER, False, finding)


def _share_stabiliser(share: float) -> float:
    """On this scale the exact limit of a sample with no miss falls just as the root of its size."""
    return -math.sqrt(-math.log(min(max(share, 1e-9), 1)))


def _variance_stabiliser(estimate: Estimate, options: Options) -> Callable[[float], float]:
    if "weights" in options or "level" in options:
        # One minus a kappa behaves like a count of disagreements.
        return lambda value: -math.sqrt(1 - min(max(value, -1), 1))
    single = estimate.single.estimate if estimate.single else estimate.value
    averaged = not math.isclose(single, estimate.value)
    others = 0 if averaged else estimate.counts.ratings / estimate.counts.items - 1

    def fisher_z(value: float) -> float:
        value = min(max(value, -1e3), 1 - 1e-12)
        return math.log(max(1 + others * value, 1e-3) / (1 - value))

    return fisher_z


def _rater_limit(estimate: Estimate, options: Options) -> Callable[[int], float] | None:
    """The lower limit that endless items would give, by the number of raters, if raters cap it."""
    variance = estimate.variance
    if (options.get("model"), options.get("type")) != ("twoway_random", "agreement"):
        return None
    if variance is None or not variance.rater or variance.rater < 0:
        return None
    from reliability_checks.distributions import chdtri

    between = variance.rater
    averaged = 1.0
    if options.get("unit") == "average":
        in_model = estimate.model and estimate.model.ratings_per_item
        averaged = in_model or estimate.counts.ratings / estimate.counts.items

    def limit(raters: int) -> float:
        at_most = (
            between * (raters - 1) / chdtri(raters - 1, (1 + estimate.interval.confidence) / 2)
        )
        error = at_most + variance.residual + (variance.interaction or 0.0)
        single = variance.item / (variance.item + error)
        return reliability_of_mean(max(single, 0.0), averaged)

    return limit


def _more_raters(limit: Callable[[int], float], raters: int, threshold: float) -> MoreItems:
    pools = range(raters + 1, raters + _MOST_RATERS)
    place = bisect_left(pools, True, key=lambda pool: limit(pool) > threshold)
    needed = pools[place] if place < len(pools) else None
    return MoreItems(
        None, None, POWER, True, Finding.of("more_raters_needed", raters=raters, needed=needed)
    )


def _two_digits(number: int) -> int:
    step: int = 10 ** max(len(str(number)) - 2, 0)
    return -(-number // step) * step
