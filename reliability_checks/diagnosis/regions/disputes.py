"""The items on which regions are at odds, and which regions those are."""

from __future__ import annotations

import numpy as np

from reliability_checks.codes import Floats, Ints, Mask
from reliability_checks.frozen import Frozen
from reliability_checks.grouped import row_pairs, run_sums, spans, tally
from reliability_checks.kinds.overlap import Overlap
from reliability_checks.kinds.regions.distance import RegionDistance
from reliability_checks.kinds.regions.mismatches import AGREED, amounts_by_fate, fates_in
from reliability_checks.kinds.regions.sets import described
from reliability_checks.ratings import Ratings

_MOST_UNMATCHED, _MOST_UNCOVERED = 0.5, 0.25
"""A region is at odds when this share of the other raters lack it, or of its size is not theirs."""


def amounts_at_odds(shared: Ratings, overlap: Overlap) -> tuple[Floats, Floats]:
    """For each item, the share of its regions that find no match, and how many that is a rating."""
    marked = run_sums(overlap.size, shared.sizes)
    lost = (marked - 2 * overlap.common / (shared.sizes - 1)).round(9)
    return lost / np.where(marked > 0, marked, 1), lost / shared.sizes


class Disputes(Frozen, eq=False):
    """Every region in the ratings of some items."""

    distance: RegionDistance
    rows: Ints
    """The ratings, item by item and in one order of raters."""
    region: Ints
    stops: Ints
    """For each of `rows`, where its regions end."""
    is_at_odds: Mask

    @staticmethod
    def of(ratings: Ratings, items: Ints, distance: RegionDistance) -> Disputes:
        sets, sizes = distance.sets, ratings.sizes[items]
        rows = spans(ratings.starts[items], sizes)
        rater = np.asarray(ratings.rater)[rows]
        rows = rows[np.lexsort((rater, np.arange(len(items)).repeat(sizes)))]
        value, by_size = ratings.value[rows], distance.iou is None
        region, owner = sets.members(value)
        stops, lost = np.cumsum(sets.sizes[value]), np.zeros(len(region))
        shift = stops - sets.sizes[value] - sets.starts[value]
        for pair in row_pairs(np.cumsum(sizes) - sizes, sizes):
            for sides in fates_in(sets, value[pair[0]], value[pair[1]], distance.iou):
                for side, own in zip(sides, pair, strict=True):
                    amounts = amounts_by_fate(sets.regions, side, by_size=by_size)
                    share = 1 - amounts[AGREED] / amounts.sum(axis=0)
                    lost += tally(side.region + shift[own[side.pair]], share, len(lost))
        others = np.maximum(sizes - 1, 1).repeat(sizes)[owner]
        least = _MOST_UNCOVERED if by_size else _MOST_UNMATCHED
        return Disputes(distance, rows, region, stops, lost >= least * others - 1e-9)

    def regions_of(self, at: int) -> tuple[Ints, Mask]:
        """Those of the rating at this position in `rows`, and which of them are at odds."""
        own = slice(self.stops[at - 1] if at else 0, self.stops[at])
        return self.region[own], self.is_at_odds[own]

    def text(self, at: int) -> str:
        regions, is_at_odds = self.regions_of(at)
        if len(regions) and not is_at_odds.any():
            return "(none at odds)"
        return described(self.distance.sets.regions, regions[is_at_odds])
