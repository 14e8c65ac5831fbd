"""The page's own sentences about a result, for readers who are not statisticians."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from reliability_checks import __version__
from reliability_checks.errors import counted, quoted
from reliability_checks.gate.record import CheckRecord, CheckResult
from reliability_checks.reports.summaries import (
    causes,
    confidence_text,
    estimate_text,
    gated_limit,
    interval_text,
    reference,
)
from reliability_checks.reports.wording.figures import bar, figure, quantity
from reliability_checks.stats.estimate import DIFFERENCE

if TYPE_CHECKING:
    from reliability_checks.diagnosis.records import RaterRow
    from reliability_checks.planning.pilot import Judges


def amount(value: float) -> str:
    """A number in the user's own units."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value + 0.0:.3g}"


def offset(value: float, panel: Sequence[RaterRow]) -> str:
    """With the decimals that give the panel's largest offset two digits."""
    largest = max(abs(row.offset or 0) for row in panel)
    if not 1e-4 < largest < 1e12:
        return amount(value)
    return f"{value:+z,.{max(1 - math.floor(math.log10(largest)), 0)}f}"


def p_value(value: float | None) -> str:
    return "" if value is None else "< 0.001" if value < 0.001 else f"{value:.3f}"


def label(result: CheckResult) -> str:
    """The statistic's name, without the abbreviations that a terminal needs."""
    name, rival = _statistic(result), result.check.versus
    return f"{name} minus that of {rival}" if rival else name


def _statistic(result: CheckResult) -> str:
    check, short = result.check, result.label.removesuffix(DIFFERENCE)
    if check.statistic == "limits_of_agreement":
        return "Outer limit of agreement"
    if check.statistic == "krippendorff_alpha":
        return f"Krippendorff's alpha ({check.metric})"
    if check.statistic == "percent_agreement" and short == check.definition.label:
        return "Percent agreement"
    return short


def sample(result: CheckResult) -> str:
    if (counts := result.counts) is None:
        return ""
    raters = [counted(counts.raters, "rater")] if counts.raters else []
    items = counted(counts.items, "item")
    if result.measured and result.measured.clusters:
        items += f" in {counted(result.measured.clusters.count, 'cluster')}"
    return ", ".join([items, *raters, counted(counts.ratings, "rating")])


def score(result: CheckResult) -> str:
    """For a cell of the scorecard, where colour alone must not tell the status."""
    value = "\u2013"
    if result.estimate is not None:
        value = figure(result.estimate, result.check.rule.bars, 2)
    marks = {"fail": " ✗", "error": " ✗", "warn": " !"}
    return value + marks.get(result.status, "*" * result.is_unsettled)


def rule(check: CheckRecord) -> str:
    subject = "estimate"
    if gated_limit(check):
        subject = f"{gated_limit(check)} of the {confidence_text(check)} interval"
    if check.rule.fails_only_if_clear and (check.by or check.per):
        subject += ", widened for the number of slices,"
    least, below = ("most", "above") if check.rule.is_max else ("least", "below")
    text = f"To pass, the {subject} must be at {least} {bar(check.rule.bar)}"
    if check.rule.max_drop is not None:
        clearly = "not clearly over" if check.rule.fails_only_if_clear else "at most"
        text += f", and the estimate {clearly} {bar(check.rule.max_drop)} {below} the baseline"
    warning = (
        ""
        if check.rule.warn_below is None
        else f" Under {bar(check.rule.warn_below)} is a warning."
    )
    return f"{text}.{warning}"


def explanation(result: CheckResult) -> str:
    """Why a result does not pass, in one sentence."""
    check = result.check
    if result.reason == "below_min" and result.measured and (sides := result.measured.versus):
        return (
            f"{_statistic(result)} is {figure(sides.own.estimate)}, against "
            f"{figure(sides.rival.estimate)} for {sides.name}. The difference is "
            f"{estimate_text(result)}, and at least {bar(check.rule.bar)} is required."
        )
    if result.reason == "below_min":
        who = f"Agreement with {reference(check)}" if check.reference else "Reliability"
        who = label(result) if check.definition.counts_matches else who
        value = "far below zero" if result.estimate == -math.inf else estimate_text(result)
        return f"{who} is {value}, and at least {bar(check.rule.bar)} is required."
    return " ".join(map(str, causes(result) or result.findings[:1]))


def remark(result: CheckResult) -> str:
    """Why a result does not pass, where its figures alone would not show it."""
    return "".join(map(str, causes(result)[:1]))


def change(result: CheckResult) -> str:
    """Since the baseline. A fall past `max_drop` never shows as equal to it."""
    moved, limit = result.baseline.change if result.baseline else 0.0, result.check.rule.max_drop
    if result.check.rule.is_max:
        return "+" * (moved > 0) + quantity(moved, [limit])
    return "+" * (moved > 0) + figure(moved, [None if limit is None else -limit])


def judges_caption(judges: Judges, check: CheckRecord) -> str:
    if judges.sentences:
        return " ".join(judges.sentences)
    goal, in_use = bar(judges.target), f"{round(judges.in_use, 1):g} in use"
    if not judges.needed:
        return f"{judges.explanation} ({in_use}.)"
    if judges.needed == 1:
        return f"One rating of each item is enough for {goal}, even by the lower limit ({in_use})."
    vote = " That is for averaged ratings, not a majority vote."
    return str(judges.findings[0]) + (vote if check.metric == "nominal" else "")


def method(result: CheckResult) -> str:
    check, measured = result.check, result.measured
    parts = [f"{label(result)}. {check.definition.summary}."]
    options = [
        f"{key} {'as in the config' if isinstance(value, tuple) else value}"
        for key, value in check.options.items()
        if value and value not in ("none", "auto", "drop", check.options.get("level"))
    ]
    if options and not (measured and measured.model):
        parts.append(f"Options: {', '.join(options)}.")
    if check.reference:
        parts.append(f"Held against {reference(check)}.")
    if result.consensus:
        parts.append(str(result.consensus.finding))
    if measured and (model := measured.model):
        parts += [str(model.finding), f"Estimated by {model.estimator}."]
        if model.shrout_fleiss:
            parts.append(f"Shrout and Fleiss call it {model.shrout_fleiss}.")
    if measured:
        parts.append(f"Interval: {confidence_text(check)}, two-sided, {measured.interval.method}.")
    return " ".join(parts)


def citation(result: CheckResult) -> str:
    against = f" against {reference(result.check)}" * bool(result.check.reference)
    return (
        f"In {quoted(result.title, 200)}, {label(result)}{against} was {estimate_text(result)} "
        f"({confidence_text(result.check)} CI {interval_text(result, 3)}; {sample(result)}), "
        f"as computed by reliability-checks {__version__}."
    )
