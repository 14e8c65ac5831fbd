"""The only code that makes a status: of one slice, and of a whole run."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, Literal

from reliability_checks.config.reasons import HeldReason
from reliability_checks.findings import Finding
from reliability_checks.frozen import Frozen, replace
from reliability_checks.guards.guard import Doubt

if TYPE_CHECKING:
    from reliability_checks.config.models import Check
    from reliability_checks.stats.estimate import Estimate, Interval

Status = Literal["pass", "warn", "fail", "skip", "error"]
Reason = (
    Literal["below_min", "above_max", "inconclusive", "undefined", "too_few_items", "dropped"]
    | HeldReason
)
WORST_FIRST: tuple[Status, ...] = ("error", "fail", "warn", "pass", "skip")
DEFAULT_MIN_ITEMS = 20
_TOLERANCE = 1e-12


class Rule(Frozen):
    """The keys of a check that bear on its verdict."""

    min: float | None
    warn_below: float | None
    gate_on: str
    min_items: int | None
    min_overlap: float | None
    max_drop: float | None
    skip_under: int | None
    max: float | None = None
    """In place of `min`, for a statistic of error."""

    @staticmethod
    def of(check: Check) -> Rule:
        return Rule(**{name: getattr(check, name) for name in Rule.__struct_fields__})

    @property
    def is_max(self) -> bool:
        return self.max is not None

    @property
    def bar(self) -> float:
        return (self.min if self.max is None else self.max) or 0.0

    @property
    def bars(self) -> tuple[float, float | None]:
        return self.bar, self.warn_below

    @property
    def sign(self) -> int:
        """The direction in which a value gets better."""
        return -1 if self.is_max else 1

    @property
    def fails_only_if_clear(self) -> bool:
        """Whether it is gated on the limit that gives the data the benefit of the doubt."""
        return self.gate_on == ("lower_bound" if self.is_max else "upper_bound")

    def is_met(self, value: float, bar: float | None = None) -> bool:
        """By default, of its own bar. False for NaN."""
        bar = self.bar if bar is None else bar
        # An error is in the user's units, however small, so its tolerance is relative.
        return value <= bar + _TOLERANCE * abs(bar) if self.is_max else reaches(value, bar)

    def worst_and_best(self, limits: Interval) -> tuple[float, float]:
        return (limits.upper, limits.lower) if self.is_max else (limits.lower, limits.upper)

    def finding(self, code: str, **data: Any) -> Finding:
        """One whose wording turns round under `max`."""
        return Finding.of(code, **data, **({"is_max": True} if self.is_max else {}))


class Measured(Frozen):
    estimate: Estimate
    all_items: int
    """With those that were rated once or not at all."""
    gated_interval: Interval
    """The estimate's own or, if only clear failures count, one that allows for the other slices."""
    calibrated_limit: float | None = None
    """The lower one, or under `max` the upper, that keeps its promise."""
    doubts: Sequence[tuple[Doubt, Callable[[], Outcome]]] = ()
    """Each doubt about the data, with a way to measure the slice again without it."""

    def moved(self, move: Callable[[float], float]) -> Measured:
        """With the value and its limits moved alike, and no doubts left."""

        def limits(interval: Interval) -> Interval:
            return replace(interval, lower=move(interval.lower), upper=move(interval.upper))

        own = self.estimate
        estimate = replace(own, value=move(own.value), interval=limits(own.interval))
        return Measured(estimate, self.all_items, limits(self.gated_interval))


class Undefined(Frozen):
    """The data is sound, but shows nothing about reliability."""

    why: str


class Refused(Frozen):
    """The data or the config is at fault."""

    why: str


class Skipped(Frozen):
    items: int
    is_every_slice: bool


class Vanished(Frozen):
    """The baseline has the slice, and this data does not."""


Outcome = Measured | Undefined | Refused | Skipped | Vanished
"""What came of trying to measure a slice."""


class Previous(Frozen):
    """What the baseline holds for a slice."""

    estimate: float | None = None
    error: float = 0.0
    """The standard error of that estimate, as its lower limit shows it."""
    fault: Finding | None = None
    """Why the baseline cannot serve this check."""


class Verdict(Frozen):
    status: Status
    reason: Reason | None = None
    findings: tuple[Finding, ...] = ()
    """The one that decides comes first."""
    settled: bool | None = None
    """Whether the calibrated limit clears the bar too. None without an estimate."""


def reaches(value: float, bar: float) -> bool:
    """False for NaN."""
    return value >= bar - _TOLERANCE


def decide(outcome: Outcome, rule: Rule, previous: Previous, strict: bool) -> Verdict:
    """`strict` makes a warning as bad as a failure, so a doubt may not hide one."""
    verdict = _at_face_value(outcome, rule, previous)
    if previous.fault:
        return replace(
            verdict, status="error", reason=None, findings=(previous.fault, *verdict.findings)
        )
    if not isinstance(outcome, Measured):
        return verdict
    if verdict.status == "fail":
        suspects = [(d.found, d.remedy) for d, _ in outcome.doubts if d.may_lower]
        return replace(verdict, findings=sum(suspects, verdict.findings))
    for doubts, again in _worst_cases(outcome, rule.sign):
        worst = _at_face_value(again, rule, previous)
        if WORST_FIRST.index(worst.status) >= WORST_FIRST.index(verdict.status):
            continue
        reason = doubts[0].reason
        value = again.estimate.value if isinstance(again, Measured) else None
        figures = {"reason": "all" if doubts[1:] else reason, "value": value, "bars": rule.bars}
        causes = [finding for doubt in doubts for finding in (doubt.found, doubt.remedy)]
        if enforced(worst.status, strict=strict) == "warn":
            warning = Finding.of("warns_at_worst", **figures)
            verdict = replace(verdict, status="warn", findings=(warning, *causes))
        else:
            held = rule.finding("held", **figures, failure=worst.reason or worst.status)
            # Gaps and a lead that even terms take away are no fault of the file: they are verdicts.
            status: Status = "fail" if reason in ("unanswered", "uneven_sides") else "error"
            allow = Finding.of("allow_if_sound", reason=reason)
            return Verdict(status, reason, (held, *causes, allow), False)
    return verdict


