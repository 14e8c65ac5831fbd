"""What to do about a result that does not pass."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from reliability_checks.errors import counted, listed, quoted
from reliability_checks.findings import Finding
from reliability_checks.frozen import asdict
from reliability_checks.gate.record import CheckRecord, CheckResult
from reliability_checks.reports.summaries import reference
from reliability_checks.reports.wording.figures import bar, figure

if TYPE_CHECKING:
    from reliability_checks.diagnosis.records import Diagnosis, RaterDiagnosis

_GUIDELINES = {
    "missed": "Clarify what is to be marked.",
    "extra": "Clarify what is not to be marked.",
    "wrong_labels": "Clarify which label applies.",
    "loose_edges": "Clarify where a region begins and ends.",
}
_NAMED = 6
_DESCRIBED = 3
_WORTH_CLARIFYING = 0.1
_PRACTICAL_PANEL = 30
Step = tuple[str, str]
"""What to do, and why."""


def steps(result: CheckResult) -> Iterator[Step]:
    if more := result.more_items:
        action = "Add raters." if more.needs_raters else "Rate more items."
        yield action if more.more or more.needs_raters else "Improve agreement.", str(more.finding)
    if diagnosis := result.diagnosis:
        for finding in diagnosis.findings:
            if finding.code == "gold_sides_with":
                yield "Teach from the known answers.", str(finding)
        if diagnosis.raters:
            yield from _about_raters(diagnosis.raters, result.check)
        yield from _about_regions(diagnosis)
        yield from _about_labels(diagnosis, result.check)
        yield from _about_items(diagnosis, result.check)
    elif result.reason == "below_min" and result.basis and not result.basis.piece:
        yield _about_rework(result)
    yield from _about_judges(result)


def _about_rework(result: CheckResult) -> Step:
    """Where the page may not say which ratings were wrong."""
    action = "Redo all of their items." if result.check.per == "rater" else "Go over every item."
    return action, "Those that were checked stand for the rest, and are not named."


def _about_judges(result: CheckResult) -> Iterator[Step]:
    judges, measured = result.judges, result.measured
    if not (judges and measured and measured.single) or result.reason != "below_min":
        return
    needed = judges.needed or judges.from_estimate
    if not needed or not judges.in_use < needed <= _PRACTICAL_PANEL:
        return
    why = f"Their average {'should' if judges.needed else 'might'} reach {bar(judges.target)}"
    if math.isclose(measured.single.estimate, measured.value):
        why += ", though this check is of a single rating"
    yield f"Consider {needed} ratings an item, up from {round(judges.in_use, 1):g}.", f"{why}."


def _about_raters(raters: RaterDiagnosis, check: CheckRecord) -> Iterator[Step]:
    if gap := raters.offset:
        standard = f"against {reference(check)}" if check.reference else "on the same examples"
        yield f"Calibrate the scores {standard}.", str(Finding.of("level_gap", **asdict(gap)))
    if not raters.suspects or check.reference:
        return
    why = str(Finding.of("suspects_share", share=raters.suspect_share))
    if (without := raters.estimate_without) is not None:
        shown = "about " * raters.estimate_is_sampled + figure(without, [check.rule.bar])
        enough = "which reaches" if check.rule.is_met(without) else "still under"
        why += f" Without it the estimate is {shown}, {enough} the minimum."
    if len(raters.suspects) <= _DESCRIBED:
        habits = (f"{quoted(each.rater)} {each.description}" for each in raters.suspects)
        why = f"{'; '.join(habits)}. {why}"
    yield f"Review the work of {listed((each.rater for each in raters.suspects), _NAMED)}.", why


def _about_regions(diagnosis: Diagnosis) -> Iterator[Step]:
    if (regions := diagnosis.regions) is None:
        return

    def said(*codes: str) -> str:
        return " ".join(str(each) for each in diagnosis.findings if each.code in codes)

    if outliers := [row.name for row in regions.outliers]:
        why = said("rater_marks_differently", "suspects_stand_out")
        yield f"Review the work of {listed(outliers, _NAMED)}.", why
    why = said("causes_of_disagreement", "weakest_region_label", "region_labels_swapped")
    if why:
        yield _GUIDELINES[regions.overall.main_cause], why


def _about_labels(diagnosis: Diagnosis, check: CheckRecord) -> Iterator[Step]:
    if (labels := diagnosis.labels) is None:
        return
    if labels.strays:
        yield (
            f"Check the ratings of {listed((each.label for each in labels.strays), _NAMED)}.",
            "Hardly anyone gave them, so they may be slips.",
        )
    if labels.confusion is None and labels.weakest:
        yield (
            f"Clarify when {quoted(labels.weakest[0].label)} applies.",
            "Raters agree on it least.",
        )
    elif labels.confused and labels.weakest and check.metric == "nominal":
        if (pair := labels.confused[0]).share < _WORTH_CLARIFYING:
            return
        yield (
            f"Clarify {quoted(pair.labels[0])} against {quoted(pair.labels[1])}.",
            f"Confusing the two makes {pair.share:.0%} of all disagreement.",
        )


def _about_items(diagnosis: Diagnosis, check: CheckRecord) -> Iterator[Step]:
    if not (count := diagnosis.items.to_redo):
        return
    if slip := diagnosis.likely_slip:
        why = f"Its scores are far apart: {listed(slip.distinct_ratings, _NAMED)}."
        yield f"Check {quoted(slip.item)} for a slip.", why
    worst = listed(diagnosis.items.first_to_redo)
    if check.reference:
        action = f"Redo {counted(count, 'rating')} at odds with {reference(check)}."
    else:
        action = f"Redo {counted(count, 'disputed item')}."
    yield action, f"Start with {worst}." if count > 1 else f"See {worst}."
    yield "Then measure again on fresh items.", "Redoing only the disputed ones inflates agreement."
