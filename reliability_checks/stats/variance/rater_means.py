"""Each rater's mean score of each item, and the scatter of their replicates about it."""

from __future__ import annotations

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import Cells, tally
from reliability_checks.kinds.replicates import Replicates
from reliability_checks.ratings import Ratings, Scale
from reliability_checks.stats.estimate import Counts
from reliability_checks.stats.variance.scores import ScaledScores


class RaterMeans(Frozen, eq=False):
    """`ratings` has the means, rescaled: a score is `origin` + `unit` times one of them."""

    ratings: Ratings
    replicates: Floats
    squares: Floats
    """For each mean, the sum of its replicates' squared distances from it."""
    origin: float
    unit: float

    @staticmethod
    def of(ratings: Ratings, replicates: Replicates | None) -> RaterMeans:
        scores = ScaledScores.of(ratings.value, ratings.scale)
        own = scores.rows()
        if replicates is None:
            means = replace(ratings, scale=Scale.of_numbers(scores.levels))
            return RaterMeans(means, np.ones(len(own)), 0 * own, scores.origin, scores.unit)
        rater, names = replicates.raters(ratings)
        cells, cell = Cells.of(ratings.item, rater, ratings.n_items, len(names))
        count = tally(cell, None, len(cells.label))
        mean = tally(cell, own, len(count)) / count
        own -= mean[cell]
        own *= own
        means = replace(
            ratings,
            item=np.arange(ratings.n_items, dtype=np.int32).repeat(cells.sizes),
            rater=cells.label.astype(np.int32),
            value=np.arange(len(mean), dtype=np.int32),
            scale=Scale.of_numbers(mean),
            rater_names=names,
        )
        return RaterMeans(means, count, tally(cell, own, len(count)), scores.origin, scores.unit)

    @property
    def weight(self) -> Floats:
        """Each mean's frequency."""
        return self.ratings.frequency.repeat(self.ratings.sizes)

    def by_item(self, values: Floats) -> Floats:
        return np.add.reduceat(values, self.ratings.starts)

    def counts(self) -> Counts:
        return replace(Counts.of(self.ratings), ratings=round(float(self.weight @ self.replicates)))
