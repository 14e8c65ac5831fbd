"""The Spearman-Brown formula and its inverse. It imports no NumPy, so that `plan` starts fast."""

import math


def reliability_of_mean(single: float, ratings: float) -> float:
    """The reliability of the mean of `ratings` ratings, from that of a single one.

    It is undefined, and given as minus infinity, when `single` is -1 / (ratings - 1) or less.

    >>> reliability_of_mean(0.5, 4)
    0.8
    """
    denominator = 1 + (ratings - 1) * single
    return ratings * single / denominator if denominator > 1e-12 else -math.inf


def ratings_to_reach(single: float, target: float) -> float:
    """The ratings whose mean has the reliability `target`, unrounded; infinite if none do."""
    denominator = single * (1 - target)
    return target * (1 - single) / denominator if denominator > 1e-300 else math.inf
