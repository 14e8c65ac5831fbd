"""The distance that each metric stands for. Verdict and diagnosis both take theirs from here."""

from functools import lru_cache

import numpy as np

from reliability_checks.codes import Floats, is_ascending
from reliability_checks.grouped import blocks
from reliability_checks.kinds.distances import Distance, Linear, Nominal, Squared, label_scores
from reliability_checks.kinds.pairwise_distances import Given, Ratio, SetOverlap
from reliability_checks.ratings import Ratings
from reliability_checks.stats.catalog import Metric

_nominal = lru_cache(Nominal)
"""Shared by slices, so that what follows from a distance is worked out once."""


def distance_for(ratings: Ratings, metric: Metric, frequency: Floats | None = None) -> Distance:
    """The distance between the values of these ratings' scale.

    Ordinal ranks depend on how often each value is used, so a resample gives its own `frequency`.
    """
    if isinstance(metric, tuple):
        return Given(metric)
    if metric == "nominal":
        return _nominal(len(ratings.scale))
    if metric in ("jaccard", "masi"):
        if ratings.scale.sets is None:
            raise TypeError("these ratings are not sets of labels")
        return SetOverlap(ratings.scale.sets, masi=metric == "masi")
    scores = label_scores(ratings)
    if metric == "ordinal":
        frequency = ratings.frequency if frequency is None else frequency
        pairable = frequency * ratings.sizes * (ratings.sizes > 1)
        return Squared(mid_sums(label_shares(ratings, pairable), scores))
    return {"linear": Linear, "ratio": Ratio}.get(metric, Squared)(scores)


def label_shares(ratings: Ratings, weight: Floats) -> Floats:
    """The weighted mean over items of the share of each label among the item's ratings."""
    shares = np.zeros(len(ratings.scale))
    for items, rows in blocks(ratings.starts, ratings.lengths):
        each = (weight[items] / ratings.sizes[items]).repeat(ratings.lengths[items])
        np.add.at(shares, ratings.value[rows], ratings.counted(each, rows))
    shares /= shares.sum()
    return shares


def mid_sums(values: Floats, scores: Floats) -> Floats:
    """For each label, the sum of `values` over lower scores plus half of its own."""
    order = slice(None) if is_ascending(scores) else np.argsort(scores)
    sums = values / -2
    sums[order] += np.cumsum(values[order])
    return sums
