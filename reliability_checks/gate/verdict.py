"""From an estimate to pass, warn or fail, with the sentence that says why."""

from __future__ import annotations

import math
from dataclasses import dataclass

from reliability_checks.config.models import Check
from reliability_checks.errors import counted
from reliability_checks.gate.figures import bar, figure, reaches
from reliability_checks.gate.results import Reason, Status
from reliability_checks.stats.estimate import Estimate

DEFAULT_MIN_ITEMS = 20


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: Reason | None = None
    sentences: tuple[str, ...] = ()


def judge(check: Check, estimate: Estimate, all_items: int) -> Verdict:
    """`all_items` includes those that were rated once or not at all."""
    value, lower, items = estimate.value, estimate.interval.lower, estimate.counts.items
    if items < (least := check.min_items or min(DEFAULT_MIN_ITEMS, math.ceil(all_items / 2))):
        return Verdict("fail", "too_few_items", (_too_few(check, items, all_items, least),))
    bars, minimum = (check.min, check.warn_below), bar(check.min)
    shown, shown_lower = figure(value, bars), figure(lower, bars)
    if not reaches(value, check.min):
        return Verdict("fail", "below_min", (f"{shown} is below the minimum of {minimum}.",))
    on_limit = check.gate_on == "lower_bound"
    if on_limit and not reaches(lower, check.min):
        sentence = (
            f"Not settled: {shown} reaches {minimum}, but its lower limit, {shown_lower}, does not."
        )
        return Verdict("fail", "inconclusive", (sentence,))
    sentences: tuple[str, ...] = ()
    if not reaches(lower, check.min):
        sentences = (
            f"Passes on the estimate only: the lower limit, {shown_lower}, is under {minimum}.",
        )
    if check.warn_below is not None and not reaches(lower if on_limit else value, check.warn_below):
        subject = f"The lower limit, {shown_lower}," if on_limit else shown
        warning = f"{subject} is below the warning level of {bar(check.warn_below)}."
        return Verdict("warn", None, (warning, *sentences))
    return Verdict("pass", None, sentences)


def _too_few(check: Check, items: int, all_items: int, least: int) -> str:
    advice = "Have more items rated twice"
    if check.reference == "gold":
        advice = "Give more of the rated items a known answer"
    elif items < all_items / 2:
        advice += ", and check that the raters' item ids match"
    if (check.by or check.per) and not check.skip_under:
        advice += "; or pass over small slices with `skip_under`"
    found = f"{items:,} of {counted(all_items, 'item')} could be compared"
    return f"Too few items: {found}, and the check needs {least:,}. {advice}."
