"""The difference between two estimates that may rest on the same items, with its interval.

Each side's own limits are joined by the method of variance estimates recovery (Zou 2007,
Psychological Methods 12, 399-413). The covariance comes from the items' influences.
"""

from __future__ import annotations

from math import inf, isfinite, sqrt

import numpy as np
import pyarrow.compute as pc

from reliability_checks.arrays import from_numpy, to_numpy
from reliability_checks.codes import Ints
from reliability_checks.distributions import ndtri
from reliability_checks.ratings import Names
from reliability_checks.stats.estimate import Interval, Side
from reliability_checks.stats.influence import Influence, Totals


class Pairing:
    """How two estimates move together from one sample of items, or of clusters, to the next."""

    def __init__(self, own: Influence, rival: Influence, *, by_cluster: bool) -> None:
        ours, theirs = own.by_item, rival.by_item
        here, there = _in_common(ours, theirs)
        self.shared_items = round(ours.copies[here].sum())
        self.items = [ours.total, theirs.total]
        if by_cluster and own.by_cluster and rival.by_cluster:
            ours, theirs = own.by_cluster, rival.by_cluster
            here, there = _in_common(ours, theirs)
        product = float((ours.copies * ours.effect)[here] @ theirs.effect[there])
        spread = sqrt(ours.squares * theirs.squares)
        self.correlation = max(min(product / spread, 1.0), -1.0) if spread > 1e-18 else 0.0
        self._relative_errors = sqrt(ours.squares), sqrt(theirs.squares)

    def interval(self, own: Side, rival: Side) -> Interval:
        """The limits of `own` minus `rival`."""
        ours, theirs, value = own.interval, rival.interval, own.estimate - rival.estimate
        quantile = float(ndtri((1 + ours.confidence) / 2))
        seen = [
            quantile * error * (1 - side.estimate)
            for error, side in zip(self._relative_errors, (own, rival), strict=True)
        ]

        def margin(first: float, second: float) -> float:
            if not isfinite(apart := first**2 + second**2):
                return inf
            # Only the part of a margin that the sample shows can cancel. The rest allows for what
            # it lacks: sides that matched on every item so far may still differ on the next.
            common = self.correlation * min(first, seen[0]) * min(second, seen[1])
            return sqrt(max(apart - 2 * common, 0))

        return Interval(
            value - margin(own.estimate - ours.lower, theirs.upper - rival.estimate),
            value + margin(ours.upper - own.estimate, rival.estimate - theirs.lower),
            ours.confidence,
            f"each side's limits ({ours.method}), joined by MOVER",
        )


def _in_common(ours: Totals, theirs: Totals) -> tuple[Ints, Ints]:
    """The positions, on each side, of the units that both have."""
    origin = codes_among(ours.names, ours.origin, theirs.names)
    place = theirs.origin.searchsorted(origin).clip(max=len(theirs.origin) - 1)
    here = np.flatnonzero(theirs.origin[place] == origin)
    return here, place[here]


def codes_among(names: Names, origins: Ints, others: Names) -> Ints:
    """These origins of `names` as origins of `others`, or -1. Rows cleaned apart differ in them."""
    if names.texts is others.texts:
        return origins
    is_rated = origins < len(names.texts)  # Undelivered items are numbered past the texts.
    found = pc.index_in(names.texts.take(from_numpy(origins * is_rated)), value_set=others.texts)
    codes: Ints = to_numpy(pc.coalesce(found, from_numpy(np.full(len(origins), -1, np.int32))))
    return np.where(is_rated, codes, -1)
