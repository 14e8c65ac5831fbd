"""Who rated what: how far the raters of an incomplete design overlap."""

from __future__ import annotations

import numpy as np

from reliability_checks.ratings import Ints, Ratings


def ratings_per_item(ratings: Ratings) -> float:
    """The harmonic mean, which governs the error of the items' mean scores."""
    return float(ratings.frequency.sum() / (ratings.frequency / ratings.sizes).sum())


def non_overlap(ratings: Ratings, rater: Ints) -> float:
    """The share of the rater variance that disturbs the order of the items' mean scores.

    It is Q of Putka and others (2008) times the ratings per item: 0 when every item meets the same
    raters, and 1 when no two items share one.
    """
    items, weight = float(ratings.frequency.sum()), ratings.frequency / ratings.sizes
    by_rater = np.bincount(rater, np.repeat(weight, ratings.sizes))
    own = float(weight.sum())
    share = 1 - (float(by_rater @ by_rater) - own) / (items - 1) / own
    return share if share > 1e-9 else 0.0


def count_panels(ratings: Ratings, rater: Ints) -> int:
    """The number of groups of raters that have no item in common with each other."""
    root = np.arange(ratings.n_raters)
    one, other = rater, np.repeat(rater[ratings.starts], ratings.sizes)
    while (apart := one != other).any():
        one, other = one[apart].astype(np.intp), other[apart].astype(np.intp)
        np.minimum.at(root, np.maximum(one, other), np.minimum(one, other))
        while ((above := root[root]) != root).any():
            root = above
        one, other = root[one], root[other]
    return int((root == np.arange(len(root))).sum())
