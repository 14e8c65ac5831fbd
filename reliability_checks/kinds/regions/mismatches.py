"""Why regions find no match: the other rater has none there, another label, or other edges."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from reliability_checks.codes import Floats, Ints
from reliability_checks.kinds.regions.geometry import Regions
from reliability_checks.kinds.regions.matching import Side, batches, largest_matching
from reliability_checks.kinds.regions.sets import RegionSets

AGREED, ALONE, WRONG_LABEL, LOOSE_EDGES = range(4)
_SAME_THING = 0.1
"""Regions that overlap by less than this are taken to mark different things."""
_SAME_EDGES = 0.5
"""In place of `iou`, where ratings are compared by size."""


class Fates(NamedTuple):
    """What became of one side's regions in some pairs of ratings."""

    region: Ints
    pair: Ints
    fate: Ints
    partner: Ints
    """The other side's region that marks the same thing, or -1."""

    def of_label(self, sets: RegionSets) -> Fates:
        """Just those of the label that `sets` were narrowed to, if any."""
        if sets.whole is None:
            return self
        is_own = sets.regions.label[self.region] == sets.label
        return Fates(*(each[is_own] for each in self))


def fates_in(
    sets: RegionSets, first: Ints, second: Ints, iou: float | None
) -> Iterator[tuple[Fates, Fates]]:
    """Both sides of these pairs of values, in batches.

    The regions that the statistic leaves unmatched are matched again with one demand dropped at a
    time. Where both the label and the edges differ, the label is blamed.
    """
    strict = iou or _SAME_EDGES
    loose = min(strict, _SAME_THING)
    rounds = [(AGREED, strict, True), (WRONG_LABEL, strict, False)]
    rounds += [(LOOSE_EDGES, loose, True), (WRONG_LABEL, loose, False)]
    for pairs, *sides in batches(sets, first, second):
        own, other = (
            Fates(region, pair + pairs.start, np.full_like(pair, ALONE), np.full_like(pair, -1))
            for region, pair in sides
        )
        for fate, least, by_label in rounds:
            left = [np.flatnonzero(each.fate == ALONE) for each in (own, other)]
            rest = map(Side.take, sides, left)
            a, b = largest_matching(sets.regions, next(rest), next(rest), least, by_label=by_label)
            a, b = left[0][a], left[1][b]
            own.fate[a] = other.fate[b] = fate
            own.partner[a], other.partner[b] = other.region[b], own.region[a]
        yield own, other


def amounts_by_fate(regions: Regions, side: Fates, *, by_size: bool) -> Floats:
    """A row for each fate, with how much of each region has it: one, or so much of its size."""
    amounts, every = np.zeros((4, len(side.fate))), np.arange(len(side.fate))
    amounts[side.fate, every] = regions.size[side.region] if by_size else 1
    if by_size:
        at = every[(side.fate == AGREED) | (side.fate == LOOSE_EDGES)]
        own, other = side.region[at], side.partner[at]
        iou = regions.iou(own, other)
        amounts[AGREED, at] = iou / (1 + iou) * (regions.size[own] + regions.size[other])
        amounts[LOOSE_EDGES, at] = (regions.size[own] - amounts[AGREED, at]).clip(0)
    return amounts
