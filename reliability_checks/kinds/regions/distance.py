"""How much two sets of regions have in common, and so how far apart they are."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from reliability_checks.codes import Floats, Ints
from reliability_checks.errors import DataError
from reliability_checks.grouped import Cells, count_pairs, row_pairs, run_sums, tally
from reliability_checks.kinds.distances import Distance
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.kinds.overlap import Overlap
from reliability_checks.kinds.regions.matching import covered_sizes, matched_counts, shared_sizes
from reliability_checks.kinds.regions.sets import RegionSets
from reliability_checks.ratings import Ratings

MAX_COMPARED = 2_000_000_000
"""Regions times the other ratings of their item."""
_UNRELATED_REGIONS = 20_000


class RegionDistance(Distance):
    """One minus the F1 of two values at this `iou`; or with none, one minus their Dice."""

    separates_labels = False

    def __init__(self, sets: RegionSets, iou: float | None) -> None:
        super().__init__(len(sets.starts))
        self.sets, self.iou = sets, iou

    @staticmethod
    def of(kind: RatingKind, ratings: Ratings) -> RegionDistance:
        if not isinstance(distance := kind.distance(ratings), RegionDistance):
            raise TypeError("these ratings are not regions")
        return distance

    @cached_property
    def amount(self) -> Floats:
        """How much each value marks: its number of regions, or the size that they cover."""
        if self.iou is None:
            return covered_sizes(self.sets, np.arange(self.size))
        return self.sets.sizes.astype(np.float64)

    def common(self, first: Ints, second: Ints) -> Floats:
        if self.iou is None:
            return shared_sizes(self.sets, first, second, self.amount)
        return matched_counts(self.sets, first, second, self.iou)

    def between(self, first: Ints, second: Ints) -> Floats:
        a, b = (each.ravel() for each in np.broadcast_arrays(first, second))
        total = self.amount[a] + self.amount[b]
        apart: Floats = (total - 2 * self.common(a, b)) / np.where(total > 0, total, 1)
        return apart.reshape(np.broadcast_shapes(first.shape, second.shape))

    def grouped(self, cells: Cells, mass: Floats) -> Floats:
        sums = np.zeros(len(mass))
        for a, b in row_pairs(cells.starts, cells.sizes):
            apart = self.between(cells.label[a], cells.label[b])
            sums += tally(a, apart * mass[b], len(mass)) + tally(b, apart * mass[a], len(mass))
        return sums

    def overlap(self, ratings: Ratings) -> Overlap:
        value, common = ratings.value, np.zeros(ratings.n_items)
        work = run_sums(self.sets.sizes[value], ratings.sizes) @ (ratings.sizes - 1)
        if work + count_pairs(ratings.sizes) > MAX_COMPARED:
            raise DataError(
                f"Comparing every pair of raters takes over {MAX_COMPARED:,} regions, which is "
                "the limit. Name one rater as `reference`, or choose some with `raters`."
            )
        for a, b in row_pairs(ratings.starts, ratings.sizes):
            common += tally(ratings.item[a], self.common(value[a], value[b]), ratings.n_items)
        # In units of a usual region, so that pixels, percent and seconds give the same interval.
        usual = self.amount[value].sum() / max(self.sets.sizes[value].sum(), 1) or 1
        size = self.amount[value] / usual
        if (is_guess := self.sets.is_guess[value]).any():
            # A wrong answer marks as much as its reference does, or one usual region, all amiss.
            expected = run_sums(size, ratings.sizes)[ratings.item[is_guess]]
            size[is_guess] = np.where(expected > 0, expected, 1)
        return Overlap(size, common / usual)

    def between_items(self, ratings: Ratings) -> Overlap:
        """The same counts for pairs of ratings of different items, a seeded sample of them."""
        # The order of values owes nothing to that of the rows, so neither does the sample.
        rows, rng = np.lexsort((ratings.item, ratings.value)), np.random.default_rng(0)
        per_pair = 1 + 2 * self.sets.sizes[ratings.value].mean()
        count = int(min(max(_UNRELATED_REGIONS / per_pair, 1), 10 * len(rows)))
        first = rows[rng.integers(len(rows), size=count)]
        second = rows[rng.integers(len(rows), size=count)]
        differ = ratings.item[first] != ratings.item[second]
        a, b = ratings.value[first[differ]], ratings.value[second[differ]]
        return Overlap(np.column_stack([self.amount[a], self.amount[b]]).ravel(), self.common(a, b))
