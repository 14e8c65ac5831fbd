"""The ratings that an agreement coefficient rests on, in as few items as possible."""

from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from reliability_checks.grouped import blocks
from reliability_checks.ratings import Ratings
from reliability_checks.stats.agreement.patterns import collapse
from reliability_checks.stats.catalog import IntervalMethod
from reliability_checks.stats.estimate import Counts
from reliability_checks.stats.variance.scores import comparable

RatedOnce = Literal["drop", "keep"]
_COLLAPSE_FROM = 2000


class Evidence(NamedTuple):
    ratings: Ratings
    counts: Counts


def evidence(
    ratings: Ratings,
    method: IntervalMethod,
    *,
    keep_raters: bool,
    rated_once: RatedOnce = "drop",
    must_vary: bool = True,
) -> Evidence:
    """Merge like items, then drop those rated once: in that order, large data is never copied.

    Two raters keep their names in any case, for the cross-table.
    """
    raters = _raters_compared(ratings)
    # A bootstrap of merged items is the same whether copies came as rows or as a frequency.
    if len(ratings.item) >= _COLLAPSE_FROM or method == "bootstrap":
        ratings = collapse(ratings, keep_raters=keep_raters or raters == 2)
    shared = comparable(ratings, must_vary=must_vary)
    counts = replace(Counts.of(shared), raters=raters or None)
    return Evidence(ratings if rated_once == "keep" else shared, counts)


def _raters_compared(ratings: Ratings) -> int:
    """How many raters rated an item that someone else rated too."""
    if ratings.rater is None or ratings.sizes.min(initial=2) >= 2:
        return ratings.n_raters
    seen = np.zeros(ratings.n_raters, dtype=np.bool_)
    for items, rows in blocks(ratings.starts, ratings.sizes):
        sizes = ratings.sizes[items]
        seen[ratings.rater[rows][(sizes >= 2).repeat(sizes)]] = True
        if seen.all():
            break
    return int(seen.sum())
