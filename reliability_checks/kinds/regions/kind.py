"""Regions behind the seam of every kind of rating."""

from __future__ import annotations

from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from reliability_checks.codes import Ints, Mask, each_once, stable_order
from reliability_checks.config.models import Dataset
from reliability_checks.frozen import replace
from reliability_checks.grouped import Cells
from reliability_checks.kinds.cells import ParsedRows, Rows
from reliability_checks.kinds.consensus import Matches, against_each
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.kinds.overlap import Overlap
from reliability_checks.kinds.regions.distance import RegionDistance
from reliability_checks.kinds.regions.reading import parse_regions
from reliability_checks.kinds.regions.sets import RegionSets
from reliability_checks.ratings import Ratings, Scale


class MarkedRegions(RatingKind):
    iou: float | None = None
    """The least overlap of two regions that match; None to compare by size. Cleaning ignores it."""

    name = "regions"
    has_vocabulary = False
    are_placed = True
    for_any_raters = for_anonymous_raters = "f1 or dice"
    duplicates_advice = (
        "Set `duplicates: last` if a later submission replaces an earlier one, "
        "or `duplicates: union` if it adds to it"
    )

    @cached_property
    def _overlaps(self) -> WeakKeyDictionary[Ratings, Overlap]:
        return WeakKeyDictionary()

    @cached_property
    def _distances(self) -> WeakKeyDictionary[Scale, RegionDistance]:
        return WeakKeyDictionary()

    def parse(self, rows: Rows, dataset: Dataset, gold: str | None) -> ParsedRows:
        return parse_regions(rows.parts(), dataset, gold)

    def distance(self, ratings: Ratings) -> RegionDistance:
        if (scale := ratings.scale) not in self._distances:
            self._distances[scale] = RegionDistance(RegionSets.of(scale), self.iou)
        return self._distances[scale]

    def overlap(self, ratings: Ratings) -> Overlap:
        if ratings not in self._overlaps:
            self._overlaps[ratings] = self.distance(ratings).overlap(ratings)
        return self._overlaps[ratings]

    def has_fractions(self, ratings: Ratings) -> bool:
        sets = RegionSets.of(ratings.scale)
        region, _ = sets.members(ratings.value)
        return any((axis[region] % 1).any() for axis in (*sets.regions.low, *sets.regions.high))

    def answers_per_rating(self, scale: Scale, values: Ints) -> float:
        sizes = RegionSets.of(scale).sizes[values]
        return float(sizes[sizes > 0].mean()) if sizes.any() else 1.0

    def unrelated(self, ratings: Ratings) -> float | None:
        size, common = self.distance(ratings).between_items(ratings)
        return float(2 * common.sum() / size.sum()) if size.any() else None

    def consensus(self, ratings: Ratings, judged: Mask, votes: Mask) -> Matches:
        """Regions have no majority, so a rating is held against each of the others in turn."""
        return against_each(ratings, judged, votes)

    def wrong_answers(self, scale: Scale, expected: Ints) -> Ints:
        return np.full_like(expected, RegionSets.of(scale).is_guess.argmax())

    def labels(self, scale: Scale) -> list[str]:
        return [*filter(None, RegionSets.of(scale).regions.labels)]

    def rows_by_label(self, ratings: Ratings) -> dict[str, Ints]:
        sets = RegionSets.of(ratings.scale)
        region, row = sets.members(ratings.value)
        labels = sets.regions.labels
        if not len(region) or not labels[0]:
            return {}
        cells, _ = Cells.of(row, sets.regions.label[region], len(ratings.value), len(labels))
        row = each_once(row).repeat(cells.sizes)[stable_order(cells.label)]
        rows = np.split(row, np.cumsum(np.bincount(cells.label, minlength=len(labels)))[:-1])
        return {label: own for label, own in zip(labels, rows, strict=True) if len(own)}

    def one_label(self, ratings: Ratings, label: str, rows: Ints) -> Ratings:
        sets = RegionSets.of(ratings.scale)
        code = next((at for at, each in enumerate(sets.regions.labels) if each == label), -1)
        return replace(ratings, scale=sets.of_label(code, ratings.value[rows]).as_scale())