def _worst_cases(measured: Measured, sign: int) -> Iterator[tuple[list[Doubt], Outcome]]:
    """Without each doubtful part; then with all their costs added up, the costliest first."""
    costs: dict[Doubt, float] = {}
    for doubt, measure_again in measured.doubts:
        yield [doubt], (again := measure_again())
        if isinstance(again, Measured):
            cost = sign * (measured.estimate.value - again.estimate.value)
            costs |= {doubt: cost} if cost > 0 else {}
    if len(costs) > 1:
        total = sign * sum(costs.values())
        yield sorted(costs, key=costs.__getitem__)[::-1], measured.moved(lambda x: x - total)


def is_too_low(outcome: Outcome, rule: Rule, previous: Previous) -> bool:
    """Whether the value itself fails the rule, doubts and numbers of items aside."""
    return _at_face_value(outcome, rule, previous).reason in ("below_min", "above_max", "dropped")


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
        case Vanished():
            gone = rule.finding("vanished", earlier=previous.estimate)
            return Verdict(
                "fail", "vanished", (gone, Finding.of("allow_if_sound", reason="vanished"))
            )
        case Skipped(items, is_every_slice):
            skipped = Finding.of("skipped", items=items, least=rule.skip_under)
            if is_every_slice:
                return Verdict("fail", "too_few_items", (Finding.of("all_skipped"), skipped))
            return Verdict("skip", None, (skipped,))
    verdict = _too_few(outcome, rule) or _against_bars(outcome, rule)
    if previous.estimate is None or rule.max_drop is None:
        return verdict
    change = at_best = outcome.estimate.value - previous.estimate
    if rule.fails_only_if_clear:
        # Both estimates are noisy, and their margins add as independent errors do.
        limits = outcome.gated_interval
        earlier_margin = previous.error * NormalDist().inv_cdf((1 + limits.confidence) / 2)
        margin = rule.worst_and_best(limits)[1] - outcome.estimate.value
        at_best += rule.sign * math.hypot(margin, earlier_margin)
    if rule.is_met(at_best, -rule.sign * rule.max_drop):
        return verdict
    drop = rule.finding("dropped", earlier=previous.estimate, change=change, max_drop=rule.max_drop)
    reason = verdict.reason or "dropped"
    return Verdict("fail", reason, (drop, *verdict.findings), verdict.settled)


def _too_few(measured: Measured, rule: Rule) -> Verdict | None:
    items, all_items = measured.estimate.counts.items, measured.all_items
    least = rule.min_items or rule.skip_under or min(DEFAULT_MIN_ITEMS, math.ceil(all_items / 2))
    compared = measured.estimate.compared_items or items
    if compared < (needed := max(least, math.ceil((rule.min_overlap or 0) * all_items - 1e-9))):
        too_few = Finding.of("too_few_items", items=compared, all_items=all_items, least=needed)
    elif items < least:
        too_few = Finding.of("too_few_marked", items=items, compared=compared, least=least)
    else:
        return None
    return Verdict("fail", "too_few_items", (too_few,), False)


def _against_bars(measured: Measured, rule: Rule) -> Verdict:
    value, limits, bars = measured.estimate.value, measured.gated_interval, rule.bars
    gated = {"lower_bound": limits.lower, "upper_bound": limits.upper}.get(rule.gate_on, value)
    if not rule.is_met(gated):
        if rule.is_met(value):
            unsure = rule.finding("inconclusive", value=value, limit=gated, bars=bars)
            return Verdict("fail", "inconclusive", (unsure,), False)
        reason: Reason = "above_max" if rule.is_max else "below_min"
        clearly = "clearly_above_max" if rule.is_max else "clearly_below_min"
        code = clearly if rule.fails_only_if_clear else reason
        return Verdict("fail", reason, (Finding.of(code, value=value, bars=bars),), False)
    limit = measured.calibrated_limit
    limit = rule.worst_and_best(limits)[0] if limit is None else limit
    findings: tuple[Finding, ...] = ()
    if not rule.is_met(value):
        code = "not_clearly_above" if rule.is_max else "not_clearly_below"
        findings = (Finding.of(code, value=value, bars=bars),)
    elif not rule.is_met(limit):
        is_shown = limit == rule.worst_and_best(measured.estimate.interval)[0]
        findings = (rule.finding("passes_on_estimate", limit=limit, is_shown=is_shown, bars=bars),)
    if rule.warn_below is not None and not reaches(gated, rule.warn_below):
        warning = Finding.of("below_warning", value=gated, gate_on=rule.gate_on, bars=bars)
        return Verdict("warn", None, (warning, *findings), not findings)
    return Verdict("pass", None, findings, not findings)
