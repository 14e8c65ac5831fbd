"""Phrases that several reports share."""

from collections import Counter
from collections.abc import Sequence

from reliability_checks.errors import counted
from reliability_checks.gate.figures import figure
from reliability_checks.gate.results import CheckResult, RunResult, Status

_TALLIES: dict[Status, str] = {
    "error": "error",
    "fail": "failed",
    "warn": "warned",
    "pass": "passed",
    "skip": "skipped",
}


def printable(text: str) -> str:
    """Control characters spelled out, so that text cannot drive a terminal or break XML."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def estimate_text(result: CheckResult) -> str:
    bars = (result.check.min, result.check.warn_below)
    return "" if result.estimate is None else figure(result.estimate, bars)


def interval_text(result: CheckResult, digits: int = 2) -> str:
    if result.interval is None:
        return ""
    bars = (result.check.min, result.check.warn_below)
    limits = (figure(each, bars, digits) for each in (result.interval.lower, result.interval.upper))
    return " to ".join(limits)


def tally(results: Sequence[CheckResult], errors: int = 0) -> str:
    """Such as "2 failed, 7 passed"."""
    counts = Counter(each.status for each in results)
    counts["error"] += errors
    return ", ".join(
        counted(counts[status], word) if status == "error" else f"{counts[status]:,} {word}"
        for status, word in _TALLIES.items()
        if counts[status]
    )


def summary(run: RunResult) -> str:
    """The run in one line."""
    verdict = {"error": "No verdict", "fail": "Failed", "warn": "Passed with warnings"}
    is_strict = run.status == "fail" and all(each.status != "fail" for each in run.checks)
    strict = " (--strict fails on a warning)" if is_strict else ""
    return f"{verdict.get(run.status, 'Passed')}: {tally(run.checks, len(run.errors))}{strict}."
