"""The diagnosis of a check on regions."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from reliability_checks.codes import Mask, each_once
from reliability_checks.diagnosis.diagnose import about_items
from reliability_checks.diagnosis.items import LISTED_ITEMS, disputed_codes
from reliability_checks.diagnosis.raters import Refit
from reliability_checks.diagnosis.records import (
    Diagnosis,
    DisputedItem,
    GivenRating,
    ItemDiagnosis,
    RegionDiagnosis,
)
from reliability_checks.diagnosis.regions.causes import LISTED, Judged, causes_in
from reliability_checks.diagnosis.regions.disputes import Disputes
from reliability_checks.findings import Finding
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.kinds.regions.distance import RegionDistance
from reliability_checks.ratings import Ratings

_NAMED = 3
_NOTABLE = 0.1
"""The share of all disagreement from which a pair of labels is worth a sentence."""


def diagnose_regions(
    ratings: Ratings, kind: RatingKind, *, refit: Refit, judged: Judged | None, among: Mask | None
) -> Diagnosis:
    """`refit` is the check's own statistic. It is called at most once, without the outliers."""
    shared = ratings.shared()
    distance = RegionDistance.of(kind, shared)
    regions = causes_in(shared, distance, judged)
    items = _items(shared, kind, distance, among)
    findings: list[Finding] = []
    if regions and regions.overall.agreement < 1:
        findings += _about_causes(regions, has_reference=judged is not None)
        findings += _about_raters(shared, regions, refit, judged)
    findings += about_items(
        Diagnosis(None, None, items, (), (), regions), "rating" if judged else "item"
    )
    return Diagnosis(None, None, items, tuple(map(str, findings)), tuple(findings), regions)


def _items(
    shared: Ratings, kind: RatingKind, distance: RegionDistance, among: Mask | None
) -> ItemDiagnosis:
    """Each rating is given as its regions that are at odds."""
    codes, amounts = disputed_codes(shared, kind, among=among)
    worst = []
    for code, amount in zip(codes[:LISTED_ITEMS].tolist(), amounts.tolist(), strict=False):
        disputes = Disputes.of(shared, np.array([code]), distance)
        raters = enumerate(np.asarray(shared.rater)[disputes.rows[:LISTED]])
        given = tuple(GivenRating(shared.rater_names[who], disputes.text(at)) for at, who in raters)
        left_out = len(disputes.rows) - len(given)
        worst.append(DisputedItem(shared.item_names[code], amount, given, left_out, 1))
    return ItemDiagnosis(len(codes), tuple(worst))


def _about_causes(regions: RegionDiagnosis, *, has_reference: bool) -> Iterator[Finding]:
    overall = regions.overall
    lost = 1 - overall.agreement
    yield Finding.of(
        "causes_of_disagreement",
        missed=overall.missed / lost,
        extra=overall.extra / lost if has_reference else None,
        wrong_labels=overall.wrong_labels / lost,
        loose_edges=overall.loose_edges / lost,
    )
    if len(regions.labels) > 1:
        weak = regions.labels[0]
        yield Finding.of(
            "weakest_region_label", label=weak.name, agreement=weak.agreement, cause=weak.main_cause
        )
    if regions.swaps and (swap := regions.swaps[0]).share >= _NOTABLE * lost:
        yield Finding.of("region_labels_swapped", labels=[*swap.labels], share=swap.share / lost)


def _about_raters(
    shared: Ratings, regions: RegionDiagnosis, refit: Refit, judged: Judged | None
) -> Iterator[Finding]:
    if not (outliers := regions.outliers):
        return
    for row in outliers[:_NAMED]:
        figures = {"agreement": row.agreement, "size_ratio": row.size_ratio}
        yield Finding.of("rater_marks_differently", rater=row.name, cause=row.main_cause, **figures)
    names = judged.names if judged else shared.rater_names
    rater = judged.rater.repeat(2) if judged else np.asarray(shared.rater)
    is_outlier = np.isin([*names], [row.name for row in outliers])
    if (without := refit(shared.select(~is_outlier[rater]))) is not None:
        yield Finding.of(
            "suspects_stand_out",
            suspects=len(outliers),
            raters=len(each_once(rater)),
            share=float(is_outlier[rater].mean()),
            estimate_without=without,
            is_sampled=False,
        )
