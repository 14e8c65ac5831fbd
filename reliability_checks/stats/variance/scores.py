"""Scores moved and rescaled so that sums of their squares lose no digits."""

from __future__ import annotations

import math

import numpy as np

from reliability_checks.codes import Floats, Ints
from reliability_checks.errors import DataError
from reliability_checks.frozen import Frozen
from reliability_checks.ratings import Ratings, Scale

_LARGEST = 1e150
ROUNDING = 1e-26
"""A mean square this small, of scores within -1 and 1, is what rounding leaves of zero."""


class ScaledScores(Frozen, eq=False):
    """Rating `i` has the score `origin + unit * levels[codes[i]]`."""

    levels: Floats
    codes: Ints
    origin: float = 0.0
    unit: float = 1.0

    @staticmethod
    def of(codes: Ints, scale: Scale) -> ScaledScores:
        if scale.scores is None:
            raise TypeError("these values are unordered labels")
        low, high = float(scale.scores.min()), float(scale.scores.max())
        if max(-low, high) > _LARGEST:
            raise DataError(
                f"The value {max(low, high, key=abs):g} is too large to square. Correct it, or "
                f"change the unit so that values stay under {_LARGEST:g}."
            )
        origin = float(scale.scores[codes[0]])
        # Dividing by a power of two is exact.
        unit = math.ldexp(1.0, math.frexp(high - low)[1])
        return ScaledScores((scale.scores - origin) / unit, codes, origin, unit)

    def rows(self, which: slice = slice(None)) -> Floats:
        return self.levels.take(self.codes[which])


def in_rater_order(scores: Floats, rater: Ints, raters: int) -> Floats:
    """The scores of complete items, with one row per item and one column per rater."""
    by_item = rater.reshape(-1, raters)
    if (by_item == np.arange(raters, dtype=rater.dtype)).all():
        return scores.reshape(-1, raters)
    ordered = np.empty_like(scores)
    ordered[(by_item + np.arange(0, len(scores), raters)[:, None]).ravel()] = scores
    return ordered.reshape(-1, raters)


def item_means(values: Floats, ratings: Ratings) -> Floats:
    return np.add.reduceat(ratings.counted(values), ratings.starts) / ratings.sizes


def within_items(values: Floats, ratings: Ratings) -> Floats:
    """Each value less its item's mean."""
    return values - np.repeat(item_means(values, ratings), ratings.lengths)
