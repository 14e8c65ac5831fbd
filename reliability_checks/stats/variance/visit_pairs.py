"""The correlation of each pair of visits after the fixed effects, which the model takes for one."""

from __future__ import annotations

from itertools import combinations

import numpy as np

from reliability_checks.codes import compact
from reliability_checks.stats.estimate import VisitCorrelation
from reliability_checks.stats.variance.assumptions import visit_times
from reliability_checks.stats.variance.intercept import InterceptFit

MOST_VISITS = 12
_FEWEST_SUBJECTS = 3


def visit_correlations(model: InterceptFit, visit: str) -> tuple[VisitCorrelation, ...] | None:
    """Pearson's r on the subjects who came to both. None where visits are too many to list."""
    ratings, column = model.ratings, model.ratings.covariates[visit]
    code, used = compact(column.value, len(column.scale))
    if len(used) > MOST_VISITS:
        return None
    scale = column.scale.take(used)
    scores = np.full((len(used), ratings.n_items), np.nan)
    scores[code, ratings.item] = model.adjusted - model.adjusted.mean()
    came = ~np.isnan(scores)
    scores[~came] = 0
    # Entry (i, j) sums over the subjects who came to both, and is about visit i.
    weight = came * ratings.frequency
    count, total, squares = weight @ came.T, scores @ weight.T, scores**2 @ weight.T
    safe = np.maximum(count, 1)
    spread = squares - total**2 / safe
    products = (scores * ratings.frequency) @ scores.T - total * total.T / safe
    varies = spread > 1e-12 * squares
    times = visit_times(scale)
    order = range(len(used)) if times is None else np.argsort(times, kind="stable").tolist()
    return tuple(
        VisitCorrelation(
            (scale.labels[i], scale.labels[j]),
            round(count[i, j]),
            float(np.clip(products[i, j] / np.sqrt(spread[i, j] * spread[j, i]), -1, 1)),
        )
        for i, j in combinations(order, 2)
        if count[i, j] >= _FEWEST_SUBJECTS and varies[i, j] and varies[j, i]
    )
