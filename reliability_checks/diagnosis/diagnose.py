"""Say what lowers reliability: which raters, which labels and which items."""

from __future__ import annotations

from collections.abc import Iterator

from reliability_checks.codes import Mask
from reliability_checks.diagnosis.distances import ItemDistances
from reliability_checks.diagnosis.gold import GoldEvidence
from reliability_checks.diagnosis.items import diagnose_items
from reliability_checks.diagnosis.labels import label_findings
from reliability_checks.diagnosis.raters import Refit, diagnose_raters
from reliability_checks.diagnosis.records import (
    Diagnosis,
    ItemDiagnosis,
    LabelDiagnosis,
    RaterDiagnosis,
)
from reliability_checks.diagnosis.suspects import FEWEST_RATINGS
from reliability_checks.findings import Finding
from reliability_checks.frozen import asdict, replace
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Ratings

_NAMED = 4


def diagnose(
    ratings: Ratings,
    kind: RatingKind,
    *,
    refit: Refit,
    ignore_offsets: bool = False,
    against_reference: bool = False,
    gold: GoldEvidence | None = None,
    among: Mask | None = None,
) -> Diagnosis:
    """Find the raters, labels and items behind a low estimate, among the items rated twice.

    `refit` is the check's own statistic. It is called at most once, without the suspects.
    `ignore_offsets` is for statistics to which a harsh or lenient rater makes no difference.
    `against_reference` says that each item is one rating beside its reference.
    `gold` is what the known answers show, in a check between raters.
    `among` marks the items worth redoing, where not every disagreement lowers the statistic.
    """
    if ratings.sizes.max(initial=0) < 2:
        return Diagnosis(None, None, ItemDiagnosis(0, ()), (), ())
    distances = ItemDistances.of(ratings.shared(), kind, ignore_offsets=ignore_offsets)
    labels = label_findings(ratings, kind)
    items = diagnose_items(ratings.shared(), distances, among)
    raters = diagnose_raters(ratings, distances, refit, gold) if ratings.n_raters else None
    diagnosis = Diagnosis(raters, labels, items, (), ())
    findings = (
        *(_about_gold(raters, kind) if raters else ()),
        *(_about_raters(raters, against_reference) if raters else ()),
        *(_about_labels(labels, kind) if labels else ()),
        *about_items(diagnosis, "rating" if against_reference else "item"),
        *(_about_workloads(raters) if raters else ()),
    )
    return replace(diagnosis, findings=findings, sentences=tuple(map(str, findings)))


def _about_gold(raters: RaterDiagnosis, kind: RatingKind) -> Iterator[Finding]:
    if accurate := raters.nearest_to_gold:
        yield Finding.of(
            "gold_sides_with",
            **asdict(accurate[0]),
            are_scores=kind.is_ordered,
            also=[each.rater for each in accurate[1:_NAMED]],
        )


def _about_raters(raters: RaterDiagnosis, against_reference: bool) -> Iterator[Finding]:
    if raters.offset:
        code = "level_differs_from_reference" if against_reference else "raters_differ_in_level"
        yield Finding.of(code, **asdict(raters.offset))
    if not (suspects := raters.suspects):
        return
    yield Finding.of(
        "suspects_stand_out",
        suspects=len(suspects),
        raters=raters.count,
        share=raters.suspect_share,
        estimate_without=raters.estimate_without,
        is_sampled=raters.estimate_is_sampled,
    )
    if len({each.description for each in suspects}) == len(suspects) <= _NAMED:
        yield Finding.of(
            "suspects_described",
            raters=[each.rater for each in suspects],
            faults=[each.finding.data for each in suspects],
        )
        return
    by_fault: dict[str, list[str]] = {}
    for each in suspects:
        by_fault.setdefault(each.fault, []).append(each.rater)
    yield Finding.of(
        "suspects_by_fault",
        raters={fault: names[:_NAMED] for fault, names in by_fault.items()},
        counts={fault: len(names) for fault, names in by_fault.items()},
    )


def _about_labels(labels: LabelDiagnosis, kind: RatingKind) -> Iterator[Finding]:
    if strays := [stray.label for stray in labels.strays]:
        yield Finding.of("labels_hardly_used", labels=strays[:_NAMED], count=len(strays))
    if len(labels.weakest) < 2:
        return
    label, reliability = labels.weakest[0].label, labels.weakest[0].reliability
    if labels.confusion is None:
        yield Finding.of("least_reliable_label", label=label, reliability=reliability)
    elif labels.confused and not kind.is_ordered:
        pair = labels.confused[0]
        yield Finding.of(
            "labels_confused",
            labels=list(pair.labels),
            items=pair.items,
            share=pair.share,
            least_reliable=label,
            reliability=reliability,
        )


def about_items(diagnosis: Diagnosis, unit: str) -> Iterator[Finding]:
    if slip := diagnosis.likely_slip:
        yield Finding.of("scores_far_apart", item=slip.item, scores=slip.distinct_ratings)
    if (items := diagnosis.items).to_redo:
        yield Finding.of("redo_disputed", count=items.to_redo, unit=unit, first=items.first_to_redo)
        yield Finding.of("measure_on_fresh_items")


def _about_workloads(raters: RaterDiagnosis) -> Iterator[Finding]:
    if raters.count > 2 and raters.count > raters.too_few_ratings >= raters.count / 5:
        yield Finding.of(
            "raters_not_judged",
            count=raters.too_few_ratings,
            raters=raters.count,
            fewest=FEWEST_RATINGS,
        )
