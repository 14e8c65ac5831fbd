"""Two raters' differences against their means, after Bland and Altman (1986)."""

from __future__ import annotations

import numpy as np

from reliability_checks.codes import Floats
from reliability_checks.frozen import Frozen
from reliability_checks.kinds.replicates import Replicates
from reliability_checks.ratings import Ratings
from reliability_checks.stats.item_blocks import sampling_keys
from reliability_checks.stats.variance.bland_altman import REACH, PairedScores

MOST_DOTS = 700
_SAMPLE = 20_000


class Differences(Frozen, eq=False):
    """The bias and limits are from every item. Items that fall on one spot make one dot."""

    raters: tuple[str, str]
    bias: float
    limits: tuple[float, float]
    mean: Floats
    difference: Floats
    weight: Floats
    is_sampled: bool
    are_means: bool
    """Whether the dots are means of replicates. The limits are still of single ratings."""

    @staticmethod
    def of(ratings: Ratings, replicates: Replicates | None) -> Differences:
        pair = PairedScores.of(ratings, replicates)
        ratings, unit = pair.cells.ratings, pair.cells.unit
        first, second = (pair.cells.origin + unit * pair.means).T
        difference, frequency = unit * pair.difference, ratings.frequency
        bias, weights, squares = pair.spread(frequency)
        bias, reach = unit * bias, unit * REACH * float(weights @ squares.values) ** 0.5
        tickets = sampling_keys(ratings.n_items) * ratings.n_items
        # Scores on a coarse scale fall on few spots, so that many more items fit.
        for size in (_SAMPLE, MOST_DOTS):
            drawn = tickets < size
            drawn[[difference.argmin(), difference.argmax()]] = True
            places = (first[drawn] + second[drawn]) / 2 + 1j * difference[drawn]
            # Means that are equal on paper may differ in their last bits.
            grain = float(abs(places).max()) * 1e-12 or 1.0
            spots, spot = np.unique((places / grain).round() * grain, return_inverse=True)
            if len(spots) <= MOST_DOTS:
                break
        weight = np.bincount(spot, frequency[drawn]).astype(np.float64)
        limits = bias - reach, bias + reach
        names = ratings.rater_names[0], ratings.rater_names[1]
        marks = not drawn.all(), bool(pair.replicates.max() > 1)
        return Differences(names, bias, limits, spots.real, spots.imag, weight, *marks)
