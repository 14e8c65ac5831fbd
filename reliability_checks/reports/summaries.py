"""Phrases that several reports share."""

from collections import Counter
from collections.abc import Sequence

from reliability_checks.config.models import Check
from reliability_checks.errors import counted, quoted
from reliability_checks.gate.figures import figure
from reliability_checks.gate.results import CheckResult, RunResult, Status

_TALLIES: dict[Status, str] = {
    "error": "error",
    "fail": "failed",
    "warn": "warned",
    "pass": "passed",
    "skip": "skipped",
}
_REFERENCES = {"gold": "the known answers", "consensus": "the other raters' consensus"}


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


def reference(check: Check) -> str:
    name = check.held_against
    return _REFERENCES.get(name, quoted(name)) if name else ""


def confidence_text(check: Check) -> str:
    return f"{check.confidence * 100:g}%"


def slice_values(result: CheckResult) -> str:
    return ", ".join(value or "(blank)" for value in result.slice.values())


def tally(results: Sequence[CheckResult], errors: int = 0) -> str:
    """Such as "2 failed, 7 passed"."""
    counts = Counter(each.status for each in results)
    counts["error"] += errors
    return ", ".join(
        counted(counts[status], word) if status == "error" else f"{counts[status]:,} {word}"
        for status, word in _TALLIES.items()
        if counts[status]
    )


def fails_on_warnings(run: RunResult) -> bool:
    """Whether the run fails only because it is strict."""
    return run.status == "fail" and all(each.status != "fail" for each in run.checks)


def summary(run: RunResult) -> str:
    """The run in one line."""
    verdict = {"error": "No verdict", "fail": "Failed", "warn": "Passed with warnings"}
    strict = " (--strict fails on a warning)" if fails_on_warnings(run) else ""
    return f"{verdict.get(run.status, 'Passed')}: {tally(run.checks, len(run.errors))}{strict}."
