"""What an estimate on logarithms means for the scores themselves: differences become ratios."""

from math import exp, sqrt

from reliability_checks.findings import Finding
from reliability_checks.frozen import replace
from reliability_checks.stats.estimate import Estimate

_LARGEST_LOG = 700


def with_ratios(estimate: Estimate) -> Estimate:
    error, limits = estimate.measurement_error, estimate.limits
    finding = Finding.of("on_logs")
    if error:
        cv = sqrt(_ratio(error.standard_error**2) - 1)
        finding = Finding.of("error_as_ratio", cv=cv, ratio=_ratio(error.smallest_real_difference))
        error = replace(error, within_subject_cv=cv)
    elif limits:
        ratios = [*map(_ratio, (limits.bias, limits.lower, limits.upper))]
        finding = Finding.of("limits_as_ratios", raters=list(limits.raters), ratios=ratios)
    return replace(estimate, measurement_error=error, findings=(*estimate.findings, finding))


def _ratio(log: float) -> float:
    return exp(min(log, _LARGEST_LOG))
