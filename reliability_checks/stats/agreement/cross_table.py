"""Two raters' observed, expected and weight matrices."""

from functools import lru_cache

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.grouped import tally
from reliability_checks.kinds.distances import Distance
from reliability_checks.ratings import Ratings
from reliability_checks.stats.agreement import chance
from reliability_checks.stats.estimate import Matrices, Matrix

MAX_LABELS = 50


def cross_table(ratings: Ratings, distance: Distance, model: chance.ChanceModel) -> Matrices | None:
    """The table of the items that both rated, when raters are two and labels few.

    Expected counts follow the chance model. Gwet's and percent agreement imply no table of their
    own, so theirs is that of independent raters, as for Cohen's kappa.
    """
    shared, size = ratings.shared(), distance.size
    if shared.rater is None or shared.n_raters != 2 or size > MAX_LABELS:
        return None
    # Labels that only items rated once use are coded differently in `shared`.
    value = ratings.value if shared is ratings else ratings.value[ratings.sizes[ratings.item] > 1]
    terms = np.where(shared.rater, value, value * size)
    observed = tally(terms[::2] + terms[1::2], shared.frequency, size * size).reshape(size, size)
    rows, columns, items = observed.sum(axis=1), observed.sum(axis=0), shared.total_items
    if model is chance.pooled_chance:
        rows = columns = (rows + columns) / 2
    elif model is chance.uniform_chance:
        rows = columns = np.full(size, items / size)
    return Matrices(
        (shared.rater_names[0], shared.rater_names[1]),
        tuple(ratings.scale.labels),
        _plain(observed),
        _plain(rows[:, None] * columns / items),
        _weights(distance),
    )


@lru_cache(maxsize=MAX_LABELS)
def _weights(distance: Distance) -> Matrix:
    codes = np.arange(distance.size)
    return _plain(distance.between(codes[:, None], codes))


def _plain(table: Floats) -> Matrix:
    return tuple(map(tuple, table.tolist()))
