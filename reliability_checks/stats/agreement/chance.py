"""Chance models: the disagreement to expect from raters who do not look at the items."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from reliability_checks.codes import Floats, Ints
from reliability_checks.grouped import Cells, blocks, run_sums, tally
from reliability_checks.kinds.distances import Distance, Nominal
from reliability_checks.kinds.metrics import label_shares
from reliability_checks.ratings import Ratings


class Chance(NamedTuple):
    expected: float
    influence: Floats | float = 0.0
    """Each item's linearised effect on `expected`, times the number of items."""
    reach: float = 0.0
    """The most that one more item could add to `expected`, on the same scale."""
    typical: float = 1.0
    """The size-weighted mean of chance disagreements. At most 1."""


Refit = Callable[[Floats], Chance]
"""Chance disagreement for given item frequencies, which a bootstrap redraws."""
ChanceModel = Callable[[Ratings, Distance], Refit]


def no_chance(ratings: Ratings, distance: Distance) -> Refit:
    """Percent agreement makes no allowance for chance."""
    return lambda frequency: Chance(1.0)


def uniform_chance(ratings: Ratings, distance: Distance) -> Refit:
    """Brennan and Prediger: every label is equally likely."""
    chance = Chance(_mean_distance(distance))
    return lambda frequency: chance


def pooled_chance(ratings: Ratings, distance: Distance) -> Refit:
    """Scott and Fleiss: everyone draws from the same label shares."""
    return lambda frequency: from_shares(ratings, distance, label_shares(ratings, frequency))


def gwet_chance(ratings: Ratings, distance: Distance) -> Refit:
    """Gwet: raters guess uniformly, on a share of items that grows with the labels' diversity."""
    size = distance.size
    guessing = (1 - _mean_distance(distance)) * size / (size - 1)
    diversity = pooled_chance(ratings, Nominal(size))

    def refit(frequency: Floats) -> Chance:
        pooled = diversity(frequency)
        return Chance(1 - guessing * pooled.expected, -guessing * pooled.influence)

    return refit


def own_chance(ratings: Ratings, distance: Distance) -> Refit:
    """Cohen and Conger: each rater draws from their own label shares."""
    if ratings.rater is None:
        raise TypeError("this chance model needs named raters")
    cells, cell = Cells.of(ratings.rater, ratings.value, ratings.n_raters, distance.size)

    def refit(frequency: Floats) -> Chance:
        count = np.zeros(len(cells.label))
        for items, rows in blocks(ratings.starts, ratings.sizes):
            np.add.at(count, cell[rows], frequency[items].repeat(ratings.sizes[items]))
        workload = np.add.reduceat(count, cells.starts)
        raters = int(np.count_nonzero(workload))
        pairs = max(raters * (raters - 1), 1)
        rated = np.maximum(workload, 1).repeat(cells.sizes)
        share = count / rated
        pool = tally(cells.label, share / raters, distance.size)
        to_pool = distance.pooled(pool)
        to_others = (raters * to_pool[cells.label] - distance.grouped(cells, share)) / pairs
        expected = float(share @ to_others)
        effect = 2 * float(frequency.sum()) * (to_others - cells.total(share * to_others)) / rated
        return Chance(expected, item_sums(ratings, effect, cell), *_extremes(pool, to_pool))

    return refit


def from_shares(ratings: Ratings, distance: Distance, shares: Floats) -> Chance:
    """Chance disagreement between two draws from `shares`, with every item counting equally."""
    to_pool = distance.pooled(shares)
    expected = float(shares @ to_pool)
    influence = item_sums(ratings, to_pool, ratings.value)
    influence /= ratings.sizes
    influence -= expected
    influence *= 2
    return Chance(expected, influence, *_extremes(shares, to_pool))


def item_sums(ratings: Ratings, table: Floats, codes: Ints) -> Floats:
    """Sum `table[codes]` over each item's ratings, without holding a float for every rating."""
    sums = np.empty(ratings.n_items)
    for items, rows in blocks(ratings.starts, ratings.lengths):
        terms = ratings.counted(table.take(codes[rows]), rows)
        sums[items] = run_sums(terms, ratings.lengths[items])
    return sums


def _mean_distance(distance: Distance) -> float:
    return float(distance.pooled(np.full(distance.size, 1 / distance.size)).mean())


def _extremes(shares: Floats, to_pool: Floats) -> tuple[float, float]:
    """`reach` and `typical`, from each label's mean distance to a random rating.

    `typical` is exact for unordered labels and squared distances, and approximate for others.
    """
    expected, in_use = float(shares @ to_pool), to_pool * (shares > 0)
    farthest = in_use.item(in_use.argmax())
    typical = 2 * float((shares * to_pool) @ to_pool) / (expected or 1)
    return 2 * (farthest - expected), min(typical, 1.0)
