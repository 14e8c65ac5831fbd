"""Limits for an agreement coefficient that hold on small and skewed samples.

The ratio of observed to chance disagreement behaves like a weighted count of rare events, so it is
bounded as Fay and Feuer (1997) bound a standardised rate: by a gamma distribution, after adding one
more event. Each limit adds the item that would hurt it. `benchmarks/coverage` measures the result.
"""

from scipy.special import gammaincinv, ndtri, stdtrit

from reliability_checks.stats.disagreement import Disagreement

# The Edgeworth term of a studentised mean, (2 z^2 + 1) / 6 at the 95% level, rounded up.
_SKEW_ALLOWANCE = 1.5


def calibrated_limits(
    fit: Disagreement, ratings_per_item: float, confidence: float
) -> tuple[float, float]:
    """The lower and upper limit of one minus the ratio."""
    tail = (1 - confidence) / 2
    student = float(stdtrit(max(fit.effective_items - 1, 1), tail) / ndtri(tail))
    variance = fit.variance() * student**2
    rise = _one_more_disagreement(fit, ratings_per_item)
    # One more item on which everyone gives the most unusual label raises chance disagreement.
    fall = fit.ratio - fit.ratio / (1 + 1 / fit.effective_items + fit.reach / fit.items)
    most = _gamma_quantile(fit.ratio + rise, variance + rise**2, 1 - tail)
    least = _gamma_quantile(fit.ratio - fall, variance + fall**2, tail)
    return 1 - most, 1 - least


def _one_more_disagreement(fit: Disagreement, ratings_per_item: float) -> float:
    """How far the ratio would rise with one more disagreeing item.

    Its size is that of the disagreements seen, weighting each by its size. One item on which all
    raters guess is counted among them, since a small sample tends to miss the large ones.
    """
    items = fit.items
    weight = items / fit.effective_items
    guessed = weight * max(1, 1 + 2 * (fit.typical - 1) / ratings_per_item)
    weighted = fit.frequency * fit.influence
    seen = (float(weighted @ fit.load) + guessed**2) / (items * fit.ratio + guessed)
    weighted *= fit.influence
    skew = float(weighted @ fit.influence) / (float(weighted.sum()) or 1)
    return max(seen + weight * fit.ratio, _SKEW_ALLOWANCE * skew, 0) / items


def _gamma_quantile(mean: float, variance: float, probability: float) -> float:
    if mean <= 0 or variance <= 0:
        return mean
    return float(gammaincinv(mean**2 / variance, probability)) * variance / mean
