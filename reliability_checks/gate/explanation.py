"""What would help a result that does not pass: more judges, more items, or better ratings."""

from __future__ import annotations

from collections.abc import Callable

from reliability_checks.cleaning.dataset import CleanedRatings
from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.gate.accounts import account_of
from reliability_checks.gate.estimator import Estimator
from reliability_checks.gate.record import CheckResult
from reliability_checks.gate.slices import Slice
from reliability_checks.guards.guard import Context
from reliability_checks.planning.pilot import Judges, plan_items, plan_judges
from reliability_checks.ratings import Ratings
from reliability_checks.stats.estimate import Estimate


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
    check, estimate = context.check, result.measured
    if estimate is None or result.reason == "too_few_items":
        return result
    ratings, findings = piece.unweighted(), [*result.findings]
    more = None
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
    account = account_of(context.kind)
    diagnosis, causes = account.diagnosed(piece, context, estimator, among, with_gold)
    findings += causes
    return replace(
        result, judges=judges, more_items=more, diagnosis=diagnosis, findings=tuple(findings)
    )
