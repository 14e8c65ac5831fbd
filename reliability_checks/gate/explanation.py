"""What would help a result that does not pass: more judges, more items, or better ratings."""

from __future__ import annotations

from dataclasses import replace

from reliability_checks.findings import Finding
from reliability_checks.gate.estimator import Estimator
from reliability_checks.gate.record import CheckResult
from reliability_checks.gate.slices import Slice
from reliability_checks.guards.guard import Context
from reliability_checks.planning.pilot import Judges, plan_items, plan_judges
from reliability_checks.ratings import Ratings
from reliability_checks.stats.estimate import Estimate


def judges_for(estimate: Estimate, ratings: Ratings | None, context: Context) -> Judges | None:
    target = context.check.judges_target or context.check.min
    if target <= 0 or context.check.held_against:
        return None
    return plan_judges(estimate, ratings, target=target, kind=context.kind)


def explained(
    result: CheckResult, piece: Slice, context: Context, estimator: Estimator
) -> CheckResult:
    from reliability_checks.diagnosis.diagnose import diagnose

    check, estimate = context.check, result.measured
    if estimate is None or result.reason == "too_few_items":
        return result
    ratings, findings = piece.unweighted(), [*result.findings]
    more = diagnosis = None
    if result.reason == "inconclusive":
        more = plan_items(estimate, threshold=check.min, options=check.options)
        findings.append(more.finding)
    judges = judges_for(estimate, ratings, context)
    if judges and result.reason in ("below_min", "inconclusive"):
        findings += judges.findings
    findings += estimate.advice
    if check.held_against and not check.per and (estimate.counts.raters or 0) > 1:
        findings.append(Finding.of("try_per_rater"))
    # Raw scores differ by the fixed effects, which is no disagreement.
    if not check.fixed_effects:
        diagnosis = diagnose(
            ratings,
            context.kind,
            refit=estimator.value,
            ignore_offsets=check.ignores_offsets,
            unit="rating" if check.held_against else "item",
        )
        findings += diagnosis.findings
    return replace(
        result, judges=judges, more_items=more, diagnosis=diagnosis, findings=tuple(findings)
    )
