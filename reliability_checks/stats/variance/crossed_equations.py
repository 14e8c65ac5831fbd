"""The mixed-model equations of items crossed with raters, for any pair of variance ratios."""

from __future__ import annotations

import math

import numpy as np

from reliability_checks.codes import Floats, Ints
from reliability_checks.ratings import Ratings
from reliability_checks.stats.variance.factorisation import Bordered, Dense, Sparse
from reliability_checks.stats.variance.scores import item_means

FIXED = 1e12
"""A variance ratio at which random raters are as free as fixed ones."""
_BLOCK = 1 << 20
_LEAST_RATIO = 1e-4


def stored_pairs(sizes: Ints, members: int) -> float:
    """At most how many entries the equations would keep for groups of these sizes."""
    counts = np.bincount(sizes)
    size = np.arange(len(counts), dtype=np.float64)
    return float(np.minimum(counts * size * (size - 1), members * members).sum() / 2)


class CrossedEquations:
    """The mixed-model equations, summed so that no step of the search reads a rating.

    One factor's block is diagonal and is eliminated: its levels are the items of `groups`. Groups
    of equal size share a weight, so what they add to the dense block of the other factor, which
    `member` codes, is summed once for each size.

    `offsets`, which sum to zero, are rough levels of the members. Taking them out first avoids
    cancellation when they dwarf the residuals.
    """

    def __init__(self, groups: Ratings, member: Ints, scores: Floats, offsets: Floats) -> None:
        members = len(offsets)
        scores = scores - offsets[member]
        frequency, means = groups.frequency, item_means(scores, groups)
        means_by_row = np.repeat(means, groups.sizes)
        weight, within = np.repeat(frequency, groups.sizes), scores - means_by_row
        centre = float(frequency @ means / frequency.sum())
        means -= centre
        sizes, size_class = np.unique(groups.sizes, return_inverse=True)
        cell = np.repeat(size_class * members, groups.sizes) + member
        shape = (len(sizes), members)

        self.offsets = offsets if offsets.any() else None
        self.sizes = sizes.astype(np.float64)
        self.counts = np.bincount(size_class, frequency)
        self.totals = self.sizes * np.array(
            [np.bincount(size_class, frequency * means**power) for power in range(3)]
        )
        self.loads = np.bincount(cell, weight, math.prod(shape)).reshape(shape)
        self.sums = np.bincount(cell, weight * (means_by_row - centre), math.prod(shape))
        self.sums = self.sums.reshape(shape)
        self.within_sums = np.bincount(member, weight * within, members)
        self.within_squares = float((weight * within) @ within)
        self.typical_load = float(weight.sum()) / members
        pairs = [
            _pairs(member, groups.starts[chosen], int(size), frequency[chosen], members)
            for size in sizes
            for chosen in [np.flatnonzero(groups.sizes == size)]
        ]
        self.pair_cells = np.concatenate([cells for cells, _ in pairs])
        self.pair_counts = np.concatenate([counts for _, counts in pairs])
        self.pairs_by_size = np.array([len(cells) for cells, _ in pairs])
        self.members = members
        self._factorisation: Dense | Sparse = Dense(self.pair_cells, members)

    def goes_sparse(self, dense_width: int) -> bool:
        """Switch to a sparse factorisation, if that beats a dense one of this width."""
        if sparse := Sparse.if_faster(self.pair_cells, self.members, dense_width):
            self._factorisation = sparse
        return sparse is not None

    def information(self, group_ratio: float) -> Floats:
        """Each member's effective number of ratings, once the groups' effects are estimated."""
        return (1 - group_ratio / (1 + self.sizes * group_ratio)) @ self.loads

    def solve(self, group_ratio: float, member_ratio: float) -> tuple[float, float]:
        """The log determinant and the penalised residual sum of squares, at these ratios."""
        if self.offsets is not None:
            member_ratio = max(member_ratio, _LEAST_RATIO)
        kept = 1 / (1 + self.sizes * group_ratio)
        root = math.sqrt(member_ratio)
        ones, ones_by_scores, squares = self.totals @ kept
        by_scores = root * (self.within_sums + kept @ self.sums)
        if self.offsets is not None:
            by_scores -= self.offsets / root
            squares += self.offsets @ self.offsets / member_ratio

        shared = np.repeat(-member_ratio * group_ratio * kept, self.pairs_by_size)
        shared *= self.pair_counts
        determinant, squares = self._factorisation.solve(
            Bordered(
                diagonal=1 + member_ratio * self.information(group_ratio),
                pairs=shared,
                border=np.array([root * (kept @ self.loads), by_scores]),
                corner=(ones, ones_by_scores, squares + self.within_squares),
                ridge=member_ratio * self.typical_load,
                is_fixed=member_ratio == FIXED,
            )
        )
        return determinant - float(self.counts @ np.log(kept)), squares


def _pairs(
    member: Ints, starts: Ints, size: int, frequency: Floats, members: int
) -> tuple[Ints, Floats]:
    """The matrix cells of the pairs of members that meet in these groups, and how often."""
    width = members + 2
    if len(starts) * size * (size - 1) <= members * members:
        return _listed_pairs(member, starts, size, frequency, width)
    together = np.zeros((width, width))
    # Multiplying indicator matrices beats listing pairs when a group holds many of the members.
    dense = size * 20 > members
    stride = max(1, _BLOCK // (width if dense else size * size))
    for first in range(0, len(starts), stride):
        some, weight = starts[first : first + stride], frequency[first : first + stride]
        if dense:
            present = np.zeros((len(some), width))
            columns = member[some[:, None] + np.arange(size)] + 1
            np.put_along_axis(present, columns, np.sqrt(weight)[:, None], axis=1)
            together += present.T @ present
        else:
            np.add.at(together.reshape(-1), *_listed_pairs(member, some, size, weight, width))
    cells = np.flatnonzero(np.triu(together, 1))
    return cells, together.reshape(-1)[cells]


def _listed_pairs(
    member: Ints, starts: Ints, size: int, frequency: Floats, width: int
) -> tuple[Ints, Floats]:
    present = np.sort(member[starts[:, None] + np.arange(size)], axis=1).astype(np.intp) + 1
    first, second = np.triu_indices(size, 1)
    cells = present[:, first] * width + present[:, second]
    return cells.ravel(), np.repeat(frequency, len(first))
