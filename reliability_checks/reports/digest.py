"""A result in a line or two, for the reports that CI servers show."""

from reliability_checks.errors import counted
from reliability_checks.gate.figures import bar
from reliability_checks.gate.results import CheckResult, Status
from reliability_checks.reports.summaries import (
    confidence_text,
    estimate_text,
    interval_text,
    printable,
)


def enforced_status(result: CheckResult, *, strict: bool) -> Status:
    return "fail" if strict and result.status == "warn" else result.status


def bar_text(result: CheckResult) -> str:
    check = result.check
    return bar(check.min) + (" (lower limit)" if check.gate_on == "lower_bound" else "")


def sentences(result: CheckResult) -> list[str]:
    """Its figures, then its messages."""
    lines = [printable(each) for each in result.messages]
    if result.interval is None or result.counts is None:
        return lines
    interval = f"{confidence_text(result.check)} interval {interval_text(result)}"
    sizes = counted(result.counts.items, "item")
    if result.counts.raters:
        sizes += f", {counted(result.counts.raters, 'rater')}"
    figures = f"{result.label} {estimate_text(result)}, {interval}, min {bar_text(result)}"
    return [f"{figures}; {sizes}.", *lines]


def headline(result: CheckResult) -> str:
    """The one sentence to show where there is room for no more."""
    reason = printable(result.messages[0]) if result.messages else result.status
    return f"{printable(result.slice_name)}: {reason}" if result.slice else reason
