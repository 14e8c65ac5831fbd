"""Results in a few words, as several reports show them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING

from reliability_checks.config.reference import Gold
from reliability_checks.errors import counted, quoted
from reliability_checks.findings import Finding
from reliability_checks.gate.decide import Status
from reliability_checks.gate.record import CheckRecord, CheckResult, RunResult
from reliability_checks.reports.escaping import printable
from reliability_checks.reports.wording import topic
from reliability_checks.reports.wording.figures import bar, figure, quantity

if TYPE_CHECKING:
    from reliability_checks.gate.redo import GivenRating

_COUNTED_AS: dict[Status, str] = {
    "error": "error",
    "fail": "failed",
    "warn": "warned",
    "pass": "passed",
    "skip": "skipped",
}
HELD_NOTE = (
    "A pass that is held does not count: the figure reaches the bar, but something in the data "
    "may flatter it."
)
_GOLD_SHOWN = "Do not send this report to the raters: it may show the known answers."
_GOLD_WITHHELD = (
    "This report may be sent to the raters: it leaves out the known answers, and which items have "
    "them. The JSON report has those, and so does one made with `--reveal-gold`."
)
_REFERENCES = {"gold": "the known answers", "consensus": "the other raters' consensus"}


def value_text(value: float, check: CheckRecord, digits: int = 3) -> str:
    """A value of the check's statistic. An error has the scores' units, and so any size."""
    if check.rule.is_max:
        return quantity(value, check.rule.bars, max(digits, 3))
    return figure(value, check.rule.bars, digits)


def estimate_text(result: CheckResult) -> str:
    return "" if result.estimate is None else value_text(result.estimate, result.check)


def bar_name(results: Iterable[CheckResult]) -> str:
    """What these results are held to: "min", "max" or "min/max"."""
    kinds = {"max" if each.check.rule.is_max else "min" for each in results}
    return "/".join(sorted(kinds, reverse=True)) or "min"


def marked_bar(result: CheckResult) -> str:
    """For a column that holds minima too, a maximum is marked as one."""
    rule = result.check.rule
    return "<=" * rule.is_max + bar(rule.bar)


def interval_text(result: CheckResult, digits: int = 2) -> str:
    if result.interval is None:
        return ""
    shown = _number(estimate_text(result))

    def limit(value: float, side: int) -> str:
        """With more digits, if rounding would leave the estimate outside the interval."""
        texts = (value_text(value, result.check, each) for each in range(digits, 14))
        return next(
            (t for t in texts if not side * (shown - _number(t)) > 0), estimate_text(result)
        )

    return f"{limit(result.interval.lower, -1)} to {limit(result.interval.upper, 1)}"


def _number(text: str) -> float:
    return float(text.replace("n/a", "nan"))


def reference(check: CheckRecord) -> str:
    if check.members:
        return "the listed raters' consensus"
    name = check.reference
    return _REFERENCES.get(name, quoted(name)) if name else ""


def rating_text(check: CheckRecord, given: GivenRating) -> str:
    """Such as "ann: spam (gold: ham)"."""
    text = f"{given.rater}: {given.rating}" if given.rater else given.rating
    if given.expected is not None:
        text += f" ({check.reference}: {given.expected}{', in a tie' * given.is_tie})"
    return text if given.place is None else f"({given.place}) {text}"


def confidence_text(check: CheckRecord) -> str:
    return f"{check.confidence * 100:g}%"


def slice_values(result: CheckResult) -> str:
    return ", ".join(value or "(blank)" for value in result.slice.values())


def status_counts(results: Sequence[CheckResult], errors: int = 0) -> str:
    """Such as "2 failed, 7 passed"."""
    counts = Counter(each.status for each in results)
    counts["error"] += errors
    return ", ".join(
        counted(counts[status], word) if status == "error" else f"{counts[status]:,} {word}"
        for status, word in _COUNTED_AS.items()
        if counts[status]
    )


def unsettled_note(results: Sequence[CheckResult]) -> str:
    """What `PASS*` means. Empty if no result has it."""
    if not (count := sum(each.is_unsettled for each in results)):
        return ""
    return (
        f"* Not settled ({counted(count, 'result')}): a pass, but from too few items to rule out "
        "a true value that misses the bar."
    )


def gold_note(run: RunResult) -> str:
    """Whether the report may be sent. Empty if no known answers are at stake."""
    if run.withholds_gold:
        return _GOLD_WITHHELD
    return _GOLD_SHOWN * any(each.check.reference == Gold.name for each in run.checks)


def fails_on_warnings(run: RunResult) -> bool:
    """Whether the run fails only because it is strict."""
    return run.status == "fail" and all(each.status != "fail" for each in run.checks)


def summary(run: RunResult) -> str:
    """The run in one line."""
    verdict = {"error": "No verdict", "fail": "Failed", "warn": "Passed with warnings"}
    strict = " (--strict fails on a warning)" if fails_on_warnings(run) else ""
    counts = status_counts(run.checks, len(run.errors))
    return f"{verdict.get(run.status, 'Passed')}: {counts}{strict}."


def gated_limit(check: CheckRecord) -> str:
    """Empty for a check that is gated on its estimate."""
    return {"lower_bound": "lower limit", "upper_bound": "upper limit"}.get(check.rule.gate_on, "")


def bar_text(result: CheckResult) -> str:
    check = result.check
    return bar(check.rule.bar) + (f" ({gated_limit(check)})" if gated_limit(check) else "")


def sentences(result: CheckResult) -> list[str]:
    """Its figures, then its messages."""
    lines = [printable(each) for each in result.messages]
    if result.interval is None or result.counts is None:
        return lines
    interval = f"{confidence_text(result.check)} interval {interval_text(result)}"
    sizes = counted(result.counts.items, "item")
    if result.counts.raters:
        sizes += f", {counted(result.counts.raters, 'rater')}"
    figures = f"{result.label} {estimate_text(result)}, {interval}, "
    figures += f"{bar_name([result])} {bar_text(result)}"
    return [f"{figures}; {sizes}.", *lines]


def headline(result: CheckResult) -> str:
    """The one sentence to show where there is room for no more."""
    reason = printable(result.messages[0]) if result.messages else result.status
    return f"{printable(result.slice_name)}: {reason}" if result.slice else reason


def is_told_by_figures(result: CheckResult) -> bool:
    """Whether a table's line, with its note on `PASS*`, says all that the findings do."""
    return all(
        each.code in ("below_min", "above_max", "passes_on_estimate") for each in result.findings
    )


def causes(result: CheckResult) -> list[Finding]:
    """Why a result does not pass, where its figures alone would not show it."""
    is_plain = result.reason in ("below_min", "above_max", "inconclusive")
    if result.status in ("pass", "warn", "skip") or is_plain:
        return []
    return list(takewhile(lambda each: topic(each) in ("verdicts", "guards"), result.findings))
