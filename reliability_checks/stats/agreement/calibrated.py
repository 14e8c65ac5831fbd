"""Limits for an agreement coefficient that hold on small and skewed samples.

The ratio of observed to chance disagreement behaves like a weighted count of rare events, so it is
bounded as Fay and Feuer (1997) bound a standardised rate: by a gamma distribution, after adding one
more event. Each limit adds the item that would hurt it. `benchmarks/coverage` measures the result.
"""

from scipy.special import gammaincinv, ndtri, stdtrit

from reliability_checks.stats.agreement.disagreement import Disagreement

# The Edgeworth term of a studentised mean, (2 z^2 + 1) / 6 at the 95% level, rounded up.
_SKEW_ALLOWANCE = 1.5
# These two were chosen by simulation, to meet the targets for both coverage and width.
_GUESSED_ITEMS = 2
_SATURATION = 0.5


def calibrated_limits(
    fit: Disagreement, ratings_per_item: float, confidence: float
) -> tuple[float, float]:
    """The lower and upper limit of one minus the ratio."""
    tail = (1 - confidence) / 2
    student = float(stdtrit(max(fit.effective_items - 1, 1), tail) / ndtri(tail))
    variance = fit.variance() * student**2
    squares = float((fit.frequency * fit.load) @ fit.load)
    rise = _one_more_disagreement(fit, squares, ratings_per_item)
    margin = _gamma_quantile(fit.ratio + rise, variance + rise**2, 1 - tail) - fit.ratio
    margin /= 1 + _SATURATION * _chance_growth(fit, squares) * abs(margin)
    # One more item on which everyone gives the most unusual label raises chance disagreement.
    fall = fit.ratio - fit.ratio / (1 + 1 / fit.effective_items + fit.reach / fit.items)
    least = _gamma_quantile(fit.ratio - fall, variance + fall**2, tail)
    return 1 - fit.ratio - margin, 1 - least


def _one_more_disagreement(fit: Disagreement, squares: float, ratings_per_item: float) -> float:
    """How far the ratio would rise with one more disagreeing item.

    Its size is that of the disagreements seen, weighting each by its size. Items on which all
    raters guess are counted among them, since a small sample tends to miss the large ones.
    """
    items = fit.items
    weight = items / fit.effective_items
    guessed = weight * max(1, 1 + 2 * (fit.typical - 1) / ratings_per_item)
    size = (squares + _GUESSED_ITEMS * guessed**2) / (items * fit.ratio + _GUESSED_ITEMS * guessed)
    spread = fit.frequency * fit.influence**2
    skew = float(spread @ fit.influence) / (float(spread.sum()) or 1)
    return max(size + weight * fit.ratio, _SKEW_ALLOWANCE * skew) / items


def _chance_growth(fit: Disagreement, squares: float) -> float:
    """How much chance disagreement grows with observed, from 0 to 1; high for a rare label."""
    if not fit.ratio * squares:
        return 0.0
    if_fixed = squares - (fit.items * fit.ratio) ** 2 / fit.effective_items
    actual = float((fit.frequency * fit.load) @ fit.influence)
    return min(max((if_fixed - actual) / (fit.ratio * squares), 0), 1)


def _gamma_quantile(mean: float, variance: float, probability: float) -> float:
    if mean <= 0 or variance <= 0:
        return mean
    return float(gammaincinv(mean**2 / variance, probability)) * variance / mean
