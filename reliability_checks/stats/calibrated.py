"""Limits for an agreement coefficient that hold on small and skewed samples."""

from scipy.special import gammaincinv

from reliability_checks.stats.disagreement import Disagreement


def calibrated_limits(fit: Disagreement, stray: float, confidence: float) -> tuple[float, float]:
    """The lower and upper limit of one minus the ratio."""
    tail = (1 - confidence) / 2
    items, variance = fit.items, fit.variance()
    squares = float((fit.frequency * fit.load) @ fit.load)
    step = (squares + stray**2) / (fit.ratio * items + stray) / items
    most = _gamma_quantile(fit.ratio + step, variance + step**2, 1 - tail)
    least = _gamma_quantile(fit.ratio, variance, tail)
    return 1 - most, 1 - least


def _gamma_quantile(mean: float, variance: float, probability: float) -> float:
    if mean <= 0 or variance <= 0:
        return mean
    return float(gammaincinv(mean**2 / variance, probability)) * variance / mean
