"""The check's own distance, summed over the ratings of each item."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from reliability_checks.codes import Floats, Mask
from reliability_checks.frozen import Frozen, replace
from reliability_checks.grouped import Cells, run_sums, tally
from reliability_checks.kinds.distances import Distance, Linear, Squared
from reliability_checks.kinds.kind import RatingKind
from reliability_checks.ratings import Ratings
from reliability_checks.stats.item_blocks import ItemBlock, ItemBlocks, add_up, ratio, sample

_SAMPLED_RATINGS = 200_000
_CENTRING_WORK = 4_000_000
_POOL_QUANTILES = 100


class StandardScores(Frozen, eq=False):
    """Ordered values as scores with a mean of about 0 and a standard deviation of about 1."""

    position: Floats
    """Of each value of the scale."""
    centre: float
    spread: float
    offsets: Floats | None = None
    """Each rater's level, which is subtracted for a statistic that ignores differences in level."""

    @staticmethod
    def of(ratings: Ratings, position: Floats) -> StandardScores:
        """Standardising keeps sums of squares accurate, whatever the units of the scores."""
        return StandardScores(position, *_mean_and_sd(ratings, lambda block: position[block.value]))

    def in_block(self, block: ItemBlock) -> Floats:
        scores = self.position.take(block.value) - self.centre
        scores /= self.spread
        if self.offsets is not None:
            scores -= self.offsets[block.rater]
        return scores

    def squares_to_trusted(self, block: ItemBlock, trusted: Floats) -> Floats:
        """Each rating's summed squared difference from the trusted ratings of its item."""
        scores, count = self.in_block(block), block.total(trusted)
        scores -= block.total(scores * trusted) / np.maximum(count, 1)
        scores *= scores
        return count * scores + block.total(scores * trusted)

    def squares_within_items(self, ratings: Ratings) -> Floats:
        means = np.zeros(ratings.n_items)
        for block in ItemBlocks(ratings):
            scores, sizes = self.in_block(block), block.sizes
            scores -= scores[block.starts].repeat(block.lengths)
            squares = block.sums(scores**2) - block.sums(scores) ** 2 / sizes
            means[block.items] = 2 * squares / (sizes - 1)
        return means


class ItemDistances(Frozen, eq=False):
    distance: Distance
    scores: StandardScores | None
    """None unless the kind is ordered. They show who is harsh, lenient or backwards."""

    @staticmethod
    def of(ratings: Ratings, kind: RatingKind, *, ignore_offsets: bool) -> ItemDistances:
        distance = kind.distance(ratings)
        if not kind.is_ordered:
            return ItemDistances(distance, None)
        scores = StandardScores.of(ratings, distance.position)
        if ignore_offsets and ratings.n_raters:
            scores = _without_rater_levels(ratings, scores)
        return ItemDistances(distance, scores)

    @property
    def squared(self) -> StandardScores | None:
        """The scores, if the distance is their squared difference, which plain sums can give."""
        return self.scores if isinstance(self.distance, Squared) else None

    @property
    def power(self) -> int:
        """For ordered values: the distance grows with this power of their difference."""
        return 1 if isinstance(self.distance, Linear) else 2

    def to_trusted(self, block: ItemBlock, trusted: Floats) -> Floats:
        """Each rating's summed distance to the trusted ratings of its item."""
        if self.squared:
            return self.squared.squares_to_trusted(block, trusted)
        cells, cell = Cells.of(block.item, block.value, len(block.sizes), self.distance.size)
        return self.distance.grouped(cells, tally(cell, trusted, len(cells.label)))[cell]

    def within_items(self, ratings: Ratings) -> Floats:
        """Each item's mean distance between two of its ratings."""
        if self.squared:
            return self.squared.squares_within_items(ratings)
        return self.distance.within_items(ratings)

    def by_chance(self, ratings: Ratings) -> float:
        """The mean distance between two ratings drawn at random."""
        if self.squared:
            return 2.0  # Twice the variance of standard scores.
        uses = value_uses(ItemBlocks(ratings))
        return float(uses @ mean_distance_to(uses, self.distance) / uses.sum())


def mean_distance_to(uses: Floats, distance: Distance) -> Floats:
    """Each value's mean distance to a pool of ratings, which has each value `uses` times."""
    shares = uses / max(uses.sum(), 1)
    if distance.work <= _POOL_QUANTILES * distance.size:
        return distance.pooled(shares)
    # Comparing every pair of thousands of values is slow, so the pool's quantiles stand in for it.
    levels = (np.arange(_POOL_QUANTILES) + 0.5) / _POOL_QUANTILES
    values, total = np.arange(distance.size), np.zeros(distance.size)
    for quantile in np.cumsum(shares)[:-1].searchsorted(levels):
        total += distance.between(values, np.full_like(values, quantile))
    return total / _POOL_QUANTILES


def value_uses(blocks: ItemBlocks, trusted: Mask | None = None) -> Floats:
    """How often each value was given, by everyone or by the trusted raters."""
    uses = np.zeros(len(blocks.ratings.scale))
    for block in blocks:
        weight = block.weight if trusted is None else block.weight * trusted[block.rater]
        np.add.at(uses, block.value, weight)
    return uses


def _mean_and_sd(ratings: Ratings, scores_in: Callable[[ItemBlock], Floats]) -> tuple[float, float]:
    """From a sample. Scores that do not vary get a deviation that is safe to divide by."""
    blocks = list(sample(ratings, _SAMPLED_RATINGS))
    scores = np.concatenate([scores_in(block) for block in blocks])
    weight = np.concatenate([block.weight for block in blocks])
    weight /= weight.sum()
    size = float(np.abs(scores).max()) or 1.0
    mean = float(weight @ scores)
    deviation = float(np.sqrt(weight @ (scores / size - mean / size) ** 2))
    return mean, size * deviation if deviation > 1e-14 else size


def _without_rater_levels(ratings: Ratings, scores: StandardScores) -> StandardScores:
    """Fit each rater's level by alternating means. A complete design needs only one step."""
    blocks = ItemBlocks(ratings)
    offsets = np.zeros(ratings.n_raters)
    scores = replace(scores, offsets=offsets)
    for _ in range(min(max(_CENTRING_WORK // blocks.rows, 2), 20)):
        totals = np.zeros((2, ratings.n_raters))
        for block in blocks:
            residuals = scores.in_block(block)
            residuals -= (run_sums(residuals, block.sizes) / block.sizes).repeat(block.sizes)
            add_up(totals, block.rater, block.weight * residuals, block.weight)
        step = ratio(*totals)
        offsets += step
        if blocks.rows == ratings.n_items * ratings.n_raters or np.abs(step).max() < 0.01:
            break
    # Removing the levels has narrowed the scores, so they are standardised again.
    spread = max(_mean_and_sd(ratings, scores.in_block)[1], 1e-3)
    return replace(scores, spread=scores.spread * spread, offsets=offsets / spread)
