"""The top of the page: the verdict, what to fix, and what to know before relying on a pass."""

from __future__ import annotations

from collections.abc import Iterator

from reliability_checks.config.questions import QUESTION
from reliability_checks.errors import counted, listed
from reliability_checks.frozen import Frozen
from reliability_checks.gate.record import RunResult
from reliability_checks.reports.html_report.outline import Outline, Section
from reliability_checks.reports.html_report.phrases import explanation
from reliability_checks.reports.steps import Step, steps
from reliability_checks.reports.summaries import (
    HELD_NOTE,
    fails_on_warnings,
    slice_values,
)

_CHECKS_TO_FIX = 4
_NAMED = 6
_HEADLINES = {
    "pass": ("Passed", "The ratings meet the required reliability."),
    "warn": ("Passed with warnings", "The ratings meet the minimum, but not the warning level."),
    "fail": ("Failed", "The ratings have not shown the required reliability."),
    "error": ("No verdict", "An error kept the checks from finishing, so this is not a pass."),
}
_STRICT = "The ratings meet the minimum but not the warning level, and here a warning fails."
_HELD = "The figures would pass, but the data may flatter them, so this is not a pass."


class Fix(Frozen):
    section: Section
    explanation: str
    steps: list[Step]


class Opening(Frozen):
    headline: str
    meaning: str
    cautions: list[str]
    fixes: list[Fix]
    fixes_left_out: int


def opening(run: RunResult, page: Outline) -> Opening:
    headline, meaning = _HEADLINES[run.status]
    if fails_on_warnings(run):
        meaning = _STRICT
    elif not run.errors and all(r.is_held for r in run.checks if r.status in ("fail", "error")):
        meaning = meaning if run.passed else _HELD
    unwell = [each for each in page.sections if each.worst.status not in ("pass", "skip")]
    fixes = [
        Fix(each, explanation(each.worst), [*_slices_to_fix(each, page), *steps(each.worst)])
        for each in unwell[:_CHECKS_TO_FIX]
    ]
    held = [HELD_NOTE] * (meaning != _HELD and any(each.is_held for each in run.checks))
    return Opening(
        headline, meaning, [*held, *_cautions(run, page)], fixes, len(unwell) - len(fixes)
    )


def _cautions(run: RunResult, page: Outline) -> Iterator[str]:
    if copied := [each.worst.name for each in page.sections if each.copies]:
        yield (
            f"In {listed(copied, 3)}, some raters are so alike that one may have copied another, "
            "which would make agreement look better than it is."
        )
    if unsettled := [each.worst.name for each in page.sections if each.unsettled]:
        yield (
            f"In {listed(unsettled, 3)}, a pass is not settled: the data leaves room for a true "
            "value that would fail."
        )
    if allowed := [*dict.fromkeys(a for each in page.sections for a in each.worst.check.allow)]:
        yield f"The config switches off the guards against: {', '.join(allowed)}."
    left_out = sum(len(config.checks) for config in run.configs) - len(page.sections)
    if run.checks and left_out > 0:
        yield f"This run left out {counted(left_out, 'check')} of the config."


def _slices_to_fix(section: Section, page: Outline) -> Iterator[Step]:
    unwell = [each for each in section.results if each.status in ("fail", "warn", "error")]
    low = [
        each
        for each in unwell
        if each.reason in ("below_min", "above_max") and "rater" in each.slice
    ]
    cards = [card for card in page.scorecards if section.worst.name in card.checks]
    if low and cards and cards[0].rows[0].failed:
        failing = [row for row in cards[0].rows if row.failed]
        raters = listed((row.rater for row in failing), _NAMED)
        who = "The worst" if failing[1:] else "This rater"
        yield (
            f"Review the work of {raters}.",
            f"{who} {cards[0].summary(failing[0])}: see the scorecard.",
        )
    elif low and section.worst.check.per == "rater":
        raters = listed(dict.fromkeys(each.slice["rater"] for each in low), _NAMED)
        everyone = counted(len(section.results), "slice" if section.worst.check.by else "rater")
        passed = sum(each.status == "pass" for each in section.results)
        yield f"Review the work of {raters}.", f"Of {everyone}, {passed:,} passed."
    elif len(unwell) > 1:
        names = map(slice_values, unwell)
        slices = "questions" if [*section.worst.slice] == [QUESTION] else "slices"
        yield (
            f"Look at {len(unwell):,} of {len(section.results):,} {slices}.",
            f"Worst first: {listed(names, _NAMED)}.",
        )
