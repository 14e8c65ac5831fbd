"""The only code that makes a status: of one slice, and of a whole run."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from reliability_checks.findings import Finding
from reliability_checks.guards.guard import Doubt, HeldReason

if TYPE_CHECKING:
    from reliability_checks.stats.estimate import Estimate

Status = Literal["pass", "warn", "fail", "skip", "error"]
Reason = Literal["below_min", "inconclusive", "undefined", "too_few_items", "dropped"] | HeldReason
WORST_FIRST: tuple[Status, ...] = ("error", "fail", "warn", "pass", "skip")
DEFAULT_MIN_ITEMS = 20
_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Rule:
    """The keys of a check that bear on its verdict."""

    min: float
    warn_below: float | None
    gate_on: str
    min_items: int | None
    max_drop: float | None
    skip_under: int | None

    @property
    def bars(self) -> tuple[float, float | None]:
        return self.min, self.warn_below


@dataclass(frozen=True)
class Measured:
    estimate: Estimate
    all_items: int
    """With those that were rated once or not at all."""
    doubts: Sequence[tuple[Doubt, Callable[[], Outcome]]] = ()
    """Each doubt about the data, with a way to measure the slice again without it."""


@dataclass(frozen=True)
class Undefined:
    """The data is sound, but shows nothing about reliability."""

    why: str


@dataclass(frozen=True)
class Refused:
    """The data or the config is at fault."""

    why: str


@dataclass(frozen=True)
class Skipped:
    items: int
    is_every_slice: bool


Outcome = Measured | Undefined | Refused | Skipped
"""What came of trying to measure a slice."""


@dataclass(frozen=True)
class Previous:
    """What the baseline holds for a slice."""

    estimate: float | None = None
    fault: Finding | None = None
    """Why the baseline cannot serve this check."""


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: Reason | None = None
    findings: tuple[Finding, ...] = ()
    """The one that decides comes first."""


def reaches(value: float, bar: float) -> bool:
    """False for NaN."""
    return value >= bar - _TOLERANCE


def decide(outcome: Outcome, rule: Rule, previous: Previous, strict: bool) -> Verdict:
    """`strict` makes a warning as bad as a failure, so a doubt may not hide one."""
    verdict = _at_face_value(outcome, rule, previous)
    if previous.fault:
        return Verdict("error", None, (previous.fault, *verdict.findings))
    if not isinstance(outcome, Measured):
        return verdict
    if verdict.status == "fail":
        causes = [(d.found, d.remedy) for d, _ in outcome.doubts if d.may_lower]
        return replace(verdict, findings=sum(causes, verdict.findings))
    for doubt, measure_again in outcome.doubts:
        worst = _at_face_value(again := measure_again(), rule, previous)
        if WORST_FIRST.index(worst.status) >= WORST_FIRST.index(verdict.status):
            continue
        value = again.estimate.value if isinstance(again, Measured) else None
        figures = {"reason": doubt.reason, "value": value, "bars": rule.bars}
        if enforced(worst.status, strict=strict) == "warn":
            warning = Finding.of("warns_at_worst", **figures)
            verdict = Verdict("warn", None, (warning, doubt.found, doubt.remedy))
        else:
            held = Finding.of("held", **figures, failure=worst.reason or worst.status)
            return Verdict("error", doubt.reason, (held, doubt.found, doubt.remedy))
    return verdict


def enforced(status: Status, *, strict: bool) -> Status:
    return "fail" if strict and status == "warn" else status


def run_status(statuses: Iterable[Status], *, has_errors: bool, strict: bool) -> Status:
    """The worst of the results. A run with none has shown nothing."""
    worst = min(statuses, key=WORST_FIRST.index, default=None)
    return "error" if has_errors or worst is None else enforced(worst, strict=strict)


def _at_face_value(outcome: Outcome, rule: Rule, previous: Previous) -> Verdict:
    match outcome:
        case Refused(why):
            return Verdict("error", None, (Finding.of("error", message=why),))
        case Undefined(why):
            return Verdict("fail", "undefined", (Finding.of("undefined", message=why),))
        case Skipped(items, is_every_slice):
            skipped = Finding.of("skipped", items=items, least=rule.skip_under)
            if is_every_slice:
                return Verdict("fail", "too_few_items", (Finding.of("all_skipped"), skipped))
            return Verdict("skip", None, (skipped,))
    verdict = _against_bars(outcome, rule)
    if previous.estimate is None or rule.max_drop is None:
        return verdict
    if reaches(change := outcome.estimate.value - previous.estimate, -rule.max_drop):
        return verdict
    drop = Finding.of("dropped", earlier=previous.estimate, change=change, max_drop=rule.max_drop)
    return Verdict("fail", verdict.reason or "dropped", (drop, *verdict.findings))


def _against_bars(measured: Measured, rule: Rule) -> Verdict:
    estimate, all_items = measured.estimate, measured.all_items
    value, lower, items = estimate.value, estimate.interval.lower, estimate.counts.items
    if items < (least := rule.min_items or min(DEFAULT_MIN_ITEMS, math.ceil(all_items / 2))):
        too_few = Finding.of("too_few_items", items=items, all_items=all_items, least=least)
        return Verdict("fail", "too_few_items", (too_few,))
    bars, on_limit = rule.bars, rule.gate_on == "lower_bound"
    if not reaches(value, rule.min):
        return Verdict("fail", "below_min", (Finding.of("below_min", value=value, bars=bars),))
    findings: tuple[Finding, ...] = ()
    if not reaches(lower, rule.min):
        if on_limit:
            unsure = Finding.of("inconclusive", value=value, lower=lower, bars=bars)
            return Verdict("fail", "inconclusive", (unsure,))
        findings = (Finding.of("passes_on_estimate", lower=lower, bars=bars),)
    gated = lower if on_limit else value
    if rule.warn_below is not None and not reaches(gated, rule.warn_below):
        warning = Finding.of("below_warning", value=gated, is_limit=on_limit, bars=bars)
        return Verdict("warn", None, (warning, *findings))
    return Verdict("pass", None, findings)
