"""What would help a result that does not pass: more judges, more items, or better ratings."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from reliability_checks.cleaning.dataset import CleanedRatings
from reliability_checks.errors import DataError
from reliability_checks.findings import Finding
from reliability_checks.gate.estimator import Estimator
from reliability_checks.gate.record import CheckResult
from reliability_checks.gate.slices import Slice
from reliability_checks.guards.guard import Context
from reliability_checks.planning.pilot import Judges, plan_items, plan_judges
from reliability_checks.ratings import Ratings
from reliability_checks.stats.estimate import Estimate

if TYPE_CHECKING:
    from reliability_checks.diagnosis.gold import GoldEvidence


def judges_for(estimate: Estimate, ratings: Ratings | None, context: Context) -> Judges | None:
    target = context.check.judges_target or context.check.min or 0
    if (
        target <= 0
        or context.check.held_against
        or context.check.versus
        or context.check.is_intra_rater
    ):
        return None
    return plan_judges(estimate, ratings, target=target, kind=context.kind)


def explained(
    result: CheckResult,
    piece: Slice,
    context: Context,
    estimator: Estimator,
    with_gold: Callable[[], CleanedRatings] | None,
) -> CheckResult:
    """`with_gold` cleans the data again with its known answers, for a check between raters."""
    from reliability_checks.diagnosis.diagnose import diagnose

    check, estimate = context.check, result.measured
    if estimate is None or result.reason == "too_few_items":
        return result
    ratings, findings = piece.unweighted(), [*result.findings]
    more = diagnosis = None
    if result.reason == "inconclusive" and estimate.versus:
        findings.append(Finding.of("more_items_for_a_difference"))
    elif result.reason == "inconclusive" and check.min is not None:
        more = plan_items(
            estimate,
            threshold=check.min,
            options=check.options,
            is_share=check.definition.counts_matches,
        )
        findings.append(more.finding)
    judges = judges_for(estimate, ratings, context)
    if judges and result.reason in ("below_min", "inconclusive"):
        findings += judges.findings
    findings += estimate.advice
    if check.held_against and not check.per and (estimate.counts.raters or 0) > 1:
        findings.append(Finding.of("try_per_rater"))
    among = check.definition.lowered_by(ratings, context.kind)
    if context.kind.are_placed:
        from reliability_checks.diagnosis.regions.diagnose import diagnose_regions
        from reliability_checks.gate.regions import judged_in

        judged, weighted = judged_in(piece), (piece.compared or piece.ratings)()
        diagnosis = diagnose_regions(
            weighted, context.kind, refit=estimator.value, judged=judged, among=among
        )
        findings += diagnosis.findings
    # Raw scores differ by the fixed effects, which is no disagreement.
    elif not check.fixed_effects:
        gold = None
        try:
            if with_gold and ratings.n_raters and not check.is_intra_rater:
                gold = _gold_evidence(with_gold(), piece, context)
        except DataError as error:
            findings.append(Finding.of("gold_not_used", message=str(error)))
        diagnosis = diagnose(
            ratings,
            context.kind,
            refit=(lambda _: None) if estimator.measures_error else estimator.value,
            ignore_offsets=check.ignores_offsets,
            against_reference=bool(check.held_against),
            gold=gold,
            among=among,
        )
        findings += diagnosis.findings
    return replace(
        result, judges=judges, more_items=more, diagnosis=diagnosis, findings=tuple(findings)
    )


def _gold_evidence(cleaned: CleanedRatings, piece: Slice, context: Context) -> GoldEvidence | None:
    from reliability_checks.diagnosis.gold import gold_evidence

    ignore_offsets = context.check.ignores_offsets
    for group in cleaned.groups:
        if group.key.items() <= piece.key.items():
            ratings = group.on_first_replicates().ratings
            return gold_evidence(ratings, context.kind, ignore_offsets=ignore_offsets)
    return None
